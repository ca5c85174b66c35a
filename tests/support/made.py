# SPDX-License-Identifier: GPL-2.0-only
"""Made-up recordings, as files."""

import json

from support.records import SECOND, made_up, slowpath

HOSTILE = [
    "<script>x()</script>",
    '"><img src=x onerror=x()>',
    "</title></svg><h1>",
    "\x1b[2J\u202e\n%s%n",
    "`|[a](//b) @c **",
]
POLICY = "version: 1\nrules:\n- {rule: vdso-fallbacks, max_per_second: 10, severity: %s}\n"


def each_second(count, seconds, record):
    """One record for each interval. `count` is one figure for all, or a list of them."""
    counts = count if isinstance(count, list) else [count] * seconds
    return [record(n) | {"time_ns": (i + 1) * SECOND} for i, n in enumerate(counts) if n]


def calls(comm, count, seconds=10, **fields):
    call = {"call": "clock_gettime", "clock": "CLOCK_MONOTONIC", "reason": "bypass"}
    base = {"type": "vdso.syscalls", "pid": 7, "comm": comm, "abi": "x86_64", **call, **fields}
    return each_second(count, seconds, lambda n: base | {"count": n})


def caller(comm, function, count):
    return calls(comm, count, 1, type="vdso.callers", function=function, library="app", samples=1)


def queue(share, packets=1000, seconds=10, suspends=50, timeouts=0, **identity):
    """A queue's settings, and its traffic with this share of it by busy poll."""
    identity = {"interface": "eth0", "napi_id": 8193, **identity}
    settings = {"defer_hard_irqs": 100, "gro_flush_timeout_ns": 50_000}
    shares = share if isinstance(share, list) else [share] * seconds

    def activity(busy):
        return {
            "type": "napi.activity",
            **identity,
            "packets_busy_poll": round(busy * packets),
            "packets_softirq": packets - round(busy * packets),
            "suspends": suspends,
            "resumes_idle": suspends - timeouts,
            "resumes_timeout": timeouts,
            "suspended_ns": suspends * 4_000_000,
            "durations": {"4096000": suspends - timeouts, "65536000": timeouts},
        }

    traffic = [activity(s) | {"time_ns": (i + 1) * SECOND} for i, s in enumerate(shares)]
    return [{"type": "napi.settings", **identity, **settings}, *traffic]


def switch(at, to, was="tsc"):
    change = {"from": was, "to": to, "vdso": to == "tsc", "cause": "watchdog"}
    return [{"type": "clock.source_change", "time_ns": int(at * SECOND), **change}]


def step(at, comm="date"):
    actor = {"cause": "clock_settime", "pid": 9, "comm": comm}
    return [{"type": "clock.step", "time_ns": int(at * SECOND), "delta_ns": 2 * SECOND, **actor}]


def trial(value, rule="timens-offset-applied"):
    return [{"type": "promise.trial", "rule": rule, "trial": "a read", "value": value, "max": 0}]


def cost(ns, spread=0.05, kernel=False, emulated=False):
    figures = {"median_ps": ns, "p10_ps": ns * (1 - spread), "p90_ps": ns * (1 + spread)}
    clock = {"clock": "CLOCK_MONOTONIC", "route": "vdso", "time_namespace": False}
    return [
        {"type": "bench.host", "clocksource": "tsc", "emulated": emulated, "calibration": "none"},
        {"type": "bench.clock", **clock, "enters_kernel": kernel}
        | {name: round(value * 1000) for name, value in figures.items()},
    ]


class Files:
    """Call it with lists of records to get the path of a recording of them."""

    def __init__(self, directory):
        self.directory, self.count = directory, 0

    def __call__(self, *groups, header=None, without=None, cut=False, **options):
        records = sorted((r for group in groups for r in group), key=lambda r: r.get("time_ns", 0))
        first, *rest = made_up(*records, **options).splitlines(keepends=True)
        bench = {"kind": "bench"} if any(r["type"] == "bench.clock" for r in records) else {}
        first = json.loads(first) | bench | (header or {})
        first["probes"].pop(without, None)
        self.count += 1
        path = self.directory / f"run{self.count}.jsonl"
        path.write_text(json.dumps(first) + "\n" + "".join(rest[:-1] if cut else rest))
        return path


class Diff:
    """The JSON of a comparison, checked against its exit status."""

    def __init__(self, done):
        assert done.stdout.count("\n") == 1, done.stderr
        self.status, self.json = done.returncode, json.loads(done.stdout)
        assert self.status == {"same": 0, "regression": 1, "unknown": 3}[self.json["result"]]

    def those(self, result):
        return {(c["measure"], c["subject"]) for c in self.json["changes"] if c["result"] == result}

    def change(self, measure, subject):
        key = (measure, subject)
        (found,) = (c for c in self.json["changes"] if (c["measure"], c["subject"]) == key)
        return found


def diff(old, new, *options):
    return Diff(slowpath("diff", "--json", old, new, *options))


def output(*arguments):
    done = slowpath(*arguments)
    assert done.returncode != 2 and done.returncode >= 0, done.stderr
    return done.stdout
