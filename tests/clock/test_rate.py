# SPDX-License-Identifier: GPL-2.0-only
"""clock-rate, and how the views show it."""

import json
import random

import pytest
from clock.samples import CHRONYD, PHC2SYS, PPM, TOOL, at, judged, ntp, rate, recording, running
from support.records import MS, SECOND, judge, loss, made_up, slowpath

RULE = "clock-rate"
START = (running(CHRONYD), ntp(0), rate(0, 0))


def verdict(*records, **options):
    return judged(*START, *records, **options).verdict(RULE)


@pytest.mark.parametrize(
    ("records", "result", "cause"),
    [
        ([rate(1, 1000, TOOL)], "pass", None),
        ([rate(1, -1001, TOOL)], "fail", "set"),
        ([rate(1, 1001, TOOL, error_ppb=5 * PPM)], "pass", None),
        ([rate(1, 0, TOOL, peak_ppb=5000 * PPM)], "fail", "set"),
        ([rate(1, 20_000, CHRONYD), rate(3, 30, CHRONYD)], "pass", None),
        ([rate(1, 20_000, TOOL), rate(3, 30, CHRONYD)], "fail", "set"),
        ([rate(1, 20_000, CHRONYD, remaining_ns=700 * MS)], "pass", None),
        ([rate(1, 20_000, CHRONYD, remaining_ns=900 * MS)], "fail", "slewing"),
        ([rate(1, 2000, CHRONYD)], "fail", "standing"),
        ([running(PHC2SYS), rate(1, 2000, PHC2SYS)], "fail", "hidden_offset"),
        ([running(PHC2SYS), rate(1, 2000, PHC2SYS, remaining_ns=SECOND)], "fail", "slewing"),
        ([running(PHC2SYS), rate(1, 2000, PHC2SYS, remaining_ns=MS)], "pass", None),
        ([running(PHC2SYS), rate(9, 2000, PHC2SYS)], "unknown", None),
        ([running(PHC2SYS), rate(6, 2000, PHC2SYS)], "fail", "hidden_offset"),
        ([running(PHC2SYS), rate(3, 9000, PHC2SYS), rate(5, 2000, PHC2SYS)], "unknown", None),
        ([running(PHC2SYS), rate(3, 9000, PHC2SYS), rate(5, 20, PHC2SYS)], "pass", None),
        ([running(PHC2SYS), rate(9, 600_000, PHC2SYS)], "fail", "hidden_offset"),
        ([rate(9, 2000, PHC2SYS), running(PHC2SYS, 9, removed=True)], "fail", "abandoned"),
        ([ntp(1, 16 * SECOND), rate(1, -83_333, CHRONYD)], "fail", "slewing"),
        ([rate(1, 2000, CHRONYD), running(CHRONYD, 2, removed=True)], "fail", "abandoned"),
        ([rate(1, 500, TOOL, cause="slew", slew_ns=SECOND)], "pass", None),
        ([rate(1, 500, TOOL, cause="slew", slew_ns=-SECOND - 1)], "fail", "long_slew"),
        ([loss("clock", 3, "ring_full")], "unknown", None),
        ([loss("clock", 3)], "pass", None),
    ],
)
def test_what_is_too_fast(records, result, cause):
    found = verdict(*records)
    assert (found["result"], found["evidence"].get("cause")) == (result, cause)


def test_a_daemons_slew_is_excused_by_its_size_however_it_is_sampled():
    rng = random.Random(13)
    for _ in range(20):
        ppm, seconds = rng.choice([-1, 1]) * rng.randint(1001, 90_000), rng.randint(2, 60)
        repeats = sorted(rng.sample(range(2, seconds + 1), rng.randint(0, seconds - 1)))
        slew = [rate(second, ppm, CHRONYD) for second in (1, *repeats)]
        found = verdict(*slew, rate(seconds + 1, 0), seconds=100)
        assert (found["result"] == "fail") == (abs(ppm) * seconds > 10**6), (ppm, seconds)
        assert found["evidence"]["rate_ppb"] == ppm * PPM


