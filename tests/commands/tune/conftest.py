# SPDX-License-Identifier: GPL-2.0-only
"""The `box` fixture: a small host for tune to change, which vanishes with the test."""

import json
import shlex

import pytest
from support.records import Recording

QUEUE_VALUES = ("defer_hard_irqs", "gro_flush_timeout_ns", "irq_suspend_timeout_ns")


class Box:
    """Network, mount and pid namespaces with with-veth's devices, and an empty /run to work in."""

    state = "/run/slowpath-tune/saved.json"

    def __init__(self, guest):
        self.guest = guest
        self.init = guest.run("""
            rm -f box.up
            with-veth unshare --pid --fork --mount-proc \
                bash -c 'sleep 600 & : > box.up; wait' >/dev/null 2>&1 &
            until [ -e box.up ]; do kill -0 $!; sleep 0.01; done
            cat /proc/$!/task/$!/children
        """).stdout.strip()
        guest.afterwards(f"kill -KILL {self.init}")

    def run(self, script, check=True):
        inner = shlex.quote(f"cd /run\n{script}")
        return self.guest.run(f"nsenter -t {self.init} -n -m -p bash -ec {inner}", check, 90)

    def tune(self, arguments):
        return self.run(f"slowpath tune {arguments}")

    def records(self, arguments):
        return Recording(self.tune(f"--json {arguments}")).of("tune.setting")

    def refused(self, arguments, before=""):
        """The message of a tune that could not run."""
        done = self.run(f"{before} slowpath tune {arguments}", check=False)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def queues(self, interface="veth0", before=""):
        """Each NAPI instance's values, in the order of their ids."""
        done = self.run(f"{before} slowpath tune --json --interface {interface}")
        shown = Recording(done).of("tune.setting")
        return [tuple(queue[name] for name in QUEUE_VALUES) for queue in shown]

    def add_device(self, name, queues):
        sizes = f"numrxqueues {queues} numtxqueues {queues}"
        self.run(f"""
            ip link add {name} {sizes} type veth peer name {name}p {sizes}
            ethtool -K {name} gro on; ip link set {name} up; ip link set {name}p up
        """)

    def has_state(self):
        return self.run(f"test -e {self.state}", check=False).returncode == 0

    def until(self, condition):
        self.run(f"until {condition}; do sleep 0.01; done")

    def background(self, name, command):
        """Start a command, and give its pid. NAME.log gets its output, NAME.status its status."""
        return int(
            self.run(f"""
                ({command} >{name}.log 2>&1 & echo $! >{name}.pid
                 status=0; wait $! || status=$?; echo $status >{name}.status) >/dev/null 2>&1 &
                until [ -s {name}.pid ]; do sleep 0.01; done; cat {name}.pid
            """).stdout
        )

    def status(self, name):
        self.until(f"[ -s {name}.status ]")
        return int(self.run(f"cat {name}.status").stdout)

    def server(self, name="server", orders="set", before=""):
        """Start epolls, and give its pid."""
        self.background(name, f"{before} epolls {name}")
        return self.tell(name, orders)["pid"]

    def tell(self, name, orders=""):
        wait = f"until [ -p {name}.in ]; do sleep 0.01; done"
        return json.loads(self.run(f"{wait}; echo {orders} >{name}.in; cat {name}.out").stdout)

    def sets(self, name="server", orders=""):
        """The values that the process itself reads from each of its sets."""
        return [tuple(values) for values in self.tell(name, orders)["sets"].values()]


@pytest.fixture
def box(guest):
    return Box(guest)
