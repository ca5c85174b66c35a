# SPDX-License-Identifier: GPL-2.0-only
"""Recordings that were edited, repacked or written by a later version, and writing them again."""

import bz2
import fcntl
import json
import lzma
import random
import resource
import subprocess

import pytest
from support import BUILD, ROOT
from support.records import Recording, made_up, replay, slowpath
from support.samples import calls, step

SAMPLE = (ROOT / "tests/record/format-1.jsonl").read_bytes()


def check(data, *options, **how):
    return slowpath("check", "--input", "-", *options, stdin=data, **how)


def through(data, *command):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def written(*records):
    """The lines that slowpath itself writes for these records."""
    return replay(made_up(*records)).text.splitlines(keepends=True)


def without(lines, kind):
    return "".join(line for line in lines if json.loads(line)["type"] != kind)


def indented(data, indent=2):
    objects = [json.dumps(json.loads(line), indent=indent) for line in data.splitlines()]
    return "\n".join([*objects, ""]).encode()


def test_the_end_counts_what_was_written_after_filtering(tmp_path):
    text = made_up(calls(5), calls(5, pid=8))
    whole, part = replay(text), replay(text, "--pid", "8", "-o", tmp_path / "out")
    for run in whole, part:
        assert run.end["records"] == len(run.records) - len(run.of("verdict")) - 1
    assert len(part.of("vdso.syscalls")) == 1
    assert (tmp_path / "out").read_text() == part.text
    assert replay(part.text).stderr == ""


def test_a_missing_line_passes_nothing_however_often_it_is_written_again(tmp_path):
    text = without(written(calls(10**6)), "vdso.syscalls")
    for _ in range(2):
        run = replay(text, "-o", tmp_path / "out")
        assert run.status == 3 and not run.of("verdict", result="pass")
        verdict = run.verdict("vdso-fallbacks")
        assert "is missing 1 record," in verdict["reason"] and "as slowpath" in verdict["remedy"]
        assert "is missing 1 record," in run.stderr
        text = (tmp_path / "out").read_text()


def test_report_and_diff_do_not_trust_the_verdicts_of_a_damaged_recording(tmp_path):
    whole, damaged = tmp_path / "whole", tmp_path / "damaged"
    whole.write_text("".join(written(calls(5))))
    damaged.write_text(without(written(calls(5)), "vdso.syscalls"))
    assert "But the recording is missing 1 record" not in slowpath("report", whole).stdout
    shown = " ".join(slowpath("report", damaged).stdout.split())
    assert "But the recording is missing 1 record" in shown
    assert slowpath("diff", whole, whole).returncode == 0
    for pair in (whole, damaged), (damaged, whole):
        done = slowpath("diff", *pair)
        assert done.returncode == 3 and "is missing 1 record" in done.stderr


def test_what_is_left_of_a_damaged_recording_still_fails():
    run = replay(without(written(calls(5), step(-(10**10))), "vdso.syscalls"))
    assert (run.status, run.verdict("clock-steps")["result"]) == (1, "fail")


def test_repeated_lines_neither_pass_nor_fail():
    lines = written(calls(500))
    repeated = [line * 100 if '"vdso.syscalls"' in line else line for line in lines]
    run = replay("".join(repeated))
    assert run.status == 3 and "longer by 99 records" in run.verdict("vdso-fallbacks")["reason"]


@pytest.mark.parametrize("seed", range(10))
def test_a_line_in_another_s_place_is_noticed_however_often_it_is_written_again(seed):
    chance = random.Random(seed)
    lines = written(*(calls(chance.choice([5, 10**6]), pid=pid) for pid in range(1, 20)))
    gone, repeated = chance.sample(range(2, 21), 2)
    lines[gone] = lines[repeated]
    text = "".join(lines)
    for _ in range(2):
        run = replay(text)
        assert run.status == 3 and "is not as it was written" in run.stderr
        text = run.text


def test_a_figure_that_was_edited_passes_nothing():
    run = replay("".join(written(calls(654321))).replace('"count":654321', '"count":1'))
    assert run.status == 3 and "not as it was written" in run.verdict("vdso-fallbacks")["reason"]


def test_rounding_sorting_fields_and_hiding_names_are_no_damage():
    def as_jq_has_it(line):
        record = json.loads(line, parse_int=lambda n: float(n) if len(n) > 15 else int(n))
        return json.dumps(record, sort_keys=True).replace('"app"', '"hidden"') + "\n"

    lines = written(calls(5, started_ns=2**60 + 1))
    run = replay("".join(map(as_jq_has_it, lines)))
    assert run.of("vdso.syscalls", comm="hidden", started_ns=2**60)
    assert (run.status, run.stderr) == (0, "")


def test_verdicts_can_be_taken_out():
    run = replay(without(written(calls(5)), "verdict"))
    assert (run.status, run.stderr) == (0, "")


def test_losses_that_no_record_accounts_for_pass_nothing():
    done = check(made_up(end={"lost": 40}).encode(), "--json")
    assert done.returncode == 3 and '"result":"pass"' not in done.stdout
    assert "missing the loss records for 40 lost events" in done.stdout
    assert check(done.stdout.encode(), "--json").stdout == done.stdout


