# SPDX-License-Identifier: GPL-2.0-only
"""A policy's guard section, and the rule that holds recordings to it. Nothing is loaded."""

import pytest
from guard.guarding import RULE
from support.records import SECOND, judge, loss, slowpath

SECTION = "guard: {step_by: [chrony.service, /usr/sbin/chronyd], switch_by: []}\n"
ALLOWED = "/usr/sbin/chronyd,chrony.service"
OFF = {"type": "guard.state", "mode": "off"}


def state(**fields):
    whole = {"mode": "enforce", "policy": "/p", "step_by": ALLOWED, "switch_by": "", "since_ns": 0}
    given = {name: value for name, value in (whole | fields).items() if value is not None}
    return {"type": "guard.state", **given}


def later(record):
    return record | {"time_ns": 4 * SECOND}


@pytest.mark.parametrize(
    ("records", "result", "words"),
    [
        ([state()], "pass", "from /p is in force"),
        ([], "fail", "no guard is loaded"),
        ([state(mode="audit")], "fail", "only audits"),
        ([state(switch_by=None)], "fail", "says that anyone may switch"),
        ([state(step_by=ALLOWED + ",x.service")], "fail", "and x.service may step"),
        ([state(step_by="chrony.service")], "fail", "says that only chrony.service may step"),
        ([state(steer_by="")], "fail", "the policy says that anyone may steer"),
        ([state(fault="ftrace_off")], "fail", "ftrace_enabled is 0"),
        ([state(fault="of_a_later_version")], "fail", "of_a_later_version"),
        ([state(), later(OFF)], "fail", "no guard is loaded"),
        ([later(state(since_ns=4 * SECOND))], "fail", "ended 6 s before the run did"),
        ([state(mode="audit"), later(state())], "fail", "ended 6 s before the run did"),
        ([state(step_by=None), later(state())], "fail", "anyone may step"),
        ([state(step_by=""), later(state(since_ns=4 * SECOND))], "pass", "in force"),
        ([OFF | {"mode": "unknown", "fault": "unreadable"}], "unknown", "cannot read it"),
        ([state(), loss("guard.state", 1, "guard_changed")], "unknown", "changed more often"),
        ([state(), loss("guard.denials", 5, "overwritten")], "pass", "denied 5 calls"),
    ],
)
def test_the_verdict_on_each_state(under, records, result, words):
    run = under([], *records, rest=SECTION, header={"sees_guard": True})
    verdict = run.verdict(RULE)
    assert verdict["result"] == result and words in verdict["reason"]
    assert run.status == {"pass": 0, "fail": 1, "unknown": 3}[result]


def test_a_recording_that_could_not_look_is_unknown(under):
    assert under([], rest=SECTION).verdict(RULE)["result"] == "unknown"


def test_the_section_asks_for_the_rule_and_an_entry_can_soften_it(under):
    seen = {"header": {"sees_guard": True}}
    assert not judge(**seen).of("verdict", rule=RULE)
    assert under([], rest=SECTION + "defaults: off\n", **seen).verdict(RULE)["result"] == "fail"
    warned = under(f"{RULE}, severity: warn", rest=SECTION, **seen)
    assert (warned.verdict(RULE)["severity"], warned.status) == ("warning", 0)


def validate(policy, text):
    return slowpath("check", "--validate", policy(rest=text))


@pytest.mark.parametrize(
    "names",
    [
        "[b.service, /opt/a b/c]",
        "/opt/a b/c , b.service",
        "\n    - b.service\n    - '/opt/a b/c'\n    - b.service",
    ],
)
def test_each_way_to_write_a_list_means_the_same(policy, names):
    assert validate(policy, f"guard:\n  step_by: {names}\n  switch_by: []\n").stdout.split("\n")[
        1:3
    ] == [
        "  guard: only /opt/a b/c and b.service may step the clock",
        "  guard: nobody may switch the clocksource",
    ]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("guard:\n", 2, "needs step_by, steer_by or switch_by"),
        ("guard: {}\n", 2, "needs step_by"),
        ("guard:\n  - step_by: []\n", 3, "needs step_by"),
        ("guard:\n  stepby: []\n", 3, "did you mean step_by?"),
        ("guard:\n  step_by:\n", 3, "write [] to allow nobody"),
        ("guard:\n  step_by: none\n", 3, "write [] to allow nobody"),
        ("guard:\n  step_by: ','\n", 3, "needs a name"),
        ("guard:\n  step_by: {unit: a.service}\n", 3, "is a list"),
        ("guard:\n  step_by:\n    - a.service\n    - chronyd\n", 5, "any process can take a name"),
        ("guard:\n  step_by: sbin/chronyd\n", 3, "neither an absolute path nor a unit"),
        ("guard:\n  step_by: /usr/sbin/*\n", 3, "is a pattern"),
        ("guard:\n  step_by: /usr/sbin/ntpd -g\n", 3, "leave out arguments"),
        ("guard:\n  step_by: /bin/a b.service\n", 3, "put commas between"),
        ("guard:\n  step_by: /lib/systemd/system/a.service\n", 3, "name alone"),
        ("guard:\n  step_by: ptp4l@.service\n", 3, "name an instance"),
        ("guard:\n  step_by: []\n  step_by: []\n", 4, "duplicate key"),
        (f"guard:\n  step_by: {[f'/{i}' for i in range(65)]}\n", 3, "at most 64"),
        (f"guard:\n  step_by: {[f'/{i:0200}' for i in range(30)]}\n", 3, "over 4095 bytes"),
        (f"rules:\n  - rule: {RULE}\n", 3, "needs a guard section"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_is_refused_with_its_line(policy, text, line, words):
    done = validate(policy, text)
    assert done.returncode == 2 and f"policy.yaml:{line}: " in done.stderr and words in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["guard", "--audit"], "add --policy"),
        (["guard", "--off", "--audit"], "drop one"),
        (["guard", "--policy", "-"], "has no guard section"),
        (["doctor", "--policy", "-"], "has no guard section"),
    ],
)
def test_a_command_with_nothing_to_guard_is_refused(arguments, words):
    done = slowpath(*arguments, stdin=b"version: 1\n")
    assert done.returncode == 2 and words in done.stderr
