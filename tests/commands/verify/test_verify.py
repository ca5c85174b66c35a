# SPDX-License-Identifier: GPL-2.0-only
"""Each promise holds on sound kernels, and fails when the lab's fault switch breaks it."""

import pytest
from support import live
from support.kernels import native, native_only, needs, smoke
from support.live import CLOCKSOURCE, break_kernel
from support.records import MS, Recording, replay

SUSPENSION = ("suspension-holds", "suspension-resumes", "suspension-bounded")
RULES = (
    "vdso-serves-fast-clocks",
    "clock-continuous",
    "timens-offset-applied",
    "timens-vdso-agrees",
    "timens-offsets-frozen",
    *SUSPENSION,
    "stamps-ordered",
)


def results(run):
    return {v["rule"]: v["result"] for v in run.of("verdict") if v["rule"] in RULES}


def verify(guest, options=""):
    run = Recording(guest.run(f"slowpath verify --json {options}", check=False))
    assert results(replay(run.text)) == results(run)
    return run


@smoke
@pytest.mark.slow
@native
def test_a_sound_kernel_keeps_every_promise(guest):
    run = verify(guest, "" if guest.is_native else "--disruptive")
    expected = dict.fromkeys(RULES, "pass")
    if guest.is_native:
        expected["clock-continuous"] = "skip"
    if run.of("clock.source")[0]["name"] != "tsc":
        expected["vdso-serves-fast-clocks"] = "skip"
    if not guest.has("irq_suspension"):
        expected |= dict.fromkeys(SUSPENSION, "skip")
    assert results(run) == expected, run.of("verdict")
    assert run.status == 0
    assert guest.run(f"cat {CLOCKSOURCE}").stdout.strip() == run.of("clock.source")[0]["name"]
    assert bool(run.of("clock.source_change")) != guest.is_native


@needs("fault_switches")
@pytest.mark.parametrize(
    ("fault", "rule", "words"),
    [
        ("vdso_raw_fallback", "vdso-serves-fast-clocks", "CLOCK_MONOTONIC_RAW"),
        ("switch_jumps_back", "clock-continuous", "monotonic time"),
        ("switch_jumps_forward", "clock-continuous", "gain on the TSC"),
        ("timens_read_skew", "timens-offset-applied", "read by system call"),
        ("timens_deadline_ignored", "timens-offset-applied", "deadline"),
        ("timens_uptime_ignored", "timens-offset-applied", "/proc/uptime"),
        ("timens_realtime_shifted", "timens-offset-applied", "CLOCK_REALTIME"),
        ("timens_not_inherited", "timens-offset-applied", "nested namespace"),
        ("timens_vdso_skew", "timens-vdso-agrees", "the vDSO's CLOCK_MONOTONIC"),
        ("timens_unfrozen", "timens-offsets-frozen", "changed the offsets"),
        ("suspend_leaks", "suspension-holds", "delivered while suspended"),
        ("resume_idle_skipped", "suspension-resumes", "after going idle"),
        ("resume_close_skipped", "suspension-resumes", "after the last close"),
        ("suspend_timer_late", "suspension-bounded", "application stalls"),
        ("stamps_unordered", "stamps-ordered", "tmpfs with finetime"),
    ],
)
def test_verify_catches_a_fault(guest, fault, rule, words):
    break_kernel(guest, fault)
    run = verify(guest, "--disruptive" if rule == "clock-continuous" else "")
    assert words in run.verdict(rule, result="fail")["reason"]
    # These break a second promise too.
    also = {"timens_realtime_shifted": "timens-vdso-agrees", "suspend_leaks": "suspension-bounded"}
    failed = {name for name, result in results(run).items() if result == "fail"}
    assert failed == {rule, also.get(fault, rule)}
    assert run.status == 1


WORKLOADS = {
    "switches": f"for to in hpet tsc hpet tsc; do echo $to > {CLOCKSOURCE}; sleep 0.6; done",
    "deadlines": "shifted 1000 1000 fork deadlines",
    "slow-server": "udpload peer bursts 6 burst 3 gap_us 150000 work_us 200000 pause_ms 150",
}
SEEN_IN_PASSING = [
    ("switch_jumps_forward", "clock-continuous", "switches"),
    ("timens_deadline_ignored", "timens-offset-applied", "deadlines"),
    ("suspend_leaks", "suspension-holds", "slow-server"),
    ("resume_idle_skipped", "suspension-resumes", "slow-server"),
    ("suspend_timer_late", "suspension-bounded", "slow-server"),
]


def check(guest, workload):
    live.restore_clocksource(guest)
    guest.afterwards("napiset eth0 0 0 0")
    guest.run(f"napiset eth0 2 {100 * MS} {2000 * MS}")
    return live.check(guest, WORKLOADS[workload], "--interval 200ms")


@needs("fault_switches")
@pytest.mark.parametrize("workload", WORKLOADS)
def test_check_passes_each_workload_without_a_fault(guest, workload):
    run = check(guest, workload)
    rules = [rule for _, rule, seen_under in SEEN_IN_PASSING if seen_under == workload]
    assert {run.verdict(rule)["result"] for rule in rules} == {"pass"}


@needs("fault_switches")
@pytest.mark.parametrize(("fault", "rule", "workload"), SEEN_IN_PASSING)
def test_check_catches_a_fault_in_passing(guest, fault, rule, workload):
    break_kernel(guest, fault)
    assert check(guest, workload).verdict(rule)["result"] == "fail"


@needs("fault_switches")
def test_check_catches_fallbacks_on_the_tsc(guest):
    break_kernel(guest, "vdso_raw_fallback")
    run = live.check(guest, "clockreads libc clock_gettime 4 100 libc clock_gettime 1 100")
    assert run.counts("vdso.syscalls", "clock", "reason") == {
        ("CLOCK_MONOTONIC_RAW", "unknown"): 100
    }
    assert run.verdict("vdso-serves-fast-clocks")["result"] == "fail"


@native_only
def test_what_verify_cannot_try_is_unknown(guest):
    without = "setpriv --bounding-set -all,+bpf,+perfmon"
    run = Recording(guest.run(f"{without} slowpath verify --json", check=False))
    assert {results(run)[rule] for rule in RULES[2:]} == {"unknown"}
    assert "not permitted" in run.verdict("suspension-holds")["reason"] and run.status == 3
