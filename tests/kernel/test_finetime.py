# SPDX-License-Identifier: GPL-2.0-only
"""The finetime mount option on tmpfs and ext4."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest
from support.kernels import needs
from support.machines import Machine

pytestmark = needs("series", "fault_switches")

FILES = 10_000
MKFS = {"ext4": "-I 256", "ext4-seconds": "-I 128"}

Mount = Callable[[str, str], str]
Stamps = Callable[[str], dict[str, int]]


@pytest.fixture
def mount(guest: Machine) -> Mount:
    """mount(KIND, OPTIONS) gives the directory of a new filesystem."""

    def make(kind: str, options: str) -> str:
        path = f"/run/finetime-{kind}-{options}"
        if kind == "tmpfs":
            guest.run(f"mkdir -p {path}; mount -t tmpfs -o {options} none {path}")
        else:
            guest.run(f"""
                mkdir -p {path}
                mkfs.ext4 -q -N {2 * FILES} {MKFS[kind]} {path}.img 32M
                mount -t ext4 -o loop,{options} {path}.img {path}
            """)
        guest.afterwards(f"umount {path}; rm -f {path}.img")
        return path

    return make


@pytest.fixture
def stamps(guest: Machine, program: Callable[..., Path]) -> Stamps:
    return lambda arguments: json.loads(guest.run(f"{program('stamps')} {arguments}").stdout)


@pytest.mark.parametrize("kind", ["tmpfs", "ext4"])
def test_every_file_gets_its_own_stamp(mount: Mount, stamps: Stamps, kind: str) -> None:
    assert stamps(f"create {FILES} {mount(kind, 'finetime')}")["distinct"] == FILES


@pytest.mark.parametrize("kind", ["tmpfs", "ext4"])
def test_one_stamp_per_tick_without_it(mount: Mount, stamps: Stamps, kind: str) -> None:
    found = stamps(f"create {FILES} {mount(kind, 'nofinetime')}")
    assert 1 < found["distinct"] <= found["ticks"] + 1


def test_slow_clocksource_keeps_stamps_coarse(
    guest: Machine, mount: Mount, stamps: Stamps, clocksource: str
) -> None:
    path = mount("tmpfs", "finetime")
    guest.run(f"echo hpet >{clocksource}")
    found = stamps(f"create 2000 {path}")
    assert found["distinct"] <= found["ticks"] + 1
    guest.run(f"echo tsc >{clocksource}; rm {path}/*")
    assert stamps(f"create 2000 {path}")["distinct"] == 2000


def test_ext4_remounts_and_keeps_stamps_on_disk(guest: Machine, mount: Mount) -> None:
    path = mount("ext4", "rw")
    shown = f"grep ' {path} ' /proc/mounts"
    assert "finetime" not in guest.run(shown).stdout.split()[3]
    assert ",finetime" in guest.run(f"mount -o remount,finetime {path}; {shown}").stdout
    before, after = guest.run(f"""
        echo >{path}/file; stat -c %.9Y {path}/file
        umount {path}; mount -o loop,finetime {path}.img {path}
        stat -c %.9Y {path}/file
    """).stdout.split()
    assert before == after
    assert ",finetime" not in guest.run(f"mount -o remount,nofinetime {path}; {shown}").stdout


def test_order_holds_across_mounts(
    guest: Machine,
    mount: Mount,
    stamps: Stamps,
    program: Callable[..., Path],
    clocksource: str,
    break_kernel: Callable[[str], None],
) -> None:
    kinds = [(kind, option) for kind in ("tmpfs", "ext4") for option in ("finetime", "rw")]
    paths = " ".join(mount(*kind) for kind in [*kinds, ("ext4-seconds", "finetime")])
    assert stamps(f"order 20000 {paths}") == {"backwards": 0}

    calls = program("clock_calls")
    guest.afterwards(f"{calls} slew 0")
    disturbed = guest.run(f"""
        {calls} slew 1000000 & slewing=$!
        {program("stamps")} order 20000 {paths} & stamping=$!
        while kill -0 $stamping 2>/dev/null; do
            for name in hpet tsc; do sleep 0.3; echo $name >{clocksource}; done
        done
        wait $stamping
        kill $slewing
        wait
    """)
    assert json.loads(disturbed.stdout) == {"backwards": 0}

    break_kernel("stamps_unordered")
    assert stamps(f"order 2000 {paths}")["backwards"] > 0


def test_stamps_follow_a_backward_step(
    guest: Machine, mount: Mount, program: Callable[..., Path]
) -> None:
    fine, coarse = mount("tmpfs", "finetime"), mount("tmpfs", "rw")
    output = guest.run(f"""
        echo >{fine}/before
        {program("clock_calls")} step -3600
        echo >{coarse}/after; echo >{fine}/after
        {program("clock_calls")} step 3600
        stat -c %Y {fine}/before {coarse}/after {fine}/after
    """).stdout
    before, *after = map(int, output.split())
    assert all(3500 < before - stamp <= 3600 for stamp in after), output
