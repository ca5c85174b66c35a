# SPDX-License-Identifier: GPL-2.0-only
"""Each recording is shown as what it is, and its calls by workload."""

import json

import pytest
from support import ROOT
from support.made import calls, diff, output, switch, trial
from support.records import replay, slowpath


def summary(path):
    return json.loads(output("report", "--json", path))


def judged(verdicts):
    return [(verdict["key"], verdict["result"]) for verdict in verdicts]


@pytest.fixture
def tuning(tmp_path):
    """As tune wrote it before headers had a kind."""
    setting = {"action": "shown", "interface": "eth0", "napi_id": 9, "defer_hard_irqs": 100}
    records = [
        {"type": "header", "format": 1, "probes": {}},
        {"type": "tune.setting", **setting},
        {"type": "end"},
    ]
    path = tmp_path / "settings.jsonl"
    path.write_text("".join(json.dumps(record | {"time_ns": 1}) + "\n" for record in records))
    return path


def test_a_recording_of_tune_shows_its_settings(tuning):
    for form in "text", "html":
        text = output("report", tuning, "--format", form)
        assert "; tune for" in text and "defer-hard-irqs 100" in text
        assert "bench" not in text and "Verdicts" not in text
    assert (summary(tuning)["kind"], summary(tuning)["verdicts"]) == ("tune", [])
    assert diff(tuning, tuning).status == 3


def test_what_tune_writes_is_known_as_its_own(tmp_path):
    (tmp_path / "now.jsonl").write_text(output("tune", "--json"))
    assert summary(tmp_path / "now.jsonl")["kind"] == "tune"


@pytest.mark.parametrize("kind", ["trace", "stacks", "verify", "doctor"])
def test_report_and_check_agree_on_each_kind(tmp_path, kind):
    sample = ROOT / f"tests/record/format-1-{kind}.jsonl".replace("-trace", "")
    lines = sample.read_text().splitlines(keepends=True)
    path = tmp_path / "run.jsonl"
    path.write_text("".join(line for line in lines if '"type":"verdict"' not in line))
    report = summary(path)
    assert report["kind"] == kind.replace("stacks", "trace")
    assert judged(report["verdicts"]) == judged(replay(path.read_text()).of("verdict")) != []


def test_the_switches_that_verify_makes_are_no_failure(run):
    report = summary(run(trial(0), switch(1, "hpet"), header={"kind": "verify"}))
    assert not report["results"]["fail"] and report["results"]["pass"]


def test_only_kinds_that_hold_the_same_are_compared(run, tuning):
    trace = run()
    for kind in "check", "serve", "top":
        other = run(header={"kind": kind})
        assert summary(other)["kind"] == "trace" and diff(trace, other).status == 0
    for other in tuning, run(header={"kind": "later"}), ROOT / "tests/record/format-1-doctor.jsonl":
        done = slowpath("diff", trace, other)
        assert done.returncode == 2 and "give recordings of one kind" in done.stderr


def test_calls_are_added_up_by_workload(run):
    def web(rate):
        return [*calls("master", 100, workload="web"), *calls("php", rate, pid=8, workload="web")]

    old = run(web(300), calls("php", 200, pid=9, workload="cron.service"))
    rows = [" ".join(line.split()[:3]) for line in output("report", old).splitlines()]
    assert "web (php) 4,000" in rows and "cron.service (php) 2,000" in rows
    totals = summary(old)["fallbacks"]
    assert {w["workload"]: w["count"] for w in totals["workloads"]} == {
        "web": 4000,
        "cron.service": 2000,
    }
    assert {p["comm"]: p["count"] for p in totals["processes"]} == {"php": 5000, "master": 1000}
    assert diff(old, run(web(500))).those("regression") == {("fallbacks", "web")}


def test_a_container_that_is_made_again_is_matched_by_its_process(run):
    def container(digit, rate, comm="redis"):
        return run(calls(comm, rate, container_id=digit * 64))

    again = diff(container("a", 5000), container("b", 5000))
    assert again.status == 0 and not again.those("improvement")
    assert ("fallbacks", "redis") in diff(container("a", 500), container("b", 900)).those(
        "regression"
    )
    assert diff(container("a", 5000), container("b", 5000, "java")).status == 1
