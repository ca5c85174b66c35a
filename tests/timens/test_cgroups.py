# SPDX-License-Identifier: GPL-2.0-only
"""What timens-consistent takes for one container, on either version of cgroups."""

from support import live
from support.kernels import one_kernel
from support.records import Recording

ID = "c0ffee" + "0" * 58
RULE = "timens-consistent"


def starting(root):
    """Shell functions: `within GROUP COMMAND...`, and `start`, which leaves a sleeper there."""
    return f"""
        within() {{ (mkdir -p {root}/$1; echo 0 > {root}/$1/cgroup.procs; shift; exec "$@"); }}
        start() {{
            rm -f /run/up; mkfifo /run/up
            within "$@" sh -c 'echo > /run/up; exec sleep 600' &>/dev/null &
            read -r < /run/up
        }}
    """


def glance(guest):
    return Recording(guest.run("slowpath check --json --probe timens --duration 10ms", False))


def empty_afterwards(guest, root):
    guest.afterwards(f"""
        while groups=$(find {root} -depth -mindepth 1 -type d); [ "$groups" ]; do
            for group in $groups; do kill -9 $(cat $group/cgroup.procs) || rmdir $group || :; done
        done 2>/dev/null
    """)


def on_v1(guest):
    guest.afterwards("umount /run/v1")
    guest.run("mkdir -p /run/v1; mount -t cgroup -o none,name=systemd v1 /run/v1")
    empty_afterwards(guest, "/run/v1")
    return starting("/run/v1")


@one_kernel
def test_clock_calls_go_by_workload_where_only_cgroup_v1_places_them(guest):
    script = f"""{on_v1(guest)}
        for name in a b; do within docker/{ID} clockreads name $name syscall time 0 30; done
        within system.slice/db.service clockreads name a syscall time 0 20
        clockreads name a syscall time 0 10
    """
    run = live.check_lossless(guest, script, "--probe vdso")
    assert run.counts("vdso.syscalls", "workload", "cgroup") == {
        (ID[:12], "/"): 60,
        ("db.service", "/"): 20,
        ("a", "/"): 10,
    }
    assert {r["workload"] for r in run.of("process.seen", comm="a")} == {ID[:12], "db.service", "a"}
    chosen = live.check_lossless(guest, script, f"--probe vdso --container {ID[:12]}")
    assert chosen.total("vdso.syscalls", "count") == 60


@one_kernel
def test_containers_are_told_apart_where_only_cgroup_v1_places_them(guest):
    shell = on_v1(guest)
    guest.run(f"""{shell}
        start docker/{ID} shifted 5 6 setns
        start system.slice/db.service
        start user.slice/login shifted 7 8 setns
        start user.slice/login
    """)
    assert glance(guest).verdict(RULE, result="pass")["evidence"] == {"containers": 1}

    brief = live.check_lossless(guest, f"{shell} within docker/{ID} true", "--probe timens")
    assert brief.verdict(RULE, result="fail", subject=ID[:12])["evidence"]["boottime_gap_ns"] == 6

    guest.run(f"{shell} start system.slice/db.service shifted 9 0 setns")
    verdict = glance(guest).verdict(RULE, result="fail", subject="db.service")
    assert verdict["evidence"]["cgroup"] == "/system.slice/db.service"


@one_kernel
def test_a_visitor_is_no_member_but_a_command_in_a_cgroup_below_is(guest):
    """The visitors overlap but end in turn, since from 7.0 one could preempt the other's hook."""
    empty_afterwards(guest, "/sys/fs/cgroup")
    shell = starting("/sys/fs/cgroup")
    guest.run(f"{shell} start web unshare --pid --fork shifted 5 0 setns; start agent")
    enter = "nsenter --pid --target $(tail -1 /sys/fs/cgroup/web/cgroup.procs)"
    visits = f"""{shell}
        rm -f /run/down; mkfifo /run/down
        within agent {enter} --time sh -c 'echo > /run/up; read -r _ < /run/down' &
        read -r < /run/up
        within agent {enter} sleep 0.6
        echo > /run/down
        wait $!
    """
    run = live.check_lossless(guest, visits, "--probe timens --interval 100ms")
    assert not run.of("timens.members") and run.verdict(RULE)["result"] == "skip"

    run = live.check_lossless(guest, f"{shell} within web/below {enter} true", "--probe timens")
    assert run.verdict(RULE, result="fail", subject="/web")["evidence"]["monotonic_gap_ns"] == 5


@one_kernel
def test_a_brief_fork_that_runs_no_program_is_a_member(guest):
    empty_afterwards(guest, "/sys/fs/cgroup")
    guest.run(f"{starting('/sys/fs/cgroup')} start web shifted 5 0 setns")
    fork = "(echo 0 > /sys/fs/cgroup/web/cgroup.procs; read -r </proc/uptime); true"
    run = live.check_lossless(guest, fork, "--probe timens")
    assert run.verdict(RULE, result="fail", subject="/web")["evidence"]["monotonic_gap_ns"] == 5