@pytest.mark.parametrize(
    ("age", "seen", "cause", "results"),
    [
        (60, {}, "tick", ["pass", "pass"]),
        (450, {}, "tick", ["pass", "unknown"]),
        (600, {}, "tick", ["unknown", "unknown"]),
        (600, {"updated_ns": 0}, "tick", ["pass", "pass"]),
        (600, {}, "pll", ["pass", "pass"]),
    ],
)
def test_a_slow_correction_whose_daemon_may_have_hung_is_no_pass(age, seen, cause, results):
    report = ntp(0, 400 * MS + age * 500_000, estimated_error_ns=400 * MS, **seen)
    slew = rate(1, 2000, CHRONYD, inferred=True, remaining_ns=400 * MS, cause=cause)
    run = judged(running(CHRONYD), report, slew)
    assert [run.verdict(rule)["result"] for rule in (RULE, "time-sync")] == results


def servo(offset_us, seconds):
    """The rates of a PI servo with phc2sys's gains and cap, one a second."""
    integral = 0
    for _ in range(seconds):
        wanted = offset_us + integral
        ppm = max(-100_000, min(100_000, wanted))
        integral += 0.3 * offset_us if ppm == wanted else 0
        offset_us -= ppm
        yield round(ppm)


def test_a_servo_is_judged_by_its_offset_wherever_the_run_ends():
    def result(offset_us, seconds):
        rates = [rate(n, ppm, PHC2SYS) for n, ppm in enumerate(servo(offset_us, seconds), 1)]
        return verdict(running(PHC2SYS), *rates, seconds=seconds)["result"]

    rng = random.Random(3)
    for _ in range(20):
        sign, seconds = rng.choice([-1, 1]), rng.randint(1, 12)
        small, large = sign * rng.randint(2000, 350_000), sign * rng.randint(2 * 10**6, 10**9)
        assert result(small, seconds) != "fail", (small, seconds)
        assert result(small, 20) == "pass", small
        assert result(large, seconds) == ("unknown" if seconds < 4 else "fail"), (large, seconds)


def test_each_setter_is_one_finding_with_its_worst():
    job = TOOL | {"comm": "job"}
    records = [
        rate(1, 2000, TOOL),
        rate(2, 0),
        rate(3, 9000, TOOL | {"pid": 8}),
        rate(4, 3000, job),
    ]
    found = judged(*START, *records).of("verdict", rule=RULE)
    assert [(v["key"], v["evidence"]["rate_ppb"], v["evidence"]["ongoing"]) for v in found] == [
        ("clock-rate: tool", 9000 * PPM, False),
        ("clock-rate: job", 3000 * PPM, True),
    ]


@pytest.mark.parametrize(
    ("keys", "records", "result"),
    [
        ("max_ppm: 20", [rate(1, 30, CHRONYD, remaining_ns=MS)], "fail"),
        ("max_ppm: 20", [rate(1, 5000, CHRONYD), rate(2, 0)], "fail"),
        ("max_ppm: 100000", [rate(1, -83_333, CHRONYD)], "pass"),
        ("max_slew: 1ms", [rate(1, 5000, CHRONYD), rate(2, 0)], "fail"),
        ("max_slew: 20s", [rate(1, 83_333, CHRONYD, remaining_ns=10 * SECOND)], "pass"),
    ],
)
def test_a_policy_sets_the_limits(policy, keys, records, result):
    assert verdict(*records, policy=policy(f"{RULE}, {keys}"))["result"] == result


def test_a_measurement_that_straddles_the_limit_proves_nothing():
    found = judged(rate(0, 900, error_ppb=300 * PPM)).verdict(RULE)
    assert found["result"] == "unknown"


