# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the five-mode benchmark that need neither fio nor a network."""

import json
import subprocess

import pytest
from modes import MODES, BenchError, load, results
from support import ROOT
from support.records import slowpath


def test_it_compares_every_mode_that_tune_has():
    listed = slowpath("tune", "--help").stdout.split("Modes")[1].split("\n\n")[0]
    assert tuple(line.split()[0] for line in listed.splitlines()[1:]) == MODES


def test_each_request_is_as_long_as_its_reply_and_the_rate_is_shared_out():
    assert {len(load.request(n)) for n in (0, 9, 10, 99_999)} == {len(load.REPLY)}
    job = load.job_file("192.0.2.1", 11311, 4, 1000, 1.5)
    assert "rate_iops=250\n" in job and "runtime=1500ms\n" in job
    assert job.count("buffer_pattern=") == 4
    assert "rate_iops" not in load.job_file("192.0.2.1", 11311, 4, None, 1.5)


def test_the_table_has_the_medians_of_fios_reports():
    cell = results.Cell("low", "suspend", deliveries={"busy_poll": 0.9, "softirq": 0.1})
    for rate, scale, cpu in [(1000, 1, 0.2), (9000, 9, 0.9), (2000, 2, 0.3)]:
        percentiles = {f"{p}.000000": p * 1000 * scale for p in (50, 95, 99)}
        done = {"total_ios": rate, "iops": rate, "clat_ns": {"percentile": percentiles}}
        cell.add(load.parse("fio: a warning\n" + json.dumps({"jobs": [{"write": done}]})), cpu)
    assert results.table([cell]).splitlines()[2] == (
        "| low | suspend | 2,000 | 1,000 to 9,000 | 100 | 190 | 198 | 30% | 90% | 10% |"
    )
    with pytest.raises(BenchError, match="Connection refused"):
        load.parse("fio: Connection refused")


def test_half_a_description_of_two_machines_is_refused():
    command = [ROOT / "tools/modes/modes", "--interface", "no-such-device"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "go together" in done.stderr
