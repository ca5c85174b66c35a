# SPDX-License-Identifier: GPL-2.0-only
"""tools/bcc/clockcalls.py, the second opinion."""

import json

import pytest
from support import ROOT, daemons, live
from support.kernels import lacks, needs
from support.live import CLOCKSOURCE

# The tool polls the clocksource, and leaves what it makes of it in a map.
AWAIT_HPET = """until bpftool map dump name excuse | grep -qE '"value": 2|value: 02'; do :; done"""


def headers(release):
    return daemons.unpacked(f"linux-headers-{release}", f"usr/src/linux-headers-{release}")


def start_without_btf(guest):
    release = guest.run("uname -r").stdout.strip()
    guest.afterwards("kill $(cat bcc.pid) 2>/dev/null || true")
    script = f"""
        unshare --mount sh -ec '
            mount -t tmpfs no-btf /sys/kernel/btf
            mount -t tmpfs headers /lib/modules/{release}
            ln -s {headers(release)} /lib/modules/{release}/build
            ln -s {headers(release.replace("amd64", "common"))} /lib/modules/{release}/source
            exec {ROOT}/tools/bcc/clockcalls.py --json
        ' > /run/bcc.out 2> /run/bcc.err &
        echo $! > bcc.pid
        until grep -qs Counting /run/bcc.err; do
            kill -0 $! || {{ cat /run/bcc.err; exit 1; }}
            sleep 1
        done
    """
    guest.run(script, timeout=600)


@needs("modules")
@lacks("epoll_busy_poll")  # Debian 12's bcc cannot parse the headers of kernels that new.
@pytest.mark.thorough
def test_bcc_counts_what_slowpath_does(guest):
    live.restore_clocksource(guest)
    guest.afterwards("echo 1 > /proc/sys/abi/vsyscall32")
    start_without_btf(guest)
    run = live.check_lossless(
        guest,
        f"""
        clockreads name job-direct threads 3 syscall clock_gettime 1 1000 syscall time 0 1 \
            syscall gettimeofday 0 2 syscall clock_getres 5 3 libc clock_gettime 1 50
        clockreads32 name job-direct32 syscall clock_gettime 1 10 syscall clock_gettime64 7 20 \
            syscall time 0 30 syscall gettimeofday 0 40 syscall clock_getres_time64 0 50
        clockreads name job-cpu libc clock_gettime 3 31 libc clock_gettime self 32
        echo hpet > {CLOCKSOURCE}
        {AWAIT_HPET}
        clockreads name job-slow libc clock_gettime 1 300 libc clock_gettime 6 50
        clockreads32 name job-slow32 libc clock_gettime 0 200
        echo 0 > /proc/sys/abi/vsyscall32
        clockreads32 name job-unmapped libc clock_gettime 1 60
        """,
        "--probe vdso",
    )
    output = guest.run("""
        kill $(cat bcc.pid)
        while grep -qs '^State:.[^Z]' /proc/$(cat bcc.pid)/status; do sleep 0.1; done
        cat /run/bcc.out
    """).stdout
    rows = [row for row in map(json.loads, output.splitlines()) if row["comm"].startswith("job-")]
    ours = run.counts("vdso.syscalls", "pid", "comm", "reason")
    assert {(row["pid"], row["comm"], row["reason"]): row["count"] for row in rows} == {
        key: count for key, count in ours.items() if key[1].startswith("job-")
    }
    assert [(row["comm"], row["reason"], row["count"]) for row in rows] == [
        ("job-direct", "bypass", 3018),
        ("job-slow", "clocksource", 300),
        ("job-slow32", "clocksource", 200),
        ("job-direct32", "bypass", 150),
        ("job-cpu", "unsupported_clock", 63),
        ("job-unmapped", "no_vdso", 60),
    ]
