# SPDX-License-Identifier: GPL-2.0-only
"""The figure that diff and a trend have for hidden file changes."""

import pytest
from stamps.recordings import SIGNALS, collisions, unwatched
from support.made import diff, output
from support.records import loss

ALL = ("collisions", "all processes")
NO_FENTRY = {"stamps.mapped_writes": "missing", "stamps.truncations": "missing"}


@pytest.fixture
def watch(run):
    def record(*groups, signals=None, **options):
        return run(*groups, signals=SIGNALS | (signals or {}), **options)

    return record


def result(old, new, *options):
    return diff(old, new, *options).change(*ALL)["result"]


@pytest.mark.parametrize(
    ("old", "new", "expected", "status"),
    [
        (0, 0, "same", 0),
        (0, 3, "same", 0),
        (20, 30, "same", 0),
        (2000, 2300, "same", 0),
        (0, 40, "regression", 1),
        (2000, 3000, "regression", 1),
        (200, 0, "improvement", 0),
    ],
)
def test_a_rise_must_exceed_noise_and_the_threshold(watch, old, new, expected, status):
    compared = diff(watch(collisions(old)), watch(collisions(new)))
    change = compared.change(*ALL)
    assert (change["result"], change["old"], change["new"]) == (expected, old / 10, new / 10)
    assert compared.status == status


def test_the_threshold_is_set_like_the_others(watch):
    old, new = watch(collisions(2000)), watch(collisions(3000))
    assert result(old, new, "--threshold", "collisions=60%") == "same"
    assert result(old, new, "--threshold", "60%") == "same"
    assert result(old, new, "--threshold", "fallbacks=60%") == "regression"
    assert "  collisions " in output("diff", "--help")


def test_rates_are_compared_and_not_counts(watch):
    longer = watch(collisions(3000, within=(0, 30)), seconds=30)
    assert result(watch(collisions(1000)), longer) == "same"


def test_one_workloads_fall_does_not_hide_anothers_rise(watch):
    compared = diff(watch(collisions(500, "cc")), watch(collisions(500, "rsync")))
    assert compared.those("regression") == {("collisions", "rsync")}


def test_other_files_and_a_recreated_container_are_no_regression(watch):
    old = watch(collisions(500, file="/tmp/x1", container_id="a" * 64))
    new = watch(collisions(500, file="/tmp/x2", container_id="b" * 64))
    assert diff(old, new).status == 0


@pytest.mark.parametrize(
    "unseen", [[loss("stamps", 500)], [loss("stamps.mapped_writes", 500)], unwatched(500)]
)
def test_what_went_unseen_gives_unknown_either_way(watch, unseen):
    assert result(watch(), watch(unseen)) == "unknown"
    assert result(watch(unseen), watch(collisions(400))) == "unknown"
    assert result(watch(unseen), watch(collisions(4000))) == "regression"


def test_another_probes_losses_do_not_matter(watch):
    assert result(watch(), watch([loss("napi.polls", 500)])) == "same"


def test_a_better_view_is_no_regression_and_a_worse_one_no_all_clear(watch):
    blind, seeing = watch(signals=NO_FENTRY), watch(collisions(400))
    assert diff(blind, seeing).status == diff(seeing, blind).status == 3
    assert not diff(seeing, blind).those("improvement")
    assert "stamps.mapped_writes, stamps.truncations" in diff(blind, blind).change(*ALL)["note"]
    assert diff(blind, blind).status == 0
    assert diff(watch(), blind).status == 3
    assert result(blind, watch()) == "same"
    assert result(blind, watch(collisions(400), signals=NO_FENTRY)) == "regression"


def test_a_kernel_without_io_uring_hides_nothing(watch):
    assert result(watch(), watch(signals={"stamps.io_uring": "absent"})) == "same"


def test_runs_that_did_not_watch_the_same_have_no_figure(watch, run):
    new = watch(collisions(400))
    for old, gap in (
        (run(), "stamps probe"),
        (watch(signals={"stamps.changes": "missing"}), "stamps.changes"),
        (watch(header={"scope": {"comm": "ld"}}), "scope"),
    ):
        compared = diff(old, new)
        assert compared.status == 3 and ("recording", gap) in compared.those("unknown")
        assert all(change["measure"] != "collisions" for change in compared.json["changes"])


def test_a_filter_that_matched_nothing_is_no_all_clear(watch):
    def filtered(matched):
        match = {"type": "filter.match", "matched": matched}
        return watch([match], header={"scope": {"comm": "cc"}})

    assert diff(filtered(True), filtered(False)).status == 3


def test_a_trend_draws_it_with_a_gap_where_it_was_not_compared(watch, run):
    runs = watch(), watch(), watch(collisions(400)), run(), watch(collisions(400))
    rows = [line for line in output("report", *runs).splitlines() if "|" in line]
    assert [row.split("|")[1] for row in rows] == ["  █??"] * 2
    assert all("hidden file changes" in row for row in rows)
