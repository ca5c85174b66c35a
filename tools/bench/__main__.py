# SPDX-License-Identifier: GPL-2.0-only
import signal
import sys

from bench import guard, memcached, preemption, syscalls

MEASURES = {
    "peers": syscalls.with_peers,
    "syscalls": syscalls.without_peers,
    "sustained": syscalls.sustained,
    "guard": guard.instructions,
    "memcached": memcached.instructions,
    "preemption": preemption.losses,
    "startup": syscalls.startup,
    "paired": syscalls.paired,
    "throughput": memcached.throughput,
}

if __name__ == "__main__":
    # So that what was started is ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    MEASURES[sys.argv[1]]()
