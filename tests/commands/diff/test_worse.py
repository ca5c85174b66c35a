# SPDX-License-Identifier: GPL-2.0-only
"""A failure that both runs have, and whatever else must not end in an all-clear."""

import json

import pytest
from support.made import POLICY, calls, diff, output, queue, step, switch, trial
from support.records import MS, SECOND, loss, slowpath
from support.samples import members

HOUR = 3600 * SECOND
STEP = ("failure", "clock-steps: date, largest step")


def stepped(delta_ns, count=1):
    return [step(1 + n / count)[0] | {"delta_ns": delta_ns} for n in range(count)]


def stored(result="fail", rule="local", subject="host", key=None, **fields):
    verdict = {"type": "verdict", "rule": rule, "subject": subject, "result": result}
    keyed = {"key": f"{rule}: {key or subject}"} if key is not False else {}
    return [verdict | {"reason": "Stored.", "time_ns": 10 * SECOND} | keyed | fields]


def test_a_step_that_grows_to_an_hour_is_a_regression(run):
    old, new = run(stepped(200 * MS)), run(stepped(HOUR))
    result = diff(old, new)
    assert result.those("regression") == {STEP}
    figures = [result.change(*STEP)[name] for name in ("old", "new", "limit", "unit")]
    assert figures == [200 * MS, HOUR, 400 * MS, "ns"]
    assert "200 ms" in output("diff", old, new) and "1 h" in output("diff", old, new)
    assert diff(new, old).status == 0 and diff(new, old).those("improvement") == {STEP}


@pytest.mark.parametrize(
    ("delta_ns", "options", "status"),
    [
        (-HOUR, "", 1),
        (-200 * MS, "", 0),
        (390 * MS, "", 0),
        (410 * MS, "", 1),
        (390 * MS, "--threshold failure=50%", 1),
    ],
)
def test_a_failure_may_double(run, delta_ns, options, status):
    assert diff(run(stepped(200 * MS)), run(stepped(delta_ns)), *options.split()).status == status


def test_events_are_compared_by_their_rate(run):
    few = run(stepped(SECOND, 2))
    assert diff(few, run(stepped(SECOND, 60))).those("regression") == {
        ("failure", "clock-steps: date, steps")
    }
    assert diff(few, run(stepped(SECOND, 5))).status == 0
    assert diff(few, run(stepped(SECOND, 60), seconds=300)).status == 0
    assert diff(run(stepped(SECOND), seconds=86_400), run(stepped(SECOND))).status == 0


def test_other_rules_failures_grow_too(run, tmp_path):
    def split(gap_ns):
        return run([members(0), members(gap_ns) | {"ns": 2}])

    def slow_for(seconds):
        return run(switch(1, "hpet"), switch(1 + seconds, "tsc", "hpet"))

    def collided(count):
        collision = {"type": "stamp.collision", "file": "/a", "cause": "tick", "comm": "cc"}
        signals = {"stamps.changes": "tracepoint", "stamps.mapped_writes": "fentry"}
        return run([collision] * count, signals=signals)

    def broken(count):
        return run(trial(5) * count, header={"kind": "verify"})

    policy = tmp_path / "policy.yaml"
    policy.write_text("version: 1\nrules:\n- {rule: stamp-collisions}\n")
    for old, new, options in (
        (split(SECOND), split(HOUR), []),
        (slow_for(1), slow_for(8), []),
        (collided(2), collided(500), ["--policy", policy]),
        (broken(1), broken(9), []),
    ):
        regressed = {measure for measure, _ in diff(old, new, *options).those("regression")}
        assert regressed - {"collisions"} == {"failure"}
        assert diff(new, old, *options).status == diff(new, new, *options).status == 0


def test_a_warning_that_grows_stays_a_warning(run):
    def share(ppm):
        return run(stored(severity="warning", evidence={"cpu_share_ppm": ppm}))

    result = diff(share(60_000), share(900_000))
    assert result.status == 0
    assert result.those("warning") == {("failure", "local: host, share of a CPU")}


def test_a_step_that_was_lost_or_not_measured_could_be_larger(run):
    old = run(stepped(SECOND))
    assert STEP in diff(old, run(stepped(SECOND), [loss("clock.setting", 1)])).those("unknown")
    assert diff(run(stored(evidence={"delta_ns": SECOND})), run(stored())).status == 3


def test_a_trend_shows_a_failure_that_grows(run):
    paths = [run(stepped(ms * MS)) for ms in (200, 300, 450, 9000)]
    text = output("report", *paths)
    assert "1 regressed" in text and "largest step: 450 ms to 9 s" in text
    assert "compared with the first: regression (failure" in output("report", *paths[:3])
    lines = [json.loads(line) for line in output("report", "--json", *paths).splitlines()]
    assert [(line["against_previous"], line["against_first"]) for line in lines[1:]] == [
        ("same", "same"),
        ("same", "regression"),
        ("regression", "regression"),
    ]


