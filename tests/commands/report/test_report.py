# SPDX-License-Identifier: GPL-2.0-only
import json
import random

import pytest
from support import ROOT
from support.made import POLICY, calls, cost, output, queue, step, switch
from support.records import SECOND, loss, slowpath

REAL = ROOT / "tests/record/format-1.jsonl"


def summary(*arguments):
    return json.loads(output("report", "--json", *arguments))


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def lane(text, name):
    (line,) = (line for line in text.splitlines() if name in line and "|" in line)
    return line.split("|")[1]


def marked(text, name):
    return [column for column, mark in enumerate(lane(text, name)) if mark != " "]


def test_text_gives_the_verdicts_of_check_and_then_the_rest(incident):
    done = slowpath("report", incident)
    assert (done.returncode, done.stderr) == (0, "")
    verdicts, rest = done.stdout.split("\nTimeline\n")
    assert verdicts.endswith(output("check", "--input", incident)) and "FAIL" in verdicts
    for row in (
        "eth0 (NAPI 8193) 10,000 70% 30% 0% 20%",
        "eth0 (NAPI 8193), ended: 400 idle, 100 by the safety timeout",
        "up to 4.1 ms 400 " + "█" * 40,
        "up to 65.5 ms 100 " + "█" * 10,
        "api 100,000 10,000 - clocksource clock_gettime(CLOCK_MONOTONIC)",
        "api 100,000 10,000 log_line in app",
    ):
        assert row in rows(rest)


def test_the_lanes_share_one_axis(incident):
    text = output("report", incident)
    assert marked(text, "vDSO fallbacks") == marked(text, "Clocksource")
    assert set(range(21, 29)) < set(marked(text, "Clocksource")) <= set(range(19, 31))
    assert marked(text, "Clock steps") == [42]
    assert "peak 50,000 calls/s" in text and "no vDSO 20% of the time" in text


def test_a_spike_survives_in_a_long_run(run):
    spike = calls("api", 9000, 1)[0] | {"time_ns": 43_200 * SECOND}
    assert marked(output("report", run([spike], seconds=86_400)), "vDSO fallbacks") in ([24], [25])


def test_what_was_not_watched_has_no_lane_and_no_figure(run):
    blind = run(without="vdso")
    assert "vDSO fallbacks" not in output("report", blind) and "fallbacks" not in summary(blind)
    assert summary(run())["fallbacks"]["count"] == 0


def test_totals_agree_with_the_records_of_a_real_run():
    records = [json.loads(line) for line in REAL.read_text().splitlines()]
    report = summary(REAL)
    made = sum(r["count"] for r in records if r["type"] == "vdso.syscalls")
    assert report["fallbacks"]["count"] + report["unserved"]["count"] == made > 0
    activity = [r for r in records if r["type"] == "napi.activity" and r["interface"] == "eth0"]
    eth0 = report["queues"][0]
    for field in ("packets_busy_poll", "packets_softirq", "suspends", "suspended_ns"):
        assert eth0[field] == sum(r[field] for r in activity) > 0
    assert eth0["durations"]["65536000"] == sum(r["durations"].get("65536000", 0) for r in activity)


def test_stored_verdicts_stand_unless_there_is_a_policy_or_the_file_is_cut(run, tmp_path):
    verdict = {"rule": "local", "subject": "host", "result": "fail", "reason": "Stored."}
    stored = [{"type": "verdict", **verdict}]
    assert summary(run(stored))["verdicts"] == [verdict]
    cut = summary(run(stored, cut=True))
    assert cut["truncated"] and cut["results"]["unknown"] and not cut["results"]["pass"]
    (tmp_path / "policy.yaml").write_text(POLICY % "fail")
    judged = summary(run(stored, calls("api", 50)), "--policy", tmp_path / "policy.yaml")
    assert [v["rule"] for v in judged["verdicts"] if v["result"] == "fail"] == ["vdso-fallbacks"]


def test_a_flood_of_failures_is_counted_and_hides_no_other_rule(run):
    floods = (calls(f"p{pid}", 50_000, 1, pid=pid) for pid in range(1, 501))
    text = output("report", run(*floods, step(1)))
    assert "Verdicts: 501 fail" in text and "FAIL  clock-steps" in text
    assert "Not listed: 400 verdicts" in text and "And 485 more with fewer calls." in text


def test_losses_are_shown(run):
    text = output("report", run([loss("vdso.calls", 77) | {"time_ns": 10 * SECOND}]))
    assert "up to 77 events lost from vdso.calls" in text
    assert min(marked(text, "Events lost")) >= 44


def test_bench_is_shown_as_bench_shows_it(tmp_path):
    printed = output("bench", "-o", tmp_path / "bench.jsonl")
    assert output("report", tmp_path / "bench.jsonl").endswith(printed)
    assert len(summary(tmp_path / "bench.jsonl")["costs"]) > 10


def test_a_trend_shows_each_run_and_where_it_regressed(run):
    shares, rates = [0.9, 0.9, 0.2, 0.9], [0, 0, 0, 800]
    paths = [run(queue(s), calls("api", r)) for s, r in zip(shares, rates, strict=True)]
    text = output("report", *paths)
    assert "2 regressed, 0 unknown, 1 no worse" in text
    assert (lane(text, "busy-poll share"), lane(text, " api ")) == ("██▂█", "   █")
    assert "busy-poll share, eth0: 90% to 20%" in text
    lines = [json.loads(line) for line in output("report", "--json", *paths).splitlines()]
    assert [r.get("against_previous") for r in lines] == [None, "same", "regression", "regression"]


def test_a_trend_shows_a_slow_drift_and_does_not_draw_a_gap_as_zero(run):
    text = output("report", *(run(cost(100 * 1.1**i)) for i in range(6)))
    assert "0 regressed" in text and "The last compared with the first: regression (cost" in text
    watched = run(calls("api", 500))
    assert lane(output("report", watched, watched, run(without="vdso")), " api ") == "██?"


@pytest.mark.parametrize("seed", range(12))
def test_extreme_numbers_give_a_document_and_no_crash(run, seed):
    chance = random.Random(seed)
    records = calls("a", 9, 3) + queue(0.5, seconds=3) + switch(1, "hpet") + step(2)
    records += [loss("vdso,napi", 1)] if seed % 4 else cost(30)
    extremes = [0, 1, 2**31, 2**62, 2**63 - 1]

    def bent(record):
        numbers = [name for name, value in record.items() if type(value) is int]
        return record | {name: chance.choice(extremes) for name in numbers if chance.random() < 0.4}

    header = {
        "interval_ns": chance.choice([-1, *extremes]),
        "time_ns": chance.choice([0, 0, 2**62]),
    }
    old, new = run(records), run([bent(r) for r in records], header=header)
    for arguments in (["report", new], ["report", old, new], ["diff", old, new]):
        for form in ("text", "html"):
            words = output(*arguments, "--format", form).replace('"', " ").replace("/", " ").split()
            assert words and not {"nan", "-nan", "inf", "-inf"} & set(words)
    assert summary(new)["type"] == "report"
    assert slowpath("report", new, "-o", new.with_suffix(".pftrace")).returncode == 0
