# SPDX-License-Identifier: GPL-2.0-only
"""What another user has put where slowpath will write or read. tests/vdso has debug files."""

import os

import pytest
from support import ROOT
from support.kernels import native_only
from support.records import slowpath
from support.trees import Tree

RECORD = f"slowpath check --input {ROOT}/tests/record/format-1.jsonl >/dev/null -o"
# `theirs` is another user's directory, and `ours/file` is what they are after.
STAGE = """
    cd $(mktemp -dp .); unset SUDO_UID
    mkdir ours theirs; echo precious > ours/file; chown 1 theirs
"""


def record(guest, plant, path, then):
    script = f"{STAGE} {plant}\n {RECORD} {path} || echo $?; cat ours/*; {then}"
    return guest.run(script, timeout=30)


@native_only
@pytest.mark.parametrize(
    ("plant", "path", "words"),
    [
        ("ln -s ../ours/file theirs/out", "theirs/out", "symbolic link"),
        ("ln -s ../ours/new theirs/out", "theirs/out", "symbolic link"),
        ("ln -s ../ours theirs/out", "theirs/out/file", "symbolic link"),
        ("ln -s ../ours/file theirs/out; ln -s theirs/out mine", "mine", "symbolic link"),
        ("mkfifo theirs/out", "theirs/out", "another user's"),
        ("touch theirs/out; ln -s loop loop", "loop", "Too many levels"),
    ],
    ids=["link", "dangling", "parent", "behind-our-link", "fifo", "loop"],
)
def test_a_recording_is_not_written_through(guest, plant, path, words):
    done = record(guest, f"{plant}; chown -h 1 theirs/out", path, "")
    assert done.stdout == "2\nprecious\n"
    assert words in done.stderr and done.stderr.count("\n") == 1


@native_only
@pytest.mark.parametrize(
    ("plant", "owner"),
    [
        ("", 0),
        ("seq 99999 > theirs/out; chmod 666 theirs/out", 0),
        ("touch theirs/out; chown 1 theirs/out", 0),
        ("ln ours/file theirs/out", 0),
        ("ln -s ../made theirs/out", 0),
        ("touch theirs/out; chown 1 theirs/out; export SUDO_UID=1", 1),
        ("ln -s ../made theirs/out; chown -h 1 theirs/out; export SUDO_UID=1", 0),
    ],
    ids=["new", "readable", "their-file", "hard-link", "our-link", "sudo-file", "sudo-link"],
)
def test_a_recording_is_private_to_its_owner(guest, plant, owner):
    then = "stat -Lc '%u %a %h' theirs/out; tail -1 theirs/out | cut -c-13"
    done = record(guest, f"umask 0; {plant}", "theirs/out", then)
    assert done.stdout.splitlines()[1:] == ["precious", f"{owner} 600 1", '{"type":"end"']


@native_only
@pytest.mark.parametrize("path", [">(tail -1 >&3)", "/dev/fd/3", "/dev/stderr 2>&3", "fifo"])
def test_a_recording_can_go_down_a_pipe(guest, path):
    reader = "mkfifo fifo; cat fifo &" if path == "fifo" else ""
    done = guest.run(f"{STAGE} {{ {reader} {RECORD} {path} || true; }} 3>&1 | tail -1")
    assert done.stdout.startswith('{"type":"end"') and not done.stderr


def test_doctor_stays_within_a_copy(tmp_path):
    tree = Tree(tmp_path / "copy", "tsc hpet", log=None)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/comm").write_text("chronyd")
    (tmp_path / "secret").write_text("secret")
    tree.link("proc/sys/kernel/hostname", tmp_path / "secret")
    tree.link("proc/sys/kernel/random/boot_id", "../../../../../secret")
    tree.link("proc/2", tmp_path / "outside")
    tree.write("kept/comm", "ntpd")
    tree.link("proc/3", "/kept")
    report = tree.report()
    assert "secret" not in report.text
    assert [daemon["comm"] for daemon in report.of("host.time_daemon")] == ["ntpd"]


@pytest.mark.parametrize("path", ["var/log/dmesg", "proc/cpuinfo", "proc/1/comm"])
def test_doctor_opens_no_fifo_in_a_copy(tmp_path, path):
    Tree(tmp_path, "tsc hpet")
    (tmp_path / path).unlink()
    os.mkfifo(tmp_path / path)
    assert "clocksource-vdso" in slowpath("doctor", "--root", tmp_path).stdout
