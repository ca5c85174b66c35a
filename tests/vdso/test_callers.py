# SPDX-License-Identifier: GPL-2.0-only
"""Who is calling: names from sampled stacks, whatever the program and wherever its files are."""

import re
import shlex
import subprocess

import pytest
from support import BUILD, live
from support.kernels import native_only, one_kernel
from support.live import CLOCKSOURCE
from support.records import slowpath

APPS = BUILD / "callers"
STACKS = "--probe vdso --stacks"
ID = "0123456789abcdef" * 4


# `unseen COMMAND`: it has exited before slowpath can look at it.
# `watched COMMAND`: it lives until slowpath has named a caller, so none may be pending.
HELPERS = f"""
PATH={APPS}:$PATH
unseen() {{
    kill -STOP $PPID
    until grep -q '^State:.T' /proc/$PPID/status; do sleep 0.01; done
    "$@" && kill -CONT $PPID || {{ kill -CONT $PPID; false; }}
}}
watched() {{
    before=$(grep -c vdso.callers records || true)
    until [ $(grep -c vdso.callers records) -gt $before ]; do sleep 0.05; done | "$@" stay -
}}
"""


def run_apps(guest, script, options=""):
    options = f"{STACKS} --interval 100ms -o records {options}"
    run = live.check_lossless(guest, HELPERS + script, options, "cd $(mktemp -dp .);")
    keys = ("pid", "call", "clock", "reason")
    assert run.counts("vdso.stacks", *keys) == run.counts("vdso.syscalls", *keys)
    return run


def callers(run, **fields):
    return {(r.get("function"), r["library"]) for r in run.of("vdso.callers", **fields)}


def build_id(path):
    notes = subprocess.check_output(["readelf", "-n", path], text=True)
    return re.search(r"Build ID: (\w+)", notes)[1]


def function_at(path, offset):
    return subprocess.check_output(["addr2line", "-fe", path, hex(offset)], text=True).split()[0]


def debug_path(path):
    return f"usr/lib/debug/.build-id/{build_id(path)[:2]}/{build_id(path)[2:]}.debug"


# Makes the directory "root", with the program and its libraries.
MAKE_ROOT = f"""
mkdir -p root/opt
cp {APPS}/app {APPS}/libstamp.so root/opt
cp --parents $(ldd {APPS}/app | grep -o '/lib[^ ]*/l[di][^ ]*') root
"""
IN_ROOT = "env LD_LIBRARY_PATH=/opt chroot root /opt/app"


@one_kernel
def test_v1_a_switch_to_hpet_under_a_read_loop(guest):
    live.restore_clocksource(guest)
    run = live.check(
        guest,
        f"""
        PATH={APPS}:$PATH
        app libc 1000
        echo hpet > {CLOCKSOURCE}
        app-go-stripped
        app libc 200000 coarse 1000
        """,
        f"{STACKS} --probe clock --interval 1m",
    )
    (pid,) = {r["pid"] for r in run.of("vdso.syscalls", comm="app")}
    assert {(r["clock"], r["reason"]) for r in run.of("vdso.syscalls", pid=pid)} == {
        ("CLOCK_MONOTONIC", "clocksource")
    }
    count = run.total("vdso.syscalls", "count", pid=pid)
    assert count <= 200000 <= count + run.end["lost"]
    verdict = run.verdict("vdso-fallbacks", subject="app")
    assert verdict["evidence"]["pid"] == pid
    cost_ns = run.total("vdso.syscalls", "cost_ns", pid=pid)
    assert verdict["evidence"]["cost_ns"] == cost_ns > count
    assert re.search(r"a second.*of CPU time.*stamp_through_libc in libstamp.so", verdict["reason"])
    assert "The cause is the host" in verdict["remedy"]
    assert run.verdict("clocksource-vdso")["result"] == "fail"
    assert ("main.stampThroughRuntime", "app-go-stripped") in callers(run, reason="clocksource")


@native_only
def test_v3_a_library_bypasses_the_vdso(guest):
    run = run_apps(guest, "app direct 100000")
    assert callers(run) == {("stamp_directly", "libstamp.so")}
    first = run.of("vdso.callers")[0]
    assert (first["path"], first["via"]) == (str(APPS / "libstamp.so"), "handle_request < main")
    assert first["build_id"] == build_id(APPS / "libstamp.so")
    assert run.total("vdso.callers", "samples") < 5000
    verdict = run.verdict("vdso-fallbacks")
    assert verdict["evidence"]["bypass"] == 100000
    assert "is stamp_directly in libstamp.so" in verdict["reason"]
    assert "Changing the clocksource will not help" in verdict["remedy"]


