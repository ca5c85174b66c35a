# SPDX-License-Identifier: GPL-2.0-only
"""Showing and applying settings, on this machine's kernel."""

import pytest
from support.kernels import native_only
from support.records import MS, US, Recording

pytestmark = native_only

UNTUNED, SUSPENDING, PREFERRING = (0, 0, 0), (100, 20 * US, 20 * MS), (0, 64, 1)


@pytest.mark.parametrize(
    ("mode", "queue", "epoll"),
    [
        ("base", UNTUNED, UNTUNED),
        ("defer", (100, 20 * US, 0), UNTUNED),
        ("napibusy", (100, 200 * US, 0), (64, 64, 1)),
        ("fullbusy", (100, 5 * MS, 0), (1000, 64, 1)),
        ("suspend", SUSPENDING, PREFERRING),
    ],
)
def test_each_mode_is_applied_and_undone(box, mode, queue, epoll):
    box.run("napiset veth0 1 2 3")
    pid = box.server(orders="set own 4 5 0 set")
    box.tune(f"--interface veth0 --mode {mode} --pid {pid}")
    assert (box.queues(), box.sets()) == ([queue], [epoll, epoll])
    box.tune("--undo")
    assert (box.queues(), box.sets()) == ([(1, 2, 3)], [(4, 5, 0), UNTUNED])
    assert not box.has_state()


def test_the_probe_reads_what_tune_wrote_and_each_value_can_be_overridden(box):
    pid = box.server()
    box.tune(f"""--interface veth0 --mode base --pid {pid} --defer-hard-irqs 7 \
        --gro-flush-timeout 50µs --irq-suspend-timeout '5 s' \
        --busy-poll-usecs 9 --busy-poll-budget 1,000 --prefer-busy-poll on""")
    assert box.sets() == [(9, 1000, 1)]
    (shown,) = box.records("--interface veth0")
    traced = Recording(box.run("slowpath trace --json --probe napi --duration 10ms"))
    (seen,) = traced.of("napi.settings", napi_id=shown["napi_id"])
    wanted = {"defer_hard_irqs": 7, "gro_flush_timeout_ns": 50 * US}
    assert seen.items() >= (wanted | {"irq_suspend_timeout_ns": 5000 * MS}).items()


def test_one_value_changes_and_the_others_stay(box):
    pid = box.server()
    box.tune(f"--interface veth0 --mode suspend --pid {pid}")
    box.tune(f"--interface veth0 --irq-suspend-timeout 80ms --pid {pid}")
    assert (box.queues(), box.sets()) == ([(100, 20 * US, 80 * MS)], [PREFERRING])
    box.tune("--interface veth0 --irq-suspend-timeout 0")
    assert box.queues() == [(100, 20 * US, 0)]


def test_it_shows_the_settings_and_what_they_were(box):
    pid = box.server()
    assert "defer-hard-irqs 0, gro-flush-timeout 0, irq-suspend-timeout 0\n" in box.tune("").stdout
    box.tune(f"--interface veth0 --mode suspend --pid {pid}")
    queue, epoll, advice = box.tune("").stdout.splitlines()
    assert queue.startswith("veth0 (NAPI ") and queue.endswith("irq-suspend-timeout 20 ms (was 0)")
    assert epoll == (
        f"epolls (pid {pid}) epoll fd 3: "
        "busy-poll-usecs 0, busy-poll-budget 64 (was 0), prefer-busy-poll on (was off)"
    )
    assert "--undo" in advice
    unprivileged = "setpriv --reuid 65534 --inh-caps -all /proc/self/fd/3 tune 3<$(which slowpath)"
    assert box.run(unprivileged).stdout.endswith("irq-suspend-timeout 20 ms\n")


def test_a_dry_run_shows_the_change_and_makes_none(box):
    pid = box.server()
    arguments = f"--interface veth0 --mode suspend --pid {pid}"
    shown = box.tune(f"{arguments} --dry-run").stdout
    assert "irq-suspend-timeout 0 -> 20 ms" in shown and "prefer-busy-poll off -> on" in shown
    assert shown.endswith("Would change 1 queue and 1 epoll set.\n")
    box.run("slowpath tune --interface veth0 --mode suspend --dry-run -- touch ran; [ ! -e ran ]")
    assert (box.queues(), box.sets()) == ([UNTUNED], [UNTUNED])
    box.run("[ ! -e /run/slowpath-tune ]")

    queue, epoll = box.records(arguments)
    assert (queue["action"], queue["old_defer_hard_irqs"], queue["defer_hard_irqs"]) == (
        "set",
        0,
        100,
    )
    assert (epoll["pid"], epoll["fd"], epoll["prefer_busy_poll"]) == (pid, 3, True)
    assert [r["action"] for r in box.records(arguments)] == ["unchanged"] * 2
    assert [r["action"] for r in box.records("--undo --dry-run")] == ["planned"] * 2
    assert (box.queues(), box.sets()) == ([SUSPENDING], [PREFERRING])


def test_one_instance_of_several(box):
    box.add_device("many", 3)
    second = box.records("--interface many")[1]["napi_id"]
    box.tune(f"--interface many --napi-id {second} --mode suspend")
    assert box.queues("many") == [UNTUNED, SUSPENDING, UNTUNED]
    assert "use --napi-id to choose from many (NAPI" in box.refused(
        "--interface many --queue 1 --mode defer"
    )
    assert "has no NAPI instance 1;" in box.refused("--interface many --napi-id 1 --mode defer")
    box.tune("--interface veth0 --queue 0 --mode suspend")
    assert box.queues() == [SUSPENDING]


