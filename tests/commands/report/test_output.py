# SPDX-License-Identifier: GPL-2.0-only
"""Options, and where the document goes."""

import json
import re
import signal
import subprocess
import time

import pytest
from support import BUILD
from support.kernels import native_only
from support.made import HOSTILE, output
from support.records import slowpath


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("report", "needs a recording"),
        ("report missing", "cannot open missing"),
        ("report RUN --format pdf", 'no format "pdf"; choose from: text html'),
        ("report RUN -o out.md", 'no format "markdown"'),
        ("report RUN --json --format html", "disagree"),
        ("report RUN RUN --format perfetto", "holds one recording"),
        ("report RUN -o other.jsonl", "named like a recording"),
        ("report RUN --format html -o RUN", "would overwrite the recording"),
        ("report RUN -o no/such/page.html", "cannot write no/such/page.html"),
        ("report RUN -o .", "cannot write ."),
        ("report RUN -o /dev/full", "No space left"),
        ("report RUN --format perfetto -o /dev/full", "No space left"),
        ("report RUN --policy missing.yaml", "missing.yaml"),
        ("report " + "RUN " * 1001, "at most 1,000 recordings"),
        ("diff RUN", "needs two recordings"),
        ("diff RUN RUN RUN", "unexpected argument"),
        ("diff - -", "only once"),
        ("diff RUN RUN --format perfetto", 'no format "perfetto"'),
        ("diff RUN RUN --threshold 10", "like 10%"),
        ("diff RUN RUN --threshold=-5%", "like 10%"),
        ("diff RUN RUN --threshold speed=5%", 'no measure "speed"'),
        ("diff RUN RUN --min-rate many", "calls a second"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_usage_gets_one_message_and_exit_2(run, tmp_path, arguments, words):
    path = run()
    done = slowpath(*arguments.replace("RUN", path.name).split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("a.HTML", [], "<!DOCTYPE"),
        ("a.md", [], "## slowpath"),
        ("a.json", [], '{"type":"diff"'),
        ("a", [], "slowpath diff"),
        ("a.html", ["--format", "text"], "slowpath diff"),
    ],
)
def test_the_format_follows_the_ending(run, tmp_path, name, options, start):
    assert output("diff", run(), run(), "-o", tmp_path / name, *options) == ""
    assert (tmp_path / name).read_text().startswith(start)
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["out.html", "out.pftrace"])
def test_a_failed_read_leaves_the_older_file(incident, tmp_path, name):
    *whole, end = incident.read_text().splitlines(keepends=True)
    incident.write_text("".join(whole) + "damaged\n" + end)
    (tmp_path / name).write_text("older")
    done = slowpath("report", incident, "-o", tmp_path / name)
    assert done.returncode == 2 and f":{len(whole) + 1}:" in done.stderr
    assert (tmp_path / name).read_text() == "older" and len(list(tmp_path.iterdir())) == 2


def test_an_interrupted_read_leaves_the_older_file(tmp_path):
    page = tmp_path / "out.html"
    page.write_text("older")
    command = [BUILD / "slowpath", "report", "-", "-o", page]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while len(list(tmp_path.iterdir())) == 1:
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert page.read_text() == "older" and list(tmp_path.iterdir()) == [page]


def test_ones_own_link_is_followed(run, tmp_path):
    link, target = tmp_path / "latest.txt", tmp_path / "target"
    target.write_text("older")
    link.symlink_to(target.name)
    output("report", run(), "-o", link)
    assert link.is_symlink() and "Timeline" in target.read_text()


@native_only
def test_another_users_link_is_not_followed(guest, run):
    guest.run("echo older > aimed-at; ln -s aimed-at planted; chown -h 54321 planted")
    done = guest.run(f"slowpath report {run()} -o planted", check=False)
    assert done.returncode == 2 and "another user's" in done.stderr
    assert guest.run("cat aimed-at").stdout == "older\n"


def test_standard_input_and_output_can_be_named(incident):
    done = slowpath("report", "-", "-o", "/dev/stdout", stdin=incident.read_bytes())
    assert done.stdout.splitlines()[1:] == output("report", incident).splitlines()[1:]


def test_hostile_names_stay_text_on_a_terminal_and_in_json(run, hostile):
    for arguments in (["report", hostile], ["report", run(), hostile], ["diff", run(), hostile]):
        for form in ("text", "json"):
            text = output(*arguments, "--format", form)
            assert HOSTILE[0] in text and not re.search("[\x1b\u202e]|^%s", text, re.MULTILINE)
    processes = json.loads(output("report", "--json", hostile))["fallbacks"]["processes"]
    assert [process["comm"] for process in processes] == HOSTILE


def test_hostile_names_stay_text_in_markdown(run, hostile):
    text = output("diff", run(header={"command": "true"}), hostile, "--format", "md")
    tables = [block.splitlines() for block in text.split("\n\n") if block.startswith("|")]
    assert tables and f"`{HOSTILE[0]}`" in text
    for table in tables:
        assert len({re.sub(r"\\[\\|]", "", row).count("|") for row in table}) == 1
    live = re.sub(r"\\.|`[^`]*`|\*\*(regression|unknown)\*\*|@&#8203;", "", text)
    assert not re.search(r"[<>\[\]`@\x1b]", live)
