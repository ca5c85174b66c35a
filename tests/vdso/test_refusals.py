# SPDX-License-Identifier: GPL-2.0-only
"""Clock calls that seccomp answers with an error, and what watching for them costs."""

from support import live
from support.kernels import native, needs, one_kernel
from support.live import both_modes
from support.records import Recording

WATCH = """
    rm -f live requests; mkfifo requests
    watch() {
        slowpath check --json --probe vdso --interval 100ms -o live >/dev/null 3>&- & tracer=$!
        until grep -qs process.seen live; do sleep 0.1; done
    }
    links() { cat /proc/$tracer/fdinfo/* 2>/dev/null | grep -c '^link_type' >&2; }
    finish() { kill $tracer; wait $tracer || true; cat live; }
"""


def calls(count, action, how="syscall"):
    return f"head -c {count} /dev/zero | sandboxed {action} {how} >/dev/null"


def outcomes(run):
    return run.counts("vdso.blocked", "comm", "outcome", "reason")


@one_kernel
@native
@both_modes
def test_every_refused_call_is_counted(guest, attach):
    script = f"""
        {calls(2000, "errno")}; {calls(1, "errno", "cpu")}; {calls(5, "errno", "getppid")}
        {calls(3, "trace")}; {calls(4, "deny")}; {calls(50, "emulate")}; {calls(6, "handle")}
        burdened clockreads name allowed syscall clock_gettime 99 7 syscall clock_gettime 1 8
    """
    run = live.check(guest, script, f"--attach {attach} --probe vdso")
    # Tracepoints cannot tell a thread's first emulated call from one that ran.
    emulated = 50 if run.header["probes"]["vdso"]["signals"]["seccomp"] == "fentry" else 49
    made = {
        ("errno", "refused", "bypass"): 2000,
        ("errno", "refused", "unsupported_clock"): 1,
        ("trace", "refused", "bypass"): 3,
        ("deny", "refused", "bypass"): 4,
        ("handle", "trapped", "bypass"): 6,
        ("emulate",): emulated,
        ("allowed",): 15,
    }
    counted = outcomes(run) | run.counts("vdso.syscalls", "comm")
    assert counted.keys() <= made.keys()
    for key, count in made.items():
        assert count - run.end["lost"] <= counted.get(key, 0) <= count, key
    failed = run.of("verdict", rule="vdso-fallbacks", result="fail")
    assert any(
        "errno" in v["subject"] and "could not read the clock" in v["reason"] for v in failed
    )


@needs("vsyscall_page")
@both_modes
def test_a_vsyscall_does_not_hide_the_refusal_after_it(guest, attach):
    script = calls(20, "errno", "after-vsyscall")
    run = live.check_lossless(guest, script, f"--attach {attach} --probe vdso")
    assert outcomes(run) == {("errno", "refused", "bypass"): 20}
    assert run.counts("vdso.syscalls", "comm", "reason") == {("errno", "vsyscall"): 20}


def test_the_hook_is_attached_only_once_a_filter_may_refuse(guest):
    done = guest.run(f"""{WATCH}
        watch; links
        {calls(1, "handle")}
        until grep -q trapped live; do sleep 0.1; done; links
        sandboxed errno syscall <requests >/dev/null & exec 3>requests
        until grep -q unwatched live; do sleep 0.1; done; links
        printf ... >&3; exec 3>&-; wait $!
        finish
    """)
    run = Recording(done)
    at_first, after_a_trap, after_an_errno = map(int, done.stderr.split())
    assert at_first == after_a_trap == after_an_errno - 1
    assert [loss["signals"] for loss in run.of("loss", cause="unwatched")] == ["vdso.seccomp"]
    refused = run.total("vdso.blocked", "count", outcome="refused", reason="bypass")
    assert 3 - run.total("loss", "count", cause="preempted") <= refused <= 3


@one_kernel
def test_a_filter_that_was_there_before_is_watched_from_the_start(guest):
    script = f"""{WATCH}
        rm -f answers; sandboxed errno syscall <requests >answers & server=$!
        exec 3>requests
        until [ -s answers ]; do sleep 0.1; done
        watch
        printf ... >&3; exec 3>&-; wait $server
        finish
    """
    run = Recording(guest.run(script))
    assert (outcomes(run), run.end["lost"]) == ({("errno", "refused", "bypass"): 3}, 0)
