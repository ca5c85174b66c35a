# SPDX-License-Identifier: GPL-2.0-only
"""The arithmetic of <slowpath/tsc.h>, against Python's unbounded integers. No guest."""

import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
from support import ROOT

pytestmark = pytest.mark.unsanitized

SECOND_NS = 10**9
YEAR_S = 366 * 86400


class Case(NamedTuple):
    mult: int
    shift: int
    cycle_last: int
    base_sec: int
    base_snsec: int
    offset_sec: int
    offset_nsec: int
    stamp: int

    def expected_ns(self) -> int:
        since = ((self.stamp - self.cycle_last) * self.mult + self.base_snsec) >> self.shift
        return since + (self.base_sec + self.offset_sec) * SECOND_NS + self.offset_nsec


def cases(age_s: int) -> list[Case]:
    """Snapshots of that age, for every shift and for TSCs from 100 MHz to 10 GHz."""
    rng = random.Random(age_s)
    found = []
    for shift in range(33):
        for hz in [10**8, 10**9, 10**10, *(rng.randrange(10**8, 10**10) for _ in range(20))]:
            mult = (SECOND_NS << shift) // hz
            if not 0 < mult < 2**32:
                continue
            base_sec = 2 * YEAR_S + rng.randrange(YEAR_S)
            last = base_sec * hz
            snsec = rng.choice([0, (SECOND_NS << shift) - 1, rng.randrange(SECOND_NS << shift)])
            offset = rng.randrange(-YEAR_S, 50 * YEAR_S), rng.randrange(SECOND_NS)
            stamp = last + age_s * hz + rng.choice([-1, 0, 1, rng.randrange(hz)])
            found.append(Case(mult, shift, last, base_sec, snsec, *offset, stamp))
    return found


@pytest.mark.parametrize("abi", ["-m64", "-m32"])
@pytest.mark.parametrize("age_s", [0, 60, YEAR_S, 20 * YEAR_S, -60, -YEAR_S])
def test_conversion_is_exact(program: Callable[..., Path], abi: str, age_s: int) -> None:
    convert = program("tsc_convert", abi, "-fsanitize=undefined", "-fno-sanitize-recover")
    given = cases(age_s)
    lines = "".join(" ".join(map(str, case)) + "\n" for case in given)
    output = subprocess.check_output([convert], input=lines, text=True)
    assert list(map(int, output.split())) == [case.expected_ns() for case in given]


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -xc -std=c99 -D_POSIX_C_SOURCE=200112L",
        "gcc -xc -m32",
        "g++ -xc++ -std=c++11",
        "g++ -xc++ -std=c++20",
    ],
)
def test_header_compiles_alone(compiler: str) -> None:
    strict = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
    command = [*compiler.split(), *strict, "-fsyntax-only", f"-I{ROOT}/include", "-"]
    subprocess.run(command, input="#include <slowpath/tsc.h>\n", text=True, check=True)
