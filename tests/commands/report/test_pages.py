# SPDX-License-Identifier: GPL-2.0-only
"""The pages, as Chromium shows them."""

import pytest
from support import made
from support.made import HOSTILE, output
from support.records import loss

from commands.report import browser

pytestmark = pytest.mark.slow

# Where in its plot an element lies, as fractions of the plot's width.
EXTENT = """(box => [e.getBoundingClientRect().left, e.getBoundingClientRect().right]
    .map(x => (x - box.left) / box.width))(e.closest('.plot').getBoundingClientRect())"""
# The fractions of its plot's width at which a shape fills the point at this height.
FILLED = "[...Array(100).keys()].filter(x => e.isPointInFill(new DOMPoint(10 * x + 5, %d)))"


@pytest.fixture(scope="module")
def chromium():
    with browser.start() as started:
        yield started


@pytest.fixture
def show(chromium, tmp_path):
    """Loads a command's page, which must need nothing else, and fit without complaints."""

    def load(*arguments, **view):
        page = tmp_path / "page.html"
        output(*arguments, "-o", page)
        chromium.load(page, **view)
        requests = [sent["request"]["url"] for sent in chromium.heard("Network.requestWillBeSent")]
        assert requests == [page.as_uri()] and not chromium.heard("Log.entryAdded")
        assert chromium.value("document.documentElement.scrollWidth <= innerWidth")
        assert all(chromium.each(".scroll", "e.scrollWidth <= e.clientWidth"))
        return chromium

    return load


def test_a_report_has_verdicts_first_and_then_each_chart(show, incident):
    page = show("report", incident)
    assert [heading.split()[0] for heading in page.each("h2")] == [
        *("Verdicts", "Timeline", "Packet", "Suspension", "Top", "Their", "State")
    ]
    failed = page.each("article.bad h3 b:not(.tag)")
    assert failed == ["clocksource-vdso", "vdso-fallbacks", "clock-steps"]
    assert page.each("td.bar i", "e.style.width")[:2] == ["70%", "30%"]
    assert page.each(".columns i", "e.offsetHeight") == [72, 0, 18]
    assert "log_line in app" in page.each("td.name span")


@pytest.mark.parametrize("width", [1200, 380])
def test_the_timeline_puts_each_thing_at_its_time(show, incident, width):
    page = show("report", incident, width=width)
    assert len(set(page.each(".plot", "e.getBoundingClientRect().left + ' ' + e.offsetWidth"))) == 1
    assert page.each(".area.bad", FILLED % 50) == [list(range(40, 60))] * 2
    assert page.each(".plot b") == ["tsc", "hpet", "tsc"]
    assert page.each(".plot b", EXTENT)[1] == pytest.approx([0.4, 0.6], abs=0.01)
    assert page.each(".mark", EXTENT) == [pytest.approx([0.85, 0.85], abs=0.01)]
    assert page.each(".area.part0", FILLED % 25) == [list(range(50))]


def test_dark_and_light_differ_and_both_are_readable(show, incident):
    brightness = "getComputedStyle(e).%s.match(/\\d+/g).slice(0, 3).reduce((a, b) => +a + +b) / 3"
    shots = set()
    for scheme, sign in (("light", 1), ("dark", -1)):
        page = show("report", incident, scheme=scheme)
        (paper,) = page.each("body", brightness % "backgroundColor")
        inks = page.each("h1, h2, p, th, td span, small, summary", brightness % "color")
        assert min(sign * (paper - ink) for ink in inks) > 120
        shots.add(page.screenshot(400))
    assert len(shots) == 2 and all(shot.startswith(b"\x89PNG") for shot in shots)


def test_a_gap_in_the_recording_is_said_at_the_top(show, run):
    page = show("report", run([loss("vdso", 5)], cut=True))
    assert page.each("p.unsure") == [
        "The recording is cut short.",
        "Up to 5 events went unseen, so counts may be low.",
    ]


def test_a_diff_a_trend_and_a_bench(show, run, incident):
    page = show("diff", run(), incident)
    assert page.each("p.bad") == [f"{len(page.each('.label .bad'))} regressions."]
    page = show("report", *(run(made.queue(share)) for share in (0.9, 0.9, 0.2, 0.9, 0.9)))
    assert page.each(".dot.bad", EXTENT) == [pytest.approx([0.5, 0.5], abs=0.01)]
    assert page.each(".dot.bad title") == ["#3: 20%"]
    page = show("report", run(made.cost(30, emulated=True)))
    assert page.each("td.number span")[:3] == ["30", "28.5", "31.5"]
    assert "emulated" in page.each("p.unsure")[0]


@pytest.mark.parametrize("width", [1200, 380])
@pytest.mark.parametrize("kind", ["report", "diff", "trend"])
def test_hostile_names_stay_text(show, run, hostile, kind, width):
    before = [] if kind == "report" else [run(header={"command": "true"})]
    page = show("diff" if kind == "diff" else "report", *before, hostile, width=width)
    assert page.each("script, img, a, [onerror], [src], [href]") == []
    assert len(page.each("h1")) == 1 and page.each("h1 *") == []
    text = page.value("document.body.textContent")
    assert all(name in text for name in HOSTILE if name.isprintable())
    assert "\\x1b[2J\\u202e\\x0a%s%n" in text and "\u202e" not in text
