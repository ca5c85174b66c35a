# SPDX-License-Identifier: GPL-2.0-only
"""tally.py FILE...: the slowest tests and the totals of runs that were given `--tally FILE`.

Exits with 1 if a test failed, or if none was chosen.
"""

import json
import sys
from collections import Counter
from pathlib import Path

OUTCOMES = ("passed", "failed", "skipped", "left out")
SLOWEST = 20


def summary(tests):
    """`tests` gives each test's outcome and seconds. The last line counts them all."""
    slowest = sorted(tests, key=lambda name: -tests[name][1])[:SLOWEST]
    lines = [f"{tests[name][1]:6.1f} s  {name}" for name in slowest if tests[name][1] >= 1]
    if lines:
        lines.insert(0, "The slowest tests, with their setup and any boot:")
    lines += [f"FAILED {name}" for name, (outcome, _) in tests.items() if outcome == "failed"]
    counts = Counter(outcome for outcome, _ in tests.values())
    return "\n".join([*lines, ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)])


def read(paths):
    """A run that left no file counts as a failure."""
    tests = {}
    for path in paths:
        found = json.loads(path.read_text()) if path.exists() else {"did not end": ("failed", 0)}
        tests |= {f"{path.stem}: {name}": result for name, result in found.items()}
    return tests


if __name__ == "__main__":
    everything = read(map(Path, sys.argv[1:]))
    print(summary(everything))
    outcomes = {outcome for outcome, _ in everything.values()}
    sys.exit("failed" in outcomes or outcomes <= {"left out"})
