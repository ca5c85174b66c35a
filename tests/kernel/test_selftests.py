# SPDX-License-Identifier: GPL-2.0-only
"""The series' own kselftests, and the kernel's selftests of what the series touches."""

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from support.kernels import lacks, needs, one_kernel
from support.machines import Machine

SERIES = {
    "net/irq_suspend": 15,
    "vDSO/vdso_test_tsc_calibration": 5,
    "vDSO32/vdso_test_tsc_calibration": 5,
    "filesystems/finetime": 6,
}


@needs("series")
@pytest.mark.parametrize("name", SERIES)
def test_series_selftest_passes(guest: Machine, selftests: Path, name: str) -> None:
    output = guest.run(str(selftests / name)).stdout
    assert f"pass:{SERIES[name]} fail:0 xfail:0 xpass:0 skip:0" in output, output


@needs("irq_suspension")
@lacks("series", "preemptible_tracepoints")
def test_mainline_behaves_the_same(guest: Machine, selftests: Path) -> None:
    """The same binary, with the same expected errors. 6.18 may still lose the deferral timer.

    idle_resumes counts on a busy poll's last poll to use up one deferral. Mainline skips that poll
    since commit 7599c13dbe7a, so this keeps to the 6.x kernels, which the second feature picks.
    """
    output = guest.run(f"{selftests}/net/irq_suspend -T full_busy_poll_leaves_a_timer").stdout
    assert f"pass:{SERIES['net/irq_suspend'] - 1} fail:0 xfail:0 xpass:0 skip:0" in output, output


@needs("fault_switches")
@pytest.mark.parametrize(
    ("fault", "name", "case"),
    [
        ("suspend_leaks", "net/irq_suspend", "suspension_holds_until_polled"),
        ("resume_idle_skipped", "net/irq_suspend", "idle_resumes"),
        ("resume_close_skipped", "net/irq_suspend", "last_close_resumes"),
        ("stamps_unordered", "filesystems/finetime", "later_changes_never_look_older"),
    ],
)
def test_series_selftest_can_fail(
    guest: Machine,
    selftests: Path,
    break_kernel: Callable[[str], None],
    fault: str,
    name: str,
    case: str,
) -> None:
    break_kernel(fault)
    output = guest.run(f"{selftests / name} -t {case}", check=False).stdout
    assert re.search(rf"^not ok 1 \w+\.{case}", output, re.M), output


@needs("exec_joins_timens")
@one_kernel
@pytest.mark.parametrize("suite", ["timens", pytest.param("vDSO", marks=pytest.mark.thorough)])
def test_kernel_selftests_pass_patched_or_not(guest: Machine, selftests: Path, suite: str) -> None:
    """They are those of 6.12, and expect what it has."""
    ours = {Path(name).name for name in SERIES}
    names = {path.name for path in (selftests / suite).iterdir()} - ours - {"gettime_perf"}
    assert len(names) >= 8
    for name in sorted(names):
        # Status 4 would be a skip, and fails here too.
        output = guest.run(f"cd {selftests / suite}; ./{name}").stdout
        assert not re.search(r"^not ok|\[FAIL\]", output, re.M), f"{name}:\n{output}"
