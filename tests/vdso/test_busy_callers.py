# SPDX-License-Identifier: GPL-2.0-only
"""Busy threads take a short cut past the count table, which must not change what is counted."""

import pytest
from support import live
from support.kernels import native, native_only, needs, oldest_kernel, one_kernel
from support.live import CLOCKSOURCE

from probes import loads

MONOTONIC = "CLOCK_MONOTONIC"


@needs("ns_last_pid")
@oldest_kernel
@pytest.mark.parametrize("stacks", ["", "--stacks"])
def test_what_follows_a_busy_caller_in_its_place_is_told_apart(guest, stacks):
    """Without address randomisation, each calls from where the one before it did."""
    live.restore_clocksource(guest)
    run = live.check_lossless(
        guest,
        f"""
        setarch -R reexec job-before 100 job-after 200
        for job in "job-first 300" "job-reused 400"; do
            echo 29999 > /proc/sys/kernel/ns_last_pid
            setarch -R reexec $job
        done
        echo hpet > {CLOCKSOURCE}
        clockreads name job-both syscall clock_gettime 1 500 libc clock_gettime 1 600 \
            syscall clock_getres 1 700 syscall clock_gettime 1 1
        """,
        f"--probe vdso --interval 10m {stacks}",
    )
    counts = run.counts("vdso.syscalls", "comm", "call", "reason")
    assert {key: count for key, count in counts.items() if key[0].startswith("job-")} == {
        ("job-before", "clock_gettime", "bypass"): 100,
        ("job-after", "clock_gettime", "bypass"): 200,
        ("job-first", "clock_gettime", "bypass"): 300,
        ("job-reused", "clock_gettime", "bypass"): 400,
        ("job-both", "clock_gettime", "bypass"): 501,
        ("job-both", "clock_gettime", "clocksource"): 600,
        ("job-both", "clock_getres", "bypass"): 700,
    }
    pids = {record["comm"]: record["pid"] for record in run.of("vdso.syscalls")}
    assert (pids["job-before"], pids["job-first"]) == (pids["job-after"], pids["job-reused"])


@one_kernel
@native
def test_one_program_counts_for_both_probes_across_intervals(guest):
    # Where tracepoints can be preempted, three busy threads lose events in every run.
    check = live.check if guest.has("preemptible_tracepoints") else live.check_lossless
    run = check(
        guest,
        "shifted 5 6 fork clockreads threads 3 syscall clock_gettime 1 20000",
        "--probe vdso,timens --interval 20ms",
    )
    for count in (
        run.total("vdso.syscalls", "count", comm="clockreads"),
        run.total("timens.applied", "count", comm="clockreads", clock=MONOTONIC),
    ):
        loads.assert_accounted_for(run, {"reads": count}, {"reads": 60_000})


@native_only
def test_a_busy_caller_out_of_scope_stays_out(guest):
    options = "--probe vdso --comm wanted --stacks"
    run = live.check_lossless(guest, "reexec unwanted 500 wanted 600", options)
    assert run.counts("vdso.syscalls", "comm") == {("wanted",): 600}
    assert run.counts("vdso.stacks", "comm") == {("wanted",): 600}
