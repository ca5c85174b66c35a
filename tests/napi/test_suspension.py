# SPDX-License-Identifier: GPL-2.0-only
"""N1 to N10: the first broken link. Private veths serve in a guest and on this machine alike."""

import shlex

import pytest
from support import live
from support.doctor import diagnose, examine
from support.kernels import lacks, native, native_only, needs, one_kernel
from support.records import MS, US, judge

READY, ENGAGED = "irq-suspension-ready", "irq-suspension-engaged"
TUNED = f"100 {50 * US} {20 * MS}"
TWO_QUEUES = """
    ip link add twin0 numrxqueues 2 numtxqueues 2 type veth \
        peer name twin1 numrxqueues 2 numtxqueues 2 netns peer
    ethtool -K twin0 gro on rx-udp-gro-forwarding on >/dev/null
    ip netns exec peer ethtool -K twin1 tso off >/dev/null
    ip address add 198.51.100.1/24 dev twin0; ip link set twin0 up
    ip -netns peer address add 198.51.100.2/24 dev twin1; ip -netns peer link set twin1 up
"""


def holding(setup, sockets):
    """A prefix that runs a command beside an epoll set, in a network of their own."""
    script = f'ip link set lo up\n{setup}\nexec epollset {sockets} "$@"'
    return f"with-veth sh -ec {shlex.quote(script)} sh"


def findings(run, rule, cause):
    return [v for v in run.of("verdict", rule=rule) if v.get("evidence", {}).get("cause") == cause]


def own_finding(report, cause, interface="veth0"):
    """Other programs on this machine may have veths too, so go by the test's epoll set."""
    (held,) = report.of("napi.epoll", comm="epollset", interface=interface)
    (found,) = (
        v for v in findings(report, READY, cause) if v["evidence"]["napi_id"] == held["napi_id"]
    )
    return found, held


def serve(guest, settings, load, options=""):
    script = f"napiset veth0 {settings}; udpload peer {load}"
    return live.check(guest, script, f"--probe napi --interface veth0 {options}", "with-veth")


@native_only
@pytest.mark.parametrize(
    ("settings", "cause", "result", "words"),
    [
        (f"100 {50 * US} 0", "no_suspend_timeout", "fail", "so it never suspends"),
        (
            f"0 {50 * US} {20 * MS}",
            "no_deferral",
            "fail",
            "defer-hard-irqs is 0, so its interrupts",
        ),
        (f"100 0 {20 * MS}", "no_deferral", "fail", "gro-flush-timeout is 0, so its interrupts"),
        (TUNED, "ready", "pass", "suspends them for up to 20 ms"),
    ],
    ids=["n1-no-timeout", "n2-no-defer", "n2-no-gro-timeout", "whole"],
)
def test_n1_n2_doctor_finds_the_missing_setting(guest, settings, cause, result, words):
    report = examine(guest, holding(f"napiset veth0 {settings}", "peer 192.0.2.1 udp 1 1"))
    verdict, _ = own_finding(report, cause)
    assert verdict["result"] == result and words in verdict["reason"]


@needs("irq_suspension")
@one_kernel
def test_n3_nobody_prefers_busy_polling(guest):
    report = examine(guest, holding(f"napiset veth0 {TUNED}", "peer 192.0.2.1 udp 1 0"))
    verdict, held = own_finding(report, "nobody_prefers")
    assert (
        f"epollset (pid {held['pid']}) reads it through epoll fd {held['fd']}" in verdict["reason"]
    )
    assert report.status == 1

    run = serve(guest, TUNED, "bursts 1 prefer 0 linger_ms 3000", "--interval 200ms")
    (verdict,) = findings(run, ENGAGED, "nobody_prefers")
    assert "udpload (pid" in verdict["reason"] and "through epoll fd" in verdict["reason"]


