# SPDX-License-Identifier: GPL-2.0-only
"""Signals that name a module, through the probes that only slowpath-extra has."""

import re
import subprocess

from support import BUILD
from support.kernels import lacks, needs, smoke
from support.records import Recording

WITHOUT_SYS_ADMIN = "setpriv --bounding-set -sys_admin"
WRITES = "-- sh -c 'tunwrite tun 300 && tunwrite tap 70'"
MKDIRS = "-- sh -c 'mkdir made made/1 made/2 && rm -r made'"


def trace(guest, options, before=""):
    return Recording(guest.run(f"{before} slowpath-extra trace --json {options}"))


def trace_writes(guest, before=""):
    run = trace(guest, f"--probe tun {WRITES}", f"modprobe tun; unshare --net {before}")
    assert run.counts("tun.writes", "comm", "mode") == {
        ("tunwrite", "tun"): 300,
        ("tunwrite", "tap"): 70,
    }
    return run


def unload_tun(guest):
    """The kernel frees a program, which pins its module, some time after it is closed."""
    guest.run("until modprobe -r tun; do sleep 0.1; done", timeout=30)


@smoke
@needs("modules")
def test_fentry_attaches_in_a_module_and_reads_its_types(guest):
    run = trace_writes(guest)
    probe = run.header["probes"]["tun"]
    assert (probe["signals"], probe["refused"]) == ({"writes": "fentry"}, [])
    report = [BUILD / "workloads/slowpath-extra", "report", "-"]
    assert re.search(
        r"300 +tunwrite +tun", subprocess.check_output(report, input=run.text, text=True)
    )


@needs("modules")
def test_without_cap_sys_admin_only_its_types_can_be_used(guest):
    probe = trace_writes(guest, WITHOUT_SYS_ADMIN).header["probes"]["tun"]
    assert probe["signals"] == {"writes": "tracepoint"}
    assert probe["refused"] == ["attaching to the module tun needs CAP_SYS_ADMIN"]


@needs("modules")
def test_a_module_that_is_not_loaded(guest):
    unload_tun(guest)
    alone = guest.run("slowpath-extra trace --probe tun", check=False)
    assert alone.returncode == 2 and "the module tun is not loaded" in alone.stderr
    shown = guest.run("slowpath-extra trace --probe tun,clock --duration 10ms").stdout
    assert "note: the module tun is not loaded" in shown
    assert "tun: packets written to tun devices are not counted" in shown
    guest.run("[ ! -e /sys/module/tun ]")


@needs("modules")
def test_a_module_without_btf(guest):
    unload_tun(guest)
    guest.afterwards("rmmod tun")
    # Without its signature and its BTF, it is what DKMS builds.
    guest.run("""xz -dcf $(modinfo -n tun) > tun.ko
        objcopy --remove-section .BTF tun.ko
        insmod tun.ko""")
    probe = trace(guest, "--probe tun,clock --duration 10ms").header["probes"]["tun"]
    assert probe["signals"] == {"writes": "missing"}
    assert probe["refused"] == ["the module tun has no BTF"]


def trace_mkdirs(guest, before=""):
    """The share is mounted over 9p."""
    run = trace(guest, f"--probe nine {MKDIRS}", f"cd {guest.share}; {before}")
    (mkdirs,) = run.of("nine.mkdirs")
    return (mkdirs["typed"], mkdirs["raw"]), run.header["probes"]["nine"]


@needs("modules")
def test_each_of_nine_signals_has_its_own_outcome(guest):
    counts, probe = trace_mkdirs(guest)
    assert counts == (3, 3)
    assert probe["signals"] == {
        "typed": "tracepoint",
        "raw": "tracepoint",
        "field": "polling",
        "no_field": "absent",
        "function": "polling",
        "no_function": "missing",
        "unnamed_module": "absent",
        "fallback": "polling",
        "late_fallback": "missing",
    }
    no_function, fallback, late_fallback = probe["refused"]
    assert no_function == "the kernel has no p9_no_such_function() to attach to"
    assert fallback == "the module first is not loaded"
    assert late_fallback.startswith("cannot load nine_unloadable")
    assert late_fallback.endswith("; the module second is not loaded")


@needs("modules")
def test_only_a_typed_tracepoint_needs_cap_sys_admin(guest):
    counts, probe = trace_mkdirs(guest, WITHOUT_SYS_ADMIN)
    assert counts == (0, 3) and probe["signals"]["typed"] == "missing"
    assert "attaching to the module 9pnet needs CAP_SYS_ADMIN" in probe["refused"]


@lacks("modules")
def test_built_in_code_needs_neither_a_module_nor_cap_sys_admin(guest):
    counts, probe = trace_mkdirs(guest, WITHOUT_SYS_ADMIN)
    assert counts == (3, 3)
    assert probe["signals"]["field"] == probe["signals"]["function"] == "polling"
