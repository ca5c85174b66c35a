# SPDX-License-Identifier: GPL-2.0-only
"""The series' tracepoints, read through tracefs so that slowpath plays no part."""

import errno
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from support import machines
from support.kernels import needs
from support.machines import Machine

pytestmark = needs("series", "fault_switches")

SECOND_NS = 10**9
TRACING = "/sys/kernel/tracing"
CLOCKSOURCES = "/sys/devices/system/clocksource/clocksource0"

Event = dict[str, str]


def parse(text: str) -> list[Event]:
    """Each event's fields, with its name as `event` and its task as `comm`."""
    lines = re.findall(r"^ *(\S+)-\d+ +\[\d+\] \S+ +[\d.]+: (\w+): (.*)", text, re.M)
    return [
        {"comm": comm, "event": name, **dict(field.split("=") for field in fields.split())}
        for comm, name, fields in lines
    ]


def trace(guest: Machine, events: str, script: str) -> list[Event]:
    """Runs the script under an instance of its own, which is removed however that ends."""
    instance = f"{TRACING}/instances/test"
    guest.run(f"mountpoint -q {TRACING} || mount -t tracefs none {TRACING}; mkdir {instance}")
    guest.afterwards(f"rmdir {instance}")
    output = guest.run(f"""
        echo mono_raw >{instance}/trace_clock
        echo {events} >{instance}/set_event
        ( {script}
        ) >&2
        cat {instance}/trace
    """)
    return parse(output.stdout)


def columns(events: list[Event], *names: str) -> list[tuple[str, ...]]:
    return [tuple(event[name] for name in names) for event in events]


@pytest.mark.parametrize("abi", ["-m64", "-m32"])
def test_every_clock_call_is_seen_once(
    guest: Machine, program: Callable[..., Path], abi: str
) -> None:
    events = trace(guest, "clock_syscall_enter", f"{program('clock_calls', abi)} read")
    time64 = [("clock_gettime", "6"), ("clock_getres", "11")] if abi == "-m32" else []
    assert columns([e for e in events if e["comm"] == "clock_calls"], "call", "clock") == [
        ("clock_gettime", "4"),
        ("gettimeofday", "0"),
        ("time", "0"),
        ("clock_getres", "7"),
        *time64,
        ("clock_gettime", "99"),
    ]


def test_steps_have_size_cause_and_actor(guest: Machine, program: Callable[..., Path]) -> None:
    calls = program("clock_calls")
    script = f"{calls} set 50; {calls} step -50; ! {calls} step -9000000000 && {calls} leap"
    events = trace(guest, "timekeeping_step", script)
    assert [e["cause"] for e in events] == ["set", "offset", "offset", "leap", "offset"]
    forward, back, _, leap, _ = events
    assert 45 * SECOND_NS < int(forward["delta_ns"]) <= 50 * SECOND_NS
    assert (int(back["delta_ns"]), int(leap["delta_ns"])) == (-50 * SECOND_NS, -SECOND_NS)
    assert forward["comm"] == back["comm"] == "clock_calls"


def test_adjtimex_shows_permitted_requests(guest: Machine, program: Callable[..., Path]) -> None:
    calls = program("clock_calls")
    script = f"! setpriv --bounding-set -sys_time {calls} slew 1 && {calls} slew 1"
    assert columns(trace(guest, "timekeeping_adjtimex", script), "modes", "freq", "tick") == [
        ("0x4002", str(500 << 16), "11000"),
        ("0x4002", "0", "10000"),
    ]


def test_sysfs_switch_names_the_requester(guest: Machine, clocksource: str) -> None:
    script = f"for name in hpet hpet nonsense; do echo $name | tee {clocksource}; done"
    events = trace(guest, "clocksource_switch", script)
    assert columns(events, "comm", "from", "to", "vdso", "cause") == [
        ("tee", "tsc", "hpet", "0", "override"),
        ("tee", "hpet", "tsc", "1", "override"),
    ]


