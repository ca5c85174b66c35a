# SPDX-License-Identifier: GPL-2.0-only
"""Clock calls that pass neither sys_enter nor, always, the system call's own function."""

from support import BUILD, live, machines
from support.kernels import native, native_only, needs, one_kernel
from support.live import CLOCKSOURCE, both_modes
from support.records import judge, loss

APP = BUILD / "callers/app"


def outcomes(run):
    return run.counts("vdso.blocked", "comm", "outcome", "reason")


@one_kernel
@both_modes
def test_v6_a_sandboxed_process_dies_when_the_clocksource_changes(guest, attach):
    live.restore_clocksource(guest)
    run = live.check_lossless(
        guest,
        f"""
        echo tsc > {CLOCKSOURCE}
        coproc sandboxed kill libc
        server=$COPROC_PID
        read -u ${{COPROC[0]}}
        printf . >&${{COPROC[1]}}
        read -u ${{COPROC[0]}} answer
        [ $answer = served ]
        echo hpet > {CLOCKSOURCE}
        printf . >&${{COPROC[1]}}
        wait $server || [ $? = 159 ]
        echo | sandboxed kill-thread libc
        echo | sandboxed strict libc || [ $? = 137 ]
        """,
        f"--attach {attach} --probe vdso --interval 1m",
    )
    (strict,) = run.of("vdso.blocked", comm="strict")
    assert strict["outcome"] == "process_killed"
    assert {key: n for key, n in outcomes(run).items() if key[0] != "strict"} == {
        ("kill", "process_killed", "clocksource"): 1,
        ("kill-thread", "thread_killed", "clocksource"): 1,
    }
    pid = run.of("vdso.blocked", comm="kill")[0]["pid"]
    verdict = run.verdict("vdso-fallbacks", subject="kill", result="fail")
    assert f"kill (pid {pid}) died on a clock fallback" in verdict["reason"]
    assert "cannot read the clocksource" in verdict["reason"]
    assert "Allow clock_gettime" in verdict["remedy"]


@native_only
def test_every_way_that_seccomp_stops_a_clock_call(guest):
    run = live.check_lossless(
        guest,
        """
        for action in kill kill-thread trap strict; do echo | sandboxed $action syscall || :; done
        printf ... | sandboxed handle syscall
        echo | sandboxed kill cpu || :
        echo | sandboxed kill getppid || :
        echo | sandboxed kill-thread getppid
        sh -c 'ulimit -c 0; kill -SYS $$' || :
        """,
        "--probe vdso --stacks",
    )
    assert {key: n for key, n in outcomes(run).items() if key[0] != "strict"} == {
        ("kill", "process_killed", "bypass"): 1,
        ("kill", "process_killed", "unsupported_clock"): 1,
        ("kill-thread", "thread_killed", "bypass"): 1,
        ("trap", "process_killed", "bypass"): 1,
        ("handle", "trapped", "bypass"): 3,
    }
    assert not run.of("vdso.syscalls")
    failed = {v["subject"].split()[0]: v for v in run.of("verdict", result="fail")}
    assert sorted(failed) == ["kill", "kill-thread", "strict", "trap"]
    assert "The caller was serve in sandboxed" in failed["kill"]["reason"]


def test_a_death_that_may_have_gone_unseen_is_no_all_clear():
    assert judge(loss("vdso.seccomp", 1)).verdict("vdso-fallbacks")["result"] == "unknown"
    assert judge(loss("vdso.vsyscall", 1)).verdict("vdso-fallbacks")["result"] == "pass"
    assert judge(loss("vdso.vsyscall", 10**6)).verdict("vdso-fallbacks")["result"] == "unknown"


def check_vsyscalls(machine, attach):
    options = f"--attach {attach} --probe vdso --stacks"
    run = live.check_lossless(machine, f"{APP} vsyscall 40", options)
    assert run.counts("vdso.syscalls", "call", "reason", "cost_ns") == {
        ("gettimeofday", "vsyscall", None): 40,
        ("time", "vsyscall", None): 40,
    }
    assert {r["function"] for r in run.of("vdso.callers")} == {"call_vsyscall_page"}


@native
@needs("vsyscall_page")
def test_legacy_vsyscalls_are_counted_once(guest):
    check_vsyscalls(guest, "auto")


@needs("x32")
def test_legacy_vsyscalls_and_x32_calls_are_counted_once_in_both_modes(kernel):
    with machines.start(kernel, append=["vsyscall=xonly", "syscall.x32=y"]) as machine:
        for attach in ("auto", "tracepoint"):
            check_vsyscalls(machine, attach)
            script = "clockreads syscall x32_clock_gettime 1 50"
            run = live.check_lossless(machine, script, f"--attach {attach} --probe vdso")
            assert run.counts("vdso.syscalls", "call") == {("clock_gettime",): 50}
