# SPDX-License-Identifier: GPL-2.0-only
"""seeds.py DIRECTORY: write each target's first inputs, and the tree that procfs alters."""

import json
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLOCKSOURCE = "sys/devices/system/clocksource/clocksource0"
TREE = {
    f"{CLOCKSOURCE}/current_clocksource": "hpet\n",
    f"{CLOCKSOURCE}/available_clocksource": "kvm-clock tsc hpet\n",
    "sys/class/net/eth0/gro_flush_timeout": "20000\n",
    "sys/class/net/eth0/napi_defer_hard_irqs": "100\n",
    "sys/class/ptp/ptp0/clock_name": "KVM virtual PTP\n",
    "sys/hypervisor/type": "xen\n",
    "proc/cmdline": "ro clocksource=hpet tsc=unstable -- init\n",
    "proc/cpuinfo": "flags\t: hypervisor constant_tsc nonstop_tsc\n",
    "proc/sys/kernel/osrelease": "6.12.0\n",
    "proc/7/comm": "chronyd\n",
    "proc/7/status": "NSpid:\t7\t1\nCapEff:\t0000000002000000\n",
    "proc/7/cgroup": f"0::/system.slice/docker-{'a' * 64}.scope\n",
    "proc/7/timens_offsets": "monotonic 3600 5\nboottime -1 0\n",
    "proc/7/mountinfo": "1 0 0:5 / /proc/up\\040time rw shared:1 - fuse.lxcfs lxcfs rw\n",
    "var/log/dmesg": "4,1,5,-;clocksource: Marking clocksource 'tsc' as unstable because:\n",
}
COMMAND_LINES = [
    "check --pid 1,2 --probe vdso,napi --duration 1.5s --cgroup /a --format tap -o f",
    "trace --interval=20ms --attach tracepoint --comm a --stacks",
    "tune --interface eth0 --queue 1 --mode suspend --gro-flush-timeout 50µs",
    "tune --pid 1 --busy-poll-budget 1,000 --prefer-busy-poll on",
    "serve --listen [::1]:9 --window 5m --flight-max-size 100M",
    "report a --format html",
    "diff a b --threshold 10%",
]


def recordings(binary):
    """Short, so that a mutation matters: each line of the sample, and one of each type."""
    header, *lines, end = (ROOT / "tests/record/format-1.jsonl").read_text().splitlines(True)
    yield from (header + line + line + end for line in lines)
    reference = subprocess.check_output([binary, "trace", "--list-records"], text=True)
    values = {"integer": 2**62, "boolean": True, "string": "x", "object": {"1": 1}}
    for section in reference.split("### `")[1:]:
        rows = [row.split("|") for row in section.splitlines() if row.startswith("| `")]
        record = {row[1].strip(" `"): values[row[2].split(",")[0].strip()] for row in rows}
        line = json.dumps({"type": section.split("`")[0], "time_ns": 1, **record}) + "\n"
        yield from (header + line + line + " " * pad + end for pad in range(12))


def extreme_recordings():
    """Real runs with some of their numbers at the limits, which mutation seldom reaches."""
    chance = random.Random(1)
    extremes = [0, 1, 2**31, 2**62, 2**63 - 1]

    def alter(match):
        signed = re.search(r"delta|offset|monotonic|boottime|drift|value|ppb", match[1])
        number = chance.choice(extremes + [-(2**63), -1] * bool(signed))
        return f"{match[1]}{number}" if chance.random() < 0.2 else match[0]

    for path in sorted(ROOT.glob("tests/record/format-1*.jsonl")):
        header, *lines, end = path.read_text().splitlines(True)
        for _ in range(44):
            some = [line for line in lines if chance.random() < 25 / len(lines)]
            text = "".join([header, *some, end])
            yield re.sub(r'("(?!format)[^"]+":)-?\d+(?=[,}])', alter, text)


def netlink_replies():
    """The second has attributes too short to hold a number."""
    for size in 4, 0:
        attributes = (struct.pack("HH", 4 + size, kind) + bytes(size) for kind in range(1, 8))
        body = bytes(4) + b"".join(attributes)
        yield struct.pack("IHHII", 16 + len(body), 16, 2, 0, 0) + body


def programs():
    source = b"int f(int a) { return a + 1; } int g(int a) { return f(a) * 2; }"
    for flags in ["-s"], ["-g", "-gz"]:
        command = [
            "cc",
            "-xc",
            "-",
            "-shared",
            "-nostdlib",
            "-Wl,-z,noseparate-code,--build-id",
            *flags,
        ]
        subprocess.run([*command, "-o", out / "program"], input=source, check=True)
        yield (out / "program").read_bytes()
    yield "_ZN3foo3barIiEEvT_PKc"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


out = Path(sys.argv[1])
policies = [*ROOT.glob("examples/policies/*.yaml"), *ROOT.glob("tests/policy/*.yaml")]
for target, seeds in {
    "recording": [*recordings(ROOT / "build/slowpath"), *extreme_recordings()],
    "policy": [path.read_bytes() for path in policies],
    "options": [line.replace(" ", "\n") for line in COMMAND_LINES],
    "netlink": netlink_replies(),
    "procfs": [f"{name}\n{text}" for name, text in TREE.items()],
    "symbols": programs(),
}.items():
    for number, seed in enumerate(seeds):
        write(out / "corpus" / target / f"seed-{number}", seed)
for name, text in TREE.items():
    write(out / "tree" / name, text)
for pid, namespace in ("7", 4026532000), ("self", 4026531834):
    for kind in "time", "time_for_children", "pid", "mnt":
        link = out / f"tree/proc/{pid}/ns/{kind}"
        link.parent.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(f"{kind.split('_')[0]}:[{namespace}]")