@native_only
def test_v4_cpu_time_clocks_are_no_failure_but_have_a_caller(guest):
    run = run_apps(guest, "app cpu 30000 cpu-by-id 30000")
    for clock in ("CLOCK_THREAD_CPUTIME_ID", "thread_cputime"):
        found = callers(run, clock=clock, reason="unsupported_clock")
        assert found == {("stamp_through_libc", "libstamp.so")}
    assert run.verdict("vdso-fallbacks")["result"] == "pass"
    assert "stamp_through_libc in libstamp.so" in run.verdict("clock-cpu")["reason"]


@one_kernel
def test_v5_an_i386_program(guest):
    live.restore_clocksource(guest)
    guest.afterwards("echo 1 > /proc/sys/abi/vsyscall32")
    run = run_apps(
        guest,
        f"""
        echo 1 > /proc/sys/abi/vsyscall32
        echo hpet > {CLOCKSOURCE}; watched app-32 libc 1
        echo tsc > {CLOCKSOURCE}; watched app-32 direct 1
        echo 0 > /proc/sys/abi/vsyscall32; app-32 libc 1
        """,
        "--comm app-32",
    )
    assert [(r["abi"], r["reason"], r["function"]) for r in run.of("vdso.callers")] == [
        ("i386", "clocksource", "stamp_through_libc"),
        ("i386", "bypass", "stamp_directly"),
        ("i386", "no_vdso", "stamp_through_libc"),
    ]


def test_v7_a_container_that_is_gone_and_one_that_is_not(guest):
    cgroup = f"/sys/fs/cgroup/system.slice/docker-{ID}.scope"
    guest.afterwards(f"rmdir {cgroup} {cgroup.rpartition('/')[0]}")
    inside = f"""
        echo $$ > {cgroup}/cgroup.procs
        mount -t overlay -o lowerdir=root:layer overlay root
        exec unshare --pid --fork {IN_ROOT} "$@"
    """
    run = run_apps(
        guest,
        f"""
        {MAKE_ROOT}
        mkdir -p layer {cgroup}
        contain() {{ unshare --mount sh -ec {shlex.quote(inside)} - "$@"; }}
        objcopy --redefine-sym private_stamp=only_inside root/opt/libstamp.so
        watched contain private 1
        cp -a root copy; rm -r root; mv copy root
        unseen contain direct 2
        """,
        "--comm app",
    )
    assert callers(run) == {("stamp_directly", "libstamp.so"), ("only_inside", "libstamp.so")}
    for record in run.of("vdso.callers") + run.of("vdso.syscalls"):
        assert (record["ns_pid"], record["container_id"]) == (1, ID)
        assert record["unit"] == f"docker-{ID}.scope"
        assert record["pid"] != 1
        assert record.get("path", "/opt/libstamp.so") == "/opt/libstamp.so"
    assert f"; {ID[:12]} made the most" in run.verdict("vdso-fallbacks")["reason"]


@native_only
@pytest.mark.parametrize("options", ["--attach tracepoint", "--btf /sys/kernel/btf/vmlinux"])
def test_v7_every_kind_of_program_after_it_has_exited(guest, options):
    kinds = ("app-32", "app-static", "app-fixed", "app-musl")
    script = "; ".join(f"{name} direct 1 cpu 1" for name in ("app", *kinds))
    run = run_apps(guest, f"unseen sh -ec '{script}; app-cxx; app-go; app-go-stripped'", options)
    assert callers(run, clock="CLOCK_MONOTONIC") == {
        ("stamp_directly", name) for name in ("libstamp.so", *kinds)
    }
    for name in kinds:
        assert ("stamp_through_libc", name) in callers(run, reason="unsupported_clock")
    assert callers(run, comm="app-cxx") == {("metrics::Timer<long>::elapsed", "app-cxx")}
    assert callers(run, clock="CLOCK_MONOTONIC_RAW") == {
        ("main.stampDirectly", name) for name in ("app-go", "app-go-stripped")
    }
    assert {r["comm"] for r in run.of("vdso.callers", guessed=True)} <= {"app-musl"}


@native_only
@pytest.mark.parametrize("fate", ["stripped", "deleted", "replaced", "a FIFO"])
def test_v7_without_symbols_there_is_a_build_id_and_an_offset(guest, fate):
    before, after = {
        "stripped": ("strip libstamp.so", "true"),
        "deleted": ("true", "rm libstamp.so"),
        "replaced": ("true", f"cat {APPS}/app > libstamp.so"),
        "a FIFO": ("true", "rm libstamp.so; mkfifo libstamp.so"),
    }[fate]
    copy = f"cp {APPS}/app {APPS}/libstamp.so ."
    run = run_apps(guest, f"{copy}; {before}; unseen sh -ec './app private 1; {after}'")
    (caller,) = run.of("vdso.callers")
    assert "function" not in caller
    assert caller["build_id"] == build_id(APPS / "libstamp.so")
    assert function_at(APPS / "libstamp.so", caller["offset"]) == "private_stamp"


