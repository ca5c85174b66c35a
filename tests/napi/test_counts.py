# SPDX-License-Identifier: GPL-2.0-only
import pytest
from support import live
from support.kernels import native, needs, one_kernel, smoke
from support.live import both_modes
from support.records import MS, US

RULE = "irq-suspension-engaged"
PACKETS = 2000
ENDINGS = ("idle", "close", "timeout", "deferral", "disabled")


def serve(guest, settings, load="", options=""):
    """Run udpload on virtio-net in a guest, or on veth here. Returns the run and a totaller."""
    interface = "veth0" if guest.is_native else "eth0"
    tune = f"napiset {interface} {' '.join(map(str, settings))}"
    if not guest.is_native:
        guest.afterwards("napiset eth0 0 0 0")
    run = live.check(
        guest,
        f"{tune}; udpload peer {load}",
        f"--probe napi --interface {interface} {options}",
        before="with-veth" if guest.is_native else "",
    )
    return run, lambda field: run.total("napi.activity", field)


def outcome(run):
    verdict = run.verdict(RULE)
    return verdict["result"], verdict.get("evidence", {}).get("cause")


@needs("irq_suspension")
@pytest.mark.parametrize(
    ("settings", "prefer", "expected", "attach"),
    [
        ((0, 0, 0), 0, ("skip", None), "auto"),
        ((100, 50 * US, 0), 0, ("skip", None), "auto"),
        ((100, 50 * US, 0), 1, ("fail", "no_suspend_timeout"), "auto"),
        ((100, 50 * US, 0), 1, ("fail", "no_suspend_timeout"), "tracepoint"),
        ((0, 0, 20 * MS), 1, ("fail", "no_deferral"), "auto"),
        ((0, 0, 20 * MS), 1, ("fail", "no_deferral"), "tracepoint"),
    ],
    ids=lambda value: "-".join(map(str, value)) if isinstance(value, tuple) else None,
)
def test_rows_that_do_not_engage(guest, settings, prefer, expected, attach):
    """A server that catches up does poll, so this one starts a whole burst behind the sender."""
    load = f"prefer {prefer} gap_us 0 behind 1"
    run, total = serve(guest, settings, load, f"--attach {attach}")
    assert outcome(run) == expected
    assert run.status == {"fail": 1, "skip": 3}[expected[0]], "a skip leaves nothing judged"
    # The few over are ARP.
    assert PACKETS <= total("packets_softirq") + total("packets_busy_poll") < PACKETS + 10
    if prefer:
        assert total("packets_busy_poll") < PACKETS / 4
        assert PACKETS * 0.9 - run.end["lost"] <= total("batches") <= PACKETS
    else:
        assert total("packets_busy_poll") == total("batches") == total("suspends") == 0
    last = run.of("napi.settings")[-1]
    names = ("defer_hard_irqs", "gro_flush_timeout_ns", "irq_suspend_timeout_ns")
    assert tuple(last[name] for name in names) == settings


@needs("irq_suspension")
@native
@both_modes
@pytest.mark.parametrize("stalls", [0, 4])
def test_rows_that_engage(guest, attach, stalls):
    run, total = serve(guest, (100, 50 * US, 20 * MS), f"stalls {stalls}", f"--attach {attach}")
    assert outcome(run) == ("pass", "engaged")
    assert total("packets_busy_poll") > PACKETS / 4
    assert total("suspends") == sum(total(f"resumes_{ending}") for ending in ENDINGS) > 0
    assert total("suspends") == sum(sum(r["durations"].values()) for r in run.of("napi.activity"))
    assert len(run.of("napi.resume")) == total("resumes_timeout")
    # A 50 us timer can win just as a stall begins; the next test counts them exactly.
    assert total("resumes_timeout") > 0 or not stalls


@needs("irq_suspension")
@live.both_modes_one_smoke
def test_planted_stalls_are_exactly_the_safety_timeouts(guest, attach):
    """With timers so long that a busy host cannot add a stall, or let the short one win."""
    load = "bursts 3 burst 20 gap_us 0 work_us 2000 stalls 2 stall_ms 2500"
    run, total = serve(guest, (2, 200 * MS, 1500 * MS), load, f"--attach {attach} --transitions")
    timeouts = run.of("napi.resume", reason="timeout")
    assert len(timeouts) == total("resumes_timeout") == 2
    assert all(timeout["duration_ns"] >= 1499 * MS for timeout in timeouts)
    assert len(run.of("napi.suspend")) == len(run.of("napi.resume")) == total("suspends")
    assert total("resumes_idle") >= 2 and total("resumes_close") == 1
    assert total("suspended_ns") >= sum(r["duration_ns"] for r in run.of("napi.resume"))


@needs("irq_suspension")
@native
def test_light_load_does_not_fail(guest):
    run, total = serve(guest, (100, 50 * US, 200 * MS), "bursts 120 burst 1 pause_ms 10 work_us 0")
    assert outcome(run) == ("pass", "engaged")
    assert total("packets_busy_poll") < total("packets_softirq")


@needs("irq_suspension")
@one_kernel
@native
@pytest.mark.parametrize(
    ("timeout", "load", "expected"),
    [
        (0, "", ("fail", "no_suspend_timeout")),
        (0, "usecs 50", ("skip", "deliberate_busy_poll")),
        (20 * MS, "prefer 0", ("fail", "nobody_prefers")),
    ],
)
def test_what_the_epoll_set_asks_for_decides(guest, timeout, load, expected):
    run, _ = serve(guest, (100, 50 * US, timeout), f"bursts 2 {load}")
    assert outcome(run) == expected


@smoke
def test_packets_are_counted_by_context_in_every_namespace(guest):
    guest.afterwards("echo 0 > /sys/class/net/eth0/threaded")
    load = "udpload peer prefer 0 bursts 1 work_us 0"
    run = live.check(
        guest, f"{load}; echo 1 > /sys/class/net/eth0/threaded; {load}", "--probe napi"
    )
    assert 200 <= run.total("napi.activity", "packets_softirq", interface="eth0") < 210
    assert 200 <= run.total("napi.activity", "packets_thread", interface="eth0") < 210
    assert run.total("napi.activity", "packets_busy_poll") == 0
    assert run.of("napi.settings", interface="eth0")[-1]["threaded"] == "on"
    here, there = (run.of("napi.settings", interface=name)[0] for name in ("eth0", "eth1"))
    assert here["net_ns"] != there["net_ns"]

    verdict = run.verdict(RULE, result="skip")
    lacks_suspension = not guest.has("irq_suspension")
    assert ("has no IRQ suspension" in verdict["reason"]) == lacks_suspension
    assert ("irq_suspend_timeout_ns" not in here) == lacks_suspension
    assert ("suspends" not in run.of("napi.activity")[0]) == lacks_suspension
