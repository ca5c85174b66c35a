# SPDX-License-Identifier: GPL-2.0-only
"""Cases that spoil the TSC until the next boot."""

import re

from commands.serve.harness import Server
from support import live, machines
from support.doctor import examine
from support.kernels import needs, one_kernel
from support.live import CLOCKSOURCE

RULE = "clocksource-vdso"


@one_kernel
def test_v2_booted_with_an_unstable_tsc(kernel):
    with machines.start(kernel, append=["tsc=unstable"], watchdog=True) as machine:
        report = examine(machine)
        verdict = report.verdict(RULE, result="fail", subject="hpet")
        assert '"Marking TSC unstable due to boot parameter"' in verdict["reason"]
        assert "not an application" in verdict["reason"] and "tsc=unstable" in verdict["remedy"]
        assert (
            live.check(machine, "true", "--probe clock").verdict(RULE)["remedy"]
            == verdict["remedy"]
        )

        machine.run("dmesg --clear")
        assert "no longer in the log" in examine(machine).verdict(RULE)["reason"]


@needs("fault_switches")
def test_k1_the_watchdog_demotes_the_tsc(kernel):
    script = f"""
        clockreads libc clock_gettime 1 20000
        echo 1 > /sys/module/slowpath_fault/parameters/watchdog_demotes_tsc
        while grep -q tsc {CLOCKSOURCE}; do :; done
        clockreads libc clock_gettime 1 20000
    """
    # On a busy host the real watchdog can get there first; then boot again.
    for _ in range(5):
        with machines.start(kernel, watchdog=True, cpus=1) as machine:
            machine.run(f"while grep -q tsc-early {CLOCKSOURCE}; do sleep 0.1; done")
            server = Server(machine, "--probe clock --window 300ms")
            run = live.check(machine, script, "--probe clock,vdso")
            server.let_window_pass()
            (served,) = server.verdicts(RULE)
            afterwards = examine(machine)
        if run.of("clock.source", name="tsc") and run.of("clock.source_change"):
            break
    (change,) = run.of("clock.source_change")
    assert (change["from"], change["cause"], "pid" in change) == ("tsc", "watchdog", False)
    verdict = run.verdict(RULE, result="fail")
    assert "by the clocksource watchdog" in verdict["reason"] and "reboots" in verdict["remedy"]
    evidence = verdict["evidence"]
    assert evidence["per_second_before"] == 0
    assert evidence["per_second_after"] * evidence["slow_ns"] / 1e9 > 19_000 - run.end["lost"]
    assert "Marking clocksource 'tsc' as unstable" in afterwards.verdict(RULE)["reason"]
    assert served["evidence"]["changes"] == 0 and "by the clocksource watchdog" in served["reason"]
    # The fault adds 50 ms to what the TSC counted, unless the real watchdog came first.
    (skew,) = re.findall(r"The watchdog .* not proven bad\.", verdict["reason"])
    assert re.search(r"skewed against hpet by \d|were delayed", skew)
    for later in served, afterwards.verdict(RULE):
        assert skew in later["reason"] and later["remedy"] == verdict["remedy"]
    assert "boot with tsc=reliable. The risk" in verdict["remedy"]


@one_kernel
def test_an_unbound_tsc_is_not_advised(kernel):
    with machines.start(kernel, cpus=1) as machine:
        machine.run(f"while grep -q tsc-early {CLOCKSOURCE}; do sleep 0.1; done")
        server = Server(machine, "--probe clock --window 300ms")
        machine.run(f"echo tsc > {CLOCKSOURCE.replace('current', 'unbind')}")
        server.wait_for_result(RULE, "fail")
        server.let_window_pass()
        (verdict,) = server.verdicts(RULE)
        later = examine(machine).verdict(RULE, result="fail")
    assert "a process unbound it" in later["reason"] and "gave up" not in later["reason"]
    assert verdict["evidence"]["changes"] == 0
    assert re.search(r"selected by \w+ \(pid .* run by root .*\) through unbind", verdict["reason"])
    assert verdict["remedy"].endswith("unbound tsc. Only a reboot brings it back.")
