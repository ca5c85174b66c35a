# SPDX-License-Identifier: GPL-2.0-only
"""What differs between kernels and drivers."""

import json

import pytest
from support.kernels import lacks, needs, one_kernel, smoke
from support.records import MS, US, Recording


@lacks("irq_suspension")
@smoke
def test_a_kernel_without_suspension_says_so_and_does_what_it_can(guest):
    guest.afterwards("slowpath tune --undo; echo exit >old.in; cat old.out; rm old.*")
    tell = "echo {} >old.in; cat old.out"
    started = guest.run(f"epolls old & until [ -p old.in ]; do :; done; {tell.format('set')}")
    tune = f"slowpath tune --interface eth0 --pid {json.loads(started.stdout)['pid']}"

    def after(command):
        done = guest.run(
            f"""
            status=0; {command} >/dev/null || status=$?
            cat /sys/class/net/eth0/{{napi_defer_hard_irqs,gro_flush_timeout}}; {tell.format("")}
            exit $status""",
            check=False,
        )
        defer, gro, answer = map(json.loads, done.stdout.splitlines())
        return (done.returncode, defer, gro, answer["sets"]["3"]), done.stderr

    untouched = (2, 0, 0, [0, 0, 0])
    state, message = after(f"{tune} --mode suspend")
    assert state == untouched and "this kernel has no IRQ suspension" in message
    state, message = after(f"{tune} --mode defer --queue 0")
    assert state == untouched and "one setting for all the queues" in message
    state, message = after(f"{tune} --mode napibusy")
    if not guest.has("epoll_busy_poll"):
        assert state == untouched and "cannot make an epoll set busy poll" in message
    else:
        assert state == (0, 100, 200 * US, [64, 64, 1])
    assert after(f"{tune} --mode defer")[0] == (0, 100, 20 * US, [0, 0, 0])
    assert after("slowpath tune --undo")[0] == (0, 0, 0, [0, 0, 0])

    # nsenter leaves /sys showing the devices of the first namespace.
    shown = guest.run("""
        nsenter --net=/run/netns/peer slowpath tune --interface eth1 --mode defer >/dev/null
        ip netns exec peer cat /sys/class/net/eth1/napi_defer_hard_irqs; slowpath tune --undo >&2
        ip netns exec peer cat /sys/class/net/eth1/napi_defer_hard_irqs
    """)
    assert shown.stdout.split() == ["100", "0"]


@needs("irq_suspension", "numbered_queues")
def test_a_numbered_queue_is_restored_once_its_link_is_back(guest):
    guest.afterwards("ip link set eth0 up; slowpath tune --undo")
    tune = "slowpath tune --json --interface eth0"
    (queue,) = Recording(guest.run(f"{tune} --queue 0 --mode suspend")).of("tune.setting")
    assert (queue["queue"], queue["irq_suspend_timeout_ns"]) == (0, 20 * MS)
    assert "it has eth0 queue 0 (NAPI" in guest.run(f"{tune} --queue 1", check=False).stderr

    down = guest.run("ip link set eth0 down; slowpath tune --undo", check=False)
    assert down.returncode == 2 and "eth0 is down" in down.stderr
    undone = Recording(guest.run("ip link set eth0 up; slowpath tune --json --undo"))
    assert undone.of("tune.setting", action="restored", old_irq_suspend_timeout_ns=20 * MS)


@needs("irq_suspension")
@one_kernel
@pytest.mark.parametrize(
    ("cgroup", "option"),
    [
        ("web", "--mode suspend --cgroup web/"),
        ("web.service", "--mode suspend --unit web"),
        ("lxc.payload.web", "--mode suspend --container web"),
        ("web.service", "--policy unit.yaml"),
        ("lxc.payload.web", "--policy container.yaml"),
    ],
)
def test_a_cgroup_chooses_the_processes(guest, cgroup, option):
    guest.afterwards(f"""
        slowpath tune --undo
        for name in inside outside; do echo exit >$name.in; cat $name.out; rm $name.*; done
        cd /sys/fs/cgroup; until rmdir {cgroup}/worker; do sleep 0.1; done; rmdir {cgroup}
    """)
    done = guest.run(f"""
        mkdir -p /sys/fs/cgroup/{cgroup}/worker
        values='busy_poll_budget: 64, prefer_busy_poll: on'
        for key in unit container; do
            echo "{{version: 1, tune: [{{$key: web, $values}}]}}" > $key.yaml
        done
        epolls outside & epolls inside & echo $! > /sys/fs/cgroup/{cgroup}/worker/cgroup.procs
        tell() {{ until [ -p $1.in ]; do :; done; echo $2 >$1.in; cat $1.out; }}
        {{ tell inside set; tell outside set; slowpath tune {option}; }} >&2
        tell inside; tell outside
    """)
    sets = [json.loads(line)["sets"]["3"] for line in done.stdout.splitlines()]
    assert sets == [[0, 64, 1], [0, 0, 0]]
