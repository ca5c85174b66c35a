# SPDX-License-Identifier: GPL-2.0-only
import pytest
from support import machines
from support.kernels import one_kernel

BOOT = "cat /proc/sys/kernel/random/boot_id"
pytestmark = one_kernel


def test_a_guest_that_dies_fails_one_script_and_boots_anew(guest):
    first = guest.run(BOOT).stdout
    guest.afterwards("false")
    with pytest.raises(RuntimeError, match="no answer"):
        guest.run("/run/lab/bin/busybox reboot -f")
    assert guest.run(BOOT).stdout != first


def test_only_the_emulators_panic_is_run_again(guest):
    scripts = ["echo '<0>Oops: int3: 0000 [#1]' >/dev/kmsg; /run/lab/bin/busybox reboot -f", "true"]
    with pytest.warns(UserWarning, match="fault of the emulator"):
        machines.despite_the_emulator(lambda: guest.run(scripts.pop(0)))
    assert not scripts


def test_a_script_gives_its_streams_and_its_status(guest):
    done = guest.run("seq 100000; echo said >&2; exit 7", check=False)
    assert (done.returncode, done.stderr, done.stdout.split()[-1]) == (7, "said\n", "100000")
    assert guest.run("kill -KILL $$", check=False).returncode == 137


def test_a_script_that_overruns_is_ended_with_its_jobs(guest):
    done = guest.run("sleep 600 & echo $!; wait", check=False, timeout=3)
    assert done.returncode == 124
    guest.run(f"while [ -e /proc/{int(done.stdout)} ]; do sleep 0.1; done", timeout=30)
