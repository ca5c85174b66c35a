# SPDX-License-Identifier: GPL-2.0-only
import gzip
import json
import os
import re
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BUILD, ROOT
from support.records import Recording, made_up, replay, slowpath

SAMPLE = (ROOT / "tests/record/format-1.jsonl").read_bytes()
LINES = SAMPLE.splitlines(keepends=True)


def check(data, *options):
    return slowpath("check", "--json", "--input", "-", *options, stdin=data)


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


def outcomes(records):
    return [(r["rule"], r["subject"], r["result"]) for r in records if r["type"] == "verdict"]


def results(records):
    return {(rule, result) for rule, _, result in outcomes(records)}


@pytest.mark.parametrize("part", ["", "-stacks", "-verify", "-bench", "-doctor"])
def test_the_format_1_samples_open_whole(part):
    """The samples are real recordings, and must never be edited."""
    sample = (ROOT / f"tests/record/format-1{part}.jsonl").read_bytes()
    command = "doctor" if part == "-doctor" else "check"
    stored = [json.loads(line) for line in sample.splitlines()]
    run = Recording(slowpath(command, "--json", "--input", "-", stdin=sample))
    del run.header["kind"], run.header["arch"], run.end["records"], run.end["checksum"]
    assert [r for r in run.records if r["type"] != "verdict"] == [
        r for r in stored if r["type"] != "verdict"
    ]
    # One trial of this promise no longer earns a pass.
    stricter = {("suspension-resumes", "pass")} if part == "" else set()
    assert results(stored) - results(run.records) == stricter
    assert (run.status, run.stderr) == ({"": 1, "-stacks": 1, "-bench": 3}.get(part, 0), "")


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        lambda data: data.rstrip(),
        zstd,
        lambda data: zstd(data[:1000]) + zstd(data[1000:]),
    ],
    ids=["bom", "crlf", "blank", "unterminated", "zstd", "zstd-frames"],
)
def test_a_file_as_people_save_it_reads_the_same(save):
    done = check(save(SAMPLE))
    assert (done.stdout, done.stderr) == (check(SAMPLE).stdout, "")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "it is empty"),
        (b"root:x:0:0\n", "not a slowpath recording"),
        (b'{"level":"info"}\n', "not a header"),
        (b"\x7fELF" + bytes(2 << 20), "not a slowpath recording"),
        (SAMPLE.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(SAMPLE), "zcat"),
        (zstd(SAMPLE)[:4] + b"\xff" * 40, "cannot decompress"),
        (SAMPLE.replace(b'"format":1', b'"format":2'), "use a newer slowpath"),
        (LINES[0] + b"oops\n" + LINES[-1], ":2: this line is not a JSON object"),
        (LINES[0] + b" " * (2 << 20), ":2: this line is over the limit of 1 MiB"),
        (LINES[0] + b"[" * 100_000 + b"\n", ":2: this line is not a JSON object"),
        (SAMPLE.replace(b'"count":', b'"count":-'), '"count" must be zero or more'),
        (SAMPLE.replace(b'"reason":', b'"raisin":'), 'has no "reason"'),
        (SAMPLE + SAMPLE, "another run starts here"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_message_and_exit_2(data, words):
    done = slowpath("check", "--input", "-", stdin=data)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(len(LINES[0]), len(SAMPLE) - 2))
def test_a_recording_cut_anywhere_warns_and_passes_nothing(length):
    run = Recording(check(SAMPLE[:length]))
    assert "cut short" in run.stderr and run.end["truncated"]
    assert {verdict["result"] for verdict in run.of("verdict")} <= {"fail", "unknown"}
    assert run.status in (1, 3)


def test_what_a_cut_recording_shows_still_fails():
    whole = [o for o in outcomes(Recording(check(SAMPLE)).records) if o[2] == "fail"]
    cut = [o for o in outcomes(Recording(check(SAMPLE[:-20])).records) if o[2] == "fail"]
    assert cut == whole != []


def test_a_recording_can_be_narrowed():
    def calls(pid, comm, cgroup):
        fields = {"call": "time", "clock": "CLOCK_REALTIME", "reason": "bypass", "count": 10**6}
        return {"type": "vdso.syscalls", "pid": pid, "comm": comm, "cgroup": cgroup, **fields}

    text = made_up(calls(1, "a-very-long-nam", "/web/x"), calls(2, "db", "/webby"))

    def failing(*options):
        return [v["evidence"]["pid"] for v in replay(text, *options).of("verdict", result="fail")]

    assert failing() == [1, 2]
    assert failing("--pid", "2") == failing("--comm", "db") == [2]
    assert failing("--cgroup", "/web") == failing("--comm", "a-very-long-name-indeed") == [1]
    assert failing("--probe", "clock") == []
    unseen = slowpath("check", "--input", "-", "--interface", "eth9", stdin=text.encode())
    assert unseen.returncode == 2 and "no interface eth9" in unseen.stderr


def test_what_is_written_of_a_narrowed_recording_says_what_it_lacks():
    narrowed = replay(made_up(), "--probe", "clock,timens", "--comm", "db")
    assert set(narrowed.header["probes"]) == {"clock", "timens"}
    again = replay(narrowed.text, "--cgroup", "/web")
    assert again.header["scope"] == {"comm": "db", "cgroup": "/web"}
    assert again.verdict("vdso-fallbacks")["result"] == "skip"


def test_a_run_that_an_error_ended_passes_nothing():
    assert replay(made_up(end={"stopped_by": "signal"})).status == 0
    run = replay(made_up(end={"stopped_by": "error"}))
    assert run.status == 3 and not run.of("verdict", result="pass")


@pytest.mark.parametrize("arguments", ["--version", "check --list-rules", "trace --list-records"])
def test_a_listing_that_cannot_be_written_is_an_error(arguments):
    with open("/dev/full", "w") as full:
        command = [BUILD / "slowpath", *arguments.split()]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space left" in done.stderr


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "run"
    path.write_bytes(SAMPLE)
    assert slowpath("check", "--input", path, "-o", path).returncode == 2
    assert slowpath("check", "--input", "/etc/passwd", "-o", path).returncode == 2
    assert path.read_bytes() == SAMPLE


def test_a_full_disk_is_an_error():
    done = slowpath("check", "--input", "-", "-o", "/dev/full", stdin=SAMPLE)
    assert done.returncode == 2 and "No space left" in done.stderr


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_read_shows_its_progress_on_a_terminal_only(terminal):
    """The pause makes the read long, however fast this machine is."""
    ours, theirs = os.openpty() if terminal else os.pipe()
    command = [BUILD / "slowpath", "check", "--input", "-"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
    ) as reader:
        # More than a pipe holds, so that the read has begun before the pause.
        reader.stdin.write(LINES[0] + b"\n" * 2**18)
        reader.stdin.flush()
        time.sleep(0.3)
        reader.communicate(b"\n" * 2048 + b"".join(LINES[1:]))
    os.write(theirs, b".")
    shown = b""
    while not shown.endswith(b"."):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert re.fullmatch(
        rb"(\x1b\[KReading: [\d,]+ lines\r)+\x1b\[K\." if terminal else rb"\.", shown
    )
