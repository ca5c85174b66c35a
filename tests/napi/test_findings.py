# SPDX-License-Identifier: GPL-2.0-only
"""The rules about queues and timestamps pass only on evidence, and under keys that last."""

import pytest
from support.records import STAMP_SIGNALS, judge, loss
from support.samples import ENGAGED, PREFERS, QUEUE, activity, tuned

RULE = "irq-suspension-engaged"
SCAN = {"napi.epoll_sets": "scan"}
SET = PREFERS | {"fd": 4, "busy_poll_usecs": 0, "busy_poll_budget": 64}
APPLIED = tuned(gro=20_000)
SUSPEND = "tune:\n- {interface: eth0, mode: suspend, comm: server}\n"
OTHER = {"napi_id": QUEUE["napi_id"] + 1}


def outcome(verdict):
    return verdict["result"], verdict["evidence"]["cause"]


def keys(run, rule):
    return [verdict["key"] for verdict in run.of("verdict", rule=rule)]


def served(busy, softirq, batches, polls_busy, **endings):
    episodes = {"suspends": sum(endings.values()), **endings}
    return activity(busy, softirq, batches=batches, polls_busy=polls_busy, **episodes)


SELDOM_POLLS = served(0, 7000, 130, 8, resumes_idle=5, resumes_deferral=45, resumes_timeout=25)
FEW_BATCHES = served(0, 6000, 95, 0, resumes_deferral=50, resumes_timeout=40)
LIGHT = served(0, 500, 500, 500, resumes_idle=500)


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([SELDOM_POLLS], ("unknown", "few_busy_polls")),
        ([FEW_BATCHES], ("unknown", "few_busy_polls")),
        ([served(90, 910, 90, 9, resumes_idle=9)], ("unknown", "few_busy_polls")),
        ([served(100, 900, 90, 9, resumes_idle=9)], ("pass", "engaged")),
        ([served(3, 0, 3, 3, resumes_idle=3)], ("skip", "no_traffic")),
        ([served(3, 0, 3, 3, resumes_idle=3), loss("napi.polls", 97)], ("unknown", "no_traffic")),
        ([ENGAGED, loss("napi.polls", 9)], ("pass", "engaged")),
        ([ENGAGED, loss("napi.polls", 9000)], ("unknown", "engaged")),
        ([LIGHT, loss("napi.batches", 10**6)], ("pass", "engaged")),
        (
            [served(0, 9000, 40, 20, resumes_idle=20), loss("napi.batches", 900)],
            ("unknown", "engaged"),
        ),
    ],
)
def test_episodes_alone_do_not_show_that_suspension_works(records, expected):
    verdict = judge(tuned(), PREFERS, *records).verdict(RULE)
    assert outcome(verdict) == expected
    assert ("remedy" in verdict) == (expected[0] == "unknown")


def test_a_policy_s_share_still_fails_a_queue_that_is_seldom_polled(under):
    policy = f"rules:\n- {{rule: {RULE}, min_busy_poll_share: 1%}}\n"
    verdict = under([], tuned(), PREFERS, SELDOM_POLLS, rest=policy).verdict(RULE)
    assert outcome(verdict) == ("fail", "low_busy_poll_share")


@pytest.mark.parametrize(
    ("listing", "other_fd", "result"),
    [("scan", 4, "pass"), ("missing", 5, "pass"), ("missing", 4, "unknown")],
)
def test_a_set_on_two_queues_passes_only_if_its_sockets_were_listed(listing, other_fd, result):
    second = [tuned() | OTHER, SET | OTHER | {"fd": other_fd}, ENGAGED | OTHER]
    run = judge(tuned(), SET, ENGAGED, *second, signals={"napi.epoll_sets": listing})
    assert [verdict["result"] for verdict in run.of("verdict", rule=RULE)] == [result] * 2


def test_a_stranded_set_that_finds_no_room_is_unknown():
    others = [SET | {"pid": pid} for pid in range(100, 100 + 8192)]
    stranded = {"type": "napi.epoll", "pid": 7, "prefer_busy_poll": True, "sockets": "loopback"}
    assert judge(tuned(), *others, ENGAGED).status == 0
    assert judge(tuned(), *others, ENGAGED, stranded).status == 3


def test_a_forgotten_queue_cannot_meet_a_demand(under):
    idle = [tuned(0, 0, 0, interface="idle", napi_id=n) for n in range(1, 4097)]
    gone = tuned(0, 0, 0) | OTHER
    records = [tuned(), PREFERS, ENGAGED, *idle, gone, activity(0, 5000) | OTHER]
    records.append(gone | {"removed": True})
    assert judge(*records).status == 0
    assert under(f"{RULE}, interface: eth0", *records).status == 3


def promised(napi_id=1, **counts):
    return {"type": "napi.promises", "interface": "eth0", "napi_id": napi_id, **counts}


