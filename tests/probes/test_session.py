# SPDX-License-Identifier: GPL-2.0-only
"""Attaching, scoping, commands and signals."""

import json

import pytest
from support import live
from support.kernels import lacks, native_only, needs, one_kernel, smoke
from support.records import Recording, slowpath

READS = "syscall clock_gettime 1 10"
PROBES = ("vdso", "clock", "timens", "napi")


def callers(run):
    return {record["comm"] for record in run.of("vdso.syscalls")}


@smoke
def test_the_best_mechanism_is_chosen_and_an_idle_host_fails_nothing(guest):
    run = live.check(guest, "true")
    best = "series" if guest.has("series") else "fentry"
    for name, probe in run.header["probes"].items():
        lacks_suspension = name == "napi" and not guest.has("irq_suspension")
        assert probe["attach"] == ("tracepoint" if lacks_suspension else best)
        assert not probe["refused"] and "missing" not in probe["signals"].values()
    assert tuple(run.header["probes"]) == PROBES
    assert run.status == 0


def test_unrelated_system_calls_pass_no_program(guest):
    attached = "grep -hE '^(tp_name|link_type)' /proc/$PPID/fdinfo/* >&2"
    hooks = guest.run(f'slowpath trace -- sh -c "{attached}"'.replace("$", "\\$")).stderr
    assert "napi_poll" in hooks
    assert "sys_enter" not in hooks and "sys_exit" not in hooks


@needs("ftrace_switch")
@lacks("series")
def test_hooks_that_would_be_silent_are_not_used(guest):
    """With ftrace off, fentry programs attach but never run."""
    guest.afterwards("echo 1 > /proc/sys/kernel/ftrace_enabled")
    guest.run("echo 0 > /proc/sys/kernel/ftrace_enabled")
    run = live.check(guest, f"clockreads {READS}")
    vdso = run.header["probes"]["vdso"]
    assert vdso["attach"] == "tracepoint" and "fentry" in vdso["refused"][0] and vdso["limits"]
    assert run.total("vdso.syscalls", "count", comm="clockreads") == 10


