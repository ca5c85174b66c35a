# SPDX-License-Identifier: GPL-2.0-only
"""Mistakes in a probe's names and tables. tests/unit/probe_tables.c checks the real tables."""

import re
import subprocess

import pytest
from support import BUILD, ROOT
from support.kernels import native_only

BY_NAME = (
    "find_map|find_program|map_fd|(?:un)?map_section|map_for_each|map_clear|probe_take_counts"
    "|program_named|run_program|run_iterator|run_silent_iterator"
)


@pytest.mark.parametrize("build", ["typed", "raw"])
def test_each_name_in_the_code_is_in_the_object(build):
    code = "".join(path.read_text() for path in (ROOT / "src/probes").rglob("*.c"))
    used = set(re.findall(rf'\b(?:{BY_NAME})\([^,;]+,\s*"([^"]+)"', code))
    command = ["readelf", "--wide", "--sections", "--symbols", BUILD / f"bpf/{build}.o"]
    defined = set(subprocess.check_output(command, text=True).split())
    assert {"events", ".data.shared", "napi_scan"} <= used <= defined, used - defined


@native_only
@pytest.mark.parametrize(
    ("probe", "missing"),
    [("badprog", "program named no_such_program"), ("badmap", "map named .data.badmap")],
)
def test_a_wrong_name_is_reported(guest, probe, missing):
    done = guest.run(f"slowpath-extra trace --probe {probe} --duration 10ms", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"there is no BPF {missing}" in done.stderr


def compile_errors(signals, sources):
    code = f"""#include "probes/probe.h"
        static const struct signal signals[{signals}] = {{
            {{ .sources = {{ [{sources} - 1] = {{ BY_POLLING }} }} }} }};
        const struct probe probe = {{ SIGNALS(signals) }};"""
    command = ["cc", "-fsyntax-only", "-Isrc", "-I.", "-xc", "-"]
    return subprocess.run(command, input=code, cwd=ROOT, capture_output=True, text=True).stderr


def test_a_table_that_is_too_long_does_not_compile():
    assert not compile_errors("MAX_SIGNALS", "MAX_SOURCES")
    assert "raise MAX_SIGNALS" in compile_errors("MAX_SIGNALS + 1", "MAX_SOURCES")
    assert "error" in compile_errors("MAX_SIGNALS", "MAX_SOURCES + 1")
