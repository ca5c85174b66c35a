# SPDX-License-Identifier: GPL-2.0-only
"""The run under ASan and UBSan can fail."""

import subprocess
import sys

import pytest
from support import BUILD, ROOT

pytestmark = pytest.mark.sanitized


def test_a_report_fails_the_test_that_caused_it_and_no_other():
    command = [sys.executable, "-m", "pytest", "-q", "tests/tools/planted_faults.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines()[-1] == "1 passed, 3 failed, 0 skipped, 0 left out"
    for words in ("heap-buffer-overflow", "signed integer overflow", "detected memory leaks"):
        assert words in done.stdout
    assert done.returncode == 1


def test_the_code_under_test_is_instrumented():
    symbols = subprocess.check_output(["nm", "-u", BUILD / "libslowpath.a"], text=True)
    assert "__asan_report_load8" in symbols and "__ubsan_handle_" in symbols
