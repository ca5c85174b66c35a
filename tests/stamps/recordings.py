# SPDX-License-Identifier: GPL-2.0-only
"""Made-up records of the stamps probe."""

from support.records import SECOND, STAMP_SIGNALS

SIGNALS = STAMP_SIGNALS | {"stamps.mounts": "scan"}


def mount(point, filesystem="ext4", mode="multigrain"):
    steps = {"granularity_ns": 1, "resolution_ns": 4_000_000 if mode == "coarse" else 1}
    return [{"type": "stamp.mount", "mount": point, "filesystem": filesystem, "mode": mode} | steps]


def collisions(count, comm="cc", file="/src/a.o", within=(0, 10), **fields):
    """Spread evenly over these seconds."""
    first, last = (second * SECOND for second in within)
    record = {"type": "stamp.collision", "file": file, "cause": "tick", "pid": 7, "comm": comm}
    record |= {"reader_comm": "make", **fields}
    return [record | {"time_ns": first + (last - first) * i // count} for i in range(count)]


def unwatched(count):
    return collisions(count, type="stamp.unwatched", route="mapping")
