# SPDX-License-Identifier: GPL-2.0-only
"""Debian's chronyd, systemd-timesyncd, ntpsec and phc2sys, against a server whose time is known."""

import re

import pytest
from support import live, machines
from support import time_daemons as daemon
from support.doctor import examine
from support.kernels import NEWEST, needs, oldest_kernel, one_kernel
from support.records import MS, SECOND, replay

PPM = 1000
CLOCK = "--probe clock"
STEPS_AT_ANY_TIME = "makestep 1 -1"
NOWHERE = "192.0.2.9"


@pytest.fixture
def lab(guest):
    daemon.stop_afterwards(guest)
    return guest


def failures(run):
    return {v["key"]: v["reason"] for v in run.of("verdict", result="fail")}


def check_beside(lab, start, rest, **options):
    """The daemon starts during the run and outlives it, which a command's child could not."""
    lab.run(f"rm -f go; (until [ -e go ]; do sleep 0.05; done; {start}) &>/dev/null &")
    return live.check(lab, f"touch go; sleep 0.5; {rest}", CLOCK, **options)


HEALTHY = {
    "chronyd": lambda: (daemon.chronyd("rtcsync", "makestep 1 3"), daemon.synchronised()),
    "chronyd without rtcsync": lambda: (daemon.chronyd(), daemon.synchronised()),
    "timesyncd": lambda: (daemon.timesyncd(), daemon.logged("timesyncd", "adjust") + "sleep 3"),
}


@one_kernel
@pytest.mark.parametrize("name", HEALTHY)
def test_a_daemon_that_starts_up_and_corrects_a_small_offset_fails_nothing(lab, name):
    lab.run(daemon.server(offset_ms=40, ppm=30))
    run = check_beside(lab, *HEALTHY[name]())
    assert (failures(run), run.status) == ({}, 0)
    assert run.verdict("clock-rate", result="pass")["evidence"]["rate_ppb"] > 1000 * PPM
    assert run.verdict("time-sync", result="pass")["evidence"]["max_error_ns"] > 20 * MS
    report = examine(lab)
    assert (failures(report), report.verdict("time-sync")["result"]) == ({}, "pass")


@one_kernel
def test_ntpd_starts_up_with_no_failure_and_no_false_bound(lab):
    lab.run(daemon.server(offset_ms=40, ppm=30))
    slews = "clockset await-slew 0 sleep 2500"
    run = check_beside(lab, daemon.ntpd(), slews)
    assert (failures(run), run.status) == ({}, 0)
    assert run.verdict("clock-rate")["evidence"]["rate_ppb"] == pytest.approx(500 * PPM, rel=0.2)
    assert run.of("clock.rate", comm="ntpd", cause="slew")
    verdict = run.verdict("time-sync", result="unknown", severity="warning")
    assert verdict["evidence"]["cause"] == "starting"


@pytest.mark.thorough
def test_ntpd_fails_nothing_from_its_start_to_its_steady_state():
    """It measures the frequency for one `stepout`, and first reports 5 minutes after its start."""
    with machines.start(NEWEST) as lab:
        lab.run(daemon.server(offset_ms=40, ppm=30))
        start, steady = daemon.ntpd("tinker stepout 120"), "clockset await-pll 0 sleep 1100"
        run, report = check_beside(lab, start, steady, timeout=900), examine(lab)
    for each in run, report:
        assert (failures(each), each.verdict("clock-rate")["result"]) == ({}, "pass")
        assert "By the reports of ntpd" in each.verdict("time-sync", result="pass")["reason"]


@one_kernel
def test_chronyd_slews_an_hour_away_at_8_percent(lab):
    lab.run(daemon.server() + daemon.chronyd("rtcsync") + daemon.synchronised())
    step = daemon.between_replies("date -s '+1 hour'\n")
    script = step + daemon.logged("chronyd", "wrong by") + "sleep 2"
    watched = live.check(lab, script, CLOCK).verdict("clock-rate", result="fail")
    assert watched["evidence"]["remaining_ns"] == pytest.approx(3600 * SECOND, rel=0.01)
    assert "by chronyd (pid" in watched["reason"] and re.search("about 1[12] h", watched["reason"])

    inside = "unshare --pid --fork --mount-proc"
    report = examine(lab, before=inside)
    for run in (report, live.check(lab, "true", CLOCK, before=inside)):
        verdict = run.verdict("clock-rate", result="fail")
        # chronyd's own estimate of the frequency is part of it.
        assert verdict["evidence"]["rate_ppb"] == pytest.approx(-83_333 * PPM, rel=0.03)
        assert "by chronyd (pid" in verdict["reason"] and "is not known" in verdict["reason"]
        assert "outside slowpath's pid namespace" in verdict["reason"]
        assert run.verdict("time-sync")["result"] == "fail"
    assert "No time daemon" not in report.shown and "chronyc makestep" in verdict["remedy"]

    lab.run(daemon.chronyc("makestep") + "sleep 1\n" + daemon.synchronised())
    assert live.check(lab, "sleep 2", CLOCK).verdict("clock-rate")["result"] == "pass"


