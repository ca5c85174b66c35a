# SPDX-License-Identifier: GPL-2.0-only
"""The clock and time-namespace rules give one finding for a cause, and no pass without evidence."""

import pytest
from support.records import MS, SECOND, judge, loss, made_up, replay
from support.samples import members, step

CRON = {"cgroup": "/system.slice/cron.service", "unit": "cron.service"}
WEB = {"container_id": "ab" * 32, "workload": "web"}


def failures(run, rule):
    return {v["key"]: v["evidence"] for v in run.of("verdict", rule=rule, result="fail")}


def test_steps_are_one_finding_for_each_workload_with_its_largest():
    run = judge(
        step(SECOND) | CRON | {"pid": 10},
        step(-9 * SECOND, "settimeofday") | CRON | {"pid": 11, "comm": "hwclock"},
        step(2 * SECOND) | WEB,
        step(3 * SECOND, "kernel") | {"comm": "kworker/0:1"},
        step(4 * SECOND, "kernel") | {"comm": "kworker/1:2"},
        {"type": "clock.step", "cause": "unknown", "delta_ns": 5 * SECOND},
    )
    assert {k: (e["delta_ns"], e["steps"]) for k, e in failures(run, "clock-steps").items()} == {
        "clock-steps: cron.service": (-9 * SECOND, 2),
        "clock-steps: web": (2 * SECOND, 1),
        "clock-steps: kernel": (4 * SECOND, 2),
        "clock-steps: an unknown actor": (5 * SECOND, 1),
    }


def test_a_job_that_steers_from_many_pids_is_one_finding(under):
    adjust = {"type": "clock.adjust", "comm": "ntpdate", "count": 1, "slew_ns": 5, **CRON}
    run = under("clock-steering, allowed: chronyd", *(adjust | {"pid": n} for n in (7, 8, 9)))
    assert failures(run, "clock-steering") == {
        "clock-steering: cron.service": {"pid": 9, "processes": 3}
    }


def test_a_workload_under_many_offsets_is_one_finding_with_its_largest(under):
    entry = {"type": "timens.enter", "how": "fork", "comm": "job", "boottime_ns": 0, **CRON}
    run = under(
        "timens-offsets", *(entry | {"ns": n, "pid": n, "monotonic_ns": n} for n in (7, 9, 8))
    )
    assert failures(run, "timens-offsets") == {
        "timens-offsets: cron.service": {"ns": 9, "monotonic_ns": 9, "boottime_ns": 0}
    }


def test_a_restarted_container_is_one_container_under_its_name():
    lives = [members(n, census=n) | WEB | {"pid_ns": n} for n in (5, 9, 7)]
    assert judge(*lives).verdict("timens-consistent")["evidence"] == {"containers": 1}
    split = [record for life in lives for record in (life, life | {"monotonic_ns": 0})]
    verdict = judge(*split).verdict("timens-consistent", subject="web", result="fail")
    assert verdict["key"] == "timens-consistent: web"
    assert verdict["evidence"]["monotonic_gap_ns"] == 9


def test_a_polled_step_may_be_two_that_cancel_out():
    polled = {"clock.setting": "polling"}
    small = {"type": "clock.step", "cause": "unknown", "delta_ns": MS}
    assert judge(signals=polled).verdict("clock-steps")["result"] == "pass"
    assert judge(small, signals=polled).verdict("clock-steps")["result"] == "unknown"


@pytest.mark.parametrize(("cause", "result"), [("preempted", "skip"), ("ring_full", "unknown")])
def test_lost_events_can_hide_all_steering(cause, result):
    assert judge(loss("clock", 50, cause)).verdict("clock-steering")["result"] == result


def test_a_clocksource_that_could_only_be_polled_is_unknown():
    polled = {"clock.switches": "polling"}
    assert judge(signals=polled).verdict("clocksource-vdso")["result"] == "pass"
    unhooked = judge(signals=polled | {"clock.setting": "polling"})
    assert unhooked.verdict("clocksource-vdso")["result"] == "unknown"


def test_a_filter_that_keeps_half_of_a_split_gives_no_pass():
    split = made_up(
        members(5) | {"sets": 2, "comm": "app"}, members(0) | {"sets": 2, "comm": "probe"}
    )
    assert replay(split, "--comm", "app").verdict("timens-consistent")["result"] == "unknown"


def test_an_unseen_exit_matters_only_where_a_container_has_offsets():
    skipped = loss("timens.members", 3)
    assert judge(members(0), skipped).verdict("timens-consistent")["result"] == "pass"
    assert judge(members(5), skipped).verdict("timens-consistent")["result"] == "unknown"


def test_a_scoped_limit_on_offsets_needs_the_list_of_processes(under):
    job = members(0) | {"comm": "job"}
    for mechanism, result in ("scan", "pass"), ("missing", "unknown"):
        run = under("timens-offsets, comm: job", job, signals={"vdso.processes": mechanism})
        assert run.verdict("timens-offsets")["result"] == result
