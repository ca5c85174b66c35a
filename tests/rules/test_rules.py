# SPDX-License-Identifier: GPL-2.0-only
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.records import MS, SECOND, judge, loss, made_up, replay, slowpath
from support.samples import ENGAGED, PREFERS, activity, calls, members, step, tuned


def test_a_quiet_host_exits_0_and_a_missing_hook_3():
    assert judge().status == 0
    run = judge(signals={"vdso.calls": "missing"})
    assert (run.verdict("vdso-fallbacks")["result"], run.status) == ("unknown", 3)


@pytest.mark.parametrize(
    ("records", "seconds", "result"),
    [
        ([calls(10_000)], 10, "pass"),
        ([calls(10_001)], 10, "fail"),
        ([calls(6000), calls(6000, "clocksource")], 10, "fail"),
        ([calls(6000), calls(6000, pid=8)], 10, "fail"),
        ([calls(6000), calls(6000, pid=8, comm="other")], 10, "pass"),
        ([calls(10**6, "unsupported_clock")], 10, "pass"),
        ([calls(3)], 0.001, "pass"),
        ([calls(9000), loss("vdso.calls", 1000)], 10, "pass"),
        ([calls(9000), loss("vdso.calls", 1001)], 10, "unknown"),
        ([loss("vdso", 10**6, "map_full")], 10, "unknown"),
        ([loss("napi.polls", 10**6)], 10, "pass"),
        ([calls(2**63 - 1), calls(2**63 - 1), loss("vdso", 5)], 10, "fail"),
    ],
)
def test_vdso_fallbacks(records, seconds, result):
    assert judge(*records, seconds=seconds).verdict("vdso-fallbacks")["result"] == result


def test_each_reason_has_its_own_remedy_and_the_worst_comes_first():
    reasons = ["clocksource", "unstable_paravirt", "bypass", "no_vdso", "vsyscall", "unknown"]
    run = judge(
        *(calls(10**5 + pid, reason, pid, comm=reason) for pid, reason in enumerate(reasons))
    )
    verdicts = run.of("verdict", rule="vdso-fallbacks")
    assert [verdict["evidence"]["pid"] for verdict in verdicts] == [5, 4, 3, 2, 1, 0]
    assert len({verdict["remedy"] for verdict in verdicts}) == len(reasons)


COUNTS = ["busy", "softirq", "batches", "polls_busy", "suspends", "resumes_idle", "resumes_timeout"]
INTERVAL = st.fixed_dictionaries(dict.fromkeys(["calls", "lost", *COUNTS], st.integers(0, 5000)))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(INTERVAL, min_size=1, max_size=8), st.booleans())
def test_any_split_into_intervals_gives_the_same_verdicts(intervals, lossy):
    def verdicts(parts):
        records = [tuned(), PREFERS]
        for part in parts:
            records += [calls(part["calls"]), activity(**{name: part[name] for name in COUNTS})]
            records += [loss("vdso,napi", part["lost"])] * lossy
        return judge(*records).of("verdict")

    whole = {name: sum(part[name] for part in intervals) for name in intervals[0]}
    assert verdicts(intervals) == verdicts([whole])


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ({"name": "hpet", "available": "tsc hpet"}, "To switch now: echo tsc"),
        ({"name": "hpet", "available": "tsc hpet", "virtual": True}, "migration"),
        ({"name": "hpet", "available": "hpet acpi_pm"}, "does not offer tsc"),
        ({"name": "kvm-clock", "available": "kvm-clock tsc"}, "migrat"),
    ],
)
def test_a_slow_clocksource_gets_advice_that_fits(source, advice):
    run = judge({"type": "clock.source", "vdso": False, **source})
    assert advice in run.verdict("clocksource-vdso", result="fail")["remedy"]


def test_a_lost_switch_makes_the_clocksource_unknown():
    assert judge(loss("clock", 1, "ring_full")).verdict("clocksource-vdso")["result"] == "unknown"


@pytest.mark.parametrize(
    ("records", "result"),
    [
        ([step(100 * MS), step(-100 * MS)], "pass"),
        ([step(-100 * MS - 1)], "fail"),
        ([step(SECOND), step(-SECOND)], "fail"),
        ([step(-SECOND, "leap_second")], "pass"),
        ([{"type": "clock.step", "cause": "unknown"}], "unknown"),
        ([loss("clock.setting", 9)], "pass"),
        ([step(1), loss("clock.setting", 9)], "unknown"),
    ],
)
def test_clock_steps(records, result):
    assert judge(*records).verdict("clock-steps")["result"] == result