@pytest.mark.parametrize(
    "later", [{"n": 3, "s": "é", "b": True}, {"a": [1.5, {"x": None}, "\n"], "whole": 2.0}]
)
def test_what_a_later_version_added_is_written_again(later, tmp_path):
    records = [json.loads(line) | later for line in made_up(calls(5)).splitlines()]
    records.insert(2, {"type": "from.a.later.version", "time_ns": 0, **later})
    records[-1]["records"] = len(records) - 1
    text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    run = replay(text, "-o", tmp_path / "out")
    assert (run.status, run.stderr) == (0, "")
    kept = [record for record in run.records if record["type"] != "verdict"]
    assert all(old.items() <= new.items() for old, new in zip(records, kept, strict=True))
    assert run.of("verdict") == replay(made_up(calls(5))).of("verdict")
    assert (tmp_path / "out").read_text() == run.text
    assert replay(run.text).stderr == ""
    for form in "text", "html", "json":
        assert slowpath("report", tmp_path / "out", "--format", form).returncode == 0


@pytest.mark.parametrize("name", ["out", "out.zst"])
@pytest.mark.parametrize(
    "data",
    [SAMPLE.replace(b'{"type":"end"', b"oops"), SAMPLE + SAMPLE, SAMPLE + b"oops\n"],
    ids=["bad-line", "two-runs", "after-the-end"],
)
def test_a_file_that_cannot_be_read_leaves_the_output_alone(data, name, tmp_path):
    out = tmp_path / name
    assert check(data, "-o", out).returncode == 2 and not out.exists()
    out.write_text("precious")
    assert check(data, "-o", out).returncode == 2
    assert (out.read_text(), list(tmp_path.iterdir())) == ("precious", [out])


def test_a_good_file_replaces_the_output_privately_and_through_a_link(tmp_path):
    out, link, twin = tmp_path / "out", tmp_path / "link", tmp_path / "twin"
    out.write_text("old")
    link.symlink_to(out)
    twin.hardlink_to(out)
    run = Recording(check(SAMPLE, "--json", "-o", link))
    assert link.is_symlink() and (out.read_text(), twin.read_text()) == (run.text, "old")
    assert out.stat().st_mode & 0o777 == 0o600


def test_a_file_that_is_being_written_is_not_replaced(tmp_path):
    with open(tmp_path / "out", "w") as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        done = check(SAMPLE, "-o", live.name)
    assert done.returncode == 2 and "another process is writing it" in done.stderr


@pytest.mark.parametrize("name", ["out", "out.zst"])
def test_a_write_that_fails_at_the_last_byte_leaves_the_output_alone(name, tmp_path):
    out = tmp_path / name
    check(SAMPLE, "-o", out)
    limit = (out.stat().st_size - 1,) * 2
    out.write_text("precious")
    done = check(
        SAMPLE, "-o", out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert done.returncode == 2 and "File too large; it is left as it was" in done.stderr
    assert (out.read_text(), list(tmp_path.iterdir())) == ("precious", [out])


@pytest.mark.parametrize(
    "save",
    [
        indented,
        lambda data: indented(data, "\t").replace(b"\n", b"\r\n"),
        lambda data: through(data, "pzstd", "-q", "-c"),
        lambda data: through(data, "zstd", "--long"),
        lambda data: through(data, "zstd", "--long=31"),
        lambda data: through(data, "zstd") + b"\x5e\x2a\x4d\x18\x02\0\0\0hi",
    ],
    ids=["jq", "jq-tabs", "pzstd", "long", "longest", "skippable-frame-last"],
)
def test_a_repacked_recording_reads_the_same(save):
    done = check(save(SAMPLE), "--json")
    assert (done.stdout, done.stderr) == (check(SAMPLE, "--json").stdout, "")


@pytest.mark.parametrize("local", ["2026-01-01T05:30:00+05:30", "2025-12-31T19:00:00.000-05:00"])
def test_a_time_with_an_offset_is_the_same_moment(local):
    text = made_up(calls(5))
    assert replay(text.replace("2026-01-01T00:00:00.000000000Z", local)).text == replay(text).text


def test_an_indented_recording_can_be_cut_short_or_broken():
    data = indented(SAMPLE)
    assert Recording(check(data[:-30], "--json")).end["truncated"]
    last = data[: data.rindex(b"\n{\n")].count(b"\n") + 1
    done = check(data.replace(b'"type": "end"', b"oops"))
    assert done.returncode == 2 and done.stderr.endswith(f"head -n {last}\n")


@pytest.mark.parametrize(
    ("data", "cure"),
    [
        (lzma.compress(SAMPLE), "xz; pipe it through xzcat"),
        (bz2.compress(SAMPLE), "bzip2; pipe it through bzcat"),
        (b"\x04\x22\x4d\x18\x64\x40\xa7" + bytes(8), "lz4; pipe it through lz4cat"),
        (b"[" + b",".join(SAMPLE.splitlines()) + b"]", "jq -c '.[]'"),
    ],
    ids=["xz", "bzip2", "lz4", "array"],
)
def test_a_form_that_is_not_read_is_named_with_its_cure(data, cure):
    done = check(data)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cure in done.stderr


@pytest.mark.parametrize(("window", "status"), [(27, 0), (28, 2)])
def test_the_memory_for_decompressing_is_bounded(window, status):
    """140 MB of blank lines, in a window of 128 or 256 MiB."""
    script = f"""{{ cat; yes "$(printf %9999s)" | head -n 14000; }} | zstd -1 --long={window} |
        {BUILD}/slowpath check --input -"""
    done = subprocess.run(["bash", "-c", script], input=made_up(), capture_output=True, text=True)
    assert done.returncode == status and ("zstd -dc --long=31" in done.stderr) == bool(status)
