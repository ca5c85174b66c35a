# SPDX-License-Identifier: GPL-2.0-only
"""What a policy makes of made-up recordings."""

import subprocess
import xml.etree.ElementTree as ET

import pytest
from support.records import MS, SECOND, STAMP_SIGNALS, loss, made_up, slowpath
from support.samples import ENGAGED, PREFERS, QUEUE, activity, calls, members, step, tuned


def seen(comm="app", cgroup="/", **fields):
    return {"type": "process.seen", "pid": 7, "comm": comm, "cgroup": cgroup, **fields}


def results(run, rule):
    return [(v["subject"].split(" (")[0], v["result"]) for v in run.of("verdict", rule=rule)]


def test_a_threshold_holds_in_its_scope_only(under):
    entry = "vdso-fallbacks, comm: postgres, max_per_second: 100"
    other = calls(10**6, pid=9)
    assert under(entry, calls(1000, comm="postgres"), other).status == 0
    run = under(entry, calls(1001, comm="postgres"), other)
    assert (run.status, run.verdict("vdso-fallbacks")["policy_line"]) == (1, 3)
    assert "against a limit of 100." in run.verdict("vdso-fallbacks")["reason"]
    assert under(entry, calls(990, comm="postgres"), loss("vdso", 11)).status == 3


def test_a_quiet_process_passes_and_an_absent_one_is_unknown(under):
    entry = "vdso-fallbacks, comm: a-name-of-over-15-bytes"
    assert under(entry, seen("a-name-of-over-")).status == 0
    run = under(entry, seen("another"))
    assert run.status == 3
    assert "No such process ran" in run.verdict("vdso-fallbacks")["reason"]


def test_a_cgroup_takes_in_those_below_it(under):
    entry = "vdso-fallbacks, cgroup: /web"
    assert under(entry, calls(10**6, cgroup="/web/a")).status == 1
    assert under(entry, calls(10**6, cgroup="/webmail"), seen(cgroup="/web")).status == 0


def test_the_narrower_entry_prevails(under):
    entries = [
        "vdso-fallbacks, max_per_second: 10",
        "vdso-fallbacks, comm: old, max_per_second: 900",
    ]
    run = under(entries, calls(5000, comm="old"), calls(5000, pid=8))
    assert results(run, "vdso-fallbacks") == [("app", "fail"), ("old", "pass")]


@pytest.mark.parametrize("severity", ["warn", "off"])
def test_an_exception_leaves_the_built_in_rule_to_the_rest(under, severity):
    entry, flood = f"vdso-fallbacks, comm: old, severity: {severity}", calls(10**6, comm="old")
    run = under(entry, flood)
    assert run.status == 0
    assert len(run.of("verdict", result="fail", severity="warning")) == (severity == "warn")
    assert under(entry, flood, calls(10**6, pid=8)).status == 1


def test_rules_that_are_not_named_stay_unless_turned_off(under):
    broken = {"type": "promise.trial", "rule": "stamps-ordered", "trial": "x", "value": 1, "max": 0}
    assert under([], step(SECOND)).status == under([], broken, rest="defaults: off").status == 1
    assert under("vdso-fallbacks", step(SECOND), rest="defaults: off").status == 0
    assert under([], broken, rest="promises: off").status == 0
    assert under("stamps-ordered, severity: off", broken).status == 0
    assert not under("clock-steps, severity: off", step(SECOND)).of("verdict", rule="clock-steps")


@pytest.mark.parametrize("entry", ["stamp-collisions", "timens-consistent", "suspension-holds"])
def test_a_written_rule_with_nothing_to_judge_is_unknown(under, entry):
    assert under(entry).verdict(entry)["result"] == "unknown"


def switch(to, second):
    change = {"type": "clock.source_change", "to": to, "vdso": to != "hpet", "cause": "sysfs"}
    return change | {"time_ns": second * SECOND}


def test_clocksources(under):
    assert under("clocksource-allowed, allowed: [tsc, xen]").status == 0
    verdict = under("clocksource-allowed, allowed: [xen, hpet]").verdict("clocksource-allowed")
    assert (verdict["result"], verdict["remedy"][:11]) == ("fail", "echo hpet >")
    excursion = switch("hpet", 1), switch("tsc", 3)
    run = under("clocksource-allowed, allowed: tsc", *excursion)
    assert results(run, "clocksource-allowed") == [("hpet", "fail")]
    assert under("clocksource-vdso, max_slow_time: 2s", *excursion).status == 0
    assert under("clocksource-vdso, max_slow_time: 1s", *excursion).status == 1
    assert under("clocksource-vdso, max_slow_time: 1h", excursion[0]).status == 1
    assert under("clocksource-vdso, comm: app", seen(), *excursion).status == 3
    assert under("clocksource-vdso, comm: app", calls(1, "clocksource"), *excursion).status == 1


NAMELESS = {"type": "clock.step", "delta_ns": 5, "cause": "unknown"}


