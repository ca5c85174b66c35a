# SPDX-License-Identifier: GPL-2.0-only
"""Command lines that are refused before anything is looked at."""

import pytest
from support.records import slowpath

DEVICE = "--interface no-such-device"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (f"{DEVICE} --mode supsend", "did you mean suspend?"),
        (f"{DEVICE} --mode xyzzy-plugh", "base defer napibusy fullbusy suspend"),
        (f"{DEVICE} --gro-flush-timeout 20000", "a time with a unit"),
        (f"{DEVICE} --irq-suspend-timeout 11s", "at most 10 s"),
        (f"{DEVICE} --defer-hard-irqs -1", "--defer-hard-irqs -1 is"),
        (f"{DEVICE} --queue x", "not a whole number"),
        (f"{DEVICE} --queue 1 --napi-id 2", "keep one"),
        (
            f"{DEVICE} --busy-poll-usecs 5",
            "add --pid, --comm, --cgroup, --unit, --container or -- COMMAND",
        ),
        ("--comm no-such --busy-poll-budget 65536", "at most 65,535"),
        ("--comm no-such --prefer-busy-poll maybe", "on or off"),
        ("--comm no-such --defer-hard-irqs 1", "add --interface"),
        ("--queue 1", "add --interface"),
        ("--mode suspend", "nothing to apply to"),
        (f"{DEVICE} --dry-run", "needs settings"),
        (f"{DEVICE} -- true", "needs settings"),
        (f"{DEVICE} --undo --mode base", "drop --mode"),
        (f"{DEVICE} --undo --follow", "does not go with --follow"),
        (f"{DEVICE} --policy absent.yaml", "drop --interface"),
        (f"{DEVICE} --mode base --pid 99999999 -- true", "keep one"),
        (f"{DEVICE} --mode base -- no-such-program", "not in PATH"),
        ("--policy absent.yaml", "absent.yaml"),
    ],
)
def test_refused(arguments, words):
    done = slowpath("tune", *arguments.split())
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_a_policy_without_a_tune_section_is_refused(tmp_path):
    (tmp_path / "policy.yaml").write_text("version: 1\nrules:\n  - rule: vdso-fallbacks\n")
    done = slowpath("tune", "--policy", tmp_path / "policy.yaml")
    assert done.returncode == 2 and "has no tune section" in done.stderr
