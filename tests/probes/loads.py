# SPDX-License-Identifier: GPL-2.0-only
"""Loads of any size, and what must hold of each. The tests run them small and the soak large."""

import os
from collections import Counter

from support import live
from support.live import CLOCKSOURCE
from support.records import SECOND

# For a script that slowpath runs. `stopped COMMAND`: slowpath sleeps through all of it.
STOPPED = """
stopped() {
    trap "kill -CONT $PPID" EXIT
    kill -STOP $PPID
    while grep -q '^State:.[^T]' /proc/$PPID/status; do sleep 0.01; done
    "$@"
    kill -CONT $PPID
}
"""


def check(guest, script, options="", policy=None):
    return live.check(guest, STOPPED + script, options, before="usage", policy=policy)


def assert_accounted_for(run, counted, made):
    """Both are counts by key. Nothing is made up, and what is missing is reported as lost."""
    assert not Counter(counted) - Counter(made)
    assert sum(made.values()) - sum(counted.values()) <= run.end["lost"], run.of("loss")
    assert run.of("loss") == run.of("loss", cause="preempted")


def clock_calls(guest, each):
    """On this machine: from a process on every CPU, then from as many threads of one process."""
    cpus = os.sched_getaffinity(0)
    reads = f"syscall clock_gettime 1 {each}"
    script = "".join(f"taskset -c {cpu} clockreads name cpu{cpu} {reads} &\n" for cpu in cpus)
    threads = min(len(cpus), 16)
    shared = f"clockreads name threads threads {threads} syscall clock_gettime 1 {each // 10}"
    run = check(guest, f"{script} wait; {shared}")
    made = {(f"cpu{cpu}",): each for cpu in cpus} | {("threads",): each // 10 * threads}
    assert_accounted_for(run, run.counts("vdso.syscalls", "comm"), made)
    assert run.of("verdict", rule="vdso-fallbacks", result="fail")
    return run


def processes(guest, count):
    """A guest's pids are made to come round every 200 processes; this machine's are left alone."""
    limit = "/proc/sys/kernel/pid_max"
    if not guest.is_native:
        guest.afterwards(f"echo {guest.run(f'cat {limit}').stdout.strip()} > {limit}")
        guest.run(f"echo 500 > {limit}")
    run = check(guest, f"cat {limit}; churn processes {count}")
    calls = run.counts("vdso.syscalls", "started_ns", "pid")
    made = [1 + n % 5 for n in range(count)]
    assert_accounted_for(run, {"calls": sum(calls.values())}, {"calls": sum(made)})
    assert len({pid for _, pid in calls}) < int(run.stderr.split()[0])
    # In order, each count fits a process of its own. With nothing lost, that makes them equal.
    remaining = iter(made)
    assert all(any(calls[process] <= n for n in remaining) for process in sorted(calls))
    evidence = run.verdict("vdso-fallbacks")["evidence"]
    assert evidence["calls"] == sum(calls.values())
    # Processes that shared a pid must not be taken for one.
    assert evidence["processes"] == len(calls)
    return run


def cgroups(guest, count):
    """In a guest. Each is gone before slowpath looks."""
    guest.afterwards("rmdir /sys/fs/cgroup/churn")
    run = check(guest, f"mkdir /sys/fs/cgroup/churn; churn cgroups {count}")
    made = {(f"/churn/{n}",): 1 for n in range(count)}
    assert_accounted_for(run, run.counts("vdso.syscalls", "cgroup"), made)
    return run


def time_namespaces(guest, count):
    """All alive at once, each a container, and one more container that is split."""
    split = "unshare --pid --fork sh -c 'shifted 5 6 setns sh -c \"echo; cat\"; true'"
    run = check(
        guest,
        f"""
        mkfifo stay ready; exec 3<>stay 4<>ready
        churn namespaces {count} <stay >&4 3>&- & read -ru4
        {split} <stay >&4 3>&- & read -ru4
        until grep -q 'timens.members.*"boottime_ns":6,' records; do sleep 0.05; done
        exec 3>&-; wait; rm stay ready records
        """,
        "--interval 250ms -o records",
    )
    offsets = {(n + 1) * SECOND: 1 for n in range(count)}

    def seen(kind, field):
        return Counter(record[field] for record in run.of(kind, comm="churn"))

    assert_accounted_for(run, seen("timens.offsets", "monotonic_ns"), offsets)
    assert_accounted_for(run, seen("timens.enter", "monotonic_ns"), offsets)
    assert_accounted_for(run, seen("timens.applied", "offset_ns"), offsets)
    assert seen("timens.members", "monotonic_ns") == offsets
    assert run.verdict("timens-consistent", result="fail")["evidence"]["boottime_gap_ns"] == 6
    return run


def napi_instances(guest, count):
    """Turning GRO off and on replaces a veth's instance. The driver's own count is the truth."""
    rounds = f"""
        polled() {{ ethtool -S veth0 | sed -n "s/.*rx_queue_0_xdp_packets: //p"; }}
        for round in $(seq {count}); do
            udpload peer bursts 1 burst 20 pause_ms 0 gap_us 0 work_us 0 prefer 0
            ethtool -K veth0 gro off
            [ $round = {count} ] || ethtool -K veth0 gro on
        done
        echo truth $(stat -Lc %i /proc/self/ns/net) $(polled)
    """
    run = check(guest, f"with-veth sh -ec '{rounds}'", "--interval 200ms")
    net_ns, packets = map(int, run.stderr.split("truth")[1].split()[:2])
    received = Counter()
    for record in run.of("napi.activity", net_ns=net_ns):
        received[record["napi_id"]] += record["packets_softirq"]
    assert_accounted_for(run, {"packets": received.total()}, {"packets": packets})
    assert len(received) == count
    assert sum(max(20 - each, 0) for each in received.values()) <= run.end["lost"]
    removed = [r["napi_id"] for r in run.of("napi.settings", net_ns=net_ns, removed=True)]
    assert sorted(removed) == sorted(received)
    return run


def clocksource_switches(guest, count, options="", how=""):
    """In a guest. Each is asked for under a new name, after a write that was bound to fail."""
    live.restore_clocksource(guest)
    script = f"""
        switch() {{
            for ((n = 0; n < {count}; n += 2)); do
                printf slow$n > /proc/self/comm; echo hpet > {CLOCKSOURCE}
                printf fast$n > /proc/self/comm; echo tsc > {CLOCKSOURCE}
            done
        }}
        (printf bystander > /proc/self/comm; echo hpet >&0) < {CLOCKSOURCE} || true
        {how} switch
    """
    run = check(guest, script, options)
    made = []
    for n in range(0, count, 2):
        made += [("tsc", "hpet", f"slow{n}"), ("hpet", "tsc", f"fast{n}")]
    assert [(r["from"], r["to"], r.get("comm")) for r in run.of("clock.source_change")] == made
    assert run.verdict("clocksource-vdso", result="fail")["evidence"]["changes"] == count
    assert run.verdict("clock-steps")["result"] == "pass"
    return run