@pytest.mark.parametrize(
    ("terms", "record", "status"),
    [
        ("max_step: 1ms", step(-MS), 0),
        ("max_step: 1ms", step(-MS - 1), 1),
        ("max_step: 1h", step(3000 * SECOND), 0),
        ("allowed: [date]", step(MS), 0),
        ("allowed: [date]", step(SECOND), 1),
        ("allowed: [chronyd]", step(1), 1),
        ("allowed: []", NAMELESS, 1),
        ("allowed: []", step(SECOND, "leap_second"), 0),
        ("allowed: [chronyd]", NAMELESS, 3),
        ("allowed: [chronyd]", NAMELESS | {"cause": "kernel"}, 1),
        ("allowed: [kernel]", NAMELESS | {"cause": "kernel"}, 0),
        ("comm: app", step(SECOND), 0),
        ("comm: date", step(SECOND), 1),
        ("comm: app", NAMELESS | {"delta_ns": SECOND}, 3),
    ],
)
def test_steps(under, terms, record, status):
    assert under(f"clock-steps, {terms}", seen(), record).status == status


def test_who_may_steer(under):
    adjust = {"type": "clock.adjust", "pid": 7, "comm": "ntpd", "count": 1, "frequency_ppb": 5}
    assert under("clock-steering, allowed: ntpd", adjust).status == 0
    run = under("clock-steering, allowed: chronyd", adjust)
    assert results(run, "clock-steering") == [("ntpd", "fail")]


def test_offsets(under):
    shifted = seen(cgroup="/web", ns=5, monotonic_ns=0, boottime_ns=-2 * SECOND)
    assert under("timens-offsets", seen()).status == 0
    assert under("timens-offsets, max_offset: 2s", shifted).status == 0
    assert under("timens-offsets, max_offset: 1s", shifted).status == 1
    assert under("timens-offsets, comm: db", shifted, seen("db", "/web")).status == 0
    assert under("timens-offsets", loss("timens", 1)).status == 3
    unlisted = under("timens-offsets", signals={"timens.members": "missing"})
    assert unlisted.verdict("timens-offsets")["result"] == "unknown"


def test_a_container_is_selected_by_any_of_its_processes(under):
    split = [members(offset) | {"ns": offset} for offset in (5 * MS, 1 * MS, 9 * MS)]
    assert under("timens-consistent, max_gap: 8ms", *split).status == 0
    assert under("timens-consistent, max_gap: 7ms", *split).status == 1
    assert under("timens-consistent, comm: db", *split, seen("db", "/web")).status == 1
    assert (
        under("timens-consistent, comm: db, severity: off", *split, seen("db", "/web")).status == 0
    )
    assert under("timens-consistent, cgroup: /db", *split, seen("db", "/db")).status == 3


def test_collisions(under):
    collision = {"type": "stamp.collision", "file": "/a", "cause": "tick", "comm": "cc", "pid": 7}
    for extra, status in ([], 0), ([collision], 1), ([loss("stamps", 1)], 3):
        run = under("stamp-collisions, max_collisions: 1", collision, *extra, signals=STAMP_SIGNALS)
        assert run.status == status


UNTUNED = tuned(0, 0, 0)
SHARE = "interface: eth0, min_busy_poll_share"


@pytest.mark.parametrize(
    ("terms", "records", "result", "cause"),
    [
        (f"{SHARE}: 93%", [tuned(), PREFERS, ENGAGED], "pass", "engaged"),
        (f"{SHARE}: 94%", [tuned(), PREFERS, ENGAGED], "fail", "low_busy_poll_share"),
        (f"{SHARE}: 93%", [tuned(), PREFERS, ENGAGED, loss("napi.polls", 1)], "unknown", "engaged"),
        (f"{SHARE}: 80%", [tuned(), PREFERS, ENGAGED, loss("napi.polls", 1)], "pass", "engaged"),
        (f"{SHARE}: 80%", [UNTUNED, activity(0, 5000)], "fail", "not_set_up"),
        (
            f"{SHARE}: 80%",
            [UNTUNED, activity(0, 5000), UNTUNED | {"removed": True}],
            "fail",
            "not_set_up",
        ),
        (
            f"{SHARE}: 80%",
            [tuned(), PREFERS, ENGAGED, UNTUNED, activity(0, 5000)],
            "fail",
            "no_suspend_timeout",
        ),
        (f"{SHARE}: 80%", [UNTUNED, activity(0, 99)], "unknown", None),
        (f"{SHARE}: 80%", [tuned(), PREFERS], "unknown", "no_traffic"),
        (f"{SHARE}: 80%", [tuned(), PREFERS, activity(9, suspends=3)], "unknown", "no_traffic"),
        (
            f"{SHARE}: 80%",
            [tuned(timeout=0), PREFERS | {"busy_poll_usecs": 64}, ENGAGED],
            "pass",
            "deliberate_busy_poll",
        ),
        ("interface: eth1", [tuned(), PREFERS, ENGAGED], "unknown", None),
        ("interface: eth0, queue: 1", [tuned(queue=1), PREFERS, ENGAGED], "pass", "engaged"),
        ("interface: eth0, queue: 0", [tuned(queue=1), PREFERS, ENGAGED], "unknown", None),
        ("comm: server", [tuned(), PREFERS, ENGAGED], "pass", "engaged"),
        ("comm: app", [seen(), tuned(), PREFERS, ENGAGED], "unknown", None),
        ("max_safety_timeout_share: 3%", [tuned(), PREFERS, ENGAGED], "pass", "engaged"),
        ("max_safety_timeout_share: 2%", [tuned(), PREFERS, ENGAGED], "fail", "safety_timeouts"),
        (
            "max_safety_timeout_share: 3%",
            [tuned(), PREFERS, ENGAGED, loss("napi.suspension", 1)],
            "unknown",
            "engaged",
        ),
        (
            "max_safety_timeout_share: 1",
            [tuned(), PREFERS, activity(500, suspends=50, resumes_timeout=50)],
            "pass",
            "engaged",
        ),
    ],
)
def test_suspension(under, terms, records, result, cause):
    verdict = under(f"irq-suspension-engaged, {terms}", *records).verdict("irq-suspension-engaged")
    assert (verdict["result"], verdict.get("evidence", {}).get("cause")) == (result, cause)


