# SPDX-License-Identifier: GPL-2.0-only
"""vdso-fallbacks and clock-cpu judge what an operator owns, over its worst ten seconds."""

import json
import random
from collections import Counter

import pytest
from support.records import MS, SECOND, US, judge, loss, made_up, replay, slowpath
from support.samples import calls

RULE = "vdso-fallbacks"
ID = "5d1f" * 16
SERVICE = {"cgroup": "/system.slice/postgresql.service", "unit": "postgresql.service"}
CONTAINER = {"cgroup": f"/system.slice/docker-{ID}.scope", "container_id": ID, "workload": "shop"}


def at(second, record):
    """As the interval that ends at this second reports it."""
    minutes, seconds = divmod(int(second), 60)
    time = f"2026-01-01T{minutes // 60:02}:{minutes % 60:02}:{seconds:02}.000000000Z"
    return record | {"time_ns": int(second * SECOND), "time": time}


def steady(workers, rate, seconds=range(1, 11), cost_ns=None, **fields):
    cost = {"cost_ns": rate * cost_ns} if cost_ns else {}
    return [
        at(second, calls(rate, pid=100 + worker, **cost, **fields))
        for second in seconds
        for worker in range(workers)
    ]


def with_policy(tmp_path, entries, *records, **options):
    (tmp_path / "p.yaml").write_text(json.dumps({"version": 1, "rules": entries}))
    return replay(made_up(*records, **options), "--policy", tmp_path / "p.yaml")


def outcome(run, rule=RULE):
    return sorted((v["key"], v["result"]) for v in run.of("verdict", rule=rule))


def test_workers_under_the_limit_fail_as_one_workload():
    run = judge(*steady(200, 900, **SERVICE))
    verdict = run.verdict(RULE)
    assert (run.status, verdict["key"]) == (1, f"{RULE}: postgresql.service")
    wanted = {"calls": 1_800_000, "per_second": 180_000, "processes": 200, "ongoing": True}
    assert wanted.items() <= verdict["evidence"].items()
    assert "Its 200 processes made 1,800,000" in verdict["reason"]


def test_workers_over_the_limit_are_one_finding_with_their_whole_cost():
    run = judge(*steady(100, 2000, cost_ns=800, **SERVICE))
    assert "16% of a CPU" in run.verdict(RULE)["reason"]
    assert run.verdict(RULE)["evidence"]["cpu_share_ppm"] == 160_000
    assert run.verdict("clock-cpu")["result"] == "pass", "one cause is one finding"


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({}, "app"),
        ({"cgroup": "/"}, "app"),
        ({"cgroup": "/batch"}, "app in /batch"),
        (
            {"cgroup": "/user.slice/session-3.scope", "unit": "session-3.scope"},
            "app in /user.slice",
        ),
        (SERVICE, "postgresql.service"),
        (
            {"cgroup": "/user.slice/user-7.slice/user@7.service/a.service", "unit": "a.service"},
            "a.service of user 7",
        ),
        (SERVICE | {"container_id": ID}, ID[:12]),
        (CONTAINER, "shop"),
    ],
)
def test_a_workload_is_called_what_its_owner_calls_it(fields, name):
    assert judge(at(1, calls(20_000, **fields))).verdict(RULE)["subject"] == name


def test_only_a_container_or_a_service_joins_processes_of_different_names():
    def two(first, second):
        halves = [calls(6000, pid=1, **first), calls(6000, pid=2, **second)]
        return judge(*(at(1, half) for half in halves)).verdict(RULE)["result"]

    assert two(SERVICE, SERVICE | {"comm": "other"}) == "fail"
    assert two(CONTAINER, CONTAINER | {"comm": "other", "cgroup": "/below"}) == "fail"
    assert two({"cgroup": "/a"}, {"cgroup": "/a"}) == "fail"
    assert two({"cgroup": "/a"}, {"cgroup": "/a", "comm": "other"}) == "pass"
    assert two({"cgroup": "/a"}, {"cgroup": "/b"}) == "pass"
    assert two(CONTAINER, {"comm": "shop"}) == "pass"