def test_a_pid_covers_its_workers_and_no_other_process(box):
    master, _ = box.server("master", "fork worker 0"), box.server("other")
    box.tell("worker", "set fork deeper 0")
    box.tell("deeper", "set")
    box.tune(f"--mode suspend --pid {master}")
    assert (box.sets("deeper"), box.sets("other")) == ([PREFERRING] * 2, [UNTUNED])
    assert box.queues() == [UNTUNED]
    box.tune("--mode suspend --comm epolls")
    assert box.sets("other") == [PREFERRING]
    box.tune("--undo")
    assert box.sets("deeper") + box.sets("other") == [UNTUNED] * 3


def test_a_process_brings_its_own_network_namespace(box):
    box.run("""
        ip netns exec peer sh -ec 'ip link set veth1 down; ip link set veth1 name veth0
            ethtool -K veth0 gro on; ip link set veth0 up'
    """)
    inside = "nsenter --net=/run/netns/peer"
    pid = box.server(before=inside)
    shown = box.tune(f"--interface veth0 --mode suspend --pid {pid}").stdout
    assert shown.startswith("in network namespace ")
    assert (box.queues(), box.queues(before=inside)) == ([UNTUNED], [SUSPENDING])
    box.tell("server", "exit")
    box.status("server")
    box.tune("--undo")
    assert box.queues(before=inside) == [UNTUNED]


def test_a_policy_gives_the_settings_and_later_entries_win(box):
    box.add_device("many", 2)
    box.run("cp $(which epolls) cache")
    box.background("cache", "./cache cache")
    box.tell("cache", "set")
    pid = box.server()
    box.run("""cat > policy.yaml <<END
version: 1
tune:
  - {interface: veth0, mode: suspend, comm: cache}
  - {interface: many, mode: napibusy}
  - {interface: veth0, gro_flush_timeout: 50us}
END""")
    box.tune("--policy policy.yaml")
    assert box.queues() + box.queues("many") == [(100, 50 * US, 20 * MS), *[(100, 200 * US, 0)] * 2]
    assert (box.sets("cache"), box.sets()) == ([PREFERRING], [UNTUNED])
    box.tune("--policy policy.yaml --undo")
    assert box.queues() + box.queues("many") + box.sets("cache") == [UNTUNED] * 4
    box.tune(f"--policy policy.yaml --pid {pid}")
    assert (box.sets("cache"), box.sets()) == ([PREFERRING], [(64, 64, 1)])


def test_what_cannot_work_is_refused_and_nothing_changes(box):
    pid = box.server(orders="")
    box.run("ip link add plain type veth; ip link set plain up; ip link add unlit type veth")
    suspend = "--interface veth0 --mode suspend"
    for arguments, words in {
        f"{suspend} --defer-hard-irqs 0": "must both be above 0",
        f"{suspend} --gro-flush-timeout 20ms": "must be longer than gro-flush-timeout",
        f"{suspend} --prefer-busy-poll off --pid {pid}": "prefer-busy-poll must be on",
        "--interface veth0 --irq-suspend-timeout 80ms": "change those too, or give a --mode",
        f"{suspend} --pid {pid}": f"no process at or below pid {pid} has an epoll set",
        f"{suspend} --pid 99999": "there is no process 99999",
        f"{suspend} --comm absent": "there is no process named absent",
        f"{suspend} --cgroup /absent": "there is no process in cgroup /absent",
        "--interface absent --mode defer": "there is no interface absent",
        "--interface veth0:1 --mode defer": "there is no interface veth0:1",
        "--interface lo --mode defer": "lo is loopback",
        "--interface plain --mode defer": "ethtool -K plain gro on",
        "--interface unlit --mode defer": "unlit is down",
    }.items():
        assert words in box.refused(arguments)
    assert "CAP_NET_ADMIN" in box.refused(suspend, "setpriv --bounding-set -net_admin")
    assert box.queues() == [UNTUNED] and not box.has_state()


def test_it_warns_of_other_traffic_on_the_queues(box):
    pid = box.server()
    arguments = f"--interface veth0 --mode suspend --pid {pid} --dry-run"
    box.run("ip link set lo up; echo 0 > /proc/sys/net/ipv4/conf/veth0/forwarding")
    holding = "bash -c 'exec 3<>/dev/udp/{0}/9; : > {0}; exec sleep 600'"
    box.background("local", holding.format("127.0.0.1"))
    box.until("[ -e 127.0.0.1 ]")
    assert "other traffic" not in box.tune(arguments).stderr
    other = box.background("other", holding.format("192.0.2.2"))
    box.until("[ -e 192.0.2.2 ]")
    warning = box.tune(arguments).stderr
    assert "can wait up to 20 ms" in warning and f"(pid {other})" in warning
    assert "other traffic" not in box.tune(f"{arguments} --pid {other}").stderr
    box.run("echo 1 > /proc/sys/net/ipv4/conf/veth0/forwarding")
    assert "veth0 forwards packets" in box.tune(arguments).stderr
    assert box.tune("--interface veth0 --mode base").stderr == ""
    assert "add --pid or --comm" in box.tune("--interface veth0 --mode suspend").stderr


def test_a_process_name_stays_text(box):
    box.run(r"""cp $(which epolls) "$(printf 'a) 1 \033[2J')" """)
    pid = box.background("odd", "./a\\)* odd")
    box.tell("odd", "set")
    assert box.tune(f"--mode suspend --pid {pid}").stdout.startswith("a) 1 \\x1b[2J (pid")
    assert box.sets("odd") == [PREFERRING]
