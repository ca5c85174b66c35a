# SPDX-License-Identifier: GPL-2.0-only
import pytest
from support import machines

BOOT = "cat /proc/sys/kernel/random/boot_id"
pytestmark = pytest.mark.kernels("patched")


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