@pytest.mark.parametrize(
    ("fields", "seconds", "result"),
    [
        ({"frequency_ppb": 5000}, 10, "skip"),
        ({"tick_ns": 11 * MS, "comm": "tool"}, 10, "fail"),
        ({"slew_ns": 2000 * SECOND}, 10, "fail"),
        ({"tick_ns": 9_167_000, "frequency_ppb": -33_000}, 5, "unknown"),
        ({"tick_ns": 9_167_000, "frequency_ppb": -33_000}, 20, "fail"),
    ],
)
def test_an_old_recording_is_judged_by_what_it_saw_set(fields, seconds, result):
    adjust = {"type": "clock.adjust", "count": 1} | CHRONYD | at(1) | fields
    assert judge(adjust, seconds=seconds).verdict(RULE)["result"] == result


def test_an_old_recording_shows_the_effective_rate_and_cannot_pass_a_policy(under):
    adjust = {"type": "clock.adjust", "count": 1, "tick_ns": 9_167_000, "frequency_ppb": -33_000}
    text = slowpath("report", "-", stdin=made_up(adjust).encode()).stdout
    assert "rate -83,333 ppm" in text and "-33.000" not in text
    assert under(RULE).verdict(RULE)["result"] == "unknown"


def test_a_total_of_adjustments_has_the_latest_rate():
    adjust = {"type": "clock.adjust", "count": 1} | CHRONYD
    text = recording(adjust | {"rate_ppb": 5}, adjust | {"rate_ppb": 9000 * PPM}, adjust)
    assert "3 adjustments, rate +9,000 ppm" in slowpath("report", "-", stdin=text.encode()).stdout


def test_numbers_of_any_size_are_survived():
    rng = random.Random(7)
    sizes = [0, 1, -1, 10**9, 2**63 - 1, -(2**63)]
    names = [f"{name}_ppb" for name in ("rate", "error", "set", "peak")]
    names += [f"{name}_ns" for name in ("span", "moved", "slew", "remaining")]
    for _ in range(10):
        records = [rate(n, 1, CHRONYD, **{k: rng.choice(sizes) for k in names}) for n in range(4)]
        records += [
            ntp(5, rng.choice(sizes), offset_ns=rng.choice(sizes), updated_ns=rng.choice(sizes))
        ]
        records += [
            {"type": "clock.step", "cause": "adjtimex", "delta_ns": rng.choice(sizes)}
            | at(6 + n)
            | rng.choice([CHRONYD, TOOL])
            for n in range(4)
        ]
        assert slowpath("report", "-", stdin=recording(*START, *records).encode()).returncode == 0


@pytest.fixture
def save(tmp_path):
    def write(name, *records):
        (tmp_path / name).write_text(recording(*records))
        return tmp_path / name

    return write


def test_report_shows_the_rate_and_who_set_it(save):
    path = save("run", *START, rate(6, -83_333, CHRONYD), rate(7, -83_334, CHRONYD, minor=True))
    text = slowpath("report", path).stdout
    (lane,) = (line for line in text.splitlines() if "Clock rate" in line)
    assert "up to -83,334 ppm, by chronyd" in lane
    assert lane.split("|")[1][:24].isspace() and " " not in lane.split("|")[1][26:]
    assert json.loads(slowpath("report", "--json", path).stdout)["clock"] == {
        "rate_ppb": -83_334 * PPM,
        "set_by": "chronyd",
        "max_error_ns": MS,
        "synchronized": True,
    }


def test_diff_finds_a_rate_that_is_new_or_much_worse(save, tmp_path):
    def status(old, new):
        return slowpath("diff", old, new).returncode

    healthy, fast = save("healthy", *START), save("fast", *START, rate(1, 2000, TOOL))
    faster = save("faster", *START, rate(1, -9000, TOOL))
    (tmp_path / "old").write_text(made_up(header={"kind": "check"}))
    assert [status(healthy, fast), status(fast, faster), status(faster, fast)] == [1, 1, 0]
    assert "2,000 ppm  9,000 ppm" in slowpath("diff", fast, faster).stdout
    assert [status(tmp_path / "old", healthy), status(tmp_path / "old", fast)] == [0, 3]
