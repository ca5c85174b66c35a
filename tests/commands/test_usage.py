# SPDX-License-Identifier: GPL-2.0-only
import os
import subprocess

import pytest
from support import ROOT
from support.records import slowpath


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("frobnicate", 'no command "frobnicate"; see slowpath --help'),
        ("chekc", 'no command "chekc"; did you mean check?'),
        ("help verfy", "did you mean verify?"),
        ("version", "did you mean --version?"),
        ("--json check", "put options after the command"),
        ("tr", 'no command "tr"'),
        ("trace --bogus=1", "no option --bogus; see slowpath trace --help"),
        ("trace --intreval=1s", "no option --intreval; did you mean --interval?"),
        ("trace -json", "no option -json; did you mean --json?"),
        ("trace --dur 1s", "no option --dur; did you mean --duration?"),
        ("trace -x", "no option -x; see"),
        ("trace --json=1", "takes no value"),
        ("trace --duration", "needs a value"),
        ("trace -o --json", "needs a value"),
        ("trace --duration 10", "number with a unit"),
        ("trace --interval 0s", "out of range"),
        ("trace --comm a --comm b", "given twice"),
        ("trace --probe vdso,napy", 'no probe "napy"; choose from vdso, clock'),
        ("trace --attach kprobe", "auto or tracepoint"),
        ("trace --pid twelve", "not a process id"),
        ("trace --pid " + ",".join(["1"] * 17), "at most 16"),
        ("trace --pid 2147483647", "no process 2147483647"),
        ("trace --cgroup /no/such/group", "cgroup"),
        ("trace --probe vdso --interface eth0", "add it to --probe"),
        ("trace sleep 1", "put -- before a command"),
        ("trace --", "no command after --"),
        ("trace -- no-such-program", "not in PATH"),
        ("check -- /etc/passwd", "not an executable"),
        ("check --input x -- true", "cannot run a command"),
        ("check --input x --duration 1s", "--duration is for live runs"),
        ("check --input /no/such/file", "cannot open /no/such/file"),
        ("check --input /", "cannot read /"),
    ],
)
def test_bad_usage_gets_one_message_and_exit_2(arguments, words):
    done = slowpath(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_a_message_shows_what_was_typed_as_text():
    assert "\\x1b[2J" in slowpath("trace", "--probe", "\x1b[2J").stderr


@pytest.mark.parametrize("command", ["trace", "check"])
def test_help_lists_the_options_and_probes(command):
    done = slowpath(command, "--help")
    assert done.returncode == 0 and command in slowpath("--help").stdout
    assert all(word in done.stdout for word in ("--attach MODE", "-o, --output", "timens"))


def test_help_before_a_command_is_that_command_s():
    assert slowpath("help", "top").stdout == slowpath("top", "--help").stdout != ""


def test_the_manual_lists_the_records_as_they_are():
    assert (
        (ROOT / "docs/records.md").read_text().endswith(slowpath("trace", "--list-records").stdout)
    )


def test_another_distribution_is_told_what_is_missing(tmp_path):
    (tmp_path / "os-release").write_text("ID=fedora\n")
    for program in ("dirname", "grep", "awk", "sort", "gcc"):
        (tmp_path / program).symlink_to(f"/usr/bin/{program}")
    environment = os.environ | {"PATH": str(tmp_path), "OS_RELEASE": str(tmp_path / "os-release")}
    done = subprocess.run([ROOT / "tools/deps", "build"], env=environment, capture_output=True)
    assert done.returncode == 2
    assert b"clang (in Debian: clang-19)" in done.stderr and b"gcc" not in done.stderr
