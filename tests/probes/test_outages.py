# SPDX-License-Identifier: GPL-2.0-only
"""Things that happen to slowpath itself: to its outputs, its process and its surroundings."""

import pytest
from support import live
from support.kernels import native, native_only, one_kernel
from support.records import Recording, slowpath

from probes import loads

both_formats = pytest.mark.parametrize("name", ["run.jsonl", "run.zst"])
READS = "syscall clock_gettime 1"

# slowpath blocks its stop signals only while it waits for a reader.
BLOCKED = """
    rm -f pipe whole; mkfifo pipe; exec 3<>pipe
    slowpath trace --json --probe vdso --comm churn --interval 20ms -o whole >pipe {} 3>&- &
    tracer=$!
    until [ -s whole ]; do sleep 0.02; done
    churn processes 1000
    until grep -q '^SigBlk.*4002$' /proc/$tracer/status; do sleep 0.02; done
    churn processes 1000
"""


def calls(run):
    return {comm: count for (comm,), count in run.counts("vdso.syscalls", "comm").items()}


def read_back(guest, name):
    guest.run(f"chmod 644 {name}")
    return Recording(slowpath("check", "--json", "--input", guest.share / name))


@native_only
def test_a_reader_that_pauses_loses_nothing(guest):
    resume = "exec 4<pipe 3>&-; cat <&4 & kill $tracer; wait $tracer; wait"
    run = Recording(guest.run(BLOCKED.format("") + resume))
    loads.assert_accounted_for(run, calls(run), {"churn": 6000})


@native_only
@pytest.mark.parametrize("errors", ["", "2>&1"])
def test_a_reader_that_never_returns_does_not_hold_up_sigterm(guest, errors):
    done = guest.run(BLOCKED.format(errors) + "kill $tracer; wait $tracer", False, timeout=60)
    assert done.returncode == 2
    assert errors or "its reader has stopped reading" in done.stderr
    run = read_back(guest, "whole")
    assert "truncated" not in run.end
    loads.assert_accounted_for(run, calls(run), {"churn": 6000})


@native_only
def test_a_pipe_that_does_not_block_is_waited_for(guest):
    """Whoever shares the pipe can set O_NONBLOCK on it; dd does."""
    trace = "slowpath trace --json --probe vdso -- sh -c 'churn processes 1000; touch made'"
    late = "until [ -e made ]; do sleep 0.02; done; rm made; sleep 0.3; cat"
    run = Recording(guest.run(f"{{ dd oflag=nonblock status=none; {trace}; }} | {{ {late}; }}"))
    loads.assert_accounted_for(run, calls(run), {"churn": 3000})


@native_only
@pytest.mark.parametrize("closed", [">&-", "<&- >&- 2>&-"])
def test_no_file_takes_the_place_of_a_closed_stream(guest, closed):
    done = guest.run(f"slowpath trace --probe vdso -o closed {closed}", False, timeout=60)
    assert done.returncode == 2
    assert "2>" in closed or "standard output: Bad file descriptor" in done.stderr
    assert read_back(guest, "closed").end["stopped_by"] == "error"


@native_only
@both_formats
def test_a_full_disk_ends_the_run_and_what_fitted_can_be_read(guest, name):
    script = f"""
        mkdir -p small; mount -t tmpfs -o size=32k none small
        slowpath trace --probe vdso --interval 20ms -o small/{name} -- churn processes 100000000 \\
            || echo exit $?
        cp small/{name} .
    """
    done = guest.run(f"unshare --mount sh -ec '{script}'")
    assert done.stdout.endswith("exit 2\n") and "Summary" in done.stdout
    assert done.stderr.count("\n") == 1 and "No space left on device" in done.stderr
    run = read_back(guest, name)
    assert run.end["truncated"] and run.of("vdso.syscalls")
    assert run.of("verdict", result="unknown") and not run.of("verdict", result="pass")


@native_only
def test_a_stopped_slowpath_goes_on_counting(guest):
    script = f"stopped sh -c 'churn processes 1000; sleep 0.2; clockreads {READS} 50000'"
    run = loads.check(guest, script, "--interval 20ms")
    loads.assert_accounted_for(run, calls(run), {"churn": 3000, "clockreads": 50000})


