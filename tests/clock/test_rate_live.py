# SPDX-License-Identifier: GPL-2.0-only
"""The rate, steps and steering that a program sets by hand, on real kernels."""

import re

import pytest
from commands.serve.harness import Server
from support import daemons, live, machines
from support.doctor import examine
from support.kernels import lacks, oldest_kernel, one_kernel, smoke
from support.live import both_modes
from support.records import MS, SECOND

PPM = 1000
CLOCK = "--probe clock"


def follow(guest, remedy):
    """Run the adjtimex command that a remedy gives, with Debian's program."""
    options = re.search(r"adjtimex((?: --\w+ \d+)+)", remedy)[1]
    guest.run(f"{daemons.unpacked('adjtimex', 'sbin/adjtimex')} {options}")


@one_kernel
def test_a_tick_that_was_set_before_the_run_fails_until_the_remedy_is_followed(guest):
    live.restore_clock(guest)
    guest.run("clockset tick 11000")
    run = live.check(guest, "true", CLOCK)
    report = examine(guest, before="setpriv --bounding-set -all")
    for verdict in (run.verdict("clock-rate"), report.verdict("clock-rate")):
        assert (verdict["result"], verdict["evidence"]["rate_ppb"]) == ("fail", 100_000 * PPM)
        assert "+100,000 ppm" in verdict["reason"] and "did not see by whom" in verdict["reason"]
    assert run.status == report.status == 1
    assert re.findall(r"[-+][\d,.]+ ppm", report.shown) == ["+100,000 ppm"] * 2
    follow(guest, verdict["remedy"])
    assert examine(guest).verdict("clock-rate")["evidence"] == {"rate_ppb": 0}


@smoke
def test_the_rate_its_setter_and_a_daemon_outside_the_pid_namespace(guest):
    live.restore_clock(guest)
    guest.afterwards("kill $(cat *.pid); rm *.pid")
    guest.run("""
        cp /bin/sleep /run/ntpd
        /run/ntpd 600 & echo $! >able.pid
        setpriv --bounding-set -sys_time /run/ntpd 600 & echo $! >unable.pid
    """)
    inside = "unshare --pid --fork --mount-proc"
    run = live.lossless(
        lambda: live.check(
            guest,
            "clockset tick 9990 frequency -250 sleep 1100",
            CLOCK,
            f"clockset tick 10000 frequency 0; {inside}",
        )
    )
    verdict = run.verdict("clock-rate", result="fail")
    assert verdict["evidence"]["rate_ppb"] == -1250 * PPM
    assert re.search(
        r"through the tick by clockset \(pid \d+.*/clockset, run by root", verdict["reason"]
    )
    assert run.of("clock.adjust")[-1]["rate_ppb"] == -1250 * PPM
    (daemon,) = run.of("host.time_daemon")
    assert daemon["pid"] == int(guest.run("cat able.pid").stdout)
    assert (daemon["exe"], daemon["user"], daemon["outside_pid_ns"]) == ("/run/ntpd", "root", True)


@one_kernel
@both_modes
def test_a_rate_that_is_soon_put_back_is_seen_though_the_mean_hides_it(guest, attach):
    live.restore_clock(guest)
    script = "clockset tick 10500 sleep 50 tick 9500 sleep 50 tick 10000"
    run = live.check_lossless(guest, script, f"{CLOCK} --attach {attach} --interval 1m")
    evidence = run.verdict("clock-rate", result="fail")["evidence"]
    assert (abs(evidence["rate_ppb"]), evidence["ongoing"]) == (50_000 * PPM, False)
    assert evidence["moved_ns"] >= 4.5 * MS


@one_kernel
def test_the_kernels_pll_is_measured_and_its_caller_named(guest):
    live.restore_clock(guest)
    run = live.check_lossless(guest, "clockset pll 200000 sleep 2200", f"{CLOCK} --interval 1m")
    verdict = run.verdict("clock-rate", result="fail")
    # It takes a quarter of what is left each second.
    assert 30_000 * PPM < verdict["evidence"]["rate_ppb"] < 50_500 * PPM
    assert "through the kernel's PLL by clockset" in verdict["reason"]
    follow(guest, verdict["remedy"])
    guest.run("sleep 1.1")
    assert examine(guest).verdict("clock-rate")["result"] == "pass"


