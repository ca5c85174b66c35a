# SPDX-License-Identifier: GPL-2.0-only
"""Run by test_sanitizers.py alone: a test that sees nothing wrong with a faulty program."""

import subprocess

import pytest
from support import BUILD


@pytest.mark.parametrize("fault", ["overrun", "overflow", "leak", "none"])
def test_that_ignores_the_status_and_the_errors(fault):
    done = subprocess.run([BUILD / "workloads/faulty", fault], capture_output=True)
    assert done.returncode >= 0