def test_a_kernel_without_btf_needs_a_file(guest):
    hide = "unshare --mount sh -ec 'mount -t tmpfs none /sys/kernel/btf; exec \"$@\"' sh"
    refused = guest.run(f"{hide} slowpath trace", check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "no BTF" in refused.stderr and "--btf FILE" in refused.stderr

    guest.run("cp /sys/kernel/btf/vmlinux /run/types")
    script = f"clockreads {READS}; shifted 1 2 fork deadlines; udpload peer prefer 0 bursts 1"
    options = "--btf /run/types --stacks --cgroup /"
    run = live.lossless(lambda: live.check(guest, script, options, before=hide))
    assert run.total("vdso.syscalls", "count", comm="clockreads", reason="bypass") == 10
    assert "missing" not in run.header["probes"]["vdso"]["signals"].values()
    assert run.total("timens.applied", "count") == 14
    assert run.total("napi.activity", "packets_softirq", interface="eth0") >= 200
    assert run.verdict("timens-consistent")["result"] == "unknown"


@native_only
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("setpriv --bounding-set -all slowpath trace", ["CAP_BPF", "sudo"]),
        ("setpriv --bounding-set -all,+bpf slowpath check", ["lacks CAP_PERFMON"]),
        ("unshare --map-root-user slowpath trace", ["refuses BPF", "user namespace"]),
        ("slowpath trace --interface nosuch0", ["nosuch0", "--probe napi"]),
        ("slowpath trace --interface lo", ["lo has no NAPI instance"]),
        ("slowpath trace --btf /etc/passwd", ["/etc/passwd", "kernel types"]),
        ("slowpath trace -o /nonexistent/out", ["cannot write /nonexistent/out"]),
        ("touch x; ln -s x link; chown -h 1 link; slowpath trace -o link", ["symbolic link"]),
    ],
)
def test_what_cannot_run_says_why_once(guest, command, words):
    done = guest.run(command, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert all(word in done.stderr for word in words), done.stderr


@native_only
def test_capabilities_are_enough_without_root(guest):
    capabilities = "-all,+bpf,+perfmon"
    guest.run("chmod 777 .; cp $(command -v slowpath clockreads) .")
    nobody = f"setpriv --reuid 65534 --inh-caps {capabilities} --ambient-caps {capabilities}"
    command = f"{nobody} ./slowpath trace --json -- ./clockreads {READS}"
    run = live.lossless(lambda: Recording(guest.run(command)), at_most=9)
    assert callers(run) == {"clockreads"}


@native_only
def test_a_command_is_followed_to_its_last_descendant_and_no_further(guest):
    outsider = f"while [ ! -e done ]; do clockreads name outsider {READS}; sleep 0.02; done &"
    daemon = f"setsid -f sh -c 'sleep 0.3; clockreads name daemon {READS}'; echo noise"
    guest.afterwards("touch done")
    run = live.check_lossless(guest, daemon, "--probe vdso", before=f"{outsider} exec")
    assert callers(run) == {"daemon"}
    assert run.end["stopped_by"] == "command" and "noise" in run.stderr


@native_only
def test_a_failed_command_never_gives_exit_0(guest):
    run = Recording(guest.run("slowpath check --json --probe vdso -- sh -c 'exit 7'", False))
    assert (run.end["exit_status"], run.status) == (7, 3)
    run = Recording(guest.run("slowpath trace --json --probe vdso -- sh -c 'kill -9 $$'"))
    assert run.end["exit_status"] == 137


@native_only
def test_a_command_is_ended_with_the_run(guest):
    run = Recording(guest.run("slowpath trace --json --probe vdso --duration 50ms -- sleep 600"))
    assert run.end["stopped_by"] == "duration" and "exit_status" not in run.end


@one_kernel
def test_scopes_pick_their_processes(guest):
    guest.afterwards("rmdir /sys/fs/cgroup/picked/{below,}")
    guest.run("mkdir -p /sys/fs/cgroup/picked/below")
    script = f"""
        clockreads name first {READS}
        echo 0 > /sys/fs/cgroup/picked/below/cgroup.procs
        clockreads name second {READS}
    """
    assert callers(live.check_lossless(guest, script, "--probe vdso --comm first")) == {"first"}
    run = live.check_lossless(guest, script, "--probe vdso --cgroup /sys/fs/cgroup/picked/")
    assert run.counts("vdso.syscalls", "comm", "cgroup") == {("second", "/picked/below"): 10}
    by_pid = f"""
        rm -f go live; mkfifo go
        (read -r < go; exec clockreads name picked {READS}) &
        slowpath trace --json --probe vdso --pid $! -o live >/dev/null & tracer=$!
        until [ -s live ]; do sleep 0.1; done
        clockreads name other {READS}
        echo > go; wait %1; kill $tracer; wait $tracer; cat live
    """
    assert callers(Recording(guest.run(by_pid))) == {"picked"}


@native_only
@pytest.mark.parametrize("name", ["run.jsonl", "run.zst"])
def test_ctrl_c_prints_the_summary_and_leaves_a_whole_recording(guest, name):
    done = guest.run(f"""
        rm -f {name}
        slowpath trace --probe vdso --comm clockreads --interval 1h -o {name} & tracer=$!
        until [ -s {name} ]; do sleep 0.02; done
        clockreads syscall clock_gettime 1 200000
        kill -INT $tracer; wait $tracer
        stat -c %a {name}; chmod 644 {name}
    """)
    assert "x clock_gettime(CLOCK_MONOTONIC), reason bypass" in done.stdout.split("Summary")[1]
    assert done.stdout.endswith("600\n")
    run = Recording(slowpath("check", "--json", "--input", guest.share / name))
    assert (run.end["stopped_by"], run.stderr, run.status) == ("signal", "", 1)
    assert ((guest.share / name).read_bytes()[:1] == b"{") == name.endswith("jsonl")


@native_only
def test_a_closed_pipe_ends_the_run_and_the_recording(guest):
    loop = "sh -c 'while clockreads syscall time 0 1; do sleep 0.01; done'"
    done = guest.run(f"slowpath trace --interval 20ms -o piped -- {loop} | head -1; tail -1 piped")
    assert json.loads(done.stdout.splitlines()[-1])["type"] == "end" and not done.stderr


@native_only
def test_a_hostile_name_stays_text(guest):
    script = "clockreads name $'a\"\\n\\e[2J\\xff\\xc2\\x9b' syscall time 0 100000"
    run = live.check(guest, script, "--probe vdso")
    assert callers(run) == {'a"\n\x1b[2J\\xff\x9b'} and run.text.isascii()
    for command in ("trace", "check"):
        text = guest.run(f"slowpath {command} --probe vdso -- {script}", check=False).stdout
        assert 'a"\\x0a\\x1b[2J\\xff\\u009b (pid' in text