def test_failures_are_matched_by_key_whatever_their_subject(run):
    old = run(stored(subject="one wording", key="web"))
    assert diff(old, run(stored(subject="quite another", key="web"))).status == 0
    assert diff(old, run(stored(subject="one wording", key="db"))).status == 1


def test_verdicts_without_keys_are_matched_as_well(run):
    def failed(subject, **evidence):
        return run(stored(subject=subject, key=False, evidence=evidence))

    old = failed("date (pid 7)", pid=7, delta_ns=SECOND)
    assert diff(old, failed("date (pid 9)", pid=9, delta_ns=SECOND)).status == 0
    assert diff(old, failed("date (pid 9)", pid=9, delta_ns=HOUR)).status == 1
    moved = (failed(f"eth0 queue {n} (NAPI {n})", cause="never_polls") for n in (1, 2))
    assert diff(*moved).status == 0


def test_a_failure_may_move_to_another_queue_but_not_spread(run):
    def failing(*numbers, interface="eth0"):
        settings = {"defer_hard_irqs": 0, "irq_suspend_timeout_ns": 20 * MS}
        queues = (queue(0, queue=n, napi_id=n + 1, interface=interface)[0] for n in numbers)
        return run([one | settings for one in queues])

    assert diff(failing(1), failing(2)).status == 0
    assert not diff(failing(1), failing(2)).those("improvement")
    assert diff(failing(1), failing(1, 2, 3, 4)).status == 1
    assert diff(failing(1), failing(1, interface="eth1")).status == 1


def test_a_failure_does_not_hide_an_unknown_of_its_rule(run):
    result = diff(run(stored()), run(stored(), stored("unknown", subject="the rest")))
    assert result.those("unknown") == {("verdict", "local")}


def test_an_unknown_in_either_run_is_no_all_clear(run):
    passed, doubted = run(stored("pass")), run(stored("unknown"))
    assert diff(passed, doubted).status == diff(doubted, passed).status == 3
    assert diff(doubted, doubted).status == 3
    other = stored("pass", rule="other")
    assert diff(run(stored(), other), run(other)).status == 3


def test_a_policy_s_failure_is_not_dropped_beside_a_plain_trace(run, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY % "fail")
    old, new = run(), tmp_path / "judged.jsonl"
    policy = ["--policy", tmp_path / "policy.yaml"]
    assert slowpath("check", "--input", run(calls("api", 50)), *policy, "-o", new).returncode == 1
    assert diff(old, new).those("unknown") == {("recording", "policy")}
    assert diff(old, new, *policy).status == 1


@pytest.mark.parametrize("option", ["comm", "cgroup", "unit", "container"])
def test_filters_must_be_the_same(run, option):
    def only(name):
        return run(stored("pass"), header={"scope": {option: "/" * 600 + name}})

    assert diff(only("a"), only("b")).those("unknown") == {("recording", "scope")}
    assert diff(run(stored("pass")), only("a")).those("unknown") == {("recording", "scope")}
    assert diff(only("a"), only("a")).status == 0
    assert f'Only: {{"{option}"' in output("diff", only("a"), only("a"))


@pytest.mark.parametrize(
    "flaw",
    [
        {"header": {"command": "job"}, "end": {"stopped_by": "signal"}},
        {"header": {"duration_ns": HOUR}, "end": {"stopped_by": "signal"}},
        {"end": {"records": 99}},
        {"end": {"lost": 99}},
    ],
)
def test_stored_passes_do_not_cover_a_run_that_is_not_whole(run, flaw):
    whole, flawed = run(stored("pass")), run(stored("pass"), **flaw)
    for result in diff(whole, flawed), diff(flawed, whole):
        assert result.status == 3 and ("recording", "ending") in result.those("unknown")
    assert diff(whole, run(stored("pass"), end={"stopped_by": "signal"})).status == 0


def test_traffic_that_no_rule_judges_is_still_a_baseline(run):
    nothing = stored("unknown", rule="run", subject="nothing judged")

    def napi_only(*records):
        return run(*records, without="vdso")

    untuned = napi_only(queue(0, suspends=0), nothing)
    assert diff(untuned, napi_only(queue(0.9), stored("pass"))).status == 0
    assert diff(napi_only(nothing), napi_only(nothing)).status == 3


def test_a_filter_that_matched_nothing_in_either_run_is_unknown(run):
    scope = {"scope": {"comm": "api"}}
    matched, empty = run(calls("api", 5), header=scope), run(header=scope)
    assert diff(matched, matched).status == 0
    assert diff(matched, empty).status == diff(empty, matched).status == 3
    assert diff(empty, empty).status == 3


def test_a_peak_counts_though_the_whole_run_s_rate_held(run):
    def made(*rates):
        return run(calls("api", [rate for rate in rates for _ in range(10)]), seconds=60)

    result = diff(made(*[2000] * 6), made(0, 12_000))
    assert result.those("regression") == {("failure", "vdso-fallbacks: api, peak rate")}
    result = diff(made(*[900] * 6), made(0, 5400))
    assert result.those("regression") == {("verdict", "vdso-fallbacks: api")}
