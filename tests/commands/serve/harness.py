# SPDX-License-Identifier: GPL-2.0-only
"""A `slowpath serve` in the background on a machine, and its pages."""

import json
import re
import time
import urllib.request

from support.daemons import unpacked
from support.records import Recording

PATIENCE = 90
ANSWER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def promtool():
    return unpacked("prometheus", "usr/bin/promtool")


def fetch(url):
    with ANSWER.open(url, timeout=PATIENCE) as response:
        return response.read().decode()


def until(condition, explain=str):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return result


def reads(name, count):
    """A command that makes exactly this many clock system calls."""
    return f"clockreads name {name} syscall clock_gettime 1 {count}"


class Metrics:
    def __init__(self, text):
        self.text, self.samples = text, []
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                name, labels, value = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line).groups()
                pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels or "")
                labels = {key: re.sub(r"\\(.)", r"\1", quoted) for key, quoted in pairs}
                self.samples.append((name.removeprefix("slowpath_"), labels, float(value)))

    def of(self, metric, **wanted):
        """The labels and value of each sample that has these labels."""
        named = ((labels, value) for name, labels, value in self.samples if name == metric)
        return [(labels, value) for labels, value in named if wanted.items() <= labels.items()]

    def total(self, metric, **wanted):
        return sum(value for _, value in self.of(metric, **wanted))

    def results(self, rule, **wanted):
        samples = self.of("rule_verdict", rule=rule, **wanted)
        return [labels["result"] for labels, value in samples if value]


class Server:
    """The test's end stops it; its duration only bounds a test run that is killed."""

    def __init__(self, guest, options="", before="", interval="100ms"):
        self.guest = guest
        command = f"slowpath serve --listen 127.0.0.1:0 --duration 10m --interval {interval}"
        self.home = guest.run("mktemp -d").stdout.strip()
        guest.afterwards(f"rm -r {self.home}")
        self.pid = int(
            guest.run(f"""
                cd {self.home}
                setsid bash -c '"$@" & echo $! >pid; wait $!; echo $? >status' - \\
                    {before} {command} {options} &>log &
                until [ -s pid ]; do sleep 0.02; done
                cat pid""").stdout
        )
        guest.afterwards(self.stopping())
        guest.run(
            f"cd {self.home}; until grep -qs serving log || [ -s status ]; do sleep 0.05; done"
        )
        found = re.search(r"serving http://127.0.0.1:(\d+)/", self.log())
        assert found, self.log()
        self.port = int(found[1])

    def stopping(self):
        return f"""cd {self.home}; [ -s status ] || kill {self.pid}
            until [ -s status ]; do sleep 0.02; done; cat status"""

    def stop(self):
        return int(self.guest.run(self.stopping()).stdout)

    def log(self):
        return self.guest.run(f"cat {self.home}/log").stdout

    def signal(self, name):
        self.guest.run(f"kill -{name} {self.pid}")

    def capabilities(self):
        status = self.guest.run(f"cat /proc/{self.pid}/status").stdout
        return {name: int(bits, 16) for name, bits in re.findall(r"Cap(\w+):\t(\w+)", status)}

    def get(self, path):
        if self.guest.is_native:
            return fetch(f"http://127.0.0.1:{self.port}{path}")
        ask = rf"exec 3<>/dev/tcp/127.0.0.1/{self.port}; printf 'GET {path} HTTP/1.0\r\n\r\n' >&3"
        return self.guest.run(f"{ask}; cat <&3").stdout.split("\r\n\r\n", 1)[1]

    def metrics(self):
        return Metrics(self.get("/metrics"))

    def verdicts(self, rule):
        verdicts = map(json.loads, self.get("/verdicts").splitlines())
        return [verdict for verdict in verdicts if verdict["rule"] == rule]

    def wait(self, condition):
        """The first metrics that meet a condition."""
        return until(
            lambda: condition(metrics := self.metrics()) and metrics,
            lambda: self.log() + self.metrics().text,
        )

    def wait_for_result(self, rule, result, **labels):
        return self.wait(lambda metrics: metrics.results(rule, **labels) == [result])

    def wait_for_calls(self, name, count):
        """Counts are exact, or the rest is reported as lost."""

        def accounted(metrics):
            counted = metrics.total("clock_syscalls_total", comm=name)
            return 0 < counted <= count <= counted + metrics.total("events_lost_total")

        return self.wait(accounted)

    def let_window_pass(self):
        """Until all that has happened so far is older than the window."""

        def span():
            end_ns = self.verdicts("clock-steps")[0]["time_ns"]
            return end_ns - self.metrics().total("window_seconds") * 1e9, end_ns

        first_end_ns = span()[1]
        next_end_ns = until(lambda: (end_ns := span()[1]) > first_end_ns and end_ns)
        until(lambda: span()[0] > next_end_ns)

    def recordings(self, directory="flight"):
        return self.guest.run(f"ls {self.home}/{directory}").stdout.split()

    def replay(self, name, options=""):
        command = f"cd {self.home}; slowpath check --json --input flight/{name} {options}"
        return Recording(self.guest.run(command, check=False))
