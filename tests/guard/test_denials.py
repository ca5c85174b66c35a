# SPDX-License-Identifier: GPL-2.0-only
"""What a guard denies, what it leaves alone, and what it says of each denial."""

import re

from guard.guarding import CLOCKTRY, NOBODY, RULE, Guard, in_cgroup
from support import machines
from support.doctor import examine
from support.kernels import needs, oldest_kernel, smoke
from support.live import CLOCKSOURCE
from support.time_daemons import phc_ctl

pytestmark = needs("bpf_lsm")

# Each of clocktry's actions, with the action and the route of its denial.
CHANGES = {
    "clock_settime": ("step", "clock_settime"),
    "settimeofday": ("step", "settimeofday"),
    "adjtimex": ("step", "adjtimex"),
    "clock_adjtime": ("step", "adjtimex"),
    "step_while_reading": ("step", "adjtimex"),
    "step_and_steer": ("step", "adjtimex"),
    **dict.fromkeys(["step_by_nothing", "frequency", "tick", "slew", "tai"], ("steer", "adjtimex")),
    "current_clocksource": ("switch", "current_clocksource"),
    "unbind_clocksource": ("switch", "unbind_clocksource"),
}
CHANGES32 = CHANGES | {
    "stime": ("step", "stime"),
    "clock_settime64": ("step", "clock_settime"),
    "clock_adjtime64": ("step", "adjtimex"),
}
EVERY_CHANGE = f"clocktry {' '.join(CHANGES)}; clocktry32 {' '.join(CHANGES32)}"
EXPECTED = [*CHANGES.values(), *CHANGES32.values()]


def routes(denials):
    return [(denial["action"], denial["route"]) for denial in denials]


@smoke
def test_every_route_is_denied_and_nothing_else(guard):
    guard.load(NOBODY)
    assert guard.outcomes(EVERY_CHANGE) == ["denied"] * len(EXPECTED)
    reads = "read read_slew read_clocksource"
    assert guard.outcomes(f"clocktry {reads}; clocktry32 {reads}") == ["ok"] * 6
    offsets = guard.run("unshare --time --boottime 77 --fork cat /proc/self/timens_offsets").stdout
    assert "77" in offsets.split()
    guard.run("echo 0 >/run/current_clocksource; rm /run/current_clocksource")
    status, state, denials = guard.status()
    assert (status, state["enforcing"], routes(denials)) == (0, True, EXPECTED)

    lifted = guard.outcomes(f"slowpath guard --off >&2; {EVERY_CHANGE}")
    assert lifted == ["ok"] * len(EXPECTED)
    assert guard.status()[0] == 1


def test_an_audit_reports_each_call_once_and_denies_none(guard):
    guard.load(NOBODY, "--audit")
    assert guard.outcomes(EVERY_CHANGE) == ["ok"] * len(EXPECTED)
    status, state, denials = guard.status()
    assert (status, state["enforcing"], routes(denials)) == (1, False, EXPECTED)
    assert {denial["mode"] for denial in denials} == {"audit"}


def test_a_list_guards_only_its_own_action(guard):
    calls = "clock_settime adjtimex step_and_steer step_by_nothing tick current_clocksource"
    for lists, outcomes in {
        "step_by: []": "denied denied denied ok ok ok",
        "steer_by: []": "ok ok denied denied denied ok",
        "switch_by: []": "ok ok ok ok ok denied",
        f"step_by: [], steer_by: {CLOCKTRY}, switch_by: {CLOCKTRY}": "denied " * 3 + "ok " * 3,
    }.items():
        guard.load(lists)
        assert guard.outcomes(f"clocktry {calls}") == outcomes.split(), lists


def test_a_denial_is_a_record_with_its_actor_in_every_run(guard):
    guard.load(NOBODY)
    guard.run("clocktry tick")
    attempt = in_cgroup("system.slice/cron.service", "clocktry adjtimex")
    run = guard.check(f"slowpath trace --probe clock -- bash -ec '{attempt}' >traced")
    (denial,) = run.of("guard.denial")
    actor = {
        "comm": "clocktry",
        "exe": str(CLOCKTRY),
        "user": "root",
        "parent_comm": "bash",
        "cgroup": "/system.slice/cron.service",
        "workload": "cron.service",
    }
    assert denial.items() >= (actor | {"action": "step", "mode": "enforce"}).items()
    traced = guard.run("cat traced").stdout
    assert f"denied: clocktry (pid {denial['pid']}, " in traced
    assert not run.of("clock.step")
    verdict = run.verdict(RULE)
    assert (verdict["result"], verdict["evidence"]["denials"]) == ("pass", 1)


