# SPDX-License-Identifier: GPL-2.0-only
from support import live
from support.kernels import native
from support.live import CLOCKSOURCE, both_modes

KEYS = ("comm", "abi", "call", "clock", "reason")
REALTIME, MONOTONIC = "CLOCK_REALTIME", "CLOCK_MONOTONIC"
FAST_READS = "libc time 0 50 libc clock_gettime 5 50 libc clock_gettime 6 50"


def counts(run, *names):
    totals = run.counts("vdso.syscalls", *KEYS)
    return {key: count for key, count in totals.items() if key[0] in names}


@native
@live.both_modes_one_smoke
def test_counts_are_exact_on_the_tsc(guest, attach):
    fine = " ".join(f"libc clock_gettime {clock} 50" for clock in (0, 1, 4, 7, 11))
    run = live.check_lossless(
        guest,
        f"""
        clockreads name quiet {fine} {FAST_READS} libc gettimeofday 0 50 libc clock_getres 1 50
        clockreads32 name quiet {fine} {FAST_READS} libc gettimeofday 0 50
        clockreads name direct syscall clock_gettime 1 1001 syscall gettimeofday 0 12 \
            syscall time 0 13 syscall clock_getres 0 14
        clockreads32 name direct syscall clock_gettime 1 21 syscall clock_gettime64 1 100 \
            syscall gettimeofday 0 22 syscall time 0 23 syscall clock_getres 0 24 \
            syscall clock_getres_time64 0 100
        clockreads name cpu libc clock_gettime 3 31 libc clock_gettime self 32 \
            syscall clock_gettime 2 33 libc clock_getres 2 34 libc clock_gettime 99 35
        clockreads name threads threads 4 syscall clock_gettime 4 250
        """,
        f"--attach {attach} --interval 200ms",
    )
    assert counts(run, "quiet", "direct", "cpu", "threads") == {
        ("direct", "x86_64", "clock_gettime", MONOTONIC, "bypass"): 1001,
        ("direct", "x86_64", "gettimeofday", REALTIME, "bypass"): 12,
        ("direct", "x86_64", "time", REALTIME, "bypass"): 13,
        ("direct", "x86_64", "clock_getres", REALTIME, "bypass"): 14,
        ("direct", "i386", "clock_gettime", MONOTONIC, "bypass"): 121,
        ("direct", "i386", "gettimeofday", REALTIME, "bypass"): 22,
        ("direct", "i386", "time", REALTIME, "bypass"): 23,
        ("direct", "i386", "clock_getres", REALTIME, "bypass"): 124,
        ("cpu", "x86_64", "clock_gettime", "CLOCK_THREAD_CPUTIME_ID", "unsupported_clock"): 31,
        ("cpu", "x86_64", "clock_gettime", "thread_cputime", "unsupported_clock"): 32,
        ("cpu", "x86_64", "clock_gettime", "CLOCK_PROCESS_CPUTIME_ID", "unsupported_clock"): 33,
        ("cpu", "x86_64", "clock_getres", "CLOCK_PROCESS_CPUTIME_ID", "unsupported_clock"): 34,
        ("cpu", "x86_64", "clock_gettime", "invalid", "unsupported_clock"): 35,
        ("threads", "x86_64", "clock_gettime", "CLOCK_MONOTONIC_RAW", "bypass"): 1000,
    }
    assert len({record["pid"] for record in run.of("vdso.syscalls", comm="threads")}) == 1


@both_modes
def test_counts_are_exact_on_the_hpet_and_without_a_vdso(guest, attach):
    live.restore_clocksource(guest)
    guest.afterwards("echo 1 > /proc/sys/abi/vsyscall32")
    run = live.check_lossless(
        guest,
        f"""
        echo hpet > {CLOCKSOURCE}
        clockreads name slow libc clock_gettime 1 300 libc gettimeofday 0 200 {FAST_READS} \
            libc clock_getres 1 50 syscall clock_gettime 0 7
        clockreads32 name slow libc clock_gettime 1 100 {FAST_READS} syscall clock_gettime 0 8
        echo tsc > {CLOCKSOURCE}
        echo 0 > /proc/sys/abi/vsyscall32
        clockreads32 name unmapped libc clock_gettime 1 60
        echo 1 > /proc/sys/abi/vsyscall32
        """,
        f"--attach {attach} --probe vdso --interval 1m",
    )
    assert counts(run, "slow", "unmapped") == {
        ("slow", "x86_64", "clock_gettime", MONOTONIC, "clocksource"): 300,
        ("slow", "x86_64", "gettimeofday", REALTIME, "clocksource"): 200,
        ("slow", "x86_64", "clock_gettime", REALTIME, "bypass"): 7,
        ("slow", "i386", "clock_gettime", MONOTONIC, "clocksource"): 100,
        ("slow", "i386", "clock_gettime", REALTIME, "bypass"): 8,
        ("unmapped", "i386", "clock_gettime", MONOTONIC, "no_vdso"): 60,
    }
