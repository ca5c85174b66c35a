# SPDX-License-Identifier: GPL-2.0-only
"""A host that keeps slowpath from working gets the real cause, and a cure that works."""

import pytest
from support import machines
from support.kernels import lacks, native_only, needs, one_kernel
from support.records import Recording

CHECK = "slowpath check --json --duration 10ms"


def refusal(machine, command):
    done = machine.run(command, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def verify(guest, before=""):
    return Recording(guest.run(f"{before} slowpath verify --json", check=False))


@lacks("bpf_loop")
def test_a_kernel_that_is_too_old(guest):
    assert "is too old for the probes; boot Linux 6.1 or later" in refusal(guest, CHECK)


@needs("lockdown")
def test_a_kernel_that_is_locked_down(kernel):
    with machines.start(kernel, append=["lockdown=integrity"]) as machine:
        run = Recording(machine.run(CHECK, check=False))
        assert run.header["probes"]["vdso"]["attach"] != "missing"
        machine.run("""mount -t securityfs none /sys/kernel/security
            echo confidentiality >/sys/kernel/security/lockdown
            umount /sys/kernel/security""")
        message = refusal(machine, CHECK)
        assert "lockdown=confidentiality" in message and "lockdown=integrity" in message


@native_only
@pytest.mark.parametrize("limit", [10, 50])
def test_a_low_hard_limit_on_open_files(guest, limit):
    message = refusal(guest, f"prlimit --nofile={limit} {CHECK}")
    assert f"limit of {limit} open files" in message and "ulimit -n 1024" in message


@native_only
def test_a_low_soft_limit_is_raised_but_not_for_the_command(guest):
    command = "prlimit --nofile=50:1024 slowpath trace --json -- sh -c 'ulimit -n'"
    assert Recording(guest.run(command)).stderr == "50\n"


@needs("modules", "irq_suspension")
def test_verify_without_the_veth_driver(guest):
    helper = "/proc/sys/kernel/modprobe"
    guest.afterwards(f"echo {guest.run(f'cat {helper}').stdout.strip()} >{helper}")
    guest.run(f"modprobe -r veth; echo /bin/false >{helper}")
    verdict = verify(guest).verdict("suspension-holds", result="unknown")
    assert "no veth driver" in verdict["reason"] and "modprobe veth" in verdict["remedy"]
    assert verify(guest, "modprobe veth;").verdict("suspension-holds")["result"] == "pass"


@one_kernel
def test_verify_passes_nothing_that_it_could_try_only_in_part(guest):
    limit = "/proc/sys/user/max_time_namespaces"
    guest.afterwards(f"echo {guest.run(f'cat {limit}').stdout.strip()} >{limit}")
    run = verify(guest, f"echo 0 >{limit};")
    for rule in "vdso-serves-fast-clocks", "timens-offset-applied":
        assert "user.max_time_namespaces" in run.verdict(rule, result="unknown")["remedy"]
