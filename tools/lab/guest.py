# SPDX-License-Identifier: GPL-2.0-only
"""Boot a guest under QEMU."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from lab import LabError, emulator, initramfs


@dataclass
class Machine:
    image: Path
    append: list[str] = field(default_factory=list)
    cpus: int = 2
    memory: str = "1G"
    shares: list[Path] = field(default_factory=list)
    watchdog: bool = False
    icount: bool = False
    console: bool = False
    devices: list[str] = field(default_factory=list)  # for QEMU's -device, wired to nothing


@dataclass
class Guest:
    """A running guest. QEMU's standard streams are those of the command inside."""

    qemu: subprocess.Popen[bytes]
    work: Path

    def console(self) -> str:
        log = self.work / "console"
        return log.read_text(errors="replace") if log.exists() else ""

    def wait(self) -> int:
        """The command's exit status."""
        self.qemu.wait()
        status = self.work / "status"
        if not status.exists() or not status.read_text().strip():
            tail = "\n".join(self.console().splitlines()[-40:])
            raise LabError(f"the guest stopped before its command ended:\n{tail}")
        return int(status.read_text())


def accelerator(machine: Machine) -> list[str]:
    if machine.icount:
        return ["-icount", "shift=0,sleep=off", "-cpu", "max", "-smp", "1"]
    # /dev/kvm can exist in a virtual machine whose CPU cannot run guests.
    capable = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    kvm = capable and os.access("/dev/kvm", os.R_OK | os.W_OK)
    if kvm:
        return ["-accel", "kvm", "-cpu", "max", "-smp", str(machine.cpus)]
    # Emulation runs "rep movsb" a byte at a time, and walks each level of a page table.
    # Linux 6.1 hangs on a CPU that has fsrm without erms.
    return [
        "-accel",
        "tcg,thread=multi",
        "-cpu",
        "max,erms=off,fsrm=off,la57=off",
        "-smp",
        str(machine.cpus),
    ]


def kernel_parameters(machine: Machine, mode: str) -> str:
    parameters = [
        "console=ttyS0",
        "panic=-1",
        "mitigations=off",
        "cryptomgr.notests",
        "no_timer_check",
        # As Debian builds its kernels, so that the patched one is no different.
        "sysctl.kernel.dmesg_restrict=1",
        # Debian turns this on. It ages pages in the background, and each time the emulator
        # must walk their tables again.
        "damon_stat.enabled=0",
    ]
    # The same clocksources with KVM as without.
    parameters.append("no-kvmclock")
    if not machine.icount:
        parameters.append("init_on_alloc=0")
    if not machine.watchdog:
        # A busy host delays the emulated CPUs enough for the watchdog to reject the TSC.
        parameters.append("tsc=reliable")
    if not machine.console:
        parameters.append("quiet")
    return " ".join([*parameters, *machine.append, "--", mode])


def devices(shares: list[Path], work: Path) -> list[str]:
    options = []
    for nic in (0, 1):
        # The hub has no other port, so nothing reaches the outside.
        options += ["-netdev", f"hubport,id=wire{nic},hubid=0"]
        options += ["-device", f"virtio-net-pci,netdev=wire{nic},romfile="]
    exports = {"root": "/,readonly=on"}
    exports |= {f"share{n}": str(path).replace(",", ",,") for n, path in enumerate(shares)}
    for tag, path in exports.items():
        options += [
            "-virtfs",
            f"local,mount_tag={tag},security_model=none,multidevs=remap,path={path}",
        ]
    return [*options, "-device", "virtio-serial-pci", *port("status", f"file,path={work}/status")]


def port(name: str, backend: str) -> list[str]:
    return [
        "-chardev",
        f"{backend},id={name}",
        "-device",
        f"virtserialport,chardev={name},name={name}",
    ]


@contextmanager
def boot(machine: Machine, command: list[str] | None) -> Iterator[Guest]:
    """Run a command with its streams on pipes, or without one a shell on this terminal."""
    with tempfile.TemporaryDirectory(prefix="slowpath-lab-") as scratch:
        work = Path(scratch)
        shares = [path.resolve() for path in machine.shares]
        job = f"cd {shlex.quote(os.getcwd())} && exec {shlex.join(command or ['bash'])}\n"
        line = [*emulator.command(), "-M", "q35", "-nodefaults", "-display", "none", "-no-reboot"]
        line += ["-m", machine.memory, *accelerator(machine), *devices(shares, work)]
        line += [word for device in machine.devices for word in ("-device", device)]
        line += [
            "-kernel",
            str(machine.image),
            "-initrd",
            str(initramfs.pack(work, machine.image, job, shares)),
        ]
        line += ["-append", kernel_parameters(machine, "command" if command else "shell")]
        if command:
            line += ["-serial", f"file:{work}/console", *port("io", "stdio")]
            line += port("errors", "file,path=/dev/stderr")
        else:
            line += ["-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console"]
        pipe = subprocess.PIPE if command else None
        with subprocess.Popen(line, stdin=pipe, stdout=pipe, stderr=pipe) as qemu:
            try:
                yield Guest(qemu, work)
            finally:
                qemu.terminate()


def relay(source: IO[bytes], sink: IO[bytes]) -> None:
    for line in source:
        if b"hub 0 is not connected to host network" not in line:
            sink.write(line)
            sink.flush()


def run(machine: Machine, command: list[str]) -> int:
    with boot(machine, ["sh", "-c", 'exec "$@" </dev/null', "sh", *command]) as guest:
        assert guest.qemu.stdout
        errors = threading.Thread(target=relay, args=(guest.qemu.stderr, sys.stderr.buffer))
        errors.start()
        relay(guest.qemu.stdout, sys.stdout.buffer)
        errors.join()
        if machine.console:
            print(guest.console(), file=sys.stderr)
        return guest.wait()


def shell(machine: Machine) -> int:
    with boot(machine, None) as guest:
        return guest.wait()
