# SPDX-License-Identifier: GPL-2.0-only
"""Policies on real kernels."""

import pytest
from support import live
from support.kernels import native, native_only, one_kernel
from support.records import SECOND


def check(guest, entries, script, how=live.check_lossless):
    """Each entry's result, by its place in the list."""
    path = guest.share / "policy.yaml"
    lines = "".join(f"- {{rule: {entry}}}\n" for entry in entries)
    path.write_text(f"version: 1\ndefaults: off\npromises: off\nrules:\n{lines}")
    run = how(guest, script, policy=path)
    return [v["result"] for v in sorted(run.of("verdict"), key=lambda v: v["policy_line"])]


@native
def test_processes_are_told_apart_though_they_make_no_system_call(guest):
    script = f"""
        clockreads name quiet libc clock_gettime 1 1000
        clockreads name noisy syscall clock_gettime 1 20000
        shifted {5 * SECOND} 0 fork clockreads name ahead libc time 0 1
    """
    entries = [
        f"vdso-fallbacks, comm: {name}, max_per_second: 10" for name in ("quiet", "noisy", "absent")
    ]
    entries += [f"timens-offsets, comm: {name}, max_offset: 1s" for name in ("quiet", "ahead")]
    assert check(guest, entries, script) == ["pass", "fail", "unknown", "pass", "fail"]


@native_only
@pytest.mark.parametrize(
    ("between", "how", "result"),
    [
        ("shifted 1 0 fork sh -c 'brief; :'", live.check_lossless, "fail"),
        ("churn names 20000", live.check, "unknown"),
    ],
    ids=["namespaces-reused", "names-flood"],
)
def test_a_brief_process_under_an_offset_does_not_pass_for_its_namesake(
    guest, between, how, result
):
    """It is born in its namespace, so only its end shows it."""
    script = f"""
        ln -sf /bin/true brief; PATH=$PATH:$PWD; brief
        {between}; sleep 0.3
        shifted {5 * SECOND} 0 fork sh -c 'brief; :'
    """
    assert check(guest, ["timens-offsets, comm: brief, max_offset: 1s"], script, how) == [result]


@one_kernel
def test_clocks_and_stamps(guest):
    live.restore_clock(guest)
    live.restore_clocksource(guest)
    guest.run("mkdir -p /run/coarse; mount -t ramfs x /run/coarse")
    guest.afterwards("umount /run/coarse")
    script = f"""
        clockset adjtimex 2000000 frequency 1
        restamp /run/coarse/file write
        echo hpet >{live.CLOCKSOURCE}; echo tsc >{live.CLOCKSOURCE}
    """
    expected = {
        "clock-steps, allowed: clockset": "pass",
        "clock-steps, allowed: chronyd": "fail",
        "clock-steps, max_step: 1ms": "fail",
        "clock-steering, allowed: chronyd": "fail",
        "clocksource-allowed, allowed: [tsc, hpet]": "pass",
        "clocksource-allowed, allowed: tsc": "fail",
        "stamp-collisions, comm: restamp": "fail",
        "stamp-collisions, comm: clockset": "pass",
    }
    assert dict(zip(expected, check(guest, expected, script), strict=True)) == expected
