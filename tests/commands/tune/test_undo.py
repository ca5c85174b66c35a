# SPDX-License-Identifier: GPL-2.0-only
"""Saved values: rollback, --undo, and the file that holds them."""

import json
import random
from pathlib import Path

import pytest
from support.kernels import native_only
from support.records import MS, US

pytestmark = native_only

UNTUNED, SUSPENDING, PREFERRING = (0, 0, 0), (100, 20 * US, 20 * MS), (0, 64, 1)
SUSPEND = "--interface veth0 --mode suspend"
MODES = ("base", "defer", "napibusy", "fullbusy", "suspend")


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_tunes_is_undone_to_the_originals(box, seed):
    box.add_device("many", 3)
    box.run("napiset many 1 2 3")
    pid = box.server(orders="set own 4 5 1 set")
    ids = [queue["napi_id"] for queue in box.records("--interface many")]
    choose = random.Random(seed).choice
    steps = [
        f"{choose(['', '', 'refusing fail', 'refusing kill'])} slowpath tune --interface many "
        f"--mode {choose(MODES)} {choose(['', f'--napi-id {choose(ids)}'])} "
        f"{choose(['', f'--pid {pid}', f'--pid {pid}', '--comm epolls', '-- true'])} || true"
        for _ in range(12)
    ]
    box.run("\n".join(steps))
    box.tune("--undo")
    assert (box.queues("many"), box.sets()) == ([(1, 2, 3)] * 3, [(4, 5, 1), UNTUNED])
    assert not box.has_state()


def test_a_failure_halfway_rolls_back(box):
    box.add_device("many", 2)
    pid = box.server()
    box.tune("--interface many --mode defer")
    saved = box.run(f"cat {box.state}").stdout
    message = box.refused(f"--interface many --mode suspend --pid {pid}", "refusing fail")
    assert f"cannot change epolls (pid {pid}) epoll fd 3" in message
    assert "rolled back 2 queues" in message
    assert (box.queues("many"), box.sets()) == ([(100, 20 * US, 0)] * 2, [UNTUNED])
    assert box.run(f"cat {box.state}").stdout == saved


def test_a_kill_halfway_is_undone(box):
    pid = box.server()
    assert box.run(f"refusing kill slowpath tune {SUSPEND} --pid {pid}", False).returncode > 128
    assert (box.queues(), box.sets()) == ([SUSPENDING], [UNTUNED])
    box.tune("--undo")
    assert box.queues() == [UNTUNED]


def test_nothing_changes_unless_it_could_be_saved(box):
    box.run("""
        mkdir slowpath-tune; mount -t tmpfs -o size=4k,mode=700 full slowpath-tune
        head -c 4096 /dev/zero > slowpath-tune/filler
    """)
    assert "No space left on device" in box.refused(SUSPEND)
    assert box.queues() == [UNTUNED]


def test_an_undo_that_fails_keeps_the_rest_for_another_try(box):
    pid = box.server()
    box.tune(f"{SUSPEND} --pid {pid}")
    assert box.run("refusing fail slowpath tune --undo", check=False).returncode == 2
    assert (box.queues(), box.sets()) == ([UNTUNED], [PREFERRING])
    assert "Restored 1 epoll set." in box.tune("--undo").stdout
    assert box.tune("--undo").stdout == "Nothing was restored.\n"


def test_undo_can_be_narrowed(box):
    box.add_device("many", 2)
    first, second = box.server("first"), box.server("second")
    box.tune(f"{SUSPEND} --pid {first}")
    box.tune(f"--interface many --mode suspend --pid {second}")
    assert "3 saved settings remain" in box.tune("--undo --interface veth0").stdout
    assert (box.queues(), box.sets("first")) == ([UNTUNED], [UNTUNED])
    assert box.sets("second") == [PREFERRING]
    box.tune(f"--undo --pid {second}")
    assert (box.queues("many"), box.sets("second")) == ([SUSPENDING] * 2, [UNTUNED])


def test_undo_takes_the_options_that_tuned(box):
    box.tune(f"{SUSPEND} --queue 0")
    box.tune("--undo --interface veth0 --queue 0")
    assert box.queues() == [UNTUNED]
    pid = box.server()
    box.tune(f"--pid {pid} --busy-poll-budget 8")
    box.tune(f"{SUSPEND} --pid {pid}")
    box.tune("--undo --interface veth0")
    assert box.sets() == [UNTUNED] and not box.has_state()


def test_a_process_that_reused_the_pid_is_left_alone(box):
    box.server("parent", "fork first 30000")
    box.tell("first", "set")
    box.tune(f"{SUSPEND} --pid 30000")
    box.tell("first", "exit")
    box.until("[ ! -e /proc/30000 ]")
    box.tell("parent", "fork second 30000")
    assert box.tell("second", "set own 0 64 1") == {
        "pid": 30000,
        "waited_ns": 0,
        "sets": {"3": list(PREFERRING)},
    }
    assert "1 saved setting belonged to a process" in box.tune("--undo").stdout
    assert (box.queues(), box.sets("second")) == ([UNTUNED], [PREFERRING])


