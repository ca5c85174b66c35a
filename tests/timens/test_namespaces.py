# SPDX-License-Identifier: GPL-2.0-only
"""T1 to T6."""

import re

import pytest
from support import live
from support.doctor import examine
from support.kernels import native, native_only, one_kernel
from support.records import SECOND, Recording

DAY = 86400 * SECOND

pytestmark = native


@one_kernel
def test_t1_a_container_is_split_after_a_restore(guest):
    """A pid namespace of its own makes a container, whatever the cgroup."""
    guest.afterwards("kill -9 $(cat container)")
    guest.run(f"""
        rm -f up; mkfifo up
        unshare --pid --kill-child sh -c '
            shifted {3 * DAY} 0 setns sh -c "echo > up; exec sleep 600" & wait' &>/dev/null &
        echo $! > container
        read -r < up
    """)
    report = examine(guest)
    (verdict,) = (
        verdict
        for verdict in report.of("verdict", rule="timens-consistent", result="fail")
        if verdict["evidence"]["monotonic_gap_ns"] == 3 * DAY
    )
    (shifted,) = report.of("host.timens", monotonic_ns=3 * DAY)
    assert "disagree by 259200 s" in verdict["reason"]
    assert f"nsenter --time --target {shifted['pid']}" in verdict["remedy"]
    assert (shifted["ns_pid"], shifted["members"]) == (2, str(shifted["pid"]))
    assert report.status == 1


@one_kernel
def test_a_process_whose_main_thread_has_ended_is_still_found(guest):
    guest.afterwards("kill -9 $(cat headless)")
    pid = guest.run(f"""
        shifted {5 * DAY} 0 setns headless &>/dev/null &
        echo $! | tee headless
        until grep -q State:.Z /proc/$!/status; do sleep 0.05; done
    """).stdout
    found = {"pid": int(pid), "monotonic_ns": 5 * DAY}
    assert examine(guest).of("host.timens", **found)
    run = Recording(guest.run("slowpath trace --json --probe vdso,timens --duration 10ms"))
    assert run.of("timens.offsets", cause="present", **found) and run.of("process.seen", **found)


@native_only
def test_t2_offsets_are_frozen_once_a_task_has_entered(guest):
    text = guest.run("slowpath trace --probe timens -- shifted 5 0 refreeze true").stdout
    (line,) = (line for line in text.splitlines() if "refused new offsets" in line)
    assert "they are frozen, because a task has entered" in line and "CAP_" not in line


@native_only
def test_t3_forty_namespaces_with_zero_offsets_are_no_finding(guest):
    report = examine(guest, "unshare --pid --fork --mount-proc " + "shifted 0 0 fork " * 40)
    assert len(report.of("host.timens", monotonic_ns=0, boottime_ns=0)) == 40
    assert "40 namespaces besides the host's, none with offsets" in report.shown
    assert "monotonic 0 s, boottime 0 s: shifted" not in report.shown
    assert "for its children" not in report.shown
    failures = report.of("verdict", rule="timens-consistent", result="fail")
    assert not [failure for failure in failures if "shifted (pid" in failure["reason"]]


@native_only
@pytest.mark.parametrize(("source", "found"), [("fake-uptime", 1), ("/proc/uptime", 0)])
def test_t4_uptime_is_overmounted_and_not_shifted(guest, source, found):
    guest.run("echo 12.00 34.00 > fake-uptime")
    mounted = f"sh -c 'mount --bind {source} /proc/uptime; exec \"$@\"' sh"
    report = examine(guest, f"unshare --pid --fork --mount-proc {mounted}")
    assert len(report.of("host.overmount", path="/proc/uptime", boottime_ns=0, pid=1)) == found
    told = r"/proc/uptime is overmounted with \S*fake-uptime .* it has no namespace offset"
    assert len(re.findall(told, report.shown)) == found


@one_kernel
def test_t5_a_process_that_has_unshared_is_on_host_time_and_is_not_frozen(guest):
    report = examine(
        guest,
        """
        coproc unshared
        read -r pid <&${COPROC[0]}
        slowpath trace --probe timens --duration 10ms --pid $pid > traced
        trap 'echo >&${COPROC[1]}; read -r again <&${COPROC[0]}; echo $again >&2' EXIT
        """,
    )
    (parent,) = report.of("host.timens_parent", comm="unshared", monotonic_ns=4242 * SECOND)
    assert parent["on_host_time"] and not report.of("host.timens", ns=parent["ns"])
    assert f"unshared (pid {parent['pid']}) is still on host time" in report.shown
    assert "kept for the children of unshared" in guest.run("cat traced").stdout
    assert report.stderr == f"{parent['pid']}\n", "the offsets could no longer be written"


@one_kernel
@pytest.mark.parametrize("command", ["doctor", "trace --duration 300ms --interval 100ms"])
def test_t6_slowpath_in_a_shifted_namespace_gives_the_hosts_times(guest, command):
    uptime = "cut -d' ' -f1 /proc/uptime >&2"
    script = (
        f"{uptime}; shifted {9 * DAY} {5 * DAY} fork slowpath {command} --json || true; {uptime}"
    )
    run = Recording(guest.run(script))
    before, after = map(float, run.stderr.split()[-2:])
    assert all(before <= record["time_ns"] / SECOND <= after + 0.01 for record in run.records)
    assert not run.of("clock.step")


@native_only
def test_t6_events_too_carry_the_hosts_time(guest):
    shifted = f"shifted {9 * DAY} {5 * DAY} fork"
    run = live.check_lossless(guest, "shifted 1 2 fork true", "--probe timens", before=shifted)
    (entry,) = run.of("timens.enter", monotonic_ns=1)
    assert run.header["time_ns"] < entry["time_ns"] < run.end["time_ns"]
