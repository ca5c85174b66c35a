# SPDX-License-Identifier: GPL-2.0-only
import pytest
from support.records import judge, loss

APPLIED = {"type": "timens.applied", "ns": 1, "operation": "futex", "clock": "CLOCK_MONOTONIC"}
APPLIED |= {"offset_ns": 5, "count": 9}
OFFSETS = {"ns": 1, "monotonic_ns": 5, "boottime_ns": 5}
ENTER = {"type": "timens.enter", "how": "fork", "pid": 7, **OFFSETS}
WRITE = {"type": "timens.offsets", "cause": "write", "pid": 7, **OFFSETS}


def trial(**fields):
    return {"type": "promise.trial", "rule": "suspension-holds", "trial": "x", **fields}


def seen(**counts):
    return {"type": "napi.promises", "interface": "eth0", "napi_id": 1, **counts}


def drift(ns):
    pace = {"switches": 1, "elapsed_ns": 10**9, "tolerance_ns": 100}
    return {"type": "clock.continuity", "drift_ns": ns, **pace}


def fallbacks(count):
    return {
        "type": "vdso.syscalls",
        "call": "time",
        "clock": "x",
        "reason": "unknown",
        "count": count,
    }


@pytest.mark.parametrize(
    ("rule", "records", "result"),
    [
        ("suspension-holds", [], "skip"),
        ("suspension-holds", [trial(inapplicable="no")], "skip"),
        ("suspension-holds", [trial(value=0, min=0, max=0)], "pass"),
        ("suspension-holds", [trial(value=-1, min=0), trial(value=0, min=0)], "fail"),
        ("suspension-holds", [trial(value=0, max=0), trial(unmeasured="busy")], "unknown"),
        ("suspension-holds", [trial(value=0)], "unknown"),
        ("suspension-holds", [seen(holds_kept=900), loss("napi.suspension", 90)], "pass"),
        ("suspension-holds", [seen(holds_kept=900), loss("napi.suspension", 91)], "unknown"),
        ("suspension-holds", [seen(holds_broken=1)], "skip"),
        ("suspension-holds", [seen(holds_kept=900, holds_broken=28)], "pass"),
        ("suspension-holds", [seen(holds_kept=20, holds_broken=10)], "unknown"),
        ("suspension-holds", [seen(holds_broken=3)], "fail"),
        ("suspension-holds", [seen(holds_broken=3), loss("napi.polls", 3)], "unknown"),
        ("suspension-resumes", [seen(resumes_prompt=2), loss("napi.suspension", 9)], "unknown"),
        ("suspension-resumes", [seen(resumes_late=2), seen(resumes_late=2)], "fail"),
        ("suspension-bounded", [seen(timers_bounded=9, timeouts_delayed=1)], "unknown"),
        ("suspension-bounded", [seen(timers_overlong=9)], "fail"),
        ("timens-offset-applied", [APPLIED], "skip"),
        ("timens-offset-applied", [APPLIED | {"observed_ns": 5}], "pass"),
        ("timens-offset-applied", [APPLIED | {"observed_ns": 0}], "fail"),
        ("timens-offsets-frozen", [ENTER, WRITE], "fail"),
        ("timens-offsets-frozen", [ENTER, WRITE | {"pid": 8}], "skip"),
        ("timens-offsets-frozen", [ENTER, WRITE | {"error": "EACCES"}], "pass"),
        ("clock-continuous", [drift(100), drift(-100)], "pass"),
        ("clock-continuous", [drift(101)], "fail"),
        ("clock-continuous", [drift(0), drift(-101)], "unknown"),
        ("clock-continuous", [drift(-101)] * 3, "fail"),
        ("vdso-serves-fast-clocks", [fallbacks(1)], "skip"),
        ("vdso-serves-fast-clocks", [fallbacks(10)], "fail"),
    ],
)
def test_evidence_is_weighed(rule, records, result):
    run = judge(*records, signals={"vdso.clocksource": "kernel_log"})
    assert run.verdict(rule)["result"] == result


def test_fallbacks_are_not_blamed_on_the_kernel_without_its_log():
    run = judge(fallbacks(10), signals={"vdso.clocksource": "polling"})
    assert run.verdict("vdso-serves-fast-clocks")["result"] == "unknown"