@pytest.mark.parametrize(
    ("records", "signals", "result"),
    [
        ([promised(holds_kept=1)], {}, "skip"),
        ([promised(holds_kept=3, holds_broken=2)], {}, "skip"),
        ([promised(holds_kept=3)], {}, "pass"),
        ([promised(holds_kept=9000), promised(2, holds_broken=50)], {}, "unknown"),
        ([promised(holds_kept=9000), promised(2, holds_broken=2)], {}, "pass"),
        ([promised(holds_broken=9)], {"napi.polls": "missing"}, "unknown"),
    ],
)
def test_a_promise_needs_enough_sightings_on_each_queue(records, signals, result):
    assert judge(*records, signals=signals).verdict("suspension-holds")["result"] == result


@pytest.mark.parametrize(
    ("records", "signals", "result"),
    [
        ([SET], SCAN, "pass"),
        ([SET, loss("napi", 5, "ring_full")], SCAN, "pass"),
        ([SET, loss("napi", 1, "map_full")], SCAN, "unknown"),
        ([SET], {"napi.epoll_sets": "missing"}, "unknown"),
        ([PREFERS | {"fd": 4}], SCAN, "unknown"),
        ([PREFERS], SCAN, "unknown"),
    ],
)
def test_what_could_not_be_read_may_have_drifted(under, records, signals, result):
    verdict = under([], APPLIED, *records, signals=signals, rest=SUSPEND).verdict("tune-drift")
    assert verdict["result"] == result


def test_a_value_that_no_set_was_seen_to_have_does_not_pass(under):
    policy = "tune:\n- {interface: eth0, defer_hard_irqs: 100, comm: server, busy_poll_usecs: 50}\n"
    server = {"type": "process.seen", "pid": 7, "comm": "server"}
    polling = SET | {"prefer_busy_poll": False, "busy_poll_usecs": 50}
    for sets, result in ([polling], "pass"), ([], "unknown"):
        run = under([], APPLIED, server, *sets, signals=SCAN, rest=policy)
        assert run.verdict("tune-drift")["result"] == result


def test_an_entry_for_a_unit_covers_its_untuned_server(under):
    unit = {"cgroup": "/system.slice/cache.service", "unit": "cache.service"}
    server = {"type": "process.seen", "pid": 7, "comm": "server", **unit}
    policy = "rules:\n- {rule: tune-drift, unit: cache.service}\n" + SUSPEND
    run = under([], APPLIED, server, SET | unit | {"comm": "helper"}, signals=SCAN, rest=policy)
    assert run.verdict("tune-drift")["result"] == "fail"


@pytest.mark.parametrize(
    ("scope", "place"),
    [
        ("unit: cache", {"cgroup": "/system.slice/cache.service", "unit": "cache.service"}),
        ("container: db", {"cgroup": "/docker/x", "container_id": "a" * 64, "workload": "db"}),
    ],
)
def test_a_tune_entry_for_a_workload_is_held_to_its_sets_alone(under, scope, place):
    policy = f"tune:\n- {{{scope}, prefer_busy_poll: on, busy_poll_budget: 64}}\n"
    drifted = SET | {"busy_poll_budget": 8}
    outsider = drifted | {"pid": 99, "cgroup": "/elsewhere"}
    for sets, result in ([SET | place], "pass"), ([drifted | place], "fail"), ([], "unknown"):
        run = under([], APPLIED, outsider, *sets, signals=SCAN, rest=policy)
        assert run.verdict("tune-drift")["result"] == result


@pytest.mark.parametrize("number", [7, 4000])
def test_keys_hold_no_pid_id_or_descriptor(under, number):
    process = {"pid": number, "fd": number, "comm": "server", "workload": "cache.service"}
    queue = {"queue": 2, "napi_id": number}
    run = under(
        [], tuned(timeout=0) | queue, SET | queue | process | {"busy_poll_budget": 8}, rest=SUSPEND
    )
    assert keys(run, RULE) == [f"{RULE}: eth0 queue 2"]
    assert keys(run, "tune-drift") == ["tune-drift: eth0 queue 2", "tune-drift: cache.service"]
    assert keys(judge(tuned(napi_id=number)), RULE) == [f"{RULE}: eth0"]


def test_one_cause_is_one_finding(under):
    stranded = {"type": "napi.epoll", "prefer_busy_poll": True, "sockets": "loopback", "fd": 3}
    run = judge(*(stranded | {"pid": pid, "workload": "web.service"} for pid in range(1, 9)))
    verdict = run.verdict(RULE)
    assert (verdict["key"], verdict["evidence"]["processes"]) == (f"{RULE}: web.service", 8)

    queues = [APPLIED | {"queue": n, "napi_id": n + 1, "defer_hard_irqs": 2} for n in range(8)]
    verdict = under([], *queues, SET, signals=SCAN, rest=SUSPEND).verdict("tune-drift")
    assert "7 other queues of that device" in verdict["reason"]
    assert verdict["evidence"]["drifted"] == 8


@pytest.mark.parametrize(
    ("route", "mechanism", "status"),
    [(signal, "missing", 3) for signal in STAMP_SIGNALS] + [("stamps.io_uring", "absent", 0)],
)
def test_collisions_are_unknown_while_a_route_is_not_watched(under, route, mechanism, status):
    signals = STAMP_SIGNALS | {route: mechanism}
    assert under("stamp-collisions", signals=signals).status == status