@native_only
@pytest.mark.parametrize(
    ("setup", "sockets", "cause"),
    [
        ("", "- 127.0.0.1 udp", "loopback"),
        ("", "- 192.0.2.1 tcp", "loopback"),
        ("", "- ::ffff:127.0.0.1 tcp", "loopback"),
        ("ethtool -K veth0 gro off >/dev/null", "peer 192.0.2.1 tcp", "no_napi_id"),
    ],
)
def test_n4_the_sockets_have_no_napi_id(guest, setup, sockets, cause):
    report = examine(guest, holding(setup, f"{sockets} 2 1"))
    (verdict,) = (v for v in findings(report, READY, cause) if "epollset" in v["subject"])
    assert verdict["result"] == "fail" and "they have no NAPI id" in verdict["reason"]


@native_only
def test_n4_a_server_that_starts_during_a_check_is_found(guest):
    wait = "sh -c 'until grep -q socket[s].: out.jsonl; do sleep 0.05; done'"
    command = f"{holding('', '- 127.0.0.1 tcp 1 1')} {wait}"
    run = live.check(guest, command, "--probe napi --interval 100ms -o out.jsonl")
    assert any("epollset" in verdict["subject"] for verdict in findings(run, ENGAGED, "loopback"))


@needs("irq_suspension")
@one_kernel
@native
def test_n5_one_epoll_set_holds_sockets_from_two_queues(guest):
    setup = f"{TWO_QUEUES} napiset twin0 {TUNED}"
    report = examine(guest, holding(setup, "peer 198.51.100.1 udp 48 1"))
    verdicts = findings(report, READY, "set_spans_queues")
    assert [(v["result"], v["evidence"]["queues"]) for v in verdicts] == [("fail", 2)] * 2
    assert "only the queue of its latest event" in verdicts[0]["reason"]
    assert "SO_INCOMING_NAPI_ID" in verdicts[0]["remedy"]


@needs("irq_suspension")
@live.both_modes
def test_n6_the_suggested_timeout_covers_the_batches_seen(guest, attach):
    slow = "bursts 8 burst 3 gap_us 0 work_us 150000"
    run = serve(guest, f"100 {50 * US} {5 * MS}", slow, f"--attach {attach}")
    (verdict,) = findings(run, ENGAGED, "safety_timeouts")
    longest, suggested = (
        verdict["evidence"][f"{n}_ns"] for n in ("longest_batch", "suggested_timeout")
    )
    assert 140 * MS < longest < suggested <= longest * 1.25 + MS
    assert longest < run.end["duration_ns"] / 3
    assert f"--irq-suspend-timeout {suggested // 10**6}ms" in verdict["remedy"]


@needs("irq_suspension")
@one_kernel
def test_n6_waiting_for_traffic_is_not_part_of_a_batch(guest):
    run = serve(guest, f"2 {50 * US} {20 * MS}", "bursts 2 burst 3 work_us 0 pause_ms 3000")
    batches = [r["longest_batch_ns"] for r in run.of("napi.activity") if "longest_batch_ns" in r]
    assert batches and max(batches) < 3000 * MS


@needs("irq_suspension")
@one_kernel
def test_n7_epoll_wait_with_timeout_0_suspends_but_never_polls(guest):
    run = live.lossless(lambda: serve(guest, TUNED, "bursts 1 timeout_ms 0"))
    (verdict,) = findings(run, ENGAGED, "never_polls")
    assert "suspends this queue but never polls or resumes it" in verdict["reason"]
    assert verdict["result"] == "fail"


