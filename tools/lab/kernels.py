# SPDX-License-Identifier: GPL-2.0-only
"""Find a kernel image by name, unpacking Debian's packages into the cache on first use."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from lab import LabError, debian

TOOLS = Path(__file__).resolve().parent.parent

# Series: the Debian suite that carries it, and the pattern of its versions.
DEBIAN = {
    "6.1": ("bookworm", r"6\.1\."),
    "6.12": ("trixie", r"6\.12\."),
    "6.18": ("trixie-backports", r"6\.18\."),
    "7.x": ("trixie-backports", r"7\."),
}
MATRIX = [*DEBIAN, "patched"]
# Too old for slowpath, which must say so.
DEBIAN["5.10"] = ("bullseye", r"5\.10\.")

# No guest has this hardware, and depmod would spend half its time on unpacking the drivers.
UNUSED_DRIVERS = ["gpu", "iio", "infiniband", "media", "net/wireless", "scsi", "../sound"]


def newest_packages(names: list[str], version: str) -> list[str]:
    """The packages of the newest generic amd64 kernel whose version matches."""
    pattern = re.compile(
        rf"linux-(?:image|binary)-({version}[\d.]*(?:-\d+|\+deb\d+)(?:\.\d+)?-amd64)"
    )
    releases = {match[1] for name in names if (match := pattern.fullmatch(name))}
    if not releases:
        raise LabError(f"the mirror has no kernel that matches {version}")
    release = max(releases, key=lambda text: [int(n) for n in re.findall(r"\d+", text)])
    split = [f"linux-binary-{release}", f"linux-modules-{release}"]
    return split if set(split) <= set(names) else [f"linux-image-{release}"]


def download(series: str, root: Path) -> None:
    suite, version = DEBIAN[series]
    apt = debian.private_apt(suite, root.parent)
    names = debian.output("apt-cache", *apt, "pkgnames", "linux-").split()
    packages = newest_packages(names, version)
    print(f"lab: fetching {' '.join(packages)}", file=sys.stderr)
    debian.unpack(packages, root, apt)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    (modules,) = (root / "lib/modules").iterdir()
    if not list(root.glob("boot/vmlinuz-*")):
        (root / "boot").mkdir(exist_ok=True)
        shutil.copy(next(modules.glob("vmlinuz*")), root / f"boot/vmlinuz-{modules.name}")
    for name in UNUSED_DRIVERS:
        shutil.rmtree(modules / "kernel/drivers" / name, ignore_errors=True)
    debian.output("depmod", "-b", root, modules.name)


def image(name: str, refresh: bool = False) -> Path:
    """The image of a kernel of the matrix, or of the user's own."""
    if name == "patched":
        built = subprocess.run(
            [TOOLS / "kernel/build"], stdout=subprocess.PIPE, text=True, check=False
        )
        if built.returncode:
            raise LabError("the patched kernel did not build")
        return Path(built.stdout.strip())
    if name not in DEBIAN:
        if not Path(name).is_file():
            raise LabError(f"{name!r} is neither a file nor one of {', '.join(MATRIX)}")
        return Path(name).resolve()
    target = debian.cached(name, lambda root: download(name, root), refresh)
    return next(target.glob("boot/vmlinuz-*"))
