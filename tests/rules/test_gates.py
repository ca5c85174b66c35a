# SPDX-License-Identifier: GPL-2.0-only
"""A run earns its passes: its filter matched, it judged something, and it ran to its end."""

import json
from xml.etree import ElementTree

import pytest
from support import ROOT
from support.records import SECOND, Recording, judge, made_up, replay, slowpath
from support.samples import calls, step

RULE = "vdso-fallbacks"
POSTGRES = {
    "comm": "postgres",
    "cgroup": "/system.slice/postgresql.service",
    "unit": "postgresql.service",
}
SHOP = {"comm": "node", "cgroup": "/docker/x", "container_id": "5d1f" * 16, "workload": "shop"}
HOST = made_up(calls(10, pid=4312, **POSTGRES), calls(10, pid=977, **SHOP))


def as_ci(text, *options):
    """The exit status, and the messages of JUnit's errors, which TAP must fail too."""
    junit, tap = (
        slowpath("check", "--input", "-", "--format", name, *options, stdin=text.encode())
        for name in ("junit", "tap")
    )
    suite = ElementTree.fromstring(junit.stdout)[0]
    errors = [error.get("message") for error in suite.iter("error")]
    assert int(suite.get("errors")) == len(errors) <= tap.stdout.count("\nnot ok")
    assert junit.returncode == tap.returncode
    return junit.returncode, " ".join(errors)


def policy(tmp_path, text):
    (tmp_path / "p.yaml").write_text(f"version: 1\n{text}\n")
    return "--policy", tmp_path / "p.yaml"


@pytest.mark.parametrize(
    ("option", "nearest"),
    [
        ("--comm postgers", "--comm postgres"),
        ("--comm /usr/lib/postgresql/15/bin/postgres", "--comm postgres"),
        ("--pid 4321", "--pid 4312"),
        ("--cgroup /system.slice/postgres.service", "--cgroup /system.slice/postgresql.service"),
        ("--unit postgres", "--unit postgresql.service"),
        ("--container shoop", "--container shop"),
    ],
)
def test_a_filter_that_matches_nothing_is_unknown(option, nearest):
    run = replay(HOST, *option.split())
    verdict = run.verdict(RULE)
    assert (run.status, verdict["result"], verdict["filter"]) == (3, "unknown", option)
    assert option in verdict["reason"] and f"nearest match is {nearest}." in verdict["reason"]
    assert replay(run.text).of("verdict") == run.of("verdict")
    status, errors = as_ci(HOST, *option.split())
    assert status == 3 and option in errors
    assert replay(HOST, *nearest.split()).status == 0


def test_filters_that_match_only_apart_match_nothing():
    assert replay(HOST, "--comm", "postgres", "--container", "shop").status == 3


def test_a_filter_is_doubted_even_if_no_rule_of_its_own_is_judged():
    run = replay(HOST, "--probe", "clock", "--comm", "postgers")
    assert (run.status, run.verdict("run")["result"]) == (3, "unknown")


def test_a_pass_names_its_filter():
    verdict = replay(HOST, "--comm", "postgres").verdict(RULE)
    assert (verdict["result"], verdict["subject"]) == (
        "pass",
        "all processes that match --comm postgres",
    )
    assert "filter" not in replay(HOST, "--comm", "postgres").verdict("clock-steps")


PARENT = {"type": "process.seen", "pid": 10, "parent_pid": 1, "started_ns": 5, **POSTGRES}


@pytest.mark.parametrize(
    ("busy", "result"),
    [
        ({"parent_pid": 10, "started_ns": 9}, "fail"),
        ({"parent_pid": 11, "started_ns": 9}, "fail"),
        ({"parent_pid": 12, "started_ns": 9}, "unknown"),
        ({"started_ns": 9}, "unknown"),
        ({"parent_pid": 1, "started_ns": 9}, "pass"),
        ({"started_ns": 2}, "pass"),
        ({"parent_pid": 12, "started_ns": 9, "cgroup": "/other", "unit": None}, "pass"),
    ],
    ids=["child", "grandchild", "unseen-parent", "no-parents", "sibling", "older", "elsewhere"],
)
def test_a_recording_narrowed_to_a_pid_covers_its_children(busy, result):
    child = PARENT | {"pid": 11, "parent_pid": 10, "started_ns": 6, "comm": "sh"}
    run = replay(made_up(PARENT, child, calls(50_000, pid=20, **POSTGRES | busy)), "--pid", "10")
    assert run.verdict(RULE)["result"] == result
    assert ("descend" in run.verdict(RULE)["reason"]) == (result == "unknown")


def test_a_run_that_judges_nothing_is_unknown(tmp_path):
    for options in (("--probe", "napi"), policy(tmp_path, "defaults: off\npromises: off")):
        run = replay(HOST, *options)
        assert (run.status, run.verdict("run")["key"]) == (3, "run: nothing judged")
        assert as_ci(HOST, *options) == (3, run.verdict("run")["reason"])


@pytest.mark.parametrize(
    ("header", "stopped_by", "status"),
    [
        ({"command": "./load"}, "signal", 3),
        ({"duration_ns": 60 * SECOND}, "signal", 3),
        ({"command": "./load", "duration_ns": 10 * SECOND}, "duration", 0),
        ({}, "signal", 0),
    ],
)
def test_a_run_that_was_stopped_early_passes_nothing(header, stopped_by, status):
    text = made_up(header=header, end={"stopped_by": stopped_by})
    assert bool(replay(text).of("verdict", result="pass")) == (status == 0)
    assert as_ci(text)[0] == status
    assert ("A signal stopped the run" in as_ci(text)[1]) == (status == 3)


