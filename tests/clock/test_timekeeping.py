# SPDX-License-Identifier: GPL-2.0-only
"""K3 to K7. test_events.py has the figures of K4 to K6; here are their answers."""

import pytest
from support import daemons, live
from support.doctor import examine
from support.kernels import one_kernel
from support.live import both_modes
from support.records import SECOND, judge, loss

RULE = "clock-steering"


def adjust(pid, second, comm="chronyd", started=0, **fields):
    record = {"type": "clock.adjust", "time_ns": second * SECOND, "count": 1, "pid": pid}
    return record | {"comm": comm, "started_ns": started * SECOND} | (fields or {"slew_ns": 5})


@one_kernel
@both_modes
def test_k3_two_writers_compete_and_a_reader_does_not(guest, attach):
    live.restore_clock(guest)
    run = live.check_lossless(
        guest,
        """
        cp $(command -v clockset) host-ntp; cp host-ntp boxed-ntp; cp host-ntp reader
        { ./reader read 0 await-slew 0; unshare --pid --fork ./boxed-ntp frequency -7 slew 0; } &
        ./host-ntp frequency 5 slew 900000 await-slew 1 frequency 5
        wait $!
        """,
        f"--attach {attach} --probe clock --interval 1m",
    )
    verdict = run.verdict(RULE, result="fail")
    assert verdict["evidence"]["competing"] == 2
    assert "host-ntp (pid" in verdict["reason"] and "+5.000 ppm" in verdict["reason"]
    assert (
        "boxed-ntp (pid" in verdict["reason"]
        and "pid 1 inside its pid namespace" in verdict["reason"]
    )
    assert "reader" not in verdict["reason"] and run.status == 1


@pytest.mark.parametrize(
    ("records", "result"),
    [
        ([adjust(1, 1), adjust(2, 2), adjust(1, 3)], "fail"),
        ([adjust(1, 1), adjust(2, 9, "ntpd")], "fail"),
        ([adjust(1, 1), adjust(1, 2), adjust(2, 2, started=1), adjust(2, 3, started=1)], "pass"),
        ([adjust(1, 1, "ntpd"), adjust(2, 3, started=2)], "pass"),
        ([adjust(1, 1), adjust(2, 2, "tai", tai_offset_s=37), adjust(1, 3)], "pass"),
        ([loss("clock.setting", 3), adjust(1, 1)], "unknown"),
        ([], "skip"),
    ],
    ids=["turns", "two-daemons", "restart", "replacement", "not-steering", "lost", "nobody"],
)
def test_k3_what_counts_as_competing(records, result):
    assert judge(*records).verdict(RULE)["result"] == result


@one_kernel
def test_k4_k6_each_step_has_its_size_actor_and_time_of_day(guest):
    live.restore_clock(guest)
    hours = 5 * 3600 * SECOND
    lines = guest.run(f"""
        clockset date {20_000 * 86400}
        TZ=UTC slowpath trace --probe clock -- sh -c '
            clockset clock_settime {hours}
            setpriv --bounding-set -sys_time clockset settimeofday {hours} 2>/dev/null
            clockset settimeofday {-hours}'
    """).stdout.splitlines()
    forward, back = (line.split() for line in lines if line[:1].isdigit() and "clock.step" in line)
    assert (forward[0][:3], round(float(forward[2]), -1), forward[-1]) == (
        "05:",
        18000,
        "clock_settime",
    )
    assert (back[0][:3], round(float(back[2]), -1), back[-1]) == ("00:", -18000, "settimeofday")
    assert forward[5] == back[5] == "clockset"


@one_kernel
def test_k5_doctor_shows_a_leap_second_that_is_already_armed(guest):
    live.restore_clock(guest)
    guest.run(f"clockset date {20_000 * 86400 + 60} status 16")
    assert "leap second armed: insert" in examine(guest).shown


@one_kernel
def test_k7_a_healthy_host_with_chronyd_memcached_and_a_compile_fails_nothing(guest):
    chronyd = daemons.unpacked("chrony", "usr/sbin/chronyd")
    memcached = daemons.unpacked("memcached", "usr/bin/memcached")
    live.restore_clock(guest)
    guest.afterwards("""
        kill $(cat *.pid)
        while [ -e client.pid ]; do sleep 0.1; done
        rm -f *.pid
    """)
    # The server, in the peer's namespace, serves its clock without steering it.
    guest.run(f"""
        ip netns exec peer {chronyd} -x -u root 'local stratum 1' 'allow 192.0.2.1' 'cmdport 0' \
            'bindcmdaddress /' "pidfile $PWD/server.pid"
        {chronyd} -u root 'server 192.0.2.2 minpoll -3 maxpoll -3' 'port 0' 'cmdport 0' rtcsync \
            'bindcmdaddress /' "pidfile $PWD/client.pid"
        {memcached} -d -u root -l 192.0.2.1 -P $PWD/memcached.pid
        until [ -s memcached.pid ]; do sleep 0.1; done
        until setpriv --bounding-set -all slowpath doctor | grep -q 'synchronised to'; do :; done
    """)
    run = live.check(
        guest,
        """
        ip netns exec peer bash -ec 'exec 3<>/dev/tcp/192.0.2.1/11211
            for i in $(seq 100); do printf "set k 0 0 1\\r\\nv\\r\\n" >&3; read -r <&3; done'
        echo 'int square(int x) { return x * x; }' | gcc -O2 -c -xc -o square.o -
        sleep 2
        """,
    )
    assert not run.of("verdict", result="fail")
    assert run.verdict(RULE)["evidence"] | {"lost": 0} == {"writers": 1, "competing": 0, "lost": 0}
    summaries = run.of("clock.adjust")
    assert {summary["comm"] for summary in summaries} == {"chronyd"}
    assert (
        len(summaries) <= run.end["duration_ns"] // SECOND + 1 < run.total("clock.adjust", "count")
    )

    # A command narrows the vdso probe to itself, so the daemons need a run of their own.
    assert guest.run("slowpath check --duration 2s", check=False).returncode in (0, 3)
    report = examine(guest)
    assert report.verdict("time-sync")["result"] == "pass" and report.status == 0
    assert report.of("host.time_daemon", comm="chronyd")
