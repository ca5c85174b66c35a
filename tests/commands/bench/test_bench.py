# SPDX-License-Identifier: GPL-2.0-only
"""What bench measures and says. How fast anything is, is not for a test."""

import pytest
from support import live
from support.kernels import native_only, needs
from support.records import Recording, replay

FAST = ("REALTIME", "MONOTONIC", "MONOTONIC_RAW", "BOOTTIME", "TAI")


def rows(run, **fields):
    return {(row["clock"], row["route"]): row for row in run.of("bench.clock", **fields)}


@native_only
@pytest.mark.slow
def test_every_clock_is_measured_without_privileges(guest):
    guest.run("chmod 755 .; cp $(command -v slowpath) .")
    run = Recording(guest.run("setpriv --reuid 65534 ./slowpath bench --json"))
    host = rows(run, time_namespace=False)
    clocks = [f"CLOCK_{name}" for name in (*FAST, "MONOTONIC_COARSE", "THREAD_CPUTIME_ID")]
    for clock in (*clocks, "gettimeofday", "time"):
        for route in ("vdso", "syscall"):
            row = host[clock, route]
            assert 0 < row["p10_ps"] <= row["median_ps"] <= row["p90_ps"]
            assert row["cold_p10_ps"] <= row["cold_median_ps"] <= row["cold_p90_ps"]
    assert host["CLOCK_THREAD_CPUTIME_ID", "vdso"]["enters_kernel"]
    assert not host["CLOCK_MONOTONIC_COARSE", "vdso"]["enters_kernel"]
    assert host["CLOCK_MONOTONIC_COARSE", "vdso"]["resolution_ns"] >= 10**6
    assert host["gettimeofday", "vdso"]["step_ns"] % 1000 == 0
    shifted = rows(run, time_namespace=True)
    # Some hosts let no ordinary user make a namespace, and bench must then say so.
    may = guest.run("setpriv --reuid 65534 unshare --user --time true", check=False).returncode == 0
    assert shifted.keys() == (host.keys() if may else set())
    assert ("no_namespace" in run.of("bench.host")[0]) != may
    assert replay(run.text).of("bench.clock") == run.of("bench.clock")


@needs("series")
def test_the_calibrated_tsc_is_there_until_the_clocksource_changes(guest):
    run = Recording(guest.run("slowpath bench --json"))
    assert ("CLOCK_MONOTONIC_RAW", "tsc") in rows(run, time_namespace=True)
    assert not any(rows(run)[f"CLOCK_{name}", "vdso"]["enters_kernel"] for name in FAST)

    live.restore_clocksource(guest)
    text = guest.run(f"echo hpet > {live.CLOCKSOURCE}; slowpath bench").stdout
    routes = {tuple(line.split()[:2]) for line in text.splitlines()}
    assert {("CLOCK_MONOTONIC", "fallback"), ("CLOCK_MONOTONIC_COARSE", "vdso")} <= routes
    assert ("CLOCK_MONOTONIC_RAW", "tsc") not in routes
    assert ("emulated" in text) == run.of("bench.host")[0]["emulated"]
