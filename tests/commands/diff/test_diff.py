# SPDX-License-Identifier: GPL-2.0-only
import random

import pytest
from support import ROOT
from support.made import POLICY, calls, cost, diff, output, queue, step, switch, trial
from support.records import loss, slowpath

ALL = ("fallbacks", "all processes")
SHARE, SUSPENSION = ("busy-poll", "eth0"), ("suspension", "eth0")
COST = ("cost", "CLOCK_MONOTONIC by vdso")


def test_a_recording_is_the_same_as_itself(incident):
    result = diff(incident, incident)
    assert result.status == 0 and len(result.those("same")) == len(result.json["changes"]) > 5


def test_rates_are_compared_and_not_counts(run):
    short, long = run(calls("api", 500)), run(calls("api", 500, 60), seconds=60)
    assert diff(short, long).status == diff(long, short).status == 0
    worse = diff(long, run(calls("api", 900)))
    assert worse.those("regression") == {ALL, ("fallbacks", "api")}
    assert [worse.change(*ALL)[name] for name in ("old", "new", "limit")] == [500, 900, 600]


def test_processes_and_queues_are_matched_by_name(run):
    old = run(calls("api", 5000, pid=1), queue(0.9, napi_id=10, net_ns=1))
    new = run(calls("api", 5000, pid=2), queue(0.9, napi_id=20, net_ns=2))
    result = diff(old, new)
    assert result.status == 0
    assert {("fallbacks", "api"), SHARE, ("verdict", "vdso-fallbacks: api")} <= result.those("same")


def test_one_process_cannot_hide_behind_another_that_improved(run):
    result = diff(run(calls("api", 800)), run(calls("db", 800)))
    assert result.those("regression") == {("fallbacks", "db")}
    assert result.those("improvement") == {("fallbacks", "api")}


def test_names_that_differ_only_in_digits_are_matched(run):
    old = run(calls("worker-17", 400), calls("worker-9", 400, pid=8))
    result = diff(old, run(calls("worker-231", 800)))
    assert result.status == 0 and result.change("fallbacks", "worker-*")["old"] == 800


def test_a_failure_under_another_number_is_not_new(run):
    result = diff(run(calls("worker-17", 5000)), run(calls("worker-231", 5000)))
    assert result.status == 0 and not result.those("improvement")
    assert diff(run(calls("worker-17", 990)), run(calls("worker-231", 1010))).status == 0
    assert diff(run(calls("worker-17", 5000)), run(calls("worker-231", 9000))).status == 1


def test_a_recording_from_doctor_is_judged_by_its_rules(tmp_path):
    lines = (ROOT / "tests/record/format-1-doctor.jsonl").read_text().splitlines(keepends=True)
    path = tmp_path / "doctor.jsonl"
    path.write_text("".join(line for line in lines if '"type":"verdict"' not in line))
    report = output("report", path)
    assert "irq-suspension-ready" in report and "vdso-fallbacks" not in report
    (tmp_path / "policy").write_text("version: 1\n")
    refused = slowpath("report", "--policy", tmp_path / "policy", path)
    assert refused.returncode == 2 and "is from doctor" in refused.stderr


def test_clocks_that_the_vdso_never_serves_are_a_measure_of_their_own(run):
    result = diff(run(), run(calls("db", 5000, reason="unsupported_clock")))
    assert result.those("regression") == {("unserved", "all processes"), ("unserved", "db")}


def test_the_same_work_in_less_time_is_no_regression(run):
    def ran(command, rate, seconds):
        header, end = {"command": command}, {"stopped_by": "command"}
        return run(calls("api", rate, seconds), seconds=seconds, header=header, end=end)

    assert diff(ran("job", 2000, 10), ran("job", 4000, 5)).status == 0
    assert diff(ran("job", 2000, 10), ran("job", 8000, 5)).status == 1
    assert diff(ran("job 10s", 2000, 10), ran("job 5s", 4000, 5)).status == 1


@pytest.mark.parametrize(
    ("old", "new", "options", "status"),
    [
        (5000, 5900, "", 0),
        (5000, 6100, "", 1),
        (5000, 5500, "--threshold 5%", 1),
        (5000, 5500, "--threshold 0.05", 1),
        (5000, 5500, "--threshold cost=5%", 0),
        (5000, 14000, "--threshold 5% --threshold fallbacks=200%", 0),
        (5000, 16000, "--threshold fallbacks=200%", 1),
        (2, 90, "", 0),
        (2, 90, "--min-rate 10", 1),
        (0, 900, "--min-rate 1,000", 0),
        (20, 22, "--min-rate 0 --threshold 0", 0),
        (990, 1010, "", 0),
    ],
)
def test_thresholds(run, old, new, options, status):
    assert diff(run(calls("api", old)), run(calls("api", new)), *options.split()).status == status