@smoke
def test_denials_hold_on_an_overloaded_cpu(guard):
    guard.load(NOBODY)
    tallies = guard.run("""
        for action in adjtimex clock_settime current_clocksource; do
            for copy in 1 2 3; do taskset -c 1 clocktry repeat 3000 $action & done
        done | cat""")
    assert tallies.stdout == "3000 0\n" * 9
    assert "27,000 denials" in guard.run("slowpath guard").stdout


def test_a_flood_of_denials_is_accounted_for(guard):
    guard.load(NOBODY)
    run = guard.check("for copy in 1 2 3 4; do clocktry repeat 1500 tick & done; wait")
    lost = run.total("loss", "count", signals="guard.denials", cause="overwritten")
    assert len(run.of("guard.denial")) + lost == 6000
    assert {denial["exe"] for denial in run.of("guard.denial")} == {str(CLOCKTRY)}
    assert run.verdict(RULE)["evidence"]["denials"] == 6000


def test_a_new_policy_replaces_the_old_with_no_gap(guard):
    guard.load(NOBODY)
    tallies = guard.run("""
        for action in adjtimex clock_settime current_clocksource; do
            taskset -c 1 clocktry repeat 0 $action &
        done
        for allowed in /bin/true /bin/false /bin/true; do
            echo "{version: 1, guard: {step_by: $allowed, switch_by: []}}" |
                slowpath guard --policy - >/dev/null
        done
        kill $(jobs -p); wait""").stdout.split()
    assert tallies[1::2] == ["0"] * 3 and "0" not in tallies[::2]
    assert guard.outcomes("clocktry tick") == ["ok"]


@needs("x32")
def test_the_time_zone_warp_and_the_x32_abi(kernel):
    """Only a boot's first time zone steps the clock, and x32 is off unless a boot asks for it."""
    with machines.start(kernel, append=["syscall.x32=y"]) as guest:
        guard = Guard(guest)
        guard.load(NOBODY)
        assert guard.outcomes("clocktry zone utc zone") == ["denied", "ok", "ok"]
        assert guard.outcomes("clocktry x32_adjtimex x32_clock_settime") == ["denied"] * 2
        steps = [("step", route) for route in ("time_zone", "adjtimex", "clock_settime")]
        assert routes(guard.status()[2]) == steps


@needs("modules")
@oldest_kernel
def test_a_nics_clock_is_left_alone(kernel):
    with machines.start(kernel, devices=["e1000e,romfile="]) as guest:
        guard = Guard(guest)
        guest.run("modprobe e1000e")
        guard.load(NOBODY)
        log = guest.run(phc_ctl("set 1000 adj 5 freq 100 2>&1")).stdout
        assert "set clock time" in log and "adjusted clock by" in log and "failed" not in log
        assert "adjusted clock frequency" in log
        assert guard.status()[2] == []


def test_the_kernels_watchdog_is_left_alone(kernel):
    """The lowest bit of this register runs the HPET, against which the watchdog checks the TSC."""
    register = "busybox devmem 0xfed00010 32"
    # A sleep while it is stopped would never end, should the kernel switch to it just then.
    stall_the_reference = f"""
        running=$({register})
        while grep -q tsc {CLOCKSOURCE}; do
            {register} $((running & ~1)); {register} $running; sleep 1
        done
    """
    # On a busy host the watchdog can reject the TSC before the guard is loaded; then boot again.
    for _ in range(5):
        with machines.start(kernel, append=["iomem=relaxed"], watchdog=True, cpus=1) as guest:
            guard = Guard(guest)
            guard.load(NOBODY)
            guest.run(f"while grep -q tsc-early {CLOCKSOURCE}; do sleep 0.1; done")
            run = guard.check(stall_the_reference)
            later, (status, _, denials) = examine(guest), guard.status()
        if run.of("clock.source", name="tsc") and run.of("clock.source_change"):
            break
    (change,) = run.of("clock.source_change")
    assert (change["from"], change["to"], change["cause"]) == ("tsc", "hpet", "watchdog")
    assert (status, denials, run.verdict(RULE)["result"]) == (0, [], "pass")
    for report in run, later:
        reason = report.verdict("clocksource-vdso", result="fail")["reason"]
        assert re.search(r"skewed against hpet by \d|were delayed", reason)
