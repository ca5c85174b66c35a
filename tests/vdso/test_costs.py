# SPDX-License-Identifier: GPL-2.0-only
"""cost_ns against the CPU time that the workload itself measures."""

import re

import pytest
from support import live
from support.kernels import native, one_kernel
from support.live import both_modes
from support.records import Recording

pytestmark = [native, one_kernel]


def used_ns(stderr):
    return [int(ns) for ns in re.findall(r"usage: (\d+)", stderr)]


@both_modes
def test_a_cost_is_most_of_the_cpu_time_used_and_never_more(guest, attach):
    jobs = {
        "direct": "syscall clock_gettime 1 100000",
        "cpu": "libc clock_gettime 3 100000",
        "threads": "threads 4 syscall clock_gettime 1 25000",
    }
    script = "; ".join(f"usage clockreads name {name} {job}" for name, job in jobs.items())
    run = live.check(guest, script, f"--attach {attach} --probe vdso --interval 100ms")
    for name, used in zip(jobs, used_ns(run.stderr), strict=True):
        assert used / 20 < run.total("vdso.syscalls", "cost_ns", comm=name) <= used


@pytest.mark.thorough
def test_a_process_s_cpu_clock_costs_more_with_each_thread(guest):
    """slowpath times 128 idle threads for this, which an emulator on a busy host can drown out."""
    jobs = {"alone": "", "crowd": "idle 1000"}
    script = "; ".join(
        f"usage clockreads name {name} {idle} libc clock_gettime 2 5000"
        for name, idle in jobs.items()
    )
    run = live.check(guest, script, "--probe vdso")
    alone, crowd = (run.total("vdso.syscalls", "cost_ns", comm=name) for name in jobs)
    assert 3 * alone < crowd <= used_ns(run.stderr)[1]


def test_an_estimate_that_is_too_high_is_cut_to_the_cpu_time_used(guest):
    """slowpath's own calls, which it measures, are made many times slower than the workload's."""
    done = guest.run("""
        rm -f live
        burdened slowpath trace --probe vdso --interval 100ms -o live >/dev/null & tracer=$!
        until [ -s live ]; do sleep 0.1; done
        usage clockreads name brief syscall clock_gettime 1 2000
        usage clockreads name long syscall clock_gettime 1 150000 syscall clock_gettime 0 150000
        usage clockreads name many threads 4 syscall clock_gettime 1 50000
        kill $tracer; wait $tracer; cat live
    """)
    run = Recording(done)
    least = {"brief": 0.02, "long": 0.8, "many": 0.8}
    for name, used in zip(least, used_ns(done.stderr), strict=True):
        assert used * least[name] < run.total("vdso.syscalls", "cost_ns", comm=name) <= used