def test_an_uneven_run_widens_the_limit_but_never_past_double(run):
    uneven = run(calls("api", [2000, 8000] * 5))
    assert diff(uneven, run(calls("api", 7000))).status == 0
    assert diff(run(calls("api", 5000)), run(calls("api", 7000))).status == 1
    assert diff(run(calls("api", [10, 10, 10, 49_910] + [10] * 6)), uneven).status == 0
    assert diff(uneven, run(calls("api", 10_100))).status == 1


@pytest.mark.parametrize("seed", range(20))
def test_noise_is_no_regression_and_a_real_change_in_it_is(run, seed):
    chance = random.Random(seed)
    rate, spread = chance.choice([200, 5000, 10**6]), chance.choice([0.05, 0.3, 0.6])

    def noisy(factor, share):
        counts = [round(factor * rate * (1 + chance.uniform(-spread, spread))) for _ in range(30)]
        shares = [share * (1 - chance.uniform(0, spread)) for _ in range(30)]
        return run(calls("api", counts), queue(shares), seconds=30)

    old, again, worse = noisy(1, 1), noisy(1, 1), noisy(3, 0.3)
    assert diff(old, again).status == diff(again, old).status == 0
    assert diff(old, worse).those("regression") >= {ALL, SHARE}
    assert diff(worse, old).status == 0 and diff(worse, old).those("improvement") >= {ALL, SHARE}


def test_a_slow_clocksource_is_a_regression_with_no_reader(run):
    old, new = run(), run(switch(2, "hpet"), switch(3, "tsc", "hpet"))
    result = diff(old, new)
    assert result.those("regression") == {
        ("clocksource", "host"),
        ("verdict", "clocksource-vdso: hpet"),
    }
    assert result.change("clocksource", "host")["new_state"] == "tsc, hpet, then tsc"
    assert diff(new, old).status == 0


def test_a_rule_that_fails_for_someone_new_is_a_regression(run):
    result = diff(run(step(1, "date")), run(step(1, "date"), step(2, "ntpdate")))
    assert result.those("regression") == {("verdict", "clock-steps: ntpdate")}


def test_losing_suspension_is_a_regression(run):
    suspended, deferring = run(queue(0.9)), run(queue(0, suspends=0))
    assert diff(suspended, deferring).those("regression") == {SHARE, SUSPENSION}
    assert diff(deferring, suspended).those("improvement") == {SHARE, SUSPENSION}
    assert diff(deferring, suspended).status == 0
    older_kernel = run(queue(0, suspends=0), signals={"napi.suspension": "absent"})
    assert "has no IRQ suspension" in diff(suspended, older_kernel).change(*SUSPENSION)["note"]


def test_more_safety_timeouts_are_a_regression(run):
    result = diff(run(queue(0.9, timeouts=1)), run(queue(0.9, timeouts=20)))
    assert result.those("regression") == {("timeouts", "eth0")}


def test_one_queue_of_many_counts_but_flows_may_move(run):
    def queues(*shares):
        return run(*(queue(s, queue=i, napi_id=i + 1) for i, s in enumerate(shares) if s))

    result = diff(queues(*[0.9] * 8), queues(*[0.9] * 7, 0.1))
    assert result.those("regression") == {("busy-poll", "eth0 queue 7")}
    assert diff(queues(0.9, None), queues(None, 0.9)).status == 0


def test_a_share_is_unknown_under_a_much_lighter_load(run):
    assert diff(run(queue(0.9)), run(queue(0.1, packets=100))).those("unknown") == {SHARE}
    assert diff(run(queue(0.9)), run()).those("unknown") == {SHARE}


@pytest.mark.parametrize(
    ("old_lost", "new_rate", "new_lost", "status"),
    [(0, 5000, 500, 0), (0, 5000, 20_000, 3), (0, 9000, 20_000, 1), (40_000, 9000, 0, 3)],
)
def test_lost_calls_matter_where_they_could_change_the_result(
    run, old_lost, new_rate, new_lost, status
):
    old = run(calls("api", 5000), [loss("vdso.calls", old_lost)])
    assert diff(old, run(calls("api", new_rate), [loss("vdso.calls", new_lost)])).status == status


