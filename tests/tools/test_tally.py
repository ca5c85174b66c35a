# SPDX-License-Identifier: GPL-2.0-only
"""The end of make test's output."""

import json
import subprocess
import sys

import pytest
from support import tally


def test_runs_are_added_up_and_one_that_left_no_results_is_a_failure(tmp_path):
    tests = {"a": ("passed", 2), "b": ("passed", 9), "c": ("skipped", 0), "d": ("left out", 0)}
    paths = [tmp_path / f"{name}.json" for name in ("one", "two", "killed")]
    paths[0].write_text(json.dumps(tests))
    paths[1].write_text(json.dumps({"a": ("failed", 0.1)}))
    assert tally.summary(tally.read(paths)).splitlines()[1:] == [
        "   9.0 s  one: b",
        "   2.0 s  one: a",
        "FAILED two: a",
        "FAILED killed: did not end",
        "2 passed, 2 failed, 1 skipped, 1 left out",
    ]


@pytest.mark.parametrize(
    ("outcomes", "status"),
    [(["passed", "left out"], 0), (["passed", "failed"], 1), (["left out"], 1), ([], 1)],
)
def test_a_run_that_failed_or_chose_no_test_exits_with_1(tmp_path, outcomes, status):
    path = tmp_path / "run.json"
    path.write_text(json.dumps({outcome: (outcome, 0) for outcome in outcomes}))
    done = subprocess.run([sys.executable, tally.__file__, path], capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")