@one_kernel
def test_a_daemon_that_hangs_or_is_killed_in_a_slew_leaves_the_rate_wrong(lab):
    lab.run(daemon.server(offset_ms=80) + daemon.chronyd("rtcsync", poll=0))
    lab.run("clockset await-tick 10100; kill -STOP $(cat chronyd.pid)")
    try:
        hung = examine(lab)
    finally:
        lab.run("kill -KILL $(cat chronyd.pid); rm /run/chronyd-own.pid")
    assert "it has hung" in hung.verdict("clock-rate", result="fail")["reason"]
    assert hung.verdict("time-sync")["result"] != "pass"
    assert examine(lab).verdict("clock-rate")["result"] == "fail"


@one_kernel
def test_timesyncd_steps_a_clock_that_gains_7_percent(lab):
    lab.run(daemon.server(ppm=round(10**6 / 1.07 - 10**6)) + "clockset adjtimex 1000000000")
    run = check_beside(lab, daemon.timesyncd(), daemon.logged("timesyncd", "adjust (jump)", 2))
    verdict = run.verdict("clock-steps", result="fail", subject="CLOCK_REALTIME")
    assert verdict["evidence"]["rate_ppb"] == pytest.approx(70_000 * PPM, rel=0.03)
    assert "rate is the fault, and systemd-timesyn is correcting it" in verdict["reason"]
    assert run.verdict("clock-rate", result="fail")["evidence"]["cause"] == "drift"
    report = examine(lab)
    assert report.verdict("time-sync", result="unknown")["evidence"]["cause"] == "stepped"
    assert "within" not in report.verdict("time-sync")["reason"]
    assert "synchronised to within" not in report.shown


@one_kernel
def test_a_step_that_cures_a_pause_and_one_that_undoes_an_agents(lab):
    lab.run(daemon.server(jump_ms=4200) + daemon.chronyd(STEPS_AT_ANY_TIME) + daemon.synchronised())
    pause = daemon.between_replies(daemon.JUMP)
    run = live.check(lab, pause + daemon.logged("chronyd", "was stepped"), CLOCK)
    verdict = run.verdict("clock-steps", result="fail", subject="CLOCK_REALTIME")
    assert verdict["evidence"]["delta_ns"] == pytest.approx(4200 * MS, rel=0.02)
    assert "s behind its time source, and the step cured it" in verdict["reason"]
    assert "makestep" not in verdict["remedy"]

    lab.run(daemon.synchronised() + ": >chronyd.log; cp $(command -v clockset) /run/guest-agent")
    agent = f"/run/guest-agent settimeofday {-3400 * SECOND}\n"
    run = live.check(lab, agent + daemon.logged("chronyd", "was stepped"), CLOCK)
    verdict = run.verdict("clock-steps", result="fail", key="clock-steps: guest-agent")
    assert "chronyd undid it" in verdict["reason"]


@one_kernel
@pytest.mark.parametrize("start", [daemon.chronyd, daemon.timesyncd])
def test_an_unreachable_server_is_a_warning_and_under_a_policy_a_failure(lab, policy, start):
    lab.run("clockset adjtimex 1\n" + start(source=NOWHERE))
    run = live.check(lab, "sleep 1", CLOCK)
    for judged in (run, examine(lab)):
        verdict = judged.verdict("time-sync", result="fail", severity="warning")
        assert (verdict["evidence"]["cause"], judged.status) == ("unsynchronised", 0)
    assert replay(run.text, "--policy", policy("time-sync")).status == 1


@one_kernel
def test_a_source_that_is_lost_later_is_a_warning(lab):
    lab.run(daemon.server() + daemon.chronyd("rtcsync", poll=-4) + daemon.synchronised())
    run = live.check(lab, "sleep 4; kill -STOP $(cat server.pid); sleep 9", CLOCK)
    lab.run("kill -CONT $(cat server.pid)")
    assert run.of("host.ntp")[-1]["synchronized"]
    verdict = run.verdict("time-sync", result="fail", severity="warning")
    assert verdict["evidence"]["cause"] == "lost_source" and "chronyc sources" in verdict["remedy"]


