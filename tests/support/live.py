# SPDX-License-Identifier: GPL-2.0-only
"""Run slowpath around a script, on a real kernel."""

import shlex

import pytest

from support.kernels import smoke
from support.records import Recording, replay

CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"

both_modes = pytest.mark.parametrize("attach", ["auto", "tracepoint"])
# The same, with only the first in the smoke set.
both_modes_one_smoke = pytest.mark.parametrize(
    "attach", [pytest.param("auto", marks=smoke), "tracepoint"]
)


def check(guest, script, options="", before="", policy=None, **limits):
    """`slowpath check` around a script that must succeed. A replay must give the same verdicts."""
    terms = ["--policy", str(policy)] if policy else []
    command = (
        f"slowpath check --json {shlex.join(terms)} {options} -- bash -ec {shlex.quote(script)}"
    )
    live = Recording(guest.run(f"{before} {command}", check=False, **limits))
    assert live.end["exit_status"] == 0, live.stderr
    replayed = replay(live.text, *terms)
    assert (replayed.of("verdict"), replayed.status) == (live.of("verdict"), live.status)
    return live


def lossless(attempt, at_most=0):
    """The first run that lost no more events than this. `attempt` makes a run."""
    for _ in range(6):
        run = attempt()
        if run.end["lost"] <= at_most:
            return run
    pytest.fail(f"every run lost events: {run.of('loss')}")


def check_lossless(guest, script, options="", before="", policy=None):
    """For exact counts, which slowpath promises only of a run that reports no loss.

    From 7.0 the kernel skips a BPF program on a CPU where a task was preempted inside it. A CPU
    of its own makes that rare for the script, and a run that it still happens to is repeated.
    """
    pinned = f"exec taskset -c 1 bash -ec {shlex.quote(script)}"
    return lossless(lambda: check(guest, pinned, options, f"{before} taskset -c 0", policy))


def restore_clocksource(guest):
    guest.afterwards(f"echo tsc > {CLOCKSOURCE}")


def restore_clock(guest):
    now = f"$(stat -c %Y {guest.share}/script)"
    guest.afterwards(f"clockset status 64 frequency 0 tick 10000 slew 0 date {now}")


def break_kernel(guest, fault):
    """Turn one of the patched kernel's faults on until the test ends."""
    switch = f"/sys/module/slowpath_fault/parameters/{fault}"
    guest.afterwards(f"echo 0 > {switch}")
    guest.run(f"echo 1 > {switch}")