def test_a_failure_stands_in_a_run_that_was_stopped_early():
    run = judge(calls(50_000), header={"command": "./load"}, end={"stopped_by": "signal"})
    assert (run.status, run.verdict("run")["result"]) == (1, "unknown")


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (HOST, ["--interface", "typo"], "no interface typo"),
        (HOST + HOST, [], "another run starts here"),
        (HOST, ["-o", "/dev/full"], "/dev/full"),
        ("nonsense\n", [], "not a slowpath recording"),
    ],
    ids=["interface", "concatenated", "output", "unreadable"],
)
def test_an_error_shows_in_the_file_that_ci_reads(text, options, words):
    status, errors = as_ci(text, *options)
    assert status == 2 and words in errors


@pytest.mark.parametrize("scope", ["cgroup: /k", "unit: k.service", "container: k"])
def test_a_record_without_a_cgroup_leaves_a_scope_unknown(tmp_path, scope):
    place = {"cgroup": "/k/k.service", "unit": "k.service", "container_id": "k"}
    seen = {"type": "process.seen", "pid": 5, "comm": "sh", **place}
    options = policy(tmp_path, f"rules:\n- rule: clock-steps\n  {scope}")
    for stepper, result in (({}, "unknown"), ({"cgroup": "/other"}, "pass"), (place, "fail")):
        run = replay(made_up(seen, step(3600 * SECOND) | stepper), *options)
        assert run.verdict("clock-steps")["result"] == result
    key, value = scope.split(": ")
    narrowed = replay(made_up(seen, calls(50_000)), f"--{key}", value).verdict(RULE)
    assert narrowed["result"] == "unknown" and "cgroup" in narrowed["reason"]


def sample(name):
    return (ROOT / f"tests/record/format-1{name}.jsonl").read_text()


@pytest.mark.parametrize("kind", ["trace", "verify", "bench", "doctor"])
def test_an_old_recording_is_known_for_what_it_is(kind):
    header = replay(sample("" if kind == "trace" else f"-{kind}")).header
    assert (header["kind"], header["arch"]) == (kind, "x86_64")


def test_a_doctors_recording_is_judged_by_doctors_rules():
    shown = slowpath("doctor", "--json", "--input", "-", stdin=sample("-doctor").encode())
    run = replay(sample("-doctor"))
    assert run.of("verdict") == Recording(shown).of("verdict")
    assert not run.of("verdict", rule=RULE)


def test_what_verify_did_on_purpose_fails_nothing(tmp_path):
    """verify --disruptive switches to a slow clocksource, and back."""
    slow = {
        "type": "clock.source_change",
        "from": "tsc",
        "to": "hpet",
        "vdso": False,
        "cause": "user",
    }
    header, *rest, end = sample("-verify").splitlines(keepends=True)
    stamp = {name: json.loads(end)[name] for name in ("time", "time_ns")}
    text = "".join([header, *rest, json.dumps(slow | stamp) + "\n", end])
    assert not replay(text).of("verdict", rule="clocksource-vdso")
    named = replay(text, *policy(tmp_path, "rules:\n- rule: clocksource-vdso"))
    assert named.verdict("clocksource-vdso")["result"] == "fail"


def test_a_recording_that_no_rule_can_judge_is_unknown():
    header = {"type": "header", "format": 1, "probes": {}, "scope": {}}
    stamp = {"time_ns": 1, "time": "2026-01-01T00:00:00.000000000Z"}
    tune = "".join(json.dumps(line | stamp) + "\n" for line in (header, {"type": "end", "lost": 0}))
    for text, kind in ((sample("-bench"), "bench"), (tune, "tune")):
        run = replay(text)
        assert (run.status, len(run.of("verdict"))) == (3, 1)
        assert f"is from {kind}" in run.verdict("run")["reason"]


def test_the_text_ends_with_what_was_found_healthy():
    text = slowpath("check", "--input", "-", stdin=made_up(calls(50_000)).encode()).stdout
    *_, at_fault, healthy, tally = text.replace(",\n         ", ",").splitlines()
    assert at_fault == f"At fault: {RULE}"
    assert healthy.startswith("Healthy:  clocksource-vdso, ") and "clock-steps" in healthy
    assert RULE not in healthy and "skip" not in tally


@pytest.mark.parametrize(("count", "result"), [(5, "unknown"), (10**6, "fail")])
def test_the_release_s_pid_filter_left_out_children_and_proves_nothing(count, result):
    scope = {"scope": {"pid": [7]}}
    text = made_up(calls(count, pid=7), header=scope)
    for _ in range(2):
        run = replay(text)
        verdict, text = run.verdict("vdso-fallbacks"), run.text
        assert verdict["result"] == result
        assert ("descendants" in verdict["reason"]) == (result == "unknown")
        assert run.verdict("clocksource-vdso")["result"] == "pass"
    today = made_up(calls(5, pid=7), header=scope | {"kind": "trace", "arch": "x86_64"})
    assert replay(today).status == 0
