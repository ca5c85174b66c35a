# SPDX-License-Identifier: GPL-2.0-only
"""<slowpath/tsc.h> on running kernels."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest
from support.kernels import lacks, needs
from support.machines import Machine

NO_CALL = "clock_gettime (the kernel does not export its TSC calibration)"
NOT_TSC = "clock_gettime (the clocksource is not the TSC)"


@needs("series")
@pytest.mark.parametrize(
    ("samples", "age"), [(1_000_000, 5), pytest.param(10_000_000, 60, marks=pytest.mark.thorough)]
)
def test_converted_values_lie_between_raw_reads(
    guest: Machine, program: Callable[..., Path], samples: int, age: int
) -> None:
    """One test, so that the other runs fill the time for which the first snapshot ages.

    Five seconds are more cycles than 32 bits hold.
    """
    bracket, calls = program("tsc_bracket"), program("clock_calls")
    guest.afterwards(f"{calls} slew 0")
    guest.run(
        f"""
        cd {guest.share}
        {bracket} {samples} true {age} >aged & aged=$!
        {bracket} {samples} >plain
        {program("tsc_bracket", "-static")} 1000 >static
        {program("tsc_bracket", "-m32")} {samples} >i386
        unshare --time --monotonic 86400 --fork {bracket} {samples} >ahead
        unshare --time --monotonic -1 --fork {program("tsc_bracket", "-m32")} 100000 >behind
        {calls} slew 1000000 & slewing=$!
        {bracket} {samples} '{calls} step 100 && {calls} set -100' >slewed
        kill $slewing
        wait $aged
        """,
        timeout=600,
    )
    for name in ["aged", "plain", "static", "i386", "ahead", "behind", "slewed"]:
        found = json.loads((guest.share / name).read_text())
        assert (found["source"], found["cpus"]) == ("tsc", 2), name
        assert (found["outside"], found["stale"]) == (0, 0), name
        assert name != "aged" or found["age_s"] >= age


@needs("series")
@pytest.mark.parametrize("abi", ["-m64", "-m32"])
@pytest.mark.parametrize(("switches", "then"), [(["hpet"], NOT_TSC), (["hpet", "tsc"], "tsc")])
def test_clocksource_switch_is_detected(
    guest: Machine,
    program: Callable[..., Path],
    clocksource: str,
    abi: str,
    switches: list[str],
    then: str,
) -> None:
    command = " && ".join(f"echo {name} >{clocksource}" for name in switches)
    found = json.loads(guest.run(f"{program('tsc_bracket', abi)} 0 '{command}'").stdout)
    assert (found["source"], found["stale"]) == ("tsc", 1)
    assert (found["refreshed_source"], found["refreshed_outside"]) == (then, 0)


@lacks("series")
@pytest.mark.parametrize("abi", ["-m64", "-m32"])
def test_other_kernels_fall_back(guest: Machine, program: Callable[..., Path], abi: str) -> None:
    found = json.loads(guest.run(f"{program('tsc_bracket', abi)} 10000").stdout)
    assert (found["source"], found["outside"], found["stale"]) == (NO_CALL, 0, 0)
