# SPDX-License-Identifier: GPL-2.0-only
"""A recording with several times more of everything than any table holds."""

import json
import os
import pty
import re
import select
import subprocess
import time

import pytest
from commands.report.flood import flood
from support import BUILD, SANITIZED
from support.made import calls, queue
from support.records import replay

pytestmark = pytest.mark.slow

# The program's own code and libraries take under 10 MB more. ASan reserves terabytes, so that run
# checks the full tables for faults, and the other checks their size.
LIMITED = ["prlimit", f"--data={'unlimited' if SANITIZED else 93 * 10**6}", BUILD / "slowpath"]


@pytest.fixture(scope="module")
def flooded(tmp_path_factory):
    path = tmp_path_factory.mktemp("flood") / "flood.jsonl"
    with path.open("wb") as out:
        flood(out, (20 if SANITIZED else 60) * 10**6)
    yield path
    path.unlink()


def test_progress_is_shown_on_a_terminal_while_reading_goes_on(run):
    header, *rest = run().read_bytes().splitlines(keepends=True)
    terminal, its_end = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": its_end}
    command = [BUILD / "slowpath", "report", "-"]
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams) as process:
        process.stdin.write(header)
        deadline = time.monotonic() + 60
        while not select.select([terminal], [], [], 0.01)[0]:
            assert time.monotonic() < deadline
            process.stdin.write(b'{"type":"later"}\n' * 5000)
        assert b"Reading: " in os.read(terminal, 4096)
        text, _ = process.communicate(b"".join(rest))
    os.close(terminal)
    os.close(its_end)
    assert process.returncode == 0 and b"Verdicts: " in text and b"Reading" not in text


def test_a_page_is_small_and_finds_a_late_process(flooded, tmp_path):
    done = subprocess.run([*LIMITED, "report", flooded, "-o", tmp_path / "page.html"], timeout=300)
    assert done.returncode == 0
    page = (tmp_path / "page.html").read_text()
    assert len(page) < 400_000
    assert "latecomer" in page.split("Timeline")[0]
    assert "latecomer" in page.split("Top callers")[1] and "were left out" in page


def test_a_trace_is_streamed(flooded):
    command = [*LIMITED, "report", flooded, "--format", "perfetto"]
    assert subprocess.run(command, stdout=subprocess.DEVNULL, timeout=300).returncode == 0


def test_two_are_compared(flooded):
    done = subprocess.run([*LIMITED, "diff", "--json", flooded, flooded], capture_output=True)
    assert done.returncode in (0, 3), done.stderr
    assert json.loads(done.stdout)["results"]["regression"] == 0


def test_a_host_where_every_workload_fails(run):
    path = run(*(calls(f"job-{pid}", 20_000 + pid, 1, pid=pid) for pid in range(1, 16_001)))
    text = subprocess.run([*LIMITED, "report", path], capture_output=True, text=True).stdout
    assert "FAIL  vdso-fallbacks  job-16000\n" in text
    assert re.search(r"further workloads\n *11,9\d\d more are over the limit", text)


def test_what_the_rules_forget_is_no_false_all_clear(run):
    def members(name, ns):
        container = {"container": name, "pid_ns": 1, "census": 1, "processes": 1, "pid": ns}
        offsets = {"ns": ns, "monotonic_ns": ns, "boottime_ns": 0}
        return {"type": "timens.members", **container, **offsets}

    containers = [members("/early", 1), members("/early", 2)]
    containers += [members(f"/c{i}", 3) for i in range(5000)]
    containers += [members("/late", 1), members("/late", 2)]
    queues = [queue(0, seconds=0, napi_id=i + 1)[0] for i in range(8193)]
    judged = replay(run(containers, queues).read_text())
    split = judged.of("verdict", rule="timens-consistent", result="fail")
    assert [verdict["subject"] for verdict in split] == ["/early", "/late"]
    assert judged.verdict("irq-suspension-engaged", subject="further queues")["result"] == "unknown"
