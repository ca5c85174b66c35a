# SPDX-License-Identifier: GPL-2.0-only
"""`make soak`: each load at a tenth of its full size and at all of it."""

import functools
import re

import pytest
from support import machines
from support.kernels import NATIVE, PATCHED, needs

from probes import loads

GROWTH = 10
LOADS = [
    (loads.clock_calls, 50_000_000, NATIVE),
    (loads.time_namespaces, 1000, NATIVE),
    (loads.time_namespaces, 5000, NATIVE),
    (loads.napi_instances, 500, NATIVE),
    (loads.processes, 100_000, NATIVE),
    (loads.processes, 10_000, PATCHED),
    (loads.cgroups, 10_000, PATCHED),
    (loads.clocksource_switches, 200, PATCHED),
]


def measure(machine, load, size):
    try:
        run = load(machine, size)
    finally:
        machine.clean_up()
    cpu_ns, peak_kib = map(int, re.search(r"usage: (\d+) (\d+)", run.stderr).groups())
    return cpu_ns, peak_kib / 1024, run.end["lost"]


@pytest.mark.parametrize(("load", "size", "where"), LOADS)
def test_cost_grows_no_faster_than_the_work(load, size, where, capsys):
    with machines.start(where) as machine:
        machine.run = functools.partial(machine.run, timeout=1800)
        small_ns, small_mib, _ = measure(machine, load, size // GROWTH)
        full_ns, full_mib, lost = measure(machine, load, size)
    with capsys.disabled():
        print(
            f"\n| {load.__name__.replace('_', ' ')} | {size:,} | {where} | {lost:,} "
            f"| {full_ns / small_ns:.1f} | {small_mib:.0f} MiB | {full_mib:.0f} MiB |"
        )
    assert full_ns <= GROWTH * small_ns and full_mib <= GROWTH * small_mib


@needs("series")
def test_more_napi_instances_than_the_table_holds(guest):
    script = """
        for n in 1 2 3 4 5; do
            ip link add many$n numrxqueues 3500 type veth peer name peer$n
            ethtool -K many$n gro on; ip link set many$n up
        done
        until sed 1d records | grep -q map_full; do sleep 0.1; done
        for n in 1 2 3 4 5; do ip link delete many$n; done; rm records
    """
    run = loads.check(guest, f"unshare --net sh -ec '{script}'", "--probe napi -o records")
    assert len({record["napi_id"] for record in run.of("napi.settings")}) == 16384
    assert run.of("verdict", rule="irq-suspension-engaged", result="unknown")
