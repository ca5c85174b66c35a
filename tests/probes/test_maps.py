# SPDX-License-Identifier: GPL-2.0-only
"""A probe that is not selected creates no maps."""

import json
import re

import pytest
from support import live
from support.kernels import native_only, oldest_kernel
from support.records import Recording

PROBES = ["vdso", "clock", "timens", "napi", "stamps"]


def maps_of(guest, options):
    """The names of the maps that slowpath holds, which the kernel cuts to 15 characters."""
    guest.run(f"""slowpath trace {options} -- sh -c '
        sed -n "s/^map_id://p" /proc/$PPID/fdinfo/* > ids; bpftool -j map show > maps'""")
    ids = set(map(int, (guest.share / "ids").read_text().split()))
    return {m["name"] for m in json.loads((guest.share / "maps").read_text()) if m["id"] in ids}


@native_only
@pytest.mark.parametrize("chosen", [*PROBES, "clock,stamps", ",".join(PROBES)])
def test_only_the_selected_probes_have_maps(guest, chosen):
    words = {
        word for name in maps_of(guest, f"--probe {chosen}") for word in re.split("[._]", name)
    }
    assert words & {*PROBES, "family"} == set(chosen.split(","))


@native_only
def test_the_table_of_descendants_comes_with_pid(guest):
    assert ".bss.family" in maps_of(guest, "--probe clock --pid $$")


@oldest_kernel
@live.both_modes
@pytest.mark.parametrize("probe", ["vdso", "timens"])
def test_a_shared_program_loads_without_the_other_probes_maps(guest, probe, attach):
    """Older verifiers also check the global functions that only dead code calls."""
    command = f"slowpath trace --json --duration 10ms --probe {probe} --attach {attach}"
    header = Recording(guest.run(command)).header["probes"][probe]
    assert "missing" not in header["signals"].values()
    assert "cannot load" not in str(header["refused"])
