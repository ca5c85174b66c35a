# SPDX-License-Identifier: GPL-2.0-only
"""time-sync, and clock-steering by the times of the calls."""

import pytest
from clock.samples import (
    CHRONYD,
    PHC2SYS,
    TIMESYNCD,
    TOOL,
    at,
    judged,
    ntp,
    rate,
    recording,
    running,
    step,
)
from support.records import MS, SECOND, Recording, slowpath

RULE = "time-sync"
NONE = 16 * SECOND
NTPD = CHRONYD | {"comm": "ntpd", "pid": 41}
UPDATED = {"updated_by": "chronyd", "updated_ns": 0}
LOCKED = [running(PHC2SYS), ntp(0, 0, estimated_error_ns=NONE)]


@pytest.mark.parametrize(
    ("records", "by_default", "by_policy"),
    [
        ([ntp(0, NONE)], "skip", "fail"),
        ([ntp(0)], "skip", "fail"),
        ([ntp(0, **UPDATED | {"updated_by": "timekeeper"})], "pass", "pass"),
        ([running(CHRONYD), ntp(0, **UPDATED), running(CHRONYD, 5, removed=True)], "skip", "fail"),
        ([running(CHRONYD), ntp(0)], "pass", "pass"),
        ([running(CHRONYD), ntp(0, synchronized=False)], "pass", "pass"),
        ([running(CHRONYD), ntp(0, NONE)], "fail", "fail"),
        ([running(CHRONYD), ntp(0, NONE), ntp(3)], "pass", "pass"),
        ([running(CHRONYD), ntp(0), ntp(2, NONE), ntp(3)], "pass", "fail"),
        ([running(CHRONYD), ntp(0, 6 * SECOND)], "fail", "fail"),
        ([running(CHRONYD), ntp(0, 200 * MS), ntp(3)], "pass", "fail"),
        ([running(CHRONYD), ntp(0), step(2, SECOND, CHRONYD)], "pass", "fail"),
        ([running(CHRONYD), ntp(0, **UPDATED, update_gap_ns=250 * MS)], "fail", "fail"),
        ([running(CHRONYD), ntp(0, **UPDATED, update_gap_ns=SECOND)], "pass", "pass"),
        ([running(CHRONYD), ntp(0), rate(1, 10_000, TOOL)], "unknown", "unknown"),
        ([running(CHRONYD), ntp(0), rate(1, 10_000, CHRONYD)], "pass", "pass"),
        ([running(TIMESYNCD), ntp(0, offset_ns=-300 * MS)], "pass", "fail"),
        ([running(TIMESYNCD), ntp(0, unfounded="stepped")], "unknown", "unknown"),
        (
            [running(TIMESYNCD), ntp(0), *(step(n, -SECOND, TIMESYNCD) for n in (1, 9))],
            "fail",
            "fail",
        ),
        (LOCKED, "pass", "pass"),
        ([running(PHC2SYS), ntp(0, NONE, synchronized=True), ntp(1, NONE), ntp(2)], "pass", "pass"),
        ([running(PHC2SYS), ntp(0, NONE, synchronized=True)], "fail", "fail"),
        ([*LOCKED, rate(1, 2000, PHC2SYS)], "unknown", "unknown"),
        ([*LOCKED, rate(1, -100_000, PHC2SYS)], "unknown", "fail"),
        ([*LOCKED, rate(1, -500, PHC2SYS)], "unknown", "unknown"),
        ([*LOCKED, rate(1, -500, PHC2SYS, remaining_ns=6 * SECOND)], "fail", "fail"),
        ([*LOCKED, rate(1, 130, PHC2SYS)], "pass", "pass"),
        ([*LOCKED, rate(1, 0, PHC2SYS)], "pass", "pass"),
        ([*LOCKED, rate(1, -100_000, PHC2SYS, remaining_ns=6 * SECOND)], "fail", "fail"),
        ([*LOCKED, rate(1, 60_000, PHC2SYS), rate(2, 30, PHC2SYS)], "pass", "pass"),
        ([*LOCKED, rate(1, 60_000, PHC2SYS), rate(3, 30, PHC2SYS)], "pass", "fail"),
        ([*LOCKED, *(rate(n, n % 2 * 60_000, PHC2SYS) for n in range(1, 7))], "pass", "pass"),
        ([running(NTPD), ntp(0, unfounded="unreported")], "unknown", "unknown"),
        ([running(NTPD), ntp(0, SECOND, unfounded="unreported")], "fail", "fail"),
    ],
)
def test_a_warning_by_default_and_a_gate_under_a_policy(policy, records, by_default, by_policy):
    verdict = judged(*records).verdict(RULE)
    assert (verdict["result"], verdict["severity"]) == (by_default, "warning")
    verdict = judged(*records, policy=policy(f"{RULE}, max_error: 100ms")).verdict(RULE)
    assert (verdict["result"], "severity" in verdict) == (by_policy, False)


def test_doctor_applies_a_policys_limits_too(policy):
    def verdict(rule, *options):
        done = slowpath("doctor", "--json", "--input", "-", *options, stdin=report.encode())
        return Recording(done).verdict(rule)["result"]

    report = recording(running(CHRONYD), ntp(0, 200 * MS), rate(0, 2000, CHRONYD))
    path = policy("clock-rate, max_ppm: 3000", f"{RULE}, max_error: 100ms", "clock-steps")
    assert [verdict("clock-rate"), verdict(RULE)] == ["fail", "pass"]
    assert [verdict(rule, "--policy", path) for rule in ("clock-rate", RULE)] == ["pass", "fail"]


def test_an_old_recording_cannot_pass_a_policy(under):
    assert under(RULE).verdict(RULE)["result"] == "unknown"


def adjust(by, first, last, changes=2):
    times = {"first_change_ns": first * MS, "last_change_ns": last * MS} if changes else {}
    record = {"type": "clock.adjust", "count": 2, "changes": changes, "frequency_ppb": 5}
    return record | by | at(1) | times


@pytest.mark.parametrize(
    ("records", "result"),
    [
        ([adjust(CHRONYD, 100, 400), adjust(NTPD, 500, 900), running(NTPD, 1)], "pass"),
        ([adjust(CHRONYD, 100, 600), adjust(CHRONYD | {"pid": 9}, 500, 900)], "fail"),
        ([adjust(CHRONYD, 100, 900), adjust(TOOL, 500, 500, changes=1)], "fail"),
        ([adjust(CHRONYD, 100, 900), adjust(TOOL, 500, 500, changes=0)], "pass"),
        ([running(CHRONYD), running(NTPD), adjust(CHRONYD, 1, 1), adjust(NTPD, 5, 5)], "fail"),
    ],
    ids=["replaced", "two-copies", "cuts-in", "changes-nothing", "both-stay"],
)
def test_who_competes_within_one_interval(records, result):
    assert judged(*records).verdict("clock-steering")["result"] == result
