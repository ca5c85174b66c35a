# SPDX-License-Identifier: GPL-2.0-only
"""Histograms in recordings, and in reports."""

import json

from support.records import made_up, replay, slowpath
from support.samples import activity, tuned


def recording(durations):
    episodes = {"suspends": sum(durations.values()), "durations": durations}
    return made_up(tuned(), activity(500, 500) | episodes)


def test_other_buckets_are_written_again_as_they_were_and_reported_in_ours():
    durations = {"2000": 1, "3000": 2, "16000": 0, "inf": 4}
    text = recording(durations)
    assert replay(text).of("napi.activity")[0]["durations"] == durations
    report = json.loads(slowpath("report", "--json", "-", stdin=text.encode()).stdout)
    assert report["queues"][0]["durations"] == {"4000": 3, "inf": 4}


def test_a_report_gives_quantiles():
    text = recording({"1000": 49, "16000": 1, "64000": 48, "inf": 2})
    said = slowpath("report", "-", stdin=text.encode()).stdout
    assert "Median up to 16 us; 99th percentile over 4.19 s." in said