def test_a_burst_that_is_over_gives_its_peak_and_its_times():
    burst = [at(second, calls(236_000, **CONTAINER)) for second in (21, 22, 23)]
    verdict = judge(at(2, calls(1500, **CONTAINER)), *burst, seconds=75).verdict(RULE)
    wanted = {"per_second": 70_800, "began_ns": 20 * SECOND, "ended_ns": 23 * SECOND}
    assert (wanted | {"ongoing": False}).items() <= verdict["evidence"].items()
    for words in ("had 236,000 a second", "began at 00:00:20 UTC", "over: it stopped at 00:00:23"):
        assert words in verdict["reason"]


@pytest.mark.parametrize("interval", [0.1, 1, 3, 5, 10])
@pytest.mark.parametrize(("rate", "result"), [(990, "pass"), (1010, "fail")])
def test_a_steady_rate_is_the_same_at_any_interval(interval, rate, result):
    """The last interval is cut short, and each timer fires a little late."""
    late = random.Random(1)
    ends = [n * interval + late.random() / 500 for n in range(1, int(40 / interval))]
    ends.append(ends[-1] + interval * 0.6)
    records = [
        at(end, calls(round(end * rate) - round(start * rate)))
        for start, end in zip([0, *ends], ends, strict=False)
    ]
    header = {"interval_ns": int(interval * SECOND)}
    assert judge(*records, seconds=ends[-1], header=header).verdict(RULE)["result"] == result


def test_a_long_interval_is_neither_a_burst_nor_a_proof():
    late = {"type": "interval.late", "length_ns": 60 * SECOND}
    for count, result in ((9000, "pass"), (54_000, "unknown"), (66_000, "fail")):
        record = at(60, calls(count))
        paused = judge(at(60, late), record, seconds=61)
        slow = judge(record, seconds=61, header={"interval_ns": 60 * SECOND})
        assert paused.verdict(RULE)["result"] == slow.verdict(RULE)["result"] == result


