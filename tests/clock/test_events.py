# SPDX-License-Identifier: GPL-2.0-only
import datetime

from support import live
from support.kernels import lacks, oldest_kernel
from support.live import CLOCKSOURCE, both_modes
from support.records import SECOND

HOUR = 3600 * SECOND
STA_PLL, STA_INS, STA_UNSYNC = 1, 16, 64
MIDNIGHT = 20_000 * 86400
NEAR_A_LEAP = f"date {MIDNIGHT - 3} status {STA_INS}"
AWAIT_THE_LEAP = f"while [ $(date +%s) -le {MIDNIGHT} ]; do sleep 0.3; done"
# After a leap second the kernel takes no other until it is told to, and a run may be repeated.
FORGET_THE_LAST_LEAP = f"clockset status {STA_PLL} status {STA_UNSYNC};"


def wall(record):
    return datetime.datetime.fromisoformat(record["time"]).timestamp()


@both_modes
def test_a_switch_to_hpet_and_back_is_two_changes(guest, attach):
    live.restore_clocksource(guest)
    run = live.check_lossless(
        guest,
        f"""
        printf switcher > /proc/self/comm
        echo tsc > {CLOCKSOURCE}
        echo hpet > {CLOCKSOURCE}
        clockreads libc clock_gettime 1 20000
        echo tsc > {CLOCKSOURCE}
        """,
        f"--attach {attach} --probe clock,vdso",
    )
    (start,) = run.of("clock.source")
    assert (start["name"], start["vdso"]) == ("tsc", True)
    changes = [
        (r["from"], r["to"], r["vdso"], r["cause"], r.get("comm"))
        for r in run.of("clock.source_change")
    ]
    assert changes == [
        ("tsc", "hpet", False, "sysfs", "switcher"),
        ("hpet", "tsc", True, "sysfs", "switcher"),
    ]
    assert run.counts("vdso.syscalls", "comm", "reason")["clockreads", "clocksource"] == 20000
    assert run.verdict("clocksource-vdso", result="fail")["subject"] == "hpet"
    assert run.verdict("clock-steps")["result"] == "pass"
    assert run.status == 1


@live.both_modes_one_smoke
def test_steps_by_every_route_have_their_size_and_actor(guest, attach):
    live.restore_clock(guest)
    run = live.check_lossless(
        guest,
        f"""
        clockset clock_settime {HOUR}
        clockset settimeofday {-2 * HOUR}
        clockset adjtimex {HOUR + 123} adjtimex 5000000
        clockset32 clock_settime {HOUR} adjtimex {-HOUR}
        if setpriv --bounding-set -sys_time clockset clock_settime {HOUR}; then exit 1; fi
        """,
        f"--attach {attach} --probe clock",
    )
    steps = run.of("clock.step")
    assert [(step["comm"], step["cause"], round(step["delta_ns"] / HOUR)) for step in steps] == [
        ("clockset", "clock_settime", 1),
        ("clockset", "settimeofday", -2),
        ("clockset", "adjtimex", 1),
        ("clockset", "adjtimex", 0),
        ("clockset32", "clock_settime", 1),
        ("clockset32", "adjtimex", -1),
    ]
    # Only adjtimex names the size; the others lose the time between their read and their call.
    assert 0 <= HOUR - steps[0]["delta_ns"] + steps[0].get("error_ns", 0) < SECOND
    for step, size in ((steps[2], HOUR + 123), (steps[3], 5_000_000), (steps[5], -HOUR)):
        assert abs(step["delta_ns"] - size) <= step.get("error_ns", 0)
    if run.header["probes"]["clock"]["attach"] != "tracepoint":
        assert not any("error_ns" in step for step in steps)
    # Each record's wall time is that of its own moment, whatever was stepped since.
    start = wall(run.header) - run.header["time_ns"] / SECOND
    shifts = [round((wall(step) - step["time_ns"] / SECOND - start) / 3600) for step in steps]
    assert shifts == [1, -1, 0, 0, 1, 0]
    assert not run.of("clock.adjust")
    assert {verdict["result"] for verdict in run.of("verdict", rule="clock-steps")} == {"fail"}


@both_modes
def test_steering_and_a_leap_second_are_reported_and_fail_nothing(guest, attach):
    live.restore_clock(guest)
    run = live.check_lossless(
        guest,
        f"""
        clockset read 0 read 0
        clockset frequency 3 tick 10001 tick 10000 frequency -12
        clockset32 slew 250
        clockset adjtimex 0 {NEAR_A_LEAP}
        {AWAIT_THE_LEAP}
        """,
        f"--attach {attach} --probe clock --interval 1m",
        before=FORGET_THE_LAST_LEAP,
    )
    assert run.of("clock.adjust", frequency_ppb=-12_000, tick_ns=10_000_000, count=4)
    assert run.of("clock.adjust", comm="clockset32", slew_ns=250_000, count=1)
    assert run.total("clock.adjust", "count") == 6
    assert run.of("clock.adjust", leap="insert")[0]["comm"] == "clockset"
    (leap,) = run.of("clock.step", cause="leap_second")
    assert (leap["delta_ns"], "pid" in leap) == (-SECOND, False)
    # The one failure is the step that brought midnight near.
    assert run.verdict("clock-steps")["evidence"]["steps"] == 1


@lacks("series")
def test_a_leap_second_is_told_from_a_step_that_was_still_waiting_to_be_read(guest):
    live.restore_clock(guest)
    script = f"kill -STOP $PPID; clockset {NEAR_A_LEAP}; {AWAIT_THE_LEAP}; kill -CONT $PPID"
    options = "--attach tracepoint --probe clock"
    run = live.check_lossless(guest, script, options, before=FORGET_THE_LAST_LEAP)
    step, leap = run.of("clock.step")
    assert (step["comm"], leap["cause"], leap["delta_ns"]) == ("clockset", "leap_second", -SECOND)


@lacks("series")
@oldest_kernel
def test_a_slow_clocksource_at_start_fails_without_the_kernel_log(guest):
    live.restore_clocksource(guest)
    guest.run(f"echo acpi_pm > {CLOCKSOURCE}")
    only_bpf = "setpriv --bounding-set -all,+bpf,+perfmon"
    run = live.check(guest, "true", "--attach tracepoint", before=only_bpf)
    assert run.header["probes"]["clock"]["signals"]["switches"] == "polling"
    assert "echo tsc >" in run.verdict("clocksource-vdso", result="fail")["remedy"]


@lacks("series")
@oldest_kernel
def test_a_switch_undone_between_polls_is_no_pass(guest):
    live.restore_clocksource(guest)
    only_bpf = "setpriv --bounding-set -all,+bpf,+perfmon"

    def result(*names):
        writes = "".join(f"echo {name} > {CLOCKSOURCE}; " for name in names)
        script = f"kill -STOP $PPID; {writes} kill -CONT $PPID"
        run = live.check(guest, script, "--attach tracepoint --probe clock", before=only_bpf)
        return run.verdict("clocksource-vdso")["result"], run.total(
            "loss", "count", cause="log_unread"
        )

    assert result("tsc") == ("pass", 0)
    assert result("hpet", "tsc") == ("unknown", 1)