@native_only
@pytest.mark.parametrize("repaired", [False, True])
def test_n8_a_link_bounce_loses_the_settings(guest, repaired):
    tune = f"napiset twin0 {TUNED}"
    bounce = f"ip link set twin0 down; ip link set twin0 up; {tune if repaired else ''}"
    prepared = shlex.quote(f'{TWO_QUEUES.replace("queues 2", "queues 1")} {tune}; exec "$@"')
    run = live.check(
        guest, bounce, "--probe napi --interface twin0", f"with-veth sh -ec {prepared} sh"
    )
    # An earlier test's namespace may not be gone yet, and has lower ids.
    *_, old, new = sorted({settings["napi_id"] for settings in run.of("napi.settings")})
    verdicts = findings(run, ENGAGED, "settings_lost")
    assert (run.status, len(verdicts)) == ((3, 0) if repaired else (1, 1)), "no traffic came"
    if not repaired:
        assert f"NAPI {new} replaced NAPI {old}" in verdicts[0]["reason"]
        assert "--interface twin0 --defer-hard-irqs 100" in verdicts[0]["remedy"]


@native_only
def test_n9_deferral_on_every_queue_and_a_poller_on_one(guest):
    setup = f"{TWO_QUEUES} napiset twin0 2 {3 * MS} {20 * MS}"
    report = examine(guest, holding(setup, "peer 198.51.100.1 udp 1 1"))
    _, held = own_finding(report, "ready", "twin0")
    twins = {
        r["napi_id"] for r in report.of("napi.settings", net_ns=held["net_ns"], interface="twin0")
    }
    (other,) = (
        v for v in findings(report, READY, "no_traffic") if v["evidence"]["napi_id"] in twins
    )
    assert "a packet can wait up to 3 ms" in other["reason"] and other["result"] == "skip"


def queue(napi_id, gro_ns, suspend_ns):
    return {"type": "napi.settings", "interface": "eth0", "napi_id": napi_id} | {
        "defer_hard_irqs": 2,
        "gro_flush_timeout_ns": gro_ns,
        "irq_suspend_timeout_ns": suspend_ns,
    }


def poller(**fields):
    return {"type": "napi.epoll", "pid": 9, "comm": "server", "prefer_busy_poll": True} | fields


@pytest.mark.parametrize(
    ("wait", "packets", "result"),
    [(5 * MS, 900, "fail"), (5 * MS, 3, "skip"), (20 * US, 900, "skip")],
)
def test_n9_fails_only_when_traffic_waits_long(wait, packets, result):
    activity = {"type": "napi.activity", "interface": "eth0", "napi_id": 2}
    run = judge(
        queue(1, wait, 20 * MS),
        queue(2, wait, 0),
        poller(interface="eth0", napi_id=1),
        activity | {"packets_busy_poll": 0, "packets_softirq": packets},
    )
    (verdict,) = findings(run, ENGAGED, "defers_without_poller")
    assert (verdict["result"], verdict["evidence"]["wait_ns"]) == (result, wait)


def test_n4_a_set_for_local_clients_beside_a_working_one_is_no_failure():
    local = poller(fd=5, sockets="loopback")
    working = [queue(1, 50 * US, 20 * MS), poller(interface="eth0", napi_id=1)]
    assert (diagnose(local).status, diagnose(local, *working).status) == (1, 0)


def why_not_ready_when_threaded(guest):
    guest.afterwards("echo 0 > /sys/class/net/eth0/threaded")
    guest.run("echo 1 > /sys/class/net/eth0/threaded")
    report = examine(guest)
    assert "threaded on" in report.shown and report.status == 0
    return report.verdict(READY, result="skip")["reason"]


@needs("irq_suspension")
@one_kernel
def test_n10_threaded_napi_is_named(guest):
    assert "This kernel has no IRQ suspension" not in why_not_ready_when_threaded(guest)


@lacks("irq_suspension")
def test_n10_a_kernel_without_suspension_is_named(guest):
    assert "This kernel has no IRQ suspension" in why_not_ready_when_threaded(guest)


def test_n10_a_thread_that_busy_polls_leaves_nothing_to_suspend():
    run = judge(queue(1, 50 * US, 20 * MS) | {"threaded": "busy_poll"})
    assert findings(run, ENGAGED, "threaded_busy_poll")[0]["result"] == "skip"