def in_intervals(moments, interval, seconds):
    """A recording of calls made at these milliseconds, 100 at each."""
    counts = Counter(moment // (1000 * interval) + 1 for moment in moments)
    records = [at(index * interval, calls(100 * counts[index])) for index in sorted(counts)]
    return judge(*records, seconds=seconds, header={"interval_ns": interval * SECOND})


@pytest.mark.parametrize(
    ("interval", "ends", "count"),
    [(10, (29_990, 30_010), 180), (5, (29_500, 35_500), 140), (1, (20_600, 30_400), 104)],
)
def test_a_burst_that_straddles_intervals_does_not_pass(interval, ends, count):
    moments = [ends[n % 2] for n in range(count)]
    verdict = in_intervals(moments, interval, 60).verdict(RULE)
    assert verdict["result"] == "unknown" and "the calls of app would be over" in verdict["reason"]
    assert in_intervals(moments[:100], interval, 60).verdict(RULE)["result"] == "pass"


@pytest.mark.parametrize("seed", range(60))
def test_a_burst_on_a_steady_load_is_never_misjudged(seed):
    chance = random.Random(seed)
    interval, gap = chance.choice([1, 2, 5, 10]), chance.choice([200, 500, 1000, 100_000])
    start, length = chance.randrange(20_000, 30_000), chance.choice([100, 3000, 9900])
    moments = [*range(0, 60_000, gap)]
    moments += [start + chance.randrange(length) for _ in range(chance.randint(40, 130))]
    worst = max(sum(first <= moment < first + 10_000 for moment in moments) for first in moments)
    result = in_intervals(moments, interval, 60).verdict(RULE)["result"]
    assert result != ("pass" if worst > 100 else "fail")


@pytest.mark.parametrize("seed", range(40))
def test_neither_splitting_nor_idle_time_changes_a_verdict(seed):
    chance = random.Random(seed)
    scale = chance.choice([900, 2000, 2400, 6000])
    counts = [
        chance.choice([0, 1, 1]) * chance.randrange(scale) for _ in range(chance.randint(10, 40))
    ]
    worst = max(sum(counts[start : start + 10]) for start in range(len(counts)))

    def recording(processes, before, after):
        records = []
        for second, count in enumerate(counts, before + 1):
            cuts = sorted(chance.randint(0, count) for _ in range(processes - 1))
            for low, high in zip([0, *cuts], [*cuts, count], strict=True):
                pid = chance.randrange(1, processes * 3)
                records += [at(second, calls(high - low, pid=pid, **SERVICE))] * (high > low)
        return judge(*records, seconds=before + len(counts) + after)

    plain = recording(1, 0, 0)
    touched = max(sum(counts[start : start + 11]) for start in range(len(counts)))
    allowed = ["fail"] if worst > 10_000 else ["pass"] if touched <= 10_000 else ["pass", "unknown"]
    assert plain.verdict(RULE)["result"] in allowed
    other = recording(chance.choice([2, 17, 300]), chance.randrange(5000), chance.randrange(5000))
    assert outcome(other) == outcome(plain)
    if worst > 10_000:
        assert other.verdict(RULE)["evidence"]["per_second"] == (worst + 5) // 10


def small_workloads(count, rate):
    return [
        at(second, calls(rate, pid=n, comm=f"job{n}"))
        for second in range(1, 31)
        for n in range(count)
    ]


def test_small_workloads_that_add_up_tenfold_fail_the_host():
    assert outcome(judge(*small_workloads(11, 900), seconds=30)) == [
        (f"{RULE}: all processes", "pass")
    ]
    run = judge(*small_workloads(12, 900), seconds=30)
    assert outcome(run) == [(f"{RULE}: host", "fail")]
    assert run.verdict(RULE)["evidence"]["per_second"] == 10_800


def test_the_host_is_not_failed_for_workloads_that_fail_themselves():
    assert len(outcome(run := judge(*small_workloads(40, 1100), seconds=30))) == 40
    assert not run.of("verdict", rule=RULE, subject="host")


def test_a_crowd_of_names_does_not_hide_a_late_offender():
    crowd = [at(1 + n // 20_000, calls(1, pid=n, comm=f"job{n}")) for n in range(40_000)]
    assert (
        judge(*crowd, at(3, calls(20_000, **SERVICE))).verdict(RULE)["subject"] == SERVICE["unit"]
    )


def test_idle_workloads_make_room_in_a_long_run():
    churn = [at(1 + n // 100, calls(1, pid=n, comm=f"job{n}")) for n in range(40_000)]
    assert judge(*churn, seconds=500).verdict(RULE)["result"] == "pass"


def test_only_the_losses_of_ten_seconds_count_against_the_limit():
    trickle = [at(second, loss("vdso.calls", 500)) for second in range(1, 100)]
    assert judge(*trickle, seconds=100).verdict(RULE)["result"] == "pass"
    assert judge(at(50, loss("vdso", 10_001)), seconds=100).verdict(RULE)["result"] == "unknown"


@pytest.mark.parametrize("signal", ["vdso.seccomp", "vdso.vsyscall"])
def test_calls_that_could_not_be_seen_leave_no_pass(signal):
    assert judge(signals={signal: "missing"}).verdict(RULE)["result"] == "unknown"
    assert judge(signals={signal: "absent"}).verdict(RULE)["result"] == "pass"


@pytest.mark.parametrize(
    ("how", "count", "result"),
    [("refused", 1, "fail"), ("trapped", 9000, "pass"), ("trapped", 11_000, "fail")],
)
def test_calls_that_seccomp_stops_are_judged(how, count, result):
    blocked = calls(count, **SERVICE) | {"type": "vdso.blocked", "outcome": how}
    assert judge(at(1, blocked)).verdict(RULE)["result"] == result


def test_a_crowd_within_its_limit_does_not_hide_a_workload_that_seccomp_killed(tmp_path):
    crowd = [at(1, calls(100, pid=n, comm=f"job{n}")) for n in range(16_384)]
    killed = calls(1, **SERVICE) | {"type": "vdso.blocked", "outcome": "killed"}
    entries = [{"rule": RULE, "max_per_second": 100_000}]
    assert with_policy(tmp_path, entries, *crowd).verdict(RULE)["result"] == "pass"
    verdict = with_policy(tmp_path, entries, *crowd, at(1, killed)).verdict(RULE)
    assert (verdict["result"], verdict["subject"]) == ("fail", SERVICE["unit"])


CPU_CLOCK = {"reason": "unsupported_clock", "clock": "CLOCK_THREAD_CPUTIME_ID", "comm": "java"}


def test_costly_cpu_time_clocks_are_a_warning_that_a_policy_can_make_a_failure(tmp_path):
    records = steady(1, 200_000, cost_ns=1250, **CPU_CLOCK)
    run = judge(*records)
    verdict = run.verdict("clock-cpu")
    assert (run.status, verdict["result"], verdict["severity"]) == (0, "fail", "warning")
    assert "25% of a CPU" in verdict["reason"]
    assert run.verdict(RULE)["result"] == "pass"
    for limit, status in (("24%", 1), ("26%", 0)):
        entry = {"rule": "clock-cpu", "max_cpu": limit}
        assert with_policy(tmp_path, [entry], *records).status == status


def test_a_warning_of_vdso_fallbacks_does_not_excuse_a_gate_on_cpu(tmp_path):
    entries = [{"rule": RULE, "severity": "warn"}, {"rule": "clock-cpu"}]
    run = with_policy(tmp_path, entries, *steady(100, 2000, cost_ns=800))
    assert (run.status, run.verdict("clock-cpu")["result"]) == (1, "fail")


def test_clock_cpu_adds_up_calls_of_every_kind():
    halves = steady(1, 900, cost_ns=30 * US, comm="java") + steady(
        1, 900, cost_ns=30 * US, **CPU_CLOCK
    )
    run = judge(*sorted(halves, key=lambda record: record["time_ns"]))
    assert outcome(run, "clock-cpu") == [("clock-cpu: java", "fail")]


def test_a_cost_that_was_not_measured_is_no_pass():
    assert judge(*steady(1, 200_000, **CPU_CLOCK)).verdict("clock-cpu")["result"] == "unknown"
    assert judge(*steady(1, 200, **CPU_CLOCK)).verdict("clock-cpu")["result"] == "pass"


def test_a_later_crowd_does_not_turn_an_unmeasured_cost_into_a_pass():
    crowd = [at(20 + n // 300, calls(1, pid=n, comm=f"job{n}", cost_ns=US)) for n in range(9000)]
    assert judge(*crowd, seconds=60).verdict("clock-cpu")["result"] == "pass"
    run = judge(*steady(1, 200_000, [1], **CPU_CLOCK), *crowd, seconds=60)
    assert run.verdict("clock-cpu")["result"] == "unknown"


@pytest.mark.parametrize(
    ("key", "value", "subject"),
    [
        ("unit", "postgresql.service", "postgresql.service"),
        ("unit", "postgresql", "postgresql.service"),
        ("container", "shop", "shop"),
        ("container", ID, "shop"),
        ("container", ID[:12], "shop"),
        ("container", "prod/web-0", "prod/web-0/nginx"),
    ],
)
def test_a_filter_or_a_scope_selects_a_workload(tmp_path, key, value, subject):
    pod = {"cgroup": "/kubepods/x", "container_id": "ab" * 32, "workload": "prod/web-0/nginx"}
    records = [at(1, calls(20_000, **fields)) for fields in (SERVICE, CONTAINER, pod)]
    verdict = replay(made_up(*records), f"--{key}", value).verdict(RULE)
    assert (verdict["subject"], verdict["filter"]) == (subject, f"--{key} {value}")
    scoped = with_policy(tmp_path, [{"rule": RULE, key: value}], *records)
    assert scoped.verdict(RULE)["subject"] == subject
    excepted = with_policy(tmp_path, [{"rule": RULE, key: value, "severity": "off"}], *records)
    assert (
        len({verdict["subject"] for verdict in excepted.of("verdict", rule=RULE)} - {subject}) == 2
    )


def test_keys_and_test_names_are_the_same_in_the_next_run(tmp_path):
    def names(pid, session, comment):
        cgroup = f"/user.slice/session-{session}.scope"
        text = made_up(at(1, calls(20_000 + pid, pid=pid, cgroup=cgroup, cost_ns=MS)))
        entries = f"- {{rule: {RULE}, comm: app}}\n- {{rule: {RULE}, comm: app, severity: warn}}"
        (tmp_path / "p.yaml").write_text(f"{comment}version: 1\nrules:\n{entries}\n")
        options = ["--policy", tmp_path / "p.yaml", "--pid", pid]
        keys = [verdict["key"] for verdict in replay(text, *options).of("verdict")]
        tap = slowpath("check", "--input", "-", "--format", "tap", *options, stdin=text.encode())
        assert len(set(keys)) == len(keys)
        assert all(f" - {key}" in tap.stdout for key in keys)
        return keys

    assert names(4321, 3, "") == names(8765, 4, "# moves every line\n")
