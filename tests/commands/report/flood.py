# SPDX-License-Identifier: GPL-2.0-only
"""flood.py MEGABYTES: a recording in which no process, name, function or queue comes twice."""

import itertools
import json
import sys

SIGNALS = {
    "vdso": ["calls"],
    "clock": ["switches", "setting"],
    "timens": ["members"],
    "napi": ["polls", "suspension", "batches", "epoll_sets"],
}
PROCESS = '"pid":@,"started_ns":@,"comm":"job-@","cgroup":"/system.slice/docker-@.scope"'
CALL = PROCESS + ',"call":"clock_gettime","clock":"CLOCK_MONOTONIC","count":3'
CONTAINER = '"container":"/c@","pid_ns":@,"census":@,"ns":@,"monotonic_ns":1,"boottime_ns":1'
QUEUE = '"interface":"veth@","napi_id":@'
TUNING = '"defer_hard_irqs":1,"gro_flush_timeout_ns":50000,"irq_suspend_timeout_ns":20000000'
PACKETS = '"packets_busy_poll":900,"packets_softirq":100,"batches":30,"suspends":2'

# @ is a number that is new each time. The weights are how many come in each interval.
RECORDS = [
    (24, "vdso.syscalls", CALL + ',"reason":"bypass"'),
    (8, "vdso.syscalls", CALL + ',"reason":"unsupported_clock"'),
    (8, "vdso.callers", CALL + ',"reason":"bypass","function":"f@","library":"app","samples":1'),
    (4, "napi.settings", f"{QUEUE},{TUNING}"),
    (4, "napi.activity", f'{QUEUE},{PACKETS},"suspended_ns":9000,"durations":{{"16000":2}}'),
    (4, "napi.resume", QUEUE + ',"reason":"timeout","duration_ns":9000'),
    (4, "napi.settings", f'{QUEUE},{TUNING},"removed":true'),
    (4, "timens.members", f'{PROCESS},{CONTAINER},"processes":1'),
    (8, "timens.enter", f'{PROCESS},{CONTAINER},"how":"fork"'),
    (8, "process.seen", PROCESS),
    (2, "napi.epoll", f'{QUEUE},{PROCESS},"fd":3,"prefer_busy_poll":true,"busy_poll_usecs":0'),
    (2, "clock.adjust", PROCESS + ',"count":1'),
    (1, "clock.step", PROCESS + ',"delta_ns":5,"cause":"adjtimex"'),
    (1, "clock.source_change", '"from":"a","to":"source@","vdso":true,"cause":"kernel"'),
]
LATECOMER = '"pid":1,"comm":"latecomer","call":"time","clock":"CLOCK_REALTIME","reason":"bypass"'


def line(kind, second, fields):
    return f'{{"type":"{kind}","time_ns":{second}000000000,{fields}}}\n'


def flood(out, size):
    """Its last interval holds the one process that matters."""
    probes = {
        probe: {"signals": dict.fromkeys(names, "fentry")} for probe, names in SIGNALS.items()
    }
    out.write(line("header", 1, f'"format":1,"probes":{json.dumps(probes)}').encode())
    for second in itertools.count(2):
        lines = [
            line(kind, second, fields).replace("@", str(second * 24 + i))
            for weight, kind, fields in RECORDS
            for i in range(weight)
        ]
        size -= out.write("".join(lines).encode())
        if size <= 0:
            break
    out.write(line("vdso.syscalls", second, f'{LATECOMER},"count":{5000 * second}').encode())
    out.write(line("end", second, '"lost":0').encode())


if __name__ == "__main__":
    flood(sys.stdout.buffer, int(sys.argv[1]) * 10**6)
