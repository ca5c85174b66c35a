# SPDX-License-Identifier: GPL-2.0-only
"""Workloads, filters and early stops, on a real kernel."""

import os
from xml.etree import ElementTree

import pytest
from support.kernels import native_only, one_kernel
from support.live import check, check_lossless
from support.records import Recording, replay

RULE = "vdso-fallbacks"


def reads(name, count):
    return f"clockreads name {name} syscall clock_gettime 1 {count}"


@native_only
def test_short_lived_processes_fail_as_one_workload(guest):
    run = check(guest, f"for n in $(seq 300); do {reads('brief', 900)}; done", "--probe vdso")
    evidence = run.verdict(RULE, result="fail")["evidence"]
    assert evidence["calls"] <= 270_000 <= evidence["calls"] + run.end["lost"]
    assert evidence["processes"] == len(
        {record["pid"] for record in run.of("vdso.syscalls", comm="brief")}
    )
    assert {record["workload"] for record in run.of("vdso.syscalls", comm="brief")} == {
        evidence["workload"]
    }
    assert (run.header["kind"], run.header["arch"]) == ("check", "x86_64")


@one_kernel
def test_a_unit_is_one_workload_and_a_filter_selects_it(guest):
    units = "/sys/fs/cgroup/system.slice"
    guest.afterwards(f"rmdir {units}/*.service {units}")
    script = f"""for unit in web db; do
        mkdir -p {units}/$unit.service
        (echo $BASHPID >{units}/$unit.service/cgroup.procs
            {reads("one", 40_000)}; {reads("two", 40_000)})
    done"""
    run = check_lossless(guest, script, "--probe vdso --unit web")
    verdict = run.verdict(RULE)
    assert (verdict["subject"], verdict["filter"]) == ("web.service", "--unit web")
    assert (verdict["evidence"]["calls"], verdict["evidence"]["processes"]) == (80_000, 2)


@native_only
def test_a_misspelt_name_is_unknown_and_the_right_one_passes(guest):
    name = f"quiet{os.getpid()}"
    guest.run(f"cp /bin/sleep {name}; ./{name} 60 &>/dev/null & echo $! >pid")
    guest.afterwards("kill $(cat pid)")
    guest.run(f"until grep -q {name} /proc/$(cat pid)/comm; do sleep 0.01; done")

    def checked(comm):
        command = f"slowpath check --json --probe vdso --duration 100ms --comm {comm}"
        return Recording(guest.run(command, check=False))

    assert checked(name).status == 0
    for typed in (name.replace("quiet", "queit"), f"/usr/bin/{name}"):
        run = checked(typed)
        assert run.status == 3
        assert f"nearest match is --comm {name}." in run.verdict(RULE)["reason"]
        assert replay(run.text).of("verdict") == run.of("verdict")


@native_only
def test_a_misspelt_name_for_a_command_is_unknown(guest):
    run = check(guest, "clockreads syscall time 0 50000", "--probe vdso --comm clockraeds")
    assert run.status == 3
    assert "nearest match is --comm clockreads." in run.verdict(RULE)["reason"]


@native_only
@pytest.mark.parametrize("until", ["--duration 10m --comm bash", "-- sleep 600"])
def test_a_gate_that_is_killed_is_an_error(guest, until):
    done = guest.run(
        f"""rm -f run.jsonl
        slowpath check --probe vdso --format junit -o run.jsonl {until} & gate=$!
        until [ -s run.jsonl ]; do sleep 0.02; done
        kill $gate; wait $gate""",
        check=False,
    )
    cases = {
        case.get("name"): case for case in ElementTree.fromstring(done.stdout).iter("testcase")
    }
    assert done.returncode == 3
    assert cases["run: stopped early"].find("error") is not None
    assert cases[f"{RULE}: all processes"].find("error") is not None
    assert replay(guest.run("cat run.jsonl").stdout).status == 3


@native_only
def test_counts_that_pile_up_while_slowpath_is_stopped_say_so(guest):
    script = f"kill -STOP $PPID; sleep 1; {reads('piled', 100)}; kill -CONT $PPID"
    run = check(guest, script, "--probe vdso --interval 100ms")
    (first, *_) = run.of("vdso.syscalls", comm="piled")
    lengths = [
        late["length_ns"] for late in run.of("interval.late") if late["time_ns"] <= first["time_ns"]
    ]
    assert max(lengths) >= 10**9
