# SPDX-License-Identifier: GPL-2.0-only
"""The sysctl kernel.ftrace_enabled silences fentry programs."""

import pytest
from support import live
from support.kernels import lacks, needs

SYSCTL = "/proc/sys/kernel/ftrace_enabled"
HIDDEN = f"echo 0 > {SYSCTL}; clockreads syscall clock_gettime 1 5000; echo 1 > {SYSCTL}"


@pytest.fixture(autouse=True)
def ftrace_restored(guest):
    guest.afterwards(f"echo 1 > {SYSCTL}")


@needs("ftrace_switch")
@lacks("series")
def test_calls_while_ftrace_is_off_within_an_interval_are_no_all_clear(guest):
    run = live.check(guest, HIDDEN, "--interval 1h")
    (loss,) = run.of("loss", cause="ftrace_off")
    assert loss["count"] >= 5000 > run.total("vdso.syscalls", "count")
    assert set(loss["signals"].split(",")) == {
        f"{name}.{signal}"
        for name, probe in run.header["probes"].items()
        for signal, mechanism in probe["signals"].items()
        if mechanism == "fentry"
    }
    assert run.verdict("vdso-fallbacks")["result"] == "unknown"
    assert run.status == 3


@needs("ftrace_switch")
@lacks("series")
def test_the_loss_lasts_as_long_as_ftrace_is_off(guest):
    script = f"""
        seen() {{ sed 1d records | grep -c "$1" || true; }}
        interval() {{
            clockreads name $1 syscall time 0 1
            until [ $(seen $1) -gt 0 ]; do sleep 0.05; done
        }}
        echo 1 > {SYSCTL}; cat {SYSCTL}; interval before
        echo 0 > {SYSCTL}
        until [ $(seen ftrace_off) -ge 3 ]; do sleep 0.05; done
        echo 1 > {SYSCTL}; interval one; interval two; interval after
        rm records
    """
    run = live.check(guest, script, "--probe vdso --interval 100ms -o records")
    first, last = (run.of("vdso.syscalls", comm=name)[0]["time_ns"] for name in ("before", "after"))
    times = [loss["time_ns"] for loss in run.of("loss", cause="ftrace_off")]
    assert len(times) >= 4 and first < min(times) and max(times) < last


@needs("ftrace_switch")
@lacks("series")
def test_tracepoints_lose_nothing_to_it(guest):
    run = live.check(guest, HIDDEN, "--probe vdso --attach tracepoint")
    assert (run.total("vdso.syscalls", "count", comm="clockreads"), run.end["lost"]) == (5000, 0)


@lacks("ftrace_switch")
def test_a_write_that_the_kernel_refuses_loses_nothing(guest):
    run = live.check(guest, f"! echo 0 > {SYSCTL}", "--probe vdso")
    assert not run.of("loss", cause="ftrace_off")