def test_a_set_that_reused_the_descriptor_is_left_alone(box):
    box.tune(f"--mode suspend --pid {box.server()}")
    box.tell("server", "close 3 set own 50 8 1")
    assert "keeps its current values" in box.tune("--undo").stderr
    assert box.sets() == [(50, 8, 1)]


def test_a_set_inherited_between_two_tunes_keeps_its_original_values(box):
    pid = box.server()
    box.tune(f"--mode suspend --pid {pid}")
    box.tell("server", "fork worker 0")
    box.tune(f"--mode napibusy --pid {pid}")
    box.tune("--undo")
    assert box.sets() == box.sets("worker") == [UNTUNED]


def test_undo_works_from_another_time_namespace(box):
    box.tune(f"--mode suspend --pid {box.server()}")
    box.run("unshare --time --boottime 86400 --fork slowpath tune --undo")
    assert box.sets() == [UNTUNED]


def test_a_device_is_followed_through_a_rename_and_not_confused_with_its_successor(box):
    box.add_device("many", 1)
    box.tune(SUSPEND)
    box.tune("--interface many --mode suspend")
    box.run("ip link delete many")
    box.add_device("many", 1)
    box.run("napiset many 1 2 3; ip link set veth0 name renamed")
    box.tune("--undo")
    assert (box.queues("renamed"), box.queues("many")) == ([UNTUNED], [(1, 2, 3)])


def test_tunes_at_once_lose_no_old_value(box):
    box.add_device("many", 8)
    box.run("napiset many 1 2 3")
    ids = [queue["napi_id"] for queue in box.records("--interface many")]
    tune = "slowpath tune --interface many"
    box.run(" ".join(f"{tune} --napi-id {n} --mode {m} &" for n in ids for m in MODES) + " wait")
    assert (1, 2, 3) not in box.queues("many")
    box.tune("--undo")
    assert box.queues("many") == [(1, 2, 3)] * 8


def test_the_saved_values_are_private_and_go_through_no_planted_link(box):
    box.run(f"umask 0; slowpath tune {SUSPEND}")
    assert box.run(f"stat -c %a slowpath-tune {box.state}").stdout.split() == ["700", "600"]
    box.run(f"echo precious > victim; ln -s /run/victim {box.state}.new; slowpath tune --undo")

    box.run(f"ln -s /run/victim {box.state}")
    assert "is not a plain file" in box.refused(SUSPEND)
    box.run("""
        mkdir -m 700 elsewhere theirs; mkdir -m 755 open; ln -s elsewhere planted
        chown -h 65534 planted theirs
    """)
    for directory, words in {
        "planted": "another user's",
        "planted/below": "another user's",
        "theirs": "another user's",
        "open": "is not private",
    }.items():
        assert words in box.refused(SUSPEND, f"SLOWPATH_TUNE_DIR=/run/{directory}")
    assert box.run("cat victim; ls elsewhere theirs open | wc -w").stdout == "precious\n3\n"
    assert box.queues(before="SLOWPATH_TUNE_DIR=/run/none") == [UNTUNED]


def plant(box, text):
    (box.guest.share / "planted").write_text(text)
    box.run(
        f"install -d -m 700 slowpath-tune; install -m 600 {box.guest.share}/planted {box.state}"
    )


def test_format_1_is_still_undone(box):
    """saved-1.json is a real file. Only its ids are replaced, by those of this run."""
    box.tune(f"{SUSPEND} --pid {box.server()}")
    fresh = json.loads(box.run(f"cat {box.state}").stdout)
    sample = json.loads((Path(__file__).parent / "saved-1.json").read_text())
    ids = ("net_ns", "net_ns_cookie", "ifindex", "napi_id", "pid", "started_ns", "pidfd_inode")
    for old, new in zip(sample["entries"], fresh["entries"], strict=True):
        old.update({name: new[name] for name in ids if name in old}, added_later=True)
    plant(box, json.dumps(sample))
    assert box.tune("--undo").stdout == "Nothing was restored.\n"
    assert box.queues() == [SUSPENDING], "a file of another boot was acted on"

    plant(box, json.dumps(sample | {"boot_id": fresh["boot_id"]}))
    box.tune("--undo")
    assert (box.queues(), box.sets()) == ([(2, 50 * US, 0)], [(25, 8, 0)])


def test_a_damaged_or_later_file_is_refused_and_kept(box):
    box.tune(SUSPEND)
    good = box.run(f"cat {box.state}").stdout
    for text, words in [
        ("", "is damaged"),
        (good[:-20], "is damaged"),
        ("[" * 100_000, "is damaged"),
        (good.replace('"defer_hard_irqs": 0', '"defer_hard_irqs": -1'), "is damaged"),
        (good.replace('"queue",', "7,"), "is damaged"),
        (good.replace('"format": 1', '"format": 2'), "by a later slowpath"),
        (good + " " * 2**24, "larger than 16 MiB"),
    ]:
        plant(box, text)
        assert words in box.refused("--undo") and words in box.refused(
            "--interface veth0 --mode base"
        )
        assert box.run(f"wc -c < {box.state}").stdout == f"{len(text)}\n"
    plant(box, good)
    assert box.queues() == [SUSPENDING]
