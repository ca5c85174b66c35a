# SPDX-License-Identifier: GPL-2.0-only
"""clock-steps: sums, causes and cures."""

import random

import pytest
from clock.samples import CHRONYD, PPM, TIMESYNCD, TOOL, judged, rate, step
from support.records import MS, SECOND

RULE = "clock-steps"
STARTING = CHRONYD | {"started_ns": 0}


def causes(*records, **options):
    found = judged(*records, seconds=100_000, **options).of("verdict", rule=RULE, result="fail")
    return {v["key"].removeprefix(f"{RULE}: "): v["evidence"]["cause"] for v in found}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step(1, 60 * MS), step(2, 60 * MS)], {"tool": "stepped"}),
        ([step(1, 60 * MS), step(2, -60 * MS)], {}),
        ([step(n, (-1) ** n * 60 * MS) for n in range(4)], {"tool": "stepped"}),
        ([step(3600 * n, 50 * MS) for n in range(24)], {}),
        (
            [step(n, 60 * MS, TOOL | {"comm": f"job{n}"}) for n in range(2)],
            {"CLOCK_REALTIME": "stepped"},
        ),
        ([step(1, 4 * SECOND, CHRONYD)], {"chronyd": "cured"}),
        ([step(1, 4 * SECOND, CHRONYD), step(4, 4 * SECOND, CHRONYD)], {"chronyd": "cured"}),
        ([step(n, 2 * SECOND, CHRONYD) for n in (1, 2, 3)], {"chronyd": "cured"}),
        ([step(1, 1700 * MS, CHRONYD), step(65, 2500 * MS, CHRONYD)], {"chronyd": "cured"}),
        ([step(1, SECOND, CHRONYD), step(60, -SECOND, CHRONYD)], {"chronyd": "unsteady_source"}),
        ([step(1, -3400 * SECOND), step(3, 3399 * SECOND, CHRONYD)], {"tool": "undone"}),
        (
            [step(1, -9 * SECOND), step(3, 90 * SECOND, CHRONYD)],
            {"tool": "stepped", "chronyd": "cured"},
        ),
        (
            [step(1, -9 * SECOND), step(3, -9 * SECOND, CHRONYD)],
            {"tool": "stepped", "chronyd": "cured"},
        ),
        ([step(1, 600 * MS, STARTING)], {}),
        ([step(1, 2 * SECOND, STARTING)], {"chronyd": "cured"}),
        ([step(61, 600 * MS, STARTING)], {"chronyd": "cured"}),
        ([step(1, 600 * MS, STARTING), step(17, 600 * MS, STARTING)], {"chronyd": "drift"}),
    ],
)
def test_what_steps_mean(steps, expected):
    assert causes(*steps) == expected


def test_a_policy_allows_no_step_at_start_up_and_blames_a_forbidden_cure(policy):
    assert causes(step(1, 600 * MS, STARTING), policy=policy(RULE)) == {"chronyd": "cured"}
    steps = step(1, -9 * SECOND), step(3, 9 * SECOND, CHRONYD)
    assert causes(*steps, policy=policy(f"{RULE}, allowed: ntpd")).keys() == {"tool", "chronyd"}


def test_a_drift_is_inferred_from_steps_at_any_intervals():
    rng = random.Random(4)
    for _ in range(20):
        drift, now = rng.choice([-1, 1]) * rng.uniform(0.02, 0.3), 1
        steps = [step(now, rng.randint(-(10**12), 10**12), TIMESYNCD)]
        for _ in range(rng.randint(2, 6)):
            true_gap = rng.choice([16, 32, 64])
            now += true_gap * (1 + drift)
            steps.append(step(now, round(-true_gap * drift * SECOND), TIMESYNCD))
        verdict = judged(*steps, seconds=1000).verdict(RULE, subject="CLOCK_REALTIME")
        assert verdict["evidence"]["rate_ppb"] == pytest.approx(drift * 10**9, rel=0.001)
        assert ("clock gains" in verdict["reason"]) == (drift > 0)


def test_a_drift_that_the_tick_explains_has_that_remedy():
    steps = [step(1 + 16 * n, -1047 * MS, TIMESYNCD) for n in range(3)]
    by_counter, by_tick = (judged(rate(0, ppm), *steps, seconds=60) for ppm in (0, 70_000))
    assert "TSC frequency" in by_counter.verdict(RULE)["remedy"]
    assert "set to run the clock at +70,000 ppm" in by_tick.verdict(RULE)["remedy"]
    for run, cause in ((by_counter, "drift"), (by_tick, "set")):
        evidence = run.verdict("clock-rate", result="fail")["evidence"]
        assert (evidence["cause"], round(evidence["rate_ppb"] / PPM, -3)) == (cause, 70_000)