def test_watchdog_and_unbind(kernel: str) -> None:
    """A boot of its own, as neither can be undone. A busy host may beat the fault to the TSC."""
    traced = "trace_event=clocksource_switch,clocksource_watchdog_verdict"
    with machines.start(kernel, watchdog=True, cpus=1, append=[traced]) as own:
        output = own.run(f"""
            echo 1 >/sys/module/slowpath_fault/parameters/watchdog_demotes_tsc
            while grep -q tsc {CLOCKSOURCES}/current_clocksource; do sleep 0.1; done
            cat {CLOCKSOURCES}/current_clocksource >{CLOCKSOURCES}/unbind_clocksource
            mount -t tracefs none {TRACING}
            cat {TRACING}/trace
        """).stdout
    events = parse(output)
    switches = [event for event in events if event["event"] == "clocksource_switch"]
    assert switches[0]["cause"] == "select"
    assert columns(switches[-2:], "to", "cause") == [("hpet", "unstable"), ("acpi_pm", "unbind")]
    verdict = next(event for event in events if event.get("unstable") == "1")
    assert verdict["clocksource"].startswith("tsc")
    assert events.index(verdict) < events.index(switches[-2])


def test_timens_offsets_and_entry(guest: Machine) -> None:
    script = """
        unshare --time --monotonic 7 --fork sh -c '
            true | true
            nsenter --time=/proc/self/ns/time --no-fork true
            nsenter --time=/proc/1/ns/time --no-fork true
            ! echo boottime 9 0 >/proc/self/timens_offsets'
        unshare --time true
    """
    events = trace(guest, "timens_set_offsets timens_enter", script)
    written = [event for event in events if event["event"] == "timens_set_offsets"]
    assert columns(written, "monotonic_ns", "boottime_ns", "error") == [
        (str(7 * SECOND_NS), "0", "0"),
        (str(7 * SECOND_NS), str(9 * SECOND_NS), str(-errno.EACCES)),
    ]
    entered = [event for event in events if event["event"] == "timens_enter"]
    assert [event["how"] for event in entered] == ["fork", "setns", "exec"]
    assert entered[0]["ns"] == written[0]["ns"] != entered[1]["ns"]
    assert int(entered[0]["pid"]) > 1


@pytest.mark.parametrize(
    ("fault", "broken"),
    [
        (None, {}),
        ("timens_read_skew", {("read", "4"): 1001}),
        ("timens_deadline_ignored", {("deadline", "1"): 0}),
        ("timens_uptime_ignored", {("uptime", "7"): 0}),
    ],
)
def test_timens_reports_the_values_used(
    guest: Machine,
    program: Callable[..., Path],
    break_kernel: Callable[[str], None],
    fault: str | None,
    broken: dict[tuple[str, str], int],
) -> None:
    if fault:
        break_kernel(fault)
    calls = program("clock_calls")
    # The deadline has passed, converted or not, and needs no clamping.
    deadline = f"unshare --time --monotonic -1 --fork {calls} deadline 1"
    reads = f"{calls} read; cat /proc/uptime"
    script = f"{reads}; unshare -T --monotonic 1000 --boottime 2000 -f sh -c '{reads}'; {deadline}"
    offsets_ns = {
        (event["op"], event["clock"]): int(event["ns_ns"]) - int(event["host_ns"])
        for event in trace(guest, "timens_apply", script)
    }
    expected_s = {("read", "4"): 1000, ("uptime", "7"): 2000, ("deadline", "1"): -1} | broken
    assert offsets_ns == {key: seconds * SECOND_NS for key, seconds in expected_s.items()}


@pytest.mark.parametrize(
    ("case", "ending"),
    [
        ("idle_resumes", "idle"),
        ("last_close_resumes", "close"),
        ("safety_timer_resumes", "timeout"),
        ("full_busy_poll_leaves_a_timer", "deferral"),
        ("removal_while_suspended", "disable"),
    ],
)
def test_suspension_ends_once_with_its_reason(
    guest: Machine, selftests: Path, case: str, ending: str
) -> None:
    script = f"{selftests}/net/irq_suspend -t {case}"
    begin, end = trace(guest, "napi_irq_suspend napi_irq_resume", script)
    assert (begin["dev"], begin["renewed"]) == ("veth1", "0")
    assert (end["napi_id"], end["reason"]) == (begin["napi_id"], ending)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("suspension_holds_until_polled", ["1", "renewed=0", "1", "renewed=1"]),
        ("no_suspension_without_timeout", ["1"]),
        ("no_suspension_without_preference", []),
    ],
)
def test_request_precedes_suspension(
    guest: Machine, selftests: Path, case: str, expected: list[str]
) -> None:
    script = f"{selftests}/net/irq_suspend -t {case}"
    events = trace(guest, "napi_epoll_events napi_irq_suspend", script)
    assert [e.get("events") or f"renewed={e['renewed']}" for e in events] == expected
