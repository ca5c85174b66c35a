# SPDX-License-Identifier: GPL-2.0-only
"""Run shell text as root on a kernel: in a guest, or on this machine."""

import contextlib
import os
import re
import select
import subprocess
import tempfile
import warnings
from pathlib import Path

import lab.kernels
from lab import guest

from support import BUILD
from support.kernels import FEATURES, GUESTS_ONLY, KERNELS, NATIVE

PRELUDE = f"export PATH={BUILD}:{BUILD}/workloads:/usr/sbin:/usr/bin:/sbin:/bin\n"


class Machine:
    """`share` is a directory that both the test and its scripts can write to."""

    def __init__(self, name, share):
        self.name = name
        self.share = share
        self.undo = []
        self.is_native = name == NATIVE

    def has(self, feature):
        """From the table for the lab's kernels. Any other is asked."""
        assert feature in FEATURES, feature
        return feature in (KERNELS[self.name] if self.name in KERNELS else self.detect(feature))

    def detect(self, *features):
        """Those of the features that the running kernel shows."""
        assert not self.is_native or GUESTS_ONLY.isdisjoint(features)
        tries = (f"({FEATURES[name]}) && echo {name}" for name in features)
        return set(self.run("\n".join([*tries, "true"])).stdout.split())

    def run(self, script, check=True, timeout=180):
        """Run under `bash -e`, with the build on PATH. Returns a CompletedProcess."""
        (self.share / "script").write_text(PRELUDE + script + "\n")
        status, out, err = self.execute(timeout)
        out, err = out.decode(errors="replace"), err.decode(errors="replace")
        assert status == 0 or not check, f"exit {status} from:\n{script}\n{out[-3000:]}\n{err}"
        return subprocess.CompletedProcess(script, status, out, err)

    def afterwards(self, script):
        """Run this when the test ends, however it ends."""
        self.undo.append(script)

    def clean_up(self):
        # The next boot is as clean as undoing would leave it.
        with contextlib.suppress(EmulatorFault):
            while self.undo:
                self.run(self.undo.pop())


class Native(Machine):
    def execute(self, timeout):
        sudo = ["sudo"] if os.geteuid() else []
        command = [*sudo, "timeout", "-k", "5", str(timeout), "bash", "-e", "script"]
        # Files, because a job left in the background would hold a pipe open.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            status = subprocess.call(command, cwd=self.share, **streams)
            out.seek(0)
            err.seek(0)
            return status, out.read(), err.read()


class EmulatorFault(Exception):
    """The panic that lab.emulator describes."""


def despite_the_emulator(action):
    for _ in range(2):
        try:
            return action()
        except EmulatorFault as fault:
            warnings.warn(f"run again after a fault of the emulator: {fault}", stacklevel=1)
    return action()


class Guest(Machine):
    """A guest that dies fails the script that was running, and boots anew for the next."""

    def __init__(self, name, share, machine, stack):
        super().__init__(name, share)
        self.machine, self.stack = machine, stack
        despite_the_emulator(self.boot)

    def boot(self):
        agent = [str(BUILD / "workloads/agent"), str(self.share)]
        self.booted = self.stack.enter_context(guest.boot(self.machine, agent))
        assert self.answer(300) == b"ready\n"

    def answer(self, timeout):
        stdout = self.booted.qemu.stdout
        line = stdout.readline() if select.select([stdout], [], [], timeout)[0] else b""
        if line:
            return line
        self.booted.qemu.kill()
        console = self.booted.console()
        complaint = self.booted.qemu.stderr.read().decode(errors="replace")
        self.stack.close()
        self.booted = None
        self.undo.clear()
        fault = EmulatorFault if re.search(r"int3: 0000 \[#1\]", console) else RuntimeError
        raise fault(f"no answer from {self.name}:\n{complaint}{console[-6000:]}")

    def execute(self, timeout):
        if not self.booted:
            despite_the_emulator(self.boot)
        # If it has died since the last script, answer() says why.
        with contextlib.suppress(BrokenPipeError):
            os.write(self.booted.qemu.stdin.fileno(), b"%d\n" % timeout)
        status = int(self.answer(timeout + 60))
        return status, (self.share / "out").read_bytes(), (self.share / "err").read_bytes()


@contextlib.contextmanager
def start(name, **settings):
    """`settings` are those of lab.guest.Machine, for a test that needs a boot of its own."""
    with tempfile.TemporaryDirectory(prefix="slowpath-test-") as directory:
        share = Path(directory)
        if name == NATIVE:
            yield Native(name, share)
            return
        machine = guest.Machine(lab.kernels.image(name), shares=[share], **settings)
        with contextlib.ExitStack() as stack:
            yield Guest(name, share, machine, stack)
