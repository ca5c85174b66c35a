# SPDX-License-Identifier: GPL-2.0-only
"""The lane and the tables that the stamps probe's records declare."""

import json
import re
import subprocess

import pytest
from commands.report.test_perfetto import Tracks
from stamps.recordings import SIGNALS, collisions, mount, unwatched
from support import BUILD
from support.made import HOSTILE, output
from support.records import SECOND, made_up

from commands.report import browser


@pytest.fixture
def build(run):
    """Hidden changes from the sixth second to the eighth."""
    return run(
        mount("/", mode="coarse") + mount("/run", "tmpfs") + mount("/tmp", "tmpfs"),
        collisions(7, "ld", "/src/app", within=(6, 8)),
        collisions(300, within=(6, 8)),
        unwatched(2),
        signals=SIGNALS,
    )


def squeezed(*arguments):
    return re.sub(" +", " ", output("report", *arguments))


def test_text_has_a_lane_and_a_table_for_each_type(build):
    (lane,) = re.findall(r"Hidden file changes +\|(.*)\| +307 in all", output("report", build))
    assert not lane[:29].strip() and " " not in lane[31:39] and not lane[41:].strip()
    text = squeezed(build)
    assert "\n tmpfs multigrain 1 ns 1 ns 2 /run, /tmp\n ext4 coarse 1 ns 4 ms 1 /\n" in text
    assert "\n 300 cc make tick /src/a.o\n 7 ld make tick /src/app\n" in text
    assert "\n 2 cc make mapping /src/a.o\n" in text
    assert "stamp.mount" not in text and "stamp.collision" in text


def test_a_mount_that_changes_is_listed_with_its_time(run):
    (later,) = mount("/", mode="coarse")
    text = squeezed(run(mount("/"), [later | {"time_ns": 4 * SECOND}], signals=SIGNALS))
    assert "multigrain" not in text and "\n 4 s stamp.mount / (ext4): coarse" in text


def test_json_has_the_same_figures(build):
    report = json.loads(output("report", "--json", build))
    assert report["measures"] == {"collisions": {"count": 307, "per_second": 30.7, "unseen": 2}}
    assert report["tables"]["stamp.collision"][1] == {
        **{"records": 7, "workload": "ld", "reader_comm": "make"},
        **{"cause": "tick", "file": "/src/app"},
    }
    assert report["tables"]["stamp.mount"][0]["first"] == [{"mount": "/run"}, {"mount": "/tmp"}]
    assert report["records"]["stamp.collision"] == 307


def test_what_was_not_watched_is_absent_and_not_zero(run):
    quiet = run(signals=SIGNALS)
    assert re.search(r"Hidden file changes \| \| none", squeezed(quiet))
    assert json.loads(output("report", "--json", quiet))["measures"]["collisions"]["count"] == 0
    for path in run(), run(signals=SIGNALS | {"stamps.changes": "missing"}):
        assert "Hidden" not in squeezed(path)
        assert not {"measures", "tables"} & json.loads(output("report", "--json", path)).keys()


def test_perfetto_has_a_running_total(build, tmp_path):
    events = Tracks(build, tmp_path).events["hidden file changes"]
    assert [event.double_counter_value for _, event in events] == list(range(1, 308))


@pytest.fixture
def hostile_files(run):
    groups = [collisions(20, name, name, reader_comm=name) + mount(name, name) for name in HOSTILE]
    return run(*groups, signals=SIGNALS)


def test_hostile_names_stay_inert(run, hostile_files):
    text = output("report", hostile_files)
    markdown = output("diff", "--format", "markdown", run(signals=SIGNALS), hostile_files)
    for page in text, markdown:
        assert "\x1b" not in page and "\u202e" not in page and "%s%n" in page
    rows = json.loads(output("report", "--json", hostile_files))["tables"]["stamp.collision"]
    assert [row["file"] for row in rows] == HOSTILE


@pytest.mark.slow
def test_the_page_draws_the_lane_and_fits_a_phone(build, hostile_files, tmp_path):
    page = tmp_path / "page.html"
    filled = "[...Array(10).keys()].filter(x => e.isPointInFill(new DOMPoint(100 * x + 50, 90)))"
    with browser.start() as chromium:
        output("report", build, "-o", page)
        chromium.load(page, width=400)
        assert "File timestamps: hidden changes" in chromium.each("h2")
        assert chromium.each('[aria-label="Hidden file changes"] .area', filled) == [[6, 7]]
        assert chromium.value("document.documentElement.scrollWidth <= innerWidth")
        output("report", hostile_files, "-o", page)
        chromium.load(page)
        assert not chromium.each("script, img") and len(chromium.each("h1")) == 1
        assert HOSTILE[0] in chromium.each("td span")


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_flood_of_names_fits_in_memory_and_the_heaviest_is_still_found(tmp_path):
    records = []
    for i in range(12_000):
        name = f"{i}{'x' * 1500}"
        records += mount(name, name) + collisions(1, name, name, reader_comm=name)
    path = tmp_path / "flood.jsonl"
    path.write_text(made_up(*records, *collisions(500), signals=SIGNALS))
    command = ["prlimit", f"--data={25 * 10**6}", BUILD / "slowpath", "report", path]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(r"hidden changes\n.*\n +500 +cc ", text) and "12,500 in all" in text
    assert "Over 1,024 rows were seen" in text and "Only the first 1,024 are counted" in text
