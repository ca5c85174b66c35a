# SPDX-License-Identifier: GPL-2.0-only
"""serve follows each workload apart, at any uptime and however many processes it has."""

import os

import pytest
from commands.serve.harness import Server, reads, until
from support.kernels import native_only

RULE = "vdso-fallbacks"


def failing(server):
    return {v["evidence"]["comm"] for v in server.verdicts(RULE) if v["result"] == "fail"}


class Parent:
    """A shell for --pid to follow, which runs what it is told to."""

    def __init__(self, guest):
        self.guest = guest
        self.pid = guest.run("""rm -f orders done; mkfifo orders
            bash <>orders &>/dev/null & echo $!""").stdout.strip()
        guest.afterwards(f"kill {self.pid} || true")

    def run(self, command):
        self.guest.run(f"""echo '{command}; touch done' >orders
            until [ -e done ]; do sleep 0.02; done; rm done""")


@native_only
def test_a_second_workload_that_fails_is_logged_counted_and_recorded(guest):
    parent = Parent(guest)
    server = Server(guest, f"--probe vdso --pid {parent.pid} --flight-dir flight")
    for count, name in enumerate(("first", "second"), 1):
        parent.run(reads(name, 20_000))
        server.wait(lambda m, n=count: m.total("rule_failures_total", rule=RULE) == n)
        server.wait(lambda m, n=count: m.total("flight_recordings_total", result="written") == n)
        assert f"{RULE} fails for {name}" in server.log()
    assert failing(server) == {"first", "second"}
    assert len(server.replay(server.recordings()[1]).of("verdict", rule=RULE)) == 2
    (labels, _), *_ = server.metrics().of("clock_syscalls_total", comm="second")
    assert labels["workload"].startswith("second")


@native_only
def test_a_burst_fails_for_as_long_as_the_window_holds_it(guest):
    """After 13 s, an average over the window would be under the limit."""
    name = f"burst{os.getpid()}"
    server = Server(guest, f"--probe vdso --comm {name}")
    guest.run(reads(name, 12_000))
    server.wait_for_result(RULE, "fail")
    metrics = server.wait(lambda metrics: metrics.total("window_seconds") > 13)
    assert (metrics.results(RULE), metrics.total("rule_failures_total", rule=RULE)) == (["fail"], 1)
    assert server.verdicts(RULE)[0]["evidence"]["ongoing"] is False


@native_only
def test_a_pid_that_has_ended_is_unknown(guest):
    parent = Parent(guest)
    server = Server(guest, f"--probe vdso --pid {parent.pid} --window 500ms")
    server.wait_for_result(RULE, "pass")
    guest.run(f"kill {parent.pid}")
    server.wait_for_result(RULE, "unknown")
    assert f"matched --pid {parent.pid}" in server.verdicts(RULE)[0]["reason"]


@native_only
@pytest.mark.parametrize(
    ("clock", "result"), [(3, "pass"), (1, "fail")], ids=["cpu-time", "monotonic"]
)
def test_more_workers_than_the_history_holds_get_the_right_verdict(guest, clock, result):
    name = f"many{os.getpid()}"
    server = Server(guest, f"--probe vdso --comm {name} --history-size 512K", interval="1s")
    guest.run(
        f"for n in $(seq 1000); do clockreads name {name} syscall clock_gettime {clock} 100; done"
    )
    server.wait_for_calls(name, 100_000)
    counted_ns = server.verdicts(RULE)[0]["time_ns"]
    until(lambda: server.verdicts(RULE)[0]["time_ns"] > counted_ns)
    assert [verdict["result"] for verdict in server.verdicts(RULE)] == [result]