def test_other_losses(run):
    old = run(calls("api", 10**6), queue(0.9))

    def losing(*what):
        return diff(old, run(calls("api", 10**6), queue(0.9), [loss(*what)])).those("unknown")

    assert losing("stamps", 10**9) == losing("napi.polls", 10) == set()
    assert SHARE in losing("napi.polls", 9000)
    assert losing("vdso", 5000, "map_full") >= {("recording", "unnamed processes")}


@pytest.mark.parametrize(
    ("flaw", "subject"),
    [
        ({"cut": True}, "ending"),
        ({"end": {"exit_status": 1}}, "ending"),
        ({"without": "vdso"}, "vdso probe"),
        ({"signals": {"napi.polls": "missing"}}, "napi.polls"),
        ({"header": {"scope": {"comm": "api"}}}, "scope"),
        ({"header": {"scope": {"interface": "eth0"}}}, "interface"),
    ],
)
def test_a_gap_in_either_run_is_unknown_and_hides_no_regression(run, flaw, subject):
    whole, flawed = run(), run(**flaw)
    for result in (diff(whole, flawed), diff(flawed, whole)):
        assert result.status == 3 and ("recording", subject) in result.those("unknown")
    assert diff(whole, run(switch(1, "hpet"), **flaw)).status == 1


@pytest.mark.parametrize("flaw", [{"without": "vdso"}, {"header": {"scope": {"comm": "db"}}}])
def test_what_the_old_run_could_not_see_is_not_called_new(run, flaw):
    assert diff(run(**flaw), run(calls("api", 5000))).status == 3


def test_verify_is_compared_by_its_verdicts_alone(run):
    def verify(*records):
        return run(*records, header={"kind": "verify"})

    kept = verify(trial(0))
    assert diff(kept, verify(trial(0), calls("slowpath", 900))).status == 0
    broken = diff(kept, verify(trial(5)))
    assert broken.those("regression") == {("verdict", "timens-offset-applied: kernel")}
    untried = diff(kept, verify(trial(0, "stamps-ordered")))
    assert untried.those("unknown") == {("verdict", "timens-offset-applied")}


@pytest.mark.parametrize(
    ("old", "new", "regressions", "status"),
    [
        (cost(30), cost(34), set(), 0),
        (cost(30), cost(45), {COST}, 1),
        (cost(30, spread=0.3), cost(45, spread=0.3), set(), 0),
        (cost(4), cost(6), set(), 0),
        (cost(30), cost(900, kernel=True), {COST, ("route", COST[1])}, 1),
        (cost(30, emulated=True), cost(90, emulated=True), set(), 3),
        (cost(30, emulated=True), cost(90, kernel=True), {("route", COST[1])}, 1),
    ],
)
def test_bench(run, old, new, regressions, status):
    result = diff(run(old), run(new))
    assert (result.those("regression"), result.status) == (regressions, status)


def test_recordings_of_different_kinds_are_refused(run):
    done = slowpath("diff", run(), run(cost(30)))
    assert (done.returncode, done.stdout) == (2, "")
    assert "is from trace and" in done.stderr and "is from bench" in done.stderr


@pytest.mark.parametrize(("severity", "result"), [("fail", "regression"), ("warn", "warning")])
def test_a_policy_judges_both_runs(run, tmp_path, severity, result):
    policy = tmp_path / "policy.yaml"
    policy.write_text(POLICY % severity)
    old, new = run(), run(calls("api", 50))
    assert diff(old, new).status == 0
    judged = diff(old, new, "--policy", policy)
    assert judged.those(result) == {("verdict", "vdso-fallbacks: api")}
    assert judged.status == (severity == "fail")


def test_text_and_markdown_lead_with_the_result(run):
    old, new = run(calls("api", 200)), run(calls("api", 900))
    text = output("diff", old, new).splitlines()
    assert text[1] == "2 regressions."
    row = "regression vDSO fallbacks api 200/s 900/s 4.5 times 300/s"
    assert row in [" ".join(line.split()) for line in text]
    markdown = output("diff", old, new, "--format", "markdown")
    assert "\n**2 regressions.**\n" in markdown
    assert "| **regression** | vDSO fallbacks | `api` | 200/s | 900/s |" in markdown
