# SPDX-License-Identifier: GPL-2.0-only
import json
import math
import re
import subprocess
from urllib.parse import urlencode

import pytest
from commands.serve.harness import Server, fetch, promtool, reads, until
from support import ROOT
from support.daemons import unpacked
from support.kernels import native_only

pytestmark = native_only

SUSPEND = "with-veth sh -ec 'napiset veth0 100 50000 20000000; udpload peer bursts 2'"


def test_counters_outlive_their_processes_and_the_window(guest):
    server = Server(guest, "--probe vdso --comm counted --window 300ms")
    assert server.get("/healthz") == "ok\n"
    guest.run(f"{reads('counted', 300)}; {reads('counted', 400)}")
    before = server.wait_for_calls("counted", 700)
    server.let_window_pass()
    after = server.metrics()
    [(labels, count)] = after.of("clock_syscalls_total", comm="counted")
    assert count >= before.total("clock_syscalls_total")
    assert labels.pop("workload")
    assert labels == {
        "comm": "counted",
        "abi": "x86_64",
        "call": "clock_gettime",
        "clock": "CLOCK_MONOTONIC",
        "reason": "bypass",
    }
    assert after.total("probe_attached", probe="vdso", signal="calls") == 1
    assert "slowpath_napi" not in after.text
    assert server.stop() == 0


def test_a_queue_is_counted_and_its_gauges_go_with_it(guest):
    server = Server(guest, "--probe napi")
    script = """
        ip link set veth0 down; ip link set veth0 name served0; ip link set served0 up
        napiset served0 100 50000 20000000; udpload peer bursts 2
        until [ -e seen ]; do sleep 0.05; done"""
    guest.run(f"cd {server.home}; timeout 100 with-veth sh -ec '{script}' &>load &")
    queue = {"interface": "served0"}
    metrics = server.wait(lambda m: m.total("napi_irq_suspend_timeout_seconds", **queue) == 0.02)
    assert metrics.total("napi_gro_flush_timeout_seconds", **queue) == 0.00005
    assert metrics.total("napi_defer_hard_irqs", **queue) == 100
    guest.run(f"touch {server.home}/seen")
    metrics = server.wait(lambda m: not m.of("napi_defer_hard_irqs", **queue))
    # The few over are ARP.
    packets = metrics.total("napi_packets_total", **queue)
    assert 400 - metrics.total("events_lost_total") <= packets < 420
    episodes = metrics.total("napi_resumes_total", **queue)
    buckets = [value for _, value in metrics.of("napi_episode_seconds_bucket", **queue)]
    assert buckets == sorted(buckets)
    assert 0 < episodes == buckets[-1] == metrics.total("napi_episode_seconds_count", **queue)


HOSTILE = {
    rb'a"} 1\nx{b="': r'a"} 1\x0ax{b="',
    rb"end\\": "end\\",
    rb"\e[2J\xff\xc3": r"\x1b[2J\xff\xc3",
    rb"<b>\xc3\xa9\xe2\x80\xae": r"<b>é\u202e",
    # Two names that are written alike must share a series, or Prometheus refuses one.
    rb"alike\x01": r"alike\x01",
    rb"alike\\x01": r"alike\x01",
}


def run_hostile_names(guest):
    guest.run("\n".join(reads(f"$'{name.decode()}'", 2000) for name in HOSTILE))


@pytest.fixture
def prometheus(tmp_path):
    """Debian's Prometheus, with the shipped configuration but a faster pace. Gives its API."""
    started = []

    def start(port):
        shipped = ROOT / "packaging/prometheus"
        config = (shipped / "prometheus.yml").read_text().replace(":9473", f":{port}")
        config = config.replace("15s", "1s").replace("slowpath.rules", f"{shipped}/slowpath.rules")
        (tmp_path / "config").write_text(config + "global: {evaluation_interval: 1s}\n")
        command = [unpacked("prometheus", "usr/bin/prometheus"), "--config.file=config"]
        command += ["--web.listen-address=127.0.0.1:0", "--storage.tsdb.path=data"]
        log = tmp_path / "log"
        with log.open("w") as file:
            started.append(subprocess.Popen(command, cwd=tmp_path, stderr=file))
        ready = r'(?s)(?=.*ready to receive).*"Listening on" address=(127.0.0.1:\d+)'
        address = until(lambda: re.match(ready, log.read_text()), log.read_text)[1]

        def ask(endpoint, **parameters):
            url = f"http://{address}/api/v1/{endpoint}?{urlencode(parameters)}"
            return json.loads(fetch(url))["data"]

        return ask

    yield start
    for process in started:
        process.kill()
        process.wait()


def dashboard_queries():
    dashboard = json.loads((ROOT / "packaging/grafana/slowpath.json").read_text())
    queries = [t["expr"] for panel in dashboard["panels"] for t in panel.get("targets", [])]
    for variable in dashboard["templating"]["list"]:
        if found := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
            queries.append(f"count({found[1]}) by ({found[2]})")
    values = {"$job": "slowpath", "$instance": ".*", "$__rate_interval": "5m"}
    return [re.sub(r"\$\w+", lambda found: values[found[0]], query) for query in queries]


@pytest.mark.slow
def test_prometheus_scrapes_alerts_and_answers_the_dashboard(guest, prometheus):
    server = Server(guest, "--probe vdso,clock,timens,napi,stamps --window 30s")
    ask = prometheus(server.port)

    def values(query):
        return [float(series["value"][1]) for series in ask("query", query=query)["result"]]

    def unanswered():
        return [q for q in dashboard_queries() if all(map(math.isnan, values(q)))]

    def firing():
        alerts = [a["labels"] for a in ask("alerts")["alerts"] if a["state"] == "firing"]
        return [(labels["alertname"], labels.get("rule")) for labels in alerts]

    run_hostile_names(guest)
    until(lambda: values("up"))
    # A rate needs its counter to grow between two scrapes.
    for _ in range(2):
        guest.run(f"shifted 1000 0 fork {reads('scraped', 100_000)}; {SUSPEND}")
        [now] = values("vector(time())")
        until(lambda now=now: values(f"timestamp(up) > {now + 0.5}"))
    until(lambda: ("SlowpathRuleFailing", "vdso-fallbacks") in firing(), firing)
    assert len(dashboard_queries()) > 25
    until(lambda: not unanswered(), unanswered)
    metrics = server.wait_for_calls("scraped", 200_000)
    assert values("min_over_time(up[5m])") == [1]
    assert values("count(slowpath_timens_applied_total{comm='scraped'})") == [1]
    assert set(HOSTILE.values()) <= set(ask("label/comm/values"))

    lint = subprocess.run([promtool(), "check", "metrics"], input=metrics.text.encode())
    assert lint.returncode == 0
    series = [(name, *sorted(labels.items())) for name, labels, _ in metrics.samples]
    assert len(set(series)) == len(series)
    assert all(line.startswith(("slowpath_", "# ")) for line in metrics.text.splitlines())
    names = {name for _, labels, _ in metrics.samples for name in labels}
    assert not names & {"pid", "ns_pid", "cgroup", "file", "mount", "path", "subject"}
    assert metrics.total("stamp_mounts") > 0
