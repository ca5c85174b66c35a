# SPDX-License-Identifier: GPL-2.0-only
"""Made-up records of the clock's rate, its steps and its daemons."""

from support.records import MS, SECOND, made_up, replay

PPM = 1000
CHRONYD = {"comm": "chronyd", "pid": 40, "started_ns": -3600 * SECOND}
TIMESYNCD = CHRONYD | {"comm": "systemd-timesyn"}
PHC2SYS = CHRONYD | {"comm": "phc2sys"}
TOOL = {"comm": "tool", "pid": 7, "started_ns": 0}
TRACE = {"header": {"kind": "check"}, "signals": {"clock.daemons": "scan"}}


def at(second):
    return {"time_ns": round(second * SECOND)}


def rate(second, ppm, by=None, **fields):
    """As measured over the second before."""
    record = {"type": "clock.rate", "rate_ppb": ppm * PPM, "set_ppb": ppm * PPM, "slew_ns": 0}
    cause = {"cause": "tick"} if ppm else {}
    return record | at(second) | {"span_ns": SECOND} | cause | (by or {}) | fields


def ntp(second, error_ns=MS, **fields):
    errors = {"max_error_ns": error_ns, "estimated_error_ns": error_ns, "tick_ns": 10 * MS}
    synchronized = error_ns < 16 * SECOND
    return {"type": "host.ntp", "synchronized": synchronized} | at(second) | errors | fields


def running(daemon, second=0, **fields):
    return {"type": "host.time_daemon"} | daemon | at(second) | fields


def step(second, delta_ns, by=TOOL):
    return {"type": "clock.step", "cause": "adjtimex", "delta_ns": delta_ns} | at(second) | by


def recording(*records, seconds=10):
    return made_up(*records, seconds=seconds, **TRACE)


def judged(*records, seconds=10, policy=None):
    return replay(recording(*records, seconds=seconds), *(["--policy", policy] if policy else []))
