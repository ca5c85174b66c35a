# SPDX-License-Identifier: GPL-2.0-only
from support import live
from support.kernels import native
from support.live import both_modes
from support.records import SECOND

MONOTONIC, BOOTTIME = 86_400_250_000_001, -1_500_000_000
SHIFTED = f"shifted {MONOTONIC} {BOOTTIME}"


def offsets(record):
    return record["monotonic_ns"], record["boottime_ns"]


@native
@live.both_modes_one_smoke
def test_offsets_and_entries_are_reported_exactly(guest, attach):
    run = live.check_lossless(
        guest,
        f"""
        {SHIFTED} refreeze sh -c 'true & wait'
        shifted -1 2 setns true
        shifted 3 4 exec true
        if shifted {-(10**18)} 0 fork true; then exit 1; fi
        """,
        f"--attach {attach} --probe timens",
    )
    writes = run.of("timens.offsets", cause="write")
    assert [(offsets(write), write.get("error")) for write in writes] == [
        ((MONOTONIC, BOOTTIME), None),
        ((MONOTONIC, BOOTTIME), "EACCES"),
        ((-1, 2), None),
        ((3, 4), None),
        ((0, 0), "ERANGE"),
    ]
    if run.header["probes"]["timens"]["attach"] != "tracepoint":
        assert writes[1]["requested_monotonic_ns"] == 7 * SECOND
    entries = run.of("timens.enter")
    expected = [("fork", (MONOTONIC, BOOTTIME)), ("setns", (-1, 2)), ("exec", (3, 4))]
    if not guest.has("exec_joins_timens"):
        expected.pop()
    assert [(entry["how"], offsets(entry)) for entry in entries] == expected
    assert entries[0]["ns"] == writes[0]["ns"] and entries[0]["pid"] != writes[0]["pid"]
    assert entries[1]["pid"] == writes[2]["pid"]


@native
@both_modes
def test_shifted_reads_and_deadlines_are_counted(guest, attach):
    reads = "syscall clock_gettime 1 11 syscall clock_gettime 7 12 syscall clock_gettime 0 13"
    run = live.check_lossless(
        guest,
        f"""
        deadlines
        clockreads {reads}
        {SHIFTED} fork deadlines
        {SHIFTED} fork deadlines32
        {SHIFTED} fork clockreads {reads} libc clock_gettime 1 50
        {SHIFTED} fork clockreads32 {reads} syscall clock_gettime64 4 14
        """,
        f"--attach {attach} --probe timens",
    )
    expected = {("clockreads32", "clock_gettime", "CLOCK_MONOTONIC_RAW", MONOTONIC): 14}
    for bits in ("", "32"):
        expected |= {
            (f"deadlines{bits}", "clock_nanosleep", "CLOCK_MONOTONIC", MONOTONIC): 2,
            (f"deadlines{bits}", "timerfd", "CLOCK_BOOTTIME", BOOTTIME): 3,
            (f"deadlines{bits}", "posix_timer", "CLOCK_MONOTONIC", MONOTONIC): 4,
            (f"deadlines{bits}", "futex", "CLOCK_MONOTONIC", MONOTONIC): 5,
            (f"clockreads{bits}", "clock_gettime", "CLOCK_MONOTONIC", MONOTONIC): 11,
            (f"clockreads{bits}", "clock_gettime", "CLOCK_BOOTTIME", BOOTTIME): 12,
        }
    assert run.counts("timens.applied", "comm", "operation", "clock", "offset_ns") == expected


def test_namespaces_present_at_start_show_which_container_is_split(guest):
    guest.afterwards("""
        for name in whole split; do echo 1 > /sys/fs/cgroup/$name/cgroup.kill; done
        until rmdir /sys/fs/cgroup/{whole,split} || ! ls -d /sys/fs/cgroup/{whole,split}
        do sleep 0.1; done 2>/dev/null
    """)
    guest.run(f"""
        mkdir /sys/fs/cgroup/{{whole,split}}
        start() {{
            group=$1; shift
            (echo 0 > /sys/fs/cgroup/$group/cgroup.procs; exec "$@" sleep 600) &>/dev/null &
        }}
        start whole shifted 5 6 fork
        start whole shifted 5 6 setns
        start split {SHIFTED} setns
        start split
        until [ "$(grep -lx sleep /proc/[0-9]*/comm | wc -l)" = 4 ]; do :; done
    """)
    run = live.Recording(guest.run("slowpath check --json --probe timens --duration 10ms", False))
    present = sorted(map(offsets, run.of("timens.offsets", cause="present")))
    assert present == [(5, 6), (5, 6), (MONOTONIC, BOOTTIME)]
    verdict = run.verdict("timens-consistent", result="fail", subject="/split")
    assert verdict["evidence"]["monotonic_gap_ns"] == MONOTONIC
    assert run.of("timens.members", container="/whole", processes=2)
    assert run.status == 1