@native_only
@both_formats
def test_sigkill_leaves_nothing_attached_and_a_readable_recording(guest, name):
    """The command outlives slowpath, so it would keep whatever it had inherited."""
    guest.afterwards("kill $(cat survivor)")
    done = guest.run(f"""
        rm -f shown
        slowpath trace --json --stacks --interval 50ms -o {name} -- sh -c 'echo $$ > survivor
            until sed 1d shown | grep -q vdso.syscalls; do clockreads {READS} 1; sleep 0.1; done
            echo quiet > survivor.state; exec sleep 600' > shown & tracer=$!
        until [ -s survivor.state ]; do sleep 0.05; done; rm survivor.state
        held=$(sed -nE 's/^(prog|map|link)_id:\\s*/\\1 show id /p' /proc/$tracer/fdinfo/* | sort -u)
        kill -KILL $tracer; wait $tracer || true
        while read -r object; do
            while bpftool $object &>/dev/null; do sleep 0.05; done
        done <<< "$held"
        echo "$held" >&2; cat shown
    """)
    assert all(f"{kind} show id" in done.stderr for kind in ("prog", "map", "link"))
    run = read_back(guest, name)
    assert run.end["truncated"] and "cut short" in run.stderr
    shown = [line for line in done.stdout.splitlines(True) if line.endswith("\n")]
    assert run.text.splitlines(True)[: len(shown)] == shown and calls(run)["clockreads"]


@one_kernel
@native
def test_two_copies_count_the_same(guest):
    guest.run("""
        trace="slowpath trace --probe vdso --comm churn"
        $trace -o outer -- $trace -o inner -- churn processes 500
    """)
    for name in ("inner", "outer"):
        run = Recording(guest.run(f"cat {name}"))
        loads.assert_accounted_for(run, calls(run), {"churn": 1500})


@native_only
def test_a_second_copy_leaves_the_first_ones_recording_alone(guest):
    trace = "slowpath trace --probe vdso -o shared --"
    done = guest.run(f"{trace} {trace} true")
    assert "another process is writing it" in done.stderr
    assert read_back(guest, "shared").end["exit_status"] == 2


CONTAINER = "unshare --pid --fork --mount-proc --net --ipc --uts --cgroup --time --boottime 9999"


@native
def test_from_a_container_the_whole_host_is_seen(guest):
    split = "unshare --pid --fork sh -c 'shifted 5 6 setns sh -c \"echo; cat\"; true'"
    script = f"""
        rm -f stay ready inside; mkfifo stay ready; exec 3<>stay 4<>ready
        {split} <stay >&4 3>&- & read -ru4
        {CONTAINER} slowpath check --json -o inside >/dev/null 3>&- & container=$!
        until [ -s inside ]; do sleep 0.05; done
        clockreads name outsider {READS} 1000 & echo $! >&2; wait $!
        kill $(grep -l "^PPid:.$container$" /proc/[0-9]*/status 2>/dev/null | cut -d/ -f3)
        wait $container || true
        exec 3>&-; wait; cat inside
    """
    run = live.lossless(lambda: Recording(guest.run(script)), at_most=999)
    outsider = {
        record["pid"]: record["count"] for record in run.of("vdso.syscalls", comm="outsider")
    }
    assert set(outsider) == {int(run.stderr)}
    assert run.end["lost"] + run.total("vdso.syscalls", "count", comm="outsider") >= 1000
    splits = run.of("verdict", rule="timens-consistent", result="fail")
    assert 6 in [verdict["evidence"]["boottime_gap_ns"] for verdict in splits]
    assert run.header["probes"]["napi"]["signals"]["epoll_sets"] in ("missing", "absent")


@native_only
def test_in_a_container_a_command_is_followed_and_named(guest):
    run = live.check(guest, f"clockreads {READS} 50000; true", "--stacks", before=CONTAINER)
    loads.assert_accounted_for(run, calls(run), {"clockreads": 50000})
    assert {record["library"] for record in run.of("vdso.callers")} == {"clockreads"}
    assert all(record["ns_pid"] < 100 for record in run.of("vdso.syscalls"))
