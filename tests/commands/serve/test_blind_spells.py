# SPDX-License-Identifier: GPL-2.0-only
"""What serve could not watch makes its window unknown, and only for as long as it is in it."""

from commands.serve.harness import Server
from support.kernels import lacks, needs

FTRACE = "/proc/sys/kernel/ftrace_enabled"


def wait_for(server, result):
    server.wait(lambda metrics: metrics.results("vdso-fallbacks") == [result])


@needs("ftrace_switch")
@lacks("series")
def test_ftrace_turned_off_and_a_new_filter_that_refuses(guest):
    """By then serve has dropped its capabilities, and must still attach the hook on refusals."""
    guest.afterwards(f"echo 1 > {FTRACE}")
    server = Server(guest, "--probe vdso --window 1s", interval="200ms")
    wait_for(server, "pass")
    guest.run(f"echo 0 > {FTRACE}")
    wait_for(server, "unknown")
    guest.run(f"echo 1 > {FTRACE}")
    wait_for(server, "pass")
    guest.run("sandboxed errno syscall </dev/null")
    server.wait(lambda metrics: metrics.total("events_lost_total", cause="unwatched"))
    guest.run("printf ... | sandboxed errno syscall")
    server.wait(lambda metrics: metrics.total("clock_syscalls_blocked_total", outcome="refused"))
    assert server.stop() == 0
