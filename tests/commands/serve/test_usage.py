# SPDX-License-Identifier: GPL-2.0-only
import socket
import subprocess

import pytest
from commands.serve.harness import promtool
from support import ROOT
from support.records import slowpath

RULES = ROOT / "packaging/prometheus"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--listen 9473", "not an IP address and a port"),
        ("--listen 127.0.0.1:65536", "not an IP address and a port"),
        ("--listen ::1:9473", "not an IP address and a port"),
        ("--listen []:9473", "not an IP address and a port"),
        ("--window 1s", "a window of 1 s is shorter than the interval of 5 s"),
        ("--history-size lots", "not a size"),
        ("--history-size 16X", "not a size"),
        ("--history-size 1K", "out of range"),
        ("--history-size nan", "out of range"),
        ("--flight-max-size 1M", "--flight-dir"),
        ("--flight-dir /dev/null", "Not a directory"),
        ("--policy absent.yaml", "absent.yaml"),
    ],
)
def test_bad_options_are_refused(arguments, message):
    done = slowpath("serve", "--duration", "10ms", *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = slowpath("serve", "--listen", f"localhost:{port}")
    assert done.returncode == 2
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in done.stderr


def test_the_manual_lists_every_metric():
    table = slowpath("serve", "--list-metrics").stdout
    assert "slowpath_clock_syscalls_total" in table
    assert (ROOT / "docs/metrics.md").read_text().endswith(table)


@pytest.mark.slow
def test_every_alert_passes_its_promtool_test():
    for command in ("check config prometheus.yml", "test rules slowpath.rules.test.yml"):
        done = subprocess.run([promtool(), *command.split()], cwd=RULES, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
    tests = (RULES / "slowpath.rules.test.yml").read_text()
    alerts = (RULES / "slowpath.rules.yml").read_text().split("- alert: ")[1:]
    assert alerts
    assert all(f"alertname: {alert.split()[0]}\n" in tests for alert in alerts)