@native_only
@pytest.mark.parametrize(
    ("plant", "function"),
    [
        ("cp symbols root/$ID", "private_stamp"),
        ("cp symbols root/opt/symbols", "private_stamp"),
        ("cp symbols root/opt/.debug/symbols", "private_stamp"),
        ("cp symbols root/usr/lib/debug/opt/symbols", "private_stamp"),
        ("cp symbols root/kept; ln -s /kept root/$ID", "private_stamp"),
        ("ln -s $PWD/symbols root/$ID; ln -s ../../symbols root/opt/symbols", None),
        ("mkfifo root/$ID; mknod root/opt/symbols c 1 5", None),
        (f"cp {APPS}/app-static root/$ID; head -c 999 symbols > root/opt/symbols", None),
    ],
    ids=["id", "beside", "hidden", "global", "link", "link-out", "fifo-device", "other-build"],
)
def test_debug_files_come_from_the_processs_own_root(guest, plant, function):
    run = run_apps(
        guest,
        f"""
        {MAKE_ROOT}
        ID={debug_path(APPS / "libstamp.so")}
        mkdir -p root/$(dirname $ID) root/opt/.debug root/usr/lib/debug/opt
        objcopy --only-keep-debug root/opt/libstamp.so symbols
        objcopy --strip-all --add-gnu-debuglink=symbols root/opt/libstamp.so
        {plant}
        watched {IN_ROOT} private 1
        """,
    )
    assert callers(run) == {(function, "libstamp.so")}


@native_only
@pytest.mark.parametrize(("damage", "function"), [("true", "private_stamp"), ("echo", None)])
def test_without_a_build_id_a_debug_file_must_have_its_checksum(guest, damage, function):
    run = run_apps(
        guest,
        f"""
        objcopy --only-keep-debug {APPS}/app-fixed symbols
        objcopy --strip-all --add-gnu-debuglink=symbols {APPS}/app-fixed app
        {damage} >> symbols
        unseen ./app private 1
        """,
    )
    assert callers(run) == {(function, "app")}


@native_only
def test_late_libraries_signal_handlers_and_crowded_processes(guest):
    run = run_apps(
        guest,
        f"""
        watched app mappings 3000 cpu-by-id 1
        cp {APPS}/libstamp.so plugin.so
        unseen app-fixed signal 1 load ./plugin.so
        unseen app mappings 1500 cpu 1
        """,
    )
    assert callers(run, clock="CLOCK_REALTIME") == {("private_stamp", "plugin.so")}
    (interrupted,) = run.of("vdso.stacks", clock="CLOCK_MONOTONIC")
    assert re.search(";main;handle_request;.*;on_signal;stamp_directly;", interrupted["stack"])
    for clock in ("CLOCK_THREAD_CPUTIME_ID", "thread_cputime"):
        assert callers(run, clock=clock) == {("stamp_through_libc", "libstamp.so")}


@native_only
@pytest.mark.slow
def test_shares_follow_a_loop_that_calls_from_two_places(guest):
    run = run_apps(guest, "for i in $(seq 12); do watched app mixed 4000; done")
    stacks = run.of("vdso.stacks")
    rarer = sum(r["count"] for r in stacks if "on_signal" in r.get("stack", ""))
    assert 0.15 < rarer / 48000 < 0.35


@native_only
def test_folded_output_is_whole_and_inert(guest):
    name, symbol = "a;b\n\x1b[2J", "x;y 1\nz"
    script = f"echo noise; exec {shlex.quote('./' + name)} direct 3"
    done = guest.run(
        f"""
        objcopy --redefine-sym stamp_directly={shlex.quote(symbol)} {APPS}/app-static \
            {shlex.quote(name)}
        slowpath trace --folded -o records -- sh -c {shlex.quote(script)}
        """
    )
    (line,) = done.stdout.splitlines()
    assert re.fullmatch(
        r"a\\x3bb\\x0a\\x1b\[2J;_start;.*;main;handle_request;x\\x3by 1\\x0az;syscall;"
        r"clock_gettime\(CLOCK_MONOTONIC\) \[bypass\] 3",
        line,
    )
    assert "noise" in done.stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("trace --folded --json", "both write to standard output"),
        ("trace --stacks --probe napi", "only to the vdso probe"),
        ("check --stacks --input /dev/null", "is for live runs"),
    ],
)
def test_options_that_do_not_go_together(options, complaint):
    done = slowpath(*options.split())
    assert done.returncode == 2
    assert complaint in done.stderr
