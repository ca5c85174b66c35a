# SPDX-License-Identifier: GPL-2.0-only
"""Recordings: reading slowpath's, and making up others for tests that need no root."""

import json
import subprocess

from support import BUILD

US, MS, SECOND = 10**3, 10**6, 10**9


def slowpath(*arguments, stdin=None, **options):
    """Run the binary on this machine, as the current user."""
    command = [BUILD / "slowpath", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=60, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


class Recording:
    """The output of --json, checked for what every recording promises."""

    def __init__(self, done):
        self.status, self.text, self.stderr = done.returncode, done.stdout, done.stderr
        self.records = [json.loads(line) for line in self.text.split("\n") if line]
        assert self.records, f"exit {self.status} and no records:\n{self.stderr}"
        self.header, self.end = self.records[0], self.records[-1]
        assert (self.header["type"], self.end["type"]) == ("header", "end"), self.stderr
        times = [record["time_ns"] for record in self.records]
        assert times == sorted(times)
        if "lost" in self.end:
            assert self.end["lost"] == self.total("loss", "count")

    def of(self, kind, **fields):
        wanted = {"type": kind, **fields}.items()
        return [r for r in self.records if all(r.get(name) == value for name, value in wanted)]

    def total(self, kind, field, **fields):
        return sum(record[field] for record in self.of(kind, **fields))

    def counts(self, kind, *keys):
        """Totals of `count`, keyed by the given fields."""
        totals = {}
        for record in self.of(kind):
            key = tuple(record.get(name) for name in keys)
            totals[key] = totals.get(key, 0) + record["count"]
        return totals

    def verdict(self, rule, **fields):
        verdicts = self.of("verdict", rule=rule, **fields)
        assert len(verdicts) == 1, self.of("verdict", rule=rule)
        return verdicts[0]


def replay(text, *options):
    return Recording(slowpath("check", "--json", "--input", "-", *options, stdin=text.encode()))


SIGNALS = {
    "vdso": ["calls", "clocksource", "processes"],
    "clock": ["switches", "setting"],
    "timens": ["offsets", "entries", "reads", "deadlines", "members"],
    "napi": ["polls", "instances", "suspension", "batches", "epoll_sets"],
}


STAMP_SIGNALS = {
    f"stamps.{name}": "fentry"
    for name in ("changes", "mapped_writes", "truncations", "mappings", "io_uring")
}


def made_up(*records, seconds=10, signals=None, header=None, end=None):
    """A recording of a host on the TSC. `signals` maps names like "napi.polls" to mechanisms."""
    probes = {
        probe: {"attach": "fentry", "signals": dict.fromkeys(names, "fentry")}
        for probe, names in SIGNALS.items()
    }
    for name, mechanism in (signals or {}).items():
        probe, signal = name.split(".")
        probes.setdefault(probe, {"signals": {}})["signals"][signal] = mechanism
    lines = [
        {"type": "header", "format": 1, "kernel": "6.18.0", "probes": probes, **(header or {})}
    ]
    if not any(record["type"] == "clock.source" for record in records):
        lines.append({"type": "clock.source", "name": "tsc", "vdso": True, "available": "tsc hpet"})
    lines += records
    lines.append({"type": "end", "time_ns": int(seconds * SECOND), **(end or {})})
    stamp = {"time_ns": 0, "time": "2026-01-01T00:00:00.000000000Z"}
    return "".join(json.dumps(stamp | line) + "\n" for line in lines)


def judge(*records, **options):
    return replay(made_up(*records, **options))


def loss(signals, count, cause="preempted"):
    return {"type": "loss", "signals": signals, "cause": cause, "count": count}
