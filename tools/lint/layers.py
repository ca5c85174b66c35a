# SPDX-License-Identifier: GPL-2.0-only
"""Fail an #include that goes up the layers of docs/architecture.md. Takes the files to check."""

import os
import re
import sys
from pathlib import Path

# Each may include itself and those before it. Files that lie in src/ itself come last.
LAYERS = (
    "bpf",
    "src/util",
    "src/record",
    "src/host",
    "src/symbols",
    "src/probes",
    "src/rules",
    "src/policy",
    "src/views",
    "src/cli",
    "src/commands",
    "src",
)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layer_of(path: Path) -> str:
    is_in_folder = path.parts[0] == "src" and len(path.parts) > 2
    return "/".join(path.parts[:2]) if is_in_folder else path.parts[0]


def command_of(path: Path) -> str | None:
    return path.parts[2] if layer_of(path) == "src/commands" and len(path.parts) > 3 else None


def find_header(source: Path, name: str) -> Path | None:
    """Where the compiler finds it, if that is in src/ or bpf/."""
    for directory in (source.parent, "src", "."):
        path = Path(os.path.relpath(Path(directory, name)))
        if path.is_file():
            return path if path.parts[0] in ("src", "bpf") else None
    return None


def objection(source: Path, header: Path) -> str | None:
    own, other = layer_of(source), layer_of(header)
    if other in LAYERS and LAYERS.index(other) > LAYERS.index(own):
        return f"{own}/ may not include {header}, which is in a later layer"
    if own == "src/commands" and command_of(header) not in (None, command_of(source)):
        return f"{header} is private to its command; move what is shared to an earlier layer"
    return None


def check(source: Path) -> list[str]:
    if layer_of(source) not in LAYERS:
        return [f"{source}: {layer_of(source)}/ is not one of the layers"]
    found = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        header = find_header(source, match[1]) if match else None
        if header and (why := objection(source, header)):
            found.append(f"{source}:{number}: {why}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(why for name in sys.argv[1:] for why in check(Path(name))) or None)
