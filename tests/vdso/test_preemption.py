# SPDX-License-Identifier: GPL-2.0-only
"""Six busy processes on two CPUs: the kernel skips a program while a task is preempted in it."""

import json

from support import live
from support.kernels import native, needs, one_kernel
from support.live import both_modes

CLOCKS = {0: "CLOCK_REALTIME", 1: "CLOCK_MONOTONIC", 4: "CLOCK_MONOTONIC_RAW"}


def overload(guest, attach, each, afterwards=""):
    """Returns the run, and how many calls it did not count."""
    jobs = " & ".join(
        f"clockreads name busy-{clock} syscall clock_gettime {clock} {each}"
        for clock in 2 * list(CLOCKS)
    )
    options = f"--attach {attach} --probe vdso --interval 200ms"
    run = live.check(guest, f"{jobs} & wait\n{afterwards}", options, "taskset -c 0,1")
    counts = run.counts("vdso.syscalls", "pid", "comm", "clock")
    busy = {key: count for key, count in counts.items() if key[1].startswith("busy-")}
    assert sorted(key[1:] for key in busy) == sorted(
        2 * [(f"busy-{clock}", name) for clock, name in CLOCKS.items()]
    )
    assert max(busy.values()) <= each
    assert run.status == 1
    assert "bypassing the vDSO" in run.of("verdict", rule="vdso-fallbacks")[0]["reason"]
    return run, 6 * each - sum(busy.values())


@native
@both_modes
@one_kernel
def test_what_is_skipped_is_reported(guest, attach):
    run, missing = overload(guest, attach, 40_000)
    assert missing <= run.end["lost"]


@needs("preemptible_tracepoints")
@both_modes
def test_a_spare_makes_up_for_skipped_runs_and_the_rest_is_reported(guest, attach):
    program = "vdso_gettime" if attach == "auto" else "dispatch_enter"
    run, missing = overload(guest, attach, 150_000, f"bpftool -j prog show name {program} >&2")
    skipped = json.loads(run.stderr)["recursion_misses"]
    reported = sum(loss["count"] for loss in run.of("loss") if "vdso.calls" in loss["signals"])
    assert missing <= reported < skipped


@needs("series")
def test_the_series_loses_nothing(guest):
    run, missing = overload(guest, "auto", 150_000)
    assert run.header["probes"]["vdso"]["attach"] == "series"
    assert (missing, run.end["lost"]) == (0, 0)
