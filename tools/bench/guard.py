# SPDX-License-Identifier: GPL-2.0-only
"""What a guard adds to the system calls that have nothing to do with the clock."""

import os
import subprocess

from bench.syscalls import costs
from bench.tracers import BUILD, print_heading, print_row

OPERATIONS = ["open", "open_to_write", "read", "write", "clock_gettime", "capable"]
CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
CLOCK = "step_by: [], steer_by: []"
EVERYTHING = f"{CLOCK}, switch_by: []"


def load(lists: str) -> None:
    policy = f"{{version: 1, guard: {{{lists}}}}}".encode()
    command = [str(BUILD / "slowpath"), "guard", "--policy", "-"]
    subprocess.run(command, input=policy, stdout=subprocess.DEVNULL, check=True)


def instructions() -> None:
    if os.uname().nodename != "lab":
        raise SystemExit("this loads a guard, so it runs only in a lab guest")
    print_heading(f"Instructions added, on {os.uname().release}", "guard", *OPERATIONS)
    bare = costs(*OPERATIONS)

    def measure(name: str, lists: str) -> None:
        load(lists)
        added = (round(a - b) for a, b in zip(costs(*OPERATIONS), bare, strict=True))
        print_row(name, *(f"{cost:,}" for cost in added))

    print_row("none: the call itself", *(f"{cost:,.0f}" for cost in bare))
    measure("`step_by` and `steer_by`", CLOCK)
    measure("all three lists", EVERYTHING)
    load(CLOCK)
    with open(CLOCKSOURCE, "w"):
        measure("the same, having found an open descriptor", EVERYTHING)