def test_a_kernel_without_suspension_fails_a_demand_for_it(under):
    run = under(f"irq-suspension-engaged, {SHARE}: 1%", signals={"napi.suspension": "absent"})
    assert results(run, "irq-suspension-engaged") == [("kernel", "fail")]


def test_a_remedy_quotes_a_hostile_device_name(under):
    name = {"interface": "a'$(id)"}
    run = under([], tuned(timeout=0) | name, PREFERS | name)
    remedy = run.verdict("irq-suspension-engaged")["remedy"]
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {remedy}"], text=True)
    assert words.split("\n")[:4] == ["slowpath", "tune", "--interface", "a'$(id)"]


SET = PREFERS | {"fd": 4, "busy_poll_usecs": 0, "busy_poll_budget": 64}
APPLIED = tuned(gro=20_000, queue=0)
SECOND_QUEUE = tuned(gro=50_000, queue=1, napi_id=QUEUE["napi_id"] + 1)


@pytest.mark.parametrize(
    ("records", "found"),
    [
        ([APPLIED, SET], [("tune section", "pass")]),
        ([UNTUNED, SET | {"prefer_busy_poll": False}, APPLIED, SET], [("tune section", "pass")]),
        ([APPLIED, SET, APPLIED | {"defer_hard_irqs": 2}], [("eth0 queue 0", "fail")]),
        ([APPLIED, SET, SET | {"fd": 5, "busy_poll_budget": 8}], [("server", "fail")]),
        ([APPLIED, seen("server")], [("server", "fail")]),
        ([APPLIED], [("server", "unknown")]),
        ([APPLIED, SET, SECOND_QUEUE | {"removed": True}], [("eth0 queue 1", "unknown")]),
    ],
)
def test_drift(under, records, found):
    tune = "tune:\n- {interface: eth0, mode: suspend, comm: server}\n"
    tune += "- {interface: eth0, queue: 1, gro_flush_timeout: 50us}\n"
    run = under([], SECOND_QUEUE, *records, rest=tune, signals={"napi.epoll_sets": "scan"})
    assert results(run, "tune-drift") == found
    if found[0][1] == "fail":
        run = under("tune-drift, severity: off", SECOND_QUEUE, *records, rest=tune)
        assert not results(run, "tune-drift")


HOSTILE = '<a>&"# SKIP\n\x1b\uffff'


@pytest.fixture
def formatted(policy):
    """A failure, an unknown, a warning, and a command that failed."""
    path = policy("clock-steps, severity: warn", "stamp-collisions")
    text = made_up(calls(10**6, comm=HOSTILE), step(SECOND), end={"exit_status": 9})
    return lambda name: slowpath(
        "check", "--input", "-", "--policy", path, "--format", name, stdin=text.encode()
    )


def test_junit(formatted):
    done = formatted("junit")
    suite = ET.fromstring(done.stdout).find("testsuite")
    assert done.returncode == 1
    for total, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        assert int(suite.get(total)) == len(suite.findall(f"testcase/{tag}"))
    assert (suite.get("failures"), suite.get("errors")) == ("1", "2")
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert '<a>&"# SKIP\\x0a\\x1b' in suite.find("testcase[failure]").get("name")


def test_tap_as_prove_reads_it(formatted, tmp_path):
    (tmp_path / "run.tap").write_text(formatted("tap").stdout)
    done = subprocess.run(["prove", "--exec", "cat", tmp_path / "run.tap"], capture_output=True)
    assert b"Failed: 3)" in done.stdout
    assert b"Parse errors" not in done.stdout


def test_text_shows_a_warning_as_one(formatted):
    text = formatted("text").stdout
    assert "WARN  clock-steps  date (pid 7) [policy line 3]" in text
    assert "Verdicts: 1 fail, 1 unknown, 1 warn, " in text