@pytest.mark.parametrize(
    ("records", "result"),
    [
        ([], "skip"),
        ([members(5), members(9, container="/db")], "pass"),
        ([members(5), members(9, census=2)], "pass"),
        ([members(5), members(0), members(5, census=2)], "fail"),
    ],
)
def test_timens_consistent(records, result):
    assert judge(*records).verdict("timens-consistent")["result"] == result


@pytest.mark.parametrize(
    ("records", "result", "cause"),
    [
        ([tuned(), PREFERS, ENGAGED], "pass", "engaged"),
        (
            [
                tuned(),
                PREFERS,
                activity(0, 500, batches=500, polls_busy=500, suspends=500, resumes_idle=500),
            ],
            "pass",
            "engaged",
        ),
        ([tuned()], "skip", "no_traffic"),
        ([tuned(), activity(0, 20)], "skip", "no_traffic"),
        ([tuned(), PREFERS, activity(0, 900)], "skip", "no_traffic"),
        ([tuned(timeout=0), PREFERS], "fail", "no_suspend_timeout"),
        ([tuned(timeout=0), PREFERS | {"busy_poll_usecs": 64}], "skip", "deliberate_busy_poll"),
        ([tuned(defer=0)], "fail", "no_deferral"),
        ([tuned(gro=0), PREFERS, ENGAGED], "fail", "no_deferral"),
        ([tuned(), activity(0, 5000)], "fail", "nobody_prefers"),
        ([tuned(), activity(0, 5000), loss("napi.suspension", 1)], "unknown", "nobody_prefers"),
        ([tuned(), PREFERS, activity(0, 500, batches=500)], "unknown", "no_episodes"),
        ([tuned(), PREFERS, activity(0, 500, batches=500, suspends=9)], "fail", "never_polls"),
        (
            [tuned(), PREFERS, activity(0, 40, batches=40, suspends=40, resumes_timeout=39)],
            "fail",
            "safety_timeouts",
        ),
        (
            [
                tuned(),
                PREFERS,
                activity(9, 999, batches=999, polls_busy=9, suspends=900, resumes_deferral=900),
            ],
            "fail",
            "deferral_wins",
        ),
        ([tuned(), PREFERS, ENGAGED, loss("napi.suspension", 3)], "pass", "engaged"),
        ([tuned(), PREFERS, ENGAGED, loss("napi.suspension", 500)], "unknown", "engaged"),
        ([tuned(threaded="busy_poll"), activity(0, 5000)], "skip", "threaded_busy_poll"),
        (
            [tuned(timeout=0), PREFERS, activity(0, 9, batches=9), tuned(), ENGAGED],
            "pass",
            "engaged",
        ),
        ([tuned(), PREFERS, ENGAGED, tuned(0, 0, 0)], "pass", "engaged"),
        ([tuned(), PREFERS, ENGAGED, tuned(defer=0)], "fail", "no_deferral"),
    ],
)
def test_irq_suspension_engaged(records, result, cause):
    verdict = judge(*records).verdict("irq-suspension-engaged")
    assert (verdict["result"], verdict["evidence"]["cause"]) == (result, cause)
    assert ("remedy" in verdict) == (result in ("fail", "unknown"))


def test_a_recording_s_own_verdicts_are_not_trusted():
    forged = {
        "type": "verdict",
        "rule": "vdso-fallbacks",
        "subject": "x",
        "result": "pass",
        "reason": "",
    }
    assert replay(made_up(calls(10**6), forged)).verdict("vdso-fallbacks")["result"] == "fail"


def test_a_finding_reads_as_text():
    text = made_up(tuned(timeout=0), PREFERS, activity(0, 412_000, batches=9))
    lines = slowpath("check", "--input", "-", stdin=text.encode()).stdout.splitlines()
    assert lines[2] == "FAIL  irq-suspension-engaged  eth0 (NAPI 8193)"
    assert lines[3].startswith("      server (pid 7) prefers busy polling, but this queue's")
    assert lines[4] == "      All 412,000 packets were delivered by softirq."
    assert lines[5].startswith("      Fix: ") and lines[-1].startswith(
        "Verdicts: 1 fail, 0 unknown"
    )
