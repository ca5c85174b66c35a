# SPDX-License-Identifier: GPL-2.0-only
"""`serve` goes on through a small disk, early signals, a log that nobody reads, and churn."""

import re
import shlex
import socket

import pytest
from commands.serve.harness import Server, reads, until
from support.kernels import native_only

pytestmark = native_only

QUIET = "--probe vdso --comm nobody"


def after(script, redirection=""):
    """A prefix that runs a script, and then becomes the server."""
    return f"""bash -ec {shlex.quote(f'{script}; exec "$@" {redirection}')} -"""


def save(server, count, result="written"):
    server.signal("USR1")
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result=result) == count)


def on_a_disk_of(size, fill=":"):
    return "unshare -m " + after(f"mkdir d; mount -t tmpfs -o {size},mode=700 d d; {fill}")


@pytest.mark.parametrize("size", ["size=12k", "nr_inodes=4"])
def test_recordings_rotate_on_a_disk_smaller_than_their_cap(guest, size):
    server = Server(guest, f"{QUIET} --flight-dir d --window 1h", on_a_disk_of(size), interval="1h")
    for count in range(1, 6):
        save(server, count)
    directory = f"/proc/{server.pid}/cwd/d"
    names = guest.run(f"ls -A {directory}").stdout.split()
    assert [name.split("-")[1] for name in names] == ["000003", "000004", "000005"]
    assert guest.run(f"slowpath report {directory}/{names[-1]}").stderr == ""


def test_nothing_is_deleted_for_a_recording_that_cannot_fit(guest):
    old = "flight-000001-20260101T000000Z-clock-steps.jsonl.zst"
    disk = on_a_disk_of("size=4k", f"echo >d/other; touch d/{old}")
    server = Server(guest, f"{QUIET} --flight-dir d --window 1h", disk, interval="1h")
    save(server, 1, "failed")
    assert guest.run(f"ls -A /proc/{server.pid}/cwd/d").stdout.split() == [old, "other"]


def test_signals_during_the_start_are_acted_on_afterwards(guest):
    """They are sent while it waits for its policy, which is the first thing that it reads."""
    sender = "exec 3>p; kill -HUP $$; kill -USR1 $$; echo version: 1 | tee q >&3; mv q p"
    server = Server(guest, f"{QUIET} --policy p --flight-dir d", after(f"mkfifo p; ({sender}) & :"))
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result="written"))
    until(lambda: "reloaded p" in server.log(), server.log)
    assert server.stop() == 0


def test_a_service_manager_is_told_of_the_start(guest, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(60)
        Server(guest, QUIET, f"env NOTIFY_SOCKET={tmp_path}/notify")
        assert manager.recv(100) == b"READY=1"


def test_a_log_that_is_not_read_costs_only_its_lines(guest):
    # Each reload logs the policy's long name.
    options = f"{QUIET} --policy {'./' * 1900}p --flight-dir d"
    piped = after("echo version: 1 >p", "2> >(echo $BASHPID >reader; exec cat >&2)")
    server = Server(guest, options, piped)
    reader = int(guest.run(f"cat {server.home}/reader").stdout)
    guest.afterwards(f"kill -CONT {reader} || true")
    guest.run(f"kill -STOP {reader}")

    def dropped():
        return int(server.metrics().total("log_lines_dropped_total"))

    until(lambda: server.signal("HUP") or dropped())
    save(server, 1)
    assert server.get("/healthz") == "ok\n"
    guest.run(f"kill -CONT {reader}")

    def admitted():
        return sum(map(int, re.findall(r"the log lacks (\d+) line", server.log())))

    until(lambda: admitted() == dropped() >= 2)
    assert all(line.count("slowpath: ") == 1 for line in server.log().splitlines())
    assert server.stop() == 0


def test_an_offender_has_its_own_series_after_a_flood_of_names(guest):
    cgroup = f"/sys/fs/cgroup/{guest.share.name}"
    if guest.run("test -d /sys/fs/cgroup/unified", check=False).returncode == 0:
        cgroup = f"/sys/fs/cgroup/unified/{guest.share.name}"
    guest.run(f"mkdir {cgroup}")
    guest.afterwards(f"rmdir {cgroup}")
    server = Server(guest, f"--probe vdso --cgroup /{guest.share.name}")
    inside = f"echo $$ >{cgroup}/cgroup.procs"
    guest.run(f"{inside}; for i in $(seq 1600); do {reads('once-$i', 1)}; done")
    guest.run(f"{inside}; {reads('offender', 50000)}")
    # A scrape before the whole flood is in would let its first series make way for the rest.
    until(lambda: any(v["result"] == "fail" for v in server.verdicts("vdso-fallbacks")))
    metrics = server.wait_for_calls("offender", 50000)
    assert metrics.total("overflowed_records_total") > 0
    [(labels, _)] = metrics.of("clock_syscalls_total", comm="offender")
    assert labels["workload"] == f"offender in /{guest.share.name}"
