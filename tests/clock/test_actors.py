# SPDX-License-Identifier: GPL-2.0-only
"""Whoever changes the clock is named in full, though it has exited before its event is read."""

import pytest
from support import live
from support.kernels import one_kernel, smoke
from support.live import CLOCKSOURCE
from support.records import SECOND, made_up, slowpath

HIDE_BTF = "unshare --mount sh -ec 'mount -t tmpfs none /sys/kernel/btf; exec \"$@\"' sh"
UNIT = "/sys/fs/cgroup/nightly.service"
AS_USER = "setpriv --inh-caps +sys_time --ambient-caps +sys_time --reuid"
MOUNTED = "/run/actors/inner"
LONGEST = f"{MOUNTED}/".ljust(255, "x")

JOB = f"""
    mkdir -p {UNIT} /run/actors; echo $$ > {UNIT}/cgroup.procs; printf nightly > /proc/self/comm
    mount -t tmpfs none /run/actors; mkdir {MOUNTED}; mount -t tmpfs none {MOUNTED}
    for copy in {MOUNTED}/set {LONGEST} {LONGEST}x; do cp $(command -v clockset) $copy; done
    cp /bin/echo {MOUNTED}/echo
    kill -STOP $PPID
    {AS_USER} 1 {MOUNTED}/set adjtimex {SECOND} frequency 3
    {AS_USER} 54321 {LONGEST} adjtimex {SECOND}
    {LONGEST}x adjtimex {SECOND}
    {MOUNTED}/echo hpet > {CLOCKSOURCE}
    exec 3< {MOUNTED}/set; umount --lazy /run/actors; /proc/self/fd/3 adjtimex {SECOND}
    kill -CONT $PPID
"""


@pytest.mark.parametrize(
    ("options", "before"),
    [
        pytest.param("", "", id="auto", marks=smoke),
        pytest.param("--btf /run/types", HIDE_BTF, id="without-btf", marks=one_kernel),
    ],
)
def test_an_actor_has_its_executable_user_parent_and_workload(guest, options, before):
    live.restore_clock(guest)
    live.restore_clocksource(guest)
    guest.afterwards(f"rmdir {UNIT}")
    if before:
        guest.run("cp /sys/kernel/btf/vmlinux /run/types")
    before = f"echo tsc > {CLOCKSOURCE}; {before}"
    run = live.lossless(lambda: live.check(guest, JOB, f"--probe clock {options}", before))

    steps = run.of("clock.step")
    assert [(r.get("exe"), r["uid"], r.get("user")) for r in steps] == [
        (f"{MOUNTED}/set", 1, "daemon"),
        (LONGEST, 54321, None),
        (None, 0, "root"),  # a byte too long
        (None, 0, "root"),  # on a mount that has no place any more
    ]
    (adjust,), (change,) = run.of("clock.adjust"), run.of("clock.source_change")
    assert (adjust["exe"], adjust["user"]) == (f"{MOUNTED}/set", "daemon")
    assert {(r["parent_comm"], r["workload"]) for r in (*steps, adjust, change)} == {
        ("nightly", "nightly.service")
    }
    assert (
        f"by echo (pid {change['pid']}, {MOUNTED}/echo, run by root from nightly"
        f" (pid {change['parent_pid']}) in nightly.service) through sysfs."
    ) in run.verdict("clocksource-vdso")["reason"]


FULL = {"exe": "/usr/bin/date", "uid": 0, "user": "root", "parent_pid": 5, "parent_comm": "cron"}


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({}, "date (pid 7)"),
        ({"parent_pid": 5, "unit": "cron.service"}, "date (pid 7, in cron.service)"),
        (
            {"uid": 900, "unit": "session-3.scope"},
            "date (pid 7, run by uid 900 in session-3.scope)",
        ),
        (
            FULL | {"unit": "cron.service"},
            "date (pid 7, /usr/bin/date, run by root from cron (pid 5) in cron.service)",
        ),
        ({"container_id": "ab" * 32, "workload": "web"}, "date (pid 7, in container web)"),
        ({"exe": "/tmp/\x1b[2J"}, r"date (pid 7, /tmp/\x1b[2J)"),
        (
            FULL | {"exe": "/x" * 125 + "/date", "unit": "y" * 240 + ".service"},
            "yyy.service)",
        ),
    ],
)
def test_a_finding_says_what_is_known_of_the_actor(fields, phrase):
    switch = {"type": "clock.source_change", "to": "hpet", "vdso": False, "cause": "sysfs"}
    recording = made_up(switch | {"pid": 7, "comm": "date"} | fields)
    shown = slowpath("check", "--input", "-", stdin=recording.encode())
    assert f"{phrase} through sysfs." in " ".join(shown.stdout.split())