@one_kernel
def test_a_long_slew_fails_with_its_size(guest):
    live.restore_clock(guest)
    run = live.check_lossless(guest, f"clockset slew {2000 * 10**6}", CLOCK)
    verdict = run.verdict("clock-rate", result="fail")
    assert verdict["evidence"]["slew_ns"] == pytest.approx(2000 * SECOND, abs=5 * MS)
    assert "2000 s to slew forward" in verdict["reason"] and "46 d 7 h" in verdict["reason"]
    assert "through adjtime() by clockset" in verdict["reason"]
    assert examine(guest).verdict("clock-rate")["evidence"]["cause"] == "long_slew"
    follow(guest, verdict["remedy"])
    assert examine(guest).verdict("clock-rate")["result"] == "pass"


@lacks("series")
@oldest_kernel
def test_a_rate_that_adjtimex_does_not_show_is_measured(kernel):
    with machines.start(kernel, append=["ntp_tick_adj=20000000"]) as guest:
        verdict = examine(guest, "setpriv --bounding-set -all").verdict("clock-rate", result="fail")
    assert verdict["evidence"]["rate_ppb"] == pytest.approx(20_000 * PPM, rel=0.1)
    assert "ntp_tick_adj=" in verdict["remedy"]


@one_kernel
def test_small_steps_add_up(guest):
    live.restore_clock(guest)
    run = live.check_lossless(guest, "clockset" + f" adjtimex {-99 * MS}" * 600, CLOCK)
    verdict = run.verdict("clock-steps", result="fail")
    assert verdict["evidence"]["total_ns"] == -600 * 99 * MS
    assert "600 steps moved the clock 59.4 s back in all" in verdict["reason"]


@oldest_kernel
def test_a_time_namespace_does_not_cover_the_date(guest):
    live.restore_clock(guest)
    run = live.check_lossless(guest, "unshare -T date -s '+1 hour' >/dev/null", CLOCK)
    verdict = run.verdict("clock-steps", result="fail")
    assert "do not cover the date: this moved the host's" in verdict["reason"]
    assert "chrony" not in verdict["remedy"]


@one_kernel
def test_rewriting_a_setting_steers_nothing(guest):
    live.restore_clock(guest)
    script = """
        clockset tick 10001 frequency -93 sleep 1500 frequency -92 &
        sleep 0.5
        cp $(command -v clockset) /run/rewriter
        /run/rewriter frequency -93 tick 10001 slew 0
        wait
    """
    run = live.check_lossless(
        guest, script, f"{CLOCK} --interval 1m", "clockset tick 10000 frequency 0;"
    )
    assert run.of("clock.adjust", comm="rewriter", count=3, changes=0, rate_ppb=7 * PPM)
    assert run.verdict("clock-steering", result="pass")["evidence"]["writers"] == 1


@one_kernel
def test_serve_exports_the_kernels_state_and_who_bends_the_rate(guest):
    live.restore_clock(guest)
    server = Server(guest, f"{CLOCK} --window 2s")
    guest.run(f"clockset date {20_000 * 86400 + 60} tai 37 status 16 tick 9167 frequency -33")
    guest.afterwards("clockset tai 0")
    server.wait_for_result("clock-rate", "fail")
    server.let_window_pass()
    metrics = server.wait(lambda metrics: metrics.total("clock_rate_ppb") == -83_333 * PPM)
    assert metrics.of("clock_rate_ppb", comm="clockset", workload="clockset")
    expected = {"synchronized": 1, "tai_offset_seconds": 37, "pending_leap_seconds": 1}
    expected |= {"tick_seconds": 0.009167, "frequency_ppb": -33 * PPM}
    assert {name: metrics.total(f"clock_{name}") for name in expected} == expected
    assert 0 < metrics.total("clock_max_error_seconds") < 1
    assert "by clockset (pid" in server.verdicts("clock-rate")[0]["reason"]
    guest.run("clockset tick 10000")
    server.wait_for_result("clock-rate", "pass")
