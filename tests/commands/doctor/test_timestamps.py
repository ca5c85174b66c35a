# SPDX-License-Identifier: GPL-2.0-only
"""How mounts stamp their files, as doctor shows it."""

from stamps.recordings import SIGNALS, collisions, mount
from support.doctor import diagnose, examine
from support.kernels import native, one_kernel
from support.made import HOSTILE
from support.records import slowpath


def section(*records):
    report = diagnose(*records, signals=SIGNALS)
    text = slowpath("doctor", "--input", "-", stdin=report.text.encode()).stdout
    return text.partition("File timestamps\n")[2].partition("Probes\n")[0].splitlines()


def test_mounts_that_stamp_alike_share_a_line():
    many = [record for i in range(300) for record in mount(f"/run/{i}", "tmpfs")]
    assert section(*mount("/", mode="coarse"), *many, *many, *collisions(3)) == [
        "  /run/0 (tmpfs): multigrain, stores 1 ns; also /run/1, /run/2, /run/3 and 296 more",
        "  / (ext4): coarse, stores 1 ns, but advances every 4 ms",
    ]


def test_without_mounts_there_is_no_section():
    assert section() == section(*collisions(3)) == []


def test_mounts_past_the_limit_are_counted():
    many = [record for i in range(1100) for record in mount(f"/{i}")]
    first, rest = section(*many)
    assert first.endswith("and 1,020 more") and rest == "  and 76 more; --json has them all"


def test_mounts_change_no_verdict_and_their_names_stay_inert():
    hostile = [record for name in HOSTILE for record in mount(name, mode="coarse")]
    with_mounts, without = diagnose(*hostile, signals=SIGNALS), diagnose(signals=SIGNALS)
    assert (with_mounts.of("verdict"), with_mounts.status) == (
        without.of("verdict"),
        without.status,
    )
    (line,) = section(*hostile)
    assert r"\x1b[2J\u202e\x0a%s%n" in line


@native
@one_kernel
def test_plain_doctor_finds_a_coarse_mount(guest):
    script = 'mkdir -p ram; mount -t ramfs x ram; exec "$@"'
    report = examine(guest, f"unshare --mount sh -c '{script}' sh")
    (ram,) = (r for r in report.of("stamp.mount") if r["mount"].endswith("/ram"))
    assert (ram["filesystem"], ram["mode"]) == ("ramfs", "coarse")
    assert "(ramfs): coarse, stores 1 ns, but advances every" in report.shown
    assert not report.of("stamp.mount", filesystem="proc")
