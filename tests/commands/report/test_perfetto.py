# SPDX-License-Identifier: GPL-2.0-only
"""Traces, as the message classes that Perfetto publishes read them."""

import itertools

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from support import ROOT
from support.made import HOSTILE, calls, output, queue
from support.records import SECOND


class Tracks:
    """Checks what Perfetto requires of a trace. Tracks go by "parent/name"."""

    def __init__(self, recording, directory):
        output("report", recording, "-o", directory / "trace.pftrace")
        trace = Trace.FromString((directory / "trace.pftrace").read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size
        names, counters, self.events = {}, set(), {}
        for packet in trace.packet:
            assert packet.trusted_packet_sequence_id
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid and track.uuid not in names
                parent = names[track.parent_uuid] + "/" if track.parent_uuid else ""
                names[track.uuid] = parent + track.name
                counters |= {track.uuid} if track.counter.unit_name else set()
                continue
            event = packet.track_event
            assert (event.type == TrackEvent.TYPE_COUNTER) == (event.track_uuid in counters)
            self.events.setdefault(names[event.track_uuid], []).append((packet.timestamp, event))
        for name, events in self.events.items():
            assert [time for time, _ in events] == sorted(time for time, _ in events)
            self.slices(name)

    def slices(self, name):
        begin, end = TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_SLICE_END
        edges = [(time, event) for time, event in self.events[name] if event.type in (begin, end)]
        assert [event.type for _, event in edges] == [begin, end] * (len(edges) // 2)
        pairs = zip(edges[::2], edges[1::2], strict=True)
        return [(event.name, start / SECOND, stop / SECOND) for (start, event), (stop, _) in pairs]

    def counter(self, name):
        return [(time / SECOND, event.double_counter_value) for time, event in self.events[name]]

    def area(self, name):
        steps = self.counter(name)
        assert steps[-1][1] == 0
        return sum(value * (end - start) for (start, value), (end, _) in itertools.pairwise(steps))


def test_clock_tracks(incident, tmp_path):
    tracks = Tracks(incident, tmp_path)
    assert tracks.slices("clocksource") == [("tsc", 0, 4), ("hpet", 4, 6), ("tsc", 6, 10)]
    assert tracks.counter("vDSO fallbacks") == [(4, 50_000), (5, 50_000), (6, 0)]
    ((time, step),) = tracks.events["clock.step"]
    assert (time, step.type) == (8.5 * SECOND, TrackEvent.TYPE_INSTANT) and "+2 s" in step.name
    _, verdict = tracks.events["verdicts"][0]
    assert verdict.name == "fail: clocksource-vdso, hpet"
    assert "cannot read hpet" in verdict.debug_annotations[0].string_value


def test_each_queue_has_a_track_of_episodes_with_its_counters_below(run, tmp_path):
    resume = {"type": "napi.resume", "interface": "eth0", "napi_id": 1, "duration_ns": SECOND}
    ends = [(2, "idle"), (2.5, "timeout")]
    episodes = [resume | {"time_ns": int(at * SECOND), "reason": why} for at, why in ends]
    tracks = Tracks(run(queue(0.9, napi_id=1), queue(0.2, napi_id=2), episodes), tmp_path)
    assert tracks.slices("eth0 (NAPI 1)") == [
        ("suspended until idle", 1, 2),
        ("suspended until timeout", 2, 2.5),
    ]
    assert tracks.area("eth0 (NAPI 1)/by busy poll") == pytest.approx(9000)
    assert tracks.area("eth0 (NAPI 2)/by softirq") == pytest.approx(8000)
    assert tracks.counter("eth0 (NAPI 2)/time suspended")[0] == (0, pytest.approx(20))


def test_a_counter_falls_to_zero_while_idle_and_when_the_file_is_cut(run, tmp_path):
    tracks = Tracks(run(calls("a", [5, 0, 0, 7]), calls("b", [1], pid=8), cut=True), tmp_path)
    assert tracks.counter("vDSO fallbacks") == [(0, 6), (1, 0), (3, 7), (4, 0)]


def test_a_real_recording(tmp_path):
    tracks = Tracks(ROOT / "tests/record/format-1.jsonl", tmp_path)
    assert "hpet" in [name for name, _, _ in tracks.slices("clocksource")]
    assert tracks.slices("eth0 (NAPI 9)") and tracks.area("eth0 (NAPI 9)/by busy poll") > 0
    assert {"timens.enter", "stamp.collision", "clock.step"} <= set(tracks.events)


def test_hostile_names_are_valid_strings(hostile, tmp_path):
    hostile.write_bytes(hostile.read_bytes().replace(b"%n", b"\xff" + "é".encode() * 3000))
    assert f"{HOSTILE[0]} (NAPI 1)/by softirq" in Tracks(hostile, tmp_path).events
