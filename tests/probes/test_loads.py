# SPDX-License-Identifier: GPL-2.0-only
"""Much of everything, and more than slowpath can hold."""

import pytest
from support import live
from support.kernels import lacks, native_only, needs, oldest_kernel, one_kernel
from support.live import CLOCKSOURCE

from probes import loads


@native_only
def test_calls_from_every_cpu(guest):
    loads.clock_calls(guest, 1_000_000)


@needs("series")
def test_short_lived_processes_that_share_pids(guest):
    assert not loads.processes(guest, 1000).end["lost"]


@one_kernel
def test_short_lived_cgroups(guest):
    loads.cgroups(guest, 200)


@native_only
def test_a_thousand_time_namespaces(guest):
    loads.time_namespaces(guest, 1000)


@native_only
def test_napi_instances_that_come_and_go(guest):
    loads.napi_instances(guest, 25)


@oldest_kernel
@pytest.mark.parametrize(("attach", "how"), [("auto", ""), ("tracepoint", "stopped")])
def test_two_hundred_clocksource_switches(guest, attach, how):
    loads.clocksource_switches(guest, 200, f"--probe clock --attach {attach}", how)


@lacks("series")
@oldest_kernel
def test_switches_that_the_kernel_log_lost_are_no_all_clear(guest):
    live.restore_clocksource(guest)
    script = f"""
        bury() {{
            echo hpet > {CLOCKSOURCE}; echo tsc > {CLOCKSOURCE}
            for ((n = 0; n < 400; n++)); do printf '<7>%0900d\\n' 0 > /dev/kmsg; done
        }}
        stopped bury
    """
    run = loads.check(guest, script, "--probe clock --attach tracepoint")
    assert not run.of("clock.source_change") and run.total("loss", "count", signals="clock") == 2
    assert run.verdict("clocksource-vdso")["result"] == "unknown"


@needs("ns_last_pid")
def test_a_pid_that_is_given_again_is_not_the_one_asked_for(guest):
    run = live.Recording(
        guest.run("""
            sleep 600 & first=$!
            slowpath trace --json --probe vdso --pid $first -o reused >/dev/null & tracer=$!
            until [ -s reused ]; do sleep 0.05; done
            kill $first; wait $first || true
            until [ $! = $first ]; do
                echo $((first - 1)) > /proc/sys/kernel/ns_last_pid
                clockreads syscall time 0 1 & wait $!
            done
            kill $tracer; wait $tracer; cat reused
        """)
    )
    assert not run.of("vdso.syscalls")


@native_only
@pytest.mark.slow
def test_more_keys_than_the_table_holds(guest):
    """The one process that would fail comes when the table is full."""
    script = "churn keys 7000; clockreads syscall clock_gettime 1 200000"
    policy = guest.share / "but-churn.yaml"
    policy.write_text("version: 1\nrules:\n- {rule: vdso-fallbacks, comm: churn, severity: off}\n")
    run = loads.check(guest, script, "--probe vdso --interval 1h", policy)
    counted = run.total("vdso.syscalls", "count")
    assert len(run.of("vdso.syscalls")) > 130_000 and run.of("loss", cause="map_full")
    assert counted <= 7000 * 20 + 200_000 <= counted + run.end["lost"]
    assert (run.verdict("vdso-fallbacks")["result"], run.status) == ("unknown", 3)


@native_only
def test_a_full_ring_buffer_is_reported_and_then_recovers(guest):
    script = """
        stopped churn offsets 20000
        until sed 1d records | grep -q ring_full; do sleep 0.02; done
        until sed 1d records | grep -q 'timens.offsets.*"comm":"shifted"'; do
            shifted 5 6 fork true; sleep 0.1
        done
        rm records
    """
    run = loads.check(guest, script, "--probe timens --interval 50ms -o records")
    seen = len(run.of("timens.offsets", comm="churn"))
    assert 5000 < seen < 20000 <= seen + run.end["lost"]
    assert seen + run.total("loss", "count", cause="ring_full") <= 20000
    assert run.of("timens.offsets", comm="shifted")
    assert (run.verdict("timens-consistent")["result"], run.status) == ("unknown", 3)


@one_kernel
def test_a_split_in_a_deep_cgroup_is_found(guest):
    deep = "/sys/fs/cgroup" + "/deep" * 40
    guest.afterwards("find /sys/fs/cgroup/deep -depth -type d -delete")
    script = f"""
        mkdir -p {deep}; echo 0 > {deep}/cgroup.procs
        shifted 5 6 setns sh -c 'until sed 1d records | grep -q timens.member; do sleep 0.1; done'
        rm records
    """
    run = loads.check(guest, script, "--probe timens --interval 100ms -o records")
    assert run.verdict("timens-consistent")["result"] == "fail"


FLIPPING = """
import fcntl, select, struct, subprocess, time
epoll, trace = select.epoll(), "slowpath trace --probe napi --interval 20ms -o flips".split()
def prefer(value):
    fcntl.ioctl(epoll, 0x40088A01, struct.pack("IHBx", 0, 8, value))  # EPIOCSPARAMS
def reported(times):
    while open("flips").read().count('"busy_poll_budget":8') < times:
        time.sleep(0.02)
open("flips", "w").close()
prefer(1); tracer = subprocess.Popen(trace, stdout=subprocess.DEVNULL); reported(1)
prefer(0); reported(2)
prefer(1); tracer.terminate(); tracer.wait()
"""


@native_only
def test_every_change_of_an_epoll_set_is_reported(guest):
    run = live.Recording(guest.run(f"python3 - <<'END'{FLIPPING}END\ncat flips"))
    sets = run.of("napi.epoll", comm="python3", busy_poll_budget=8)
    assert [record["prefer_busy_poll"] for record in sets] == [True, False, True]
