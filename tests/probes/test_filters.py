# SPDX-License-Identifier: GPL-2.0-only
"""--cgroup and --pid keep to their processes, and records keep their cgroups."""

from support import live
from support.kernels import needs, oldest_kernel, one_kernel
from support.live import both_modes
from support.records import Recording

CGROUPS = "/sys/fs/cgroup"
READS = "syscall clock_gettime 1 10"


def remove_afterwards(guest, *names):
    for name in names:
        guest.afterwards(f"find {CGROUPS}/{name} -depth -type d -delete")


def callers(run):
    return {record["comm"] for record in run.of("vdso.syscalls")}


def inside(names, command):
    """Descends one name at a time, as the whole path may be too long for a system call."""
    program = (
        f"import os; os.chdir('{CGROUPS}'); "
        f"[(os.makedirs(n, exist_ok=True), os.chdir(n)) for n in {names}]; "
        "print(0, file=open('cgroup.procs', 'w'), flush=True); "
        f"os.chdir('/'); os.execlp('sh', 'sh', '-c', '{command}')"
    )
    return f'python3 -IS -c "{program}"'


def test_a_step_keeps_its_new_cgroup_whatever_the_depth_and_the_names(guest):
    """The program that sees a step runs with interrupts off."""
    live.restore_clock(guest)
    remove_afterwards(guest, "new")
    names = ["new", *["d"] * 40, "a" * 87, "b" * 174, "c" * 255, "e" * 600]
    script = f"""
        {inside(names, "date -s 1hour")}
        {inside("['new'] + ['f' * 99] * 50", "date -s 1hour")}
    """
    run = live.check(guest, script, "--probe clock")
    paths = [step.get("cgroup") for step in run.of("clock.step", comm="date")]
    assert paths == ["/" + "/".join(names), "/new" + f"/{'f' * 99}" * 40]


@one_kernel
@both_modes
def test_a_cgroup_that_is_made_again_is_still_watched(guest, attach):
    remove_afterwards(guest, "pod", "elsewhere")
    guest.run(f"mkdir -p {CGROUPS}/pod/app")
    script = f"""
        enter() {{ mkdir -p {CGROUPS}/$1; echo 0 > {CGROUPS}/$1/cgroup.procs; }}
        (enter pod/app; clockreads name before {READS})
        rmdir {CGROUPS}/pod/app {CGROUPS}/pod
        (enter pod/app/below; clockreads name after {READS}; shifted 1 2 fork true)
        for other in pod pod/ap pod/apple elsewhere/pod/app; do
            (enter $other; clockreads name other {READS}; shifted 3 4 fork true)
        done
    """
    run = live.check(guest, script, f"--attach {attach} --cgroup /pod//./app/../app")
    assert run.counts("vdso.syscalls", "comm", "cgroup") == {
        ("before", "/pod/app"): 10,
        ("after", "/pod/app/below"): 10,
    }
    assert {record["cgroup"] for record in run.of("timens.offsets")} == {"/pod/app/below"}


@one_kernel
def test_in_a_cgroup_namespace_the_path_starts_from_its_root(guest):
    remove_afterwards(guest, "outer")
    guest.run(f"mkdir -p {CGROUPS}/outer/app")
    remount = f'umount {CGROUPS}; mount -t cgroup2 none {CGROUPS}; exec "$@"'
    container = f"echo 0 > {CGROUPS}/outer/cgroup.procs; unshare -Cm sh -ec '{remount}' sh"
    script = f"""
        clockreads name other {READS}
        echo 0 > {CGROUPS}/app/cgroup.procs; clockreads name picked {READS}
    """
    run = live.check(guest, script, "--probe vdso --cgroup /app", before=container)
    assert run.counts("vdso.syscalls", "comm", "cgroup") == {("picked", "/outer/app"): 10}


@needs("ns_last_pid")
def test_a_pid_covers_its_descendants_even_once_they_are_orphans(guest):
    done = guest.run(f"""
        rm -f live ready go orphaned finished; mkfifo ready go orphaned finished
        exec 3<>ready 4<>go 5<>orphaned 6<>finished
        orphan() {{ read -ru5; clockreads name $1 {READS}; echo >&6; }}
        (
            (orphan old-orphan & echo >&3; read -ru4; clockreads name old {READS}) &
            wait
            clockreads name new {READS}
            (orphan new-orphan &)
        ) & parent=$!
        read -ru3
        slowpath trace --probe vdso --pid $parent -o live >/dev/null & tracer=$!
        until [ -s live ]; do sleep 0.1; done
        echo >&4; wait $parent
        echo >&5; read -ru6; echo >&5; read -ru6
        echo $((parent - 1)) > /proc/sys/kernel/ns_last_pid
        clockreads name same-pid {READS}
        clockreads name stranger {READS}
        kill $tracer; wait $tracer; cat live; echo $parent >&2
    """)
    run = Recording(done)
    assert callers(run) == {"old", "new", "old-orphan", "new-orphan"}
    assert run.of("vdso.syscalls", comm="new")[0]["parent_pid"] == int(done.stderr)


@one_kernel
def test_a_process_is_counted_from_when_it_takes_the_name_and_joins_the_cgroup(guest):
    remove_afterwards(guest, "joined")
    guest.run(f"mkdir {CGROUPS}/joined")
    (guest.share / "join.py").write_text(f"""
import time
def write(path, text):
    with open(path, "w") as file:
        file.write(text)
for name, cgroup, calls in ("early", "joined", 1), ("late", "", 2), ("late", "joined", 100):
    write("/proc/self/comm", name)
    write(f"{CGROUPS}/{{cgroup}}/cgroup.procs", "0")
    for _ in range(calls):
        time.thread_time()
""")
    options = "--probe vdso --interval 1h --comm late --cgroup /joined"
    run = live.check_lossless(guest, f"python3 -IS {guest.share}/join.py", options)
    assert run.counts("vdso.syscalls", "comm", "cgroup") == {("late", "/joined"): 100}


@oldest_kernel
@both_modes
def test_the_deepest_call_chains_fit_the_oldest_verifier(guest, attach):
    """A source that does not load is replaced by a worse one, which no count would show."""
    options = f"--attach {attach} --probe vdso,clock,timens,napi,stamps --stacks"
    done = guest.run(f"slowpath trace --json {options} --pid $$ --cgroup / --comm true -- true")
    assert "cannot load" not in str(Recording(done).header["probes"])