@one_kernel
def test_a_restart_within_an_interval_passes_and_two_copies_fail(lab):
    def steering(script):
        options = f"{CLOCK} --interval 1m"
        return live.check(lab, script + daemon.stop("first", "second"), options).verdict(
            "clock-steering"
        )

    lab.run(daemon.server(ppm=30))
    first, second = (
        daemon.chronyd(name=n) + daemon.synchronised(n, 1) for n in ("first", "second")
    )
    restarted = steering(first + daemon.stop("first") + second)
    assert (restarted["result"], restarted["evidence"]["writers"]) == ("pass", 2)
    together = steering(first + second + "sleep 1.5\n")
    assert (together["result"], together["evidence"]["competing"]) == ("fail", 2)


@needs("modules")
@oldest_kernel
def test_phc2sys_that_follows_the_system_clock_does_not_compete_with_chronyd(kernel):
    with machines.start(kernel, devices=["e1000e,romfile="]) as lab:
        lab.run("modprobe e1000e\n" + daemon.server(ppm=130) + daemon.chronyd(poll=0))
        lab.run(daemon.synchronised(within=1))
        follower = daemon.phc2sys("-s CLOCK_REALTIME -c /dev/ptp0 -O 0")
        run = check_beside(lab, follower, "sleep 3")
    assert run.total("clock.adjust", "changes", comm="phc2sys") == 0
    assert [r for r in run.of("clock.adjust", comm="phc2sys") if "rate_ppb" in r]
    assert {record["comm"] for record in run.of("host.time_daemon")} == {"chronyd", "phc2sys"}
    verdict = run.verdict("clock-steering", result="pass")
    assert "chronyd (pid" in verdict["reason"] and "phc2sys" not in verdict["reason"]


@needs("modules")
@oldest_kernel
def test_phc2sys_steers_the_system_clock_and_its_zero_error_is_not_believed(kernel):
    with machines.start(kernel, devices=["e1000e,romfile="]) as lab:
        # QEMU runs this NIC's clock 2.5 times too fast. This leaves it 25 ppm fast and 40 ms ahead.
        lab.run("modprobe e1000e\n" + daemon.phc_ctl("freq -599990000 set adj 0.04"))
        follow, locked = "-s /dev/ptp0 -c CLOCK_REALTIME -O 0", daemon.logged("phc2sys", " s2 ", 2)
        healthy = check_beside(lab, daemon.phc2sys(follow), locked)
        jump = daemon.phc_ctl("adj 0.05") + "clockset await-tick 10100"
        cut_short = live.check(lab, jump, CLOCK)
        lab.run(daemon.phc_ctl("adj 0.25") + "clockset await-tick 10990")
        settling = examine(lab)
        flat_out = daemon.logged("phc2sys", "freq +100000000", 3)
        watched = live.check(lab, f"date -s '+1 hour' >/dev/null; {flat_out}", CLOCK)
        report = examine(lab)

        # The remedy is a restart. This one also keeps the daemon within clock-rate's limit.
        lab.run(
            daemon.stop("phc2sys") + daemon.phc2sys(f"{follow} --max_frequency 500000") + locked
        )
        restarted = examine(lab)
        lab.run("date -s '+1 hour'\n" + daemon.logged("phc2sys", "offset [0-9]\\{13\\} s2 freq"))
        capped = examine(lab)
    assert (failures(healthy), healthy.verdict("time-sync")["result"]) == ({}, "pass")
    assert healthy.of("clock.rate", comm="phc2sys", cause="frequency")
    assert (failures(cut_short), failures(settling)) == ({}, {})
    assert cut_short.verdict("clock-rate")["evidence"]["rate_ppb"] > 10_000 * PPM

    slew = watched.verdict("clock-rate", result="fail")["evidence"]
    assert (slew["cause"], slew["rate_ppb"]) == ("slewing", -100_000 * PPM)
    error = watched.verdict("time-sync", result="fail")["evidence"]["max_error_ns"]
    assert [slew["remaining_ns"], error] == pytest.approx([3600 * SECOND] * 2, rel=0.01)

    assert report.verdict("clock-rate", result="fail")["evidence"]["cause"] == "hidden_offset"
    assert report.verdict("time-sync", result="unknown")["evidence"]["cause"] == "rate"
    assert failures(restarted) == {}
    assert capped.verdict("clock-rate", result="pass")["evidence"]["rate_ppb"] == -500 * PPM
    assert capped.verdict("time-sync", result="unknown")["evidence"]["cause"] == "rate"
