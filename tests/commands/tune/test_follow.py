# SPDX-License-Identifier: GPL-2.0-only
"""A tune that stays: with a command, or with --follow."""

import pytest
from support.kernels import native_only
from support.records import MS, US, Recording

pytestmark = native_only

UNTUNED, SUSPENDING, PREFERRING = (0, 0, 0), (100, 20 * US, 20 * MS), (0, 64, 1)
SUSPEND = "--interface veth0 --mode suspend"


def start(box):
    tune = box.background("tune", f"slowpath tune {SUSPEND} -- epolls server")
    assert box.sets(orders="set tuned") == [PREFERRING]
    return tune


def test_later_sets_and_workers_are_tuned_until_the_last_process_ends(box):
    box.server("other")
    start(box)
    assert box.queues() == [SUSPENDING]
    assert box.sets(orders="set tuned close 3 set tuned fork worker 0") == [PREFERRING] * 2
    box.tell("server", "exit")
    assert box.sets("worker", "set tuned fork deeper 0") == [PREFERRING] * 3
    box.tell("worker", "exit")
    assert box.sets("deeper", "set tuned") == [PREFERRING] * 4
    assert (box.queues(), box.sets("other")) == ([SUSPENDING], [UNTUNED])
    box.tell("deeper", "exit")
    assert box.status("tune") == 0
    assert box.queues() == [UNTUNED] and not box.has_state()


def test_a_set_is_found_among_thousands_of_descriptors(box):
    start(box)
    assert box.sets(orders="fill 4000 set tuned close 3000 set tuned") == [PREFERRING] * 3


def test_the_server_is_not_traced_and_no_copy_of_its_sets_is_kept(box):
    tune = start(box)
    pid = box.tell("server", "set set set tuned")["pid"]
    assert "TracerPid:\t0\n" in box.run(f"cat /proc/{pid}/status").stdout
    assert "LD_PRELOAD" not in box.run(f"cat /proc/{pid}/environ").stdout
    # An idle server is not looked at, so a copy that outlasts this wait would be a kept one.
    box.until(f"! ls -l /proc/{tune}/fd | grep -q anon_inode")
    assert "SigBlk:\t0000000000000000\n" in box.run(f"cat /proc/{pid}/status").stdout


def test_the_commands_output_and_status_come_through(box):
    done = box.run(f"slowpath tune {SUSPEND} --json -- sh -c 'echo said; exit 7'", check=False)
    run = Recording(done)
    assert (run.status, run.end["exit_status"]) == (7, 7) and "said" in run.stderr
    assert [r["action"] for r in run.of("tune.setting")] == ["set", "restored"]
    box.run("echo nonsense > broken; chmod +x broken")
    assert box.run(f"slowpath tune {SUSPEND} -- ./broken", check=False).returncode == 2
    assert box.queues() == [UNTUNED] and not box.has_state()


@pytest.mark.parametrize("signal", ["INT", "TERM", "HUP"])
def test_a_signal_undoes_and_stops_the_command(box, signal):
    tune = box.background("tune", f"env --default-signal slowpath tune {SUSPEND} -- epolls server")
    pid = box.tell("server", "set tuned")["pid"]
    box.run(f"kill -{signal} {tune}")
    assert box.status("tune") == 0
    assert box.queues() == [UNTUNED] and not box.has_state()
    box.run(f"[ ! -e /proc/{pid} ]")


def test_undo_after_a_kill_reaches_a_daemon_that_inherited_its_set(box):
    tune = start(box)
    box.tell("server", "fork daemon 0 exit")
    box.tell("daemon", "set tuned")
    assert f"still running (pid {tune})" in box.refused("--undo")
    box.run(f"kill -KILL {tune}")
    box.status("tune")
    assert (box.queues(), box.sets("daemon")) == ([SUSPENDING], [PREFERRING] * 2)
    box.tune("--undo")
    assert (box.queues(), box.sets("daemon")) == ([UNTUNED], [UNTUNED] * 2)


def test_a_restart_after_a_kill_takes_over_the_old_values(box):
    box.run(f"kill -KILL {start(box)}")
    box.status("tune")
    box.tune(f"{SUSPEND} -- true")
    assert box.queues() == [UNTUNED]


def test_it_goes_back_to_an_earlier_tune_and_shares_no_queue_with_its_like(box):
    box.tune("--interface veth0 --mode defer")
    tune = start(box)
    assert f"another slowpath tune (pid {tune})" in box.refused(f"{SUSPEND} -- true")
    box.tune("--interface veth0 --irq-suspend-timeout 80ms")
    box.tell("server", "exit")
    assert box.status("tune") == 0 and box.queues() == [(100, 20 * US, 0)]
    box.tune("--undo")
    assert box.queues() == [UNTUNED]


def test_follow_stays_with_a_running_server(box):
    pid = box.server()
    box.background("tune", f"slowpath tune {SUSPEND} --pid {pid} --follow")
    box.tell("server", "tuned fork worker 0")
    assert box.sets("worker", "set tuned exit") == [PREFERRING] * 2
    box.tell("server", "exit")
    assert box.status("tune") == 0 and box.queues() == [UNTUNED]


def test_follow_waits_for_a_name_and_leaves_the_server_as_it_was(box):
    tune = box.background("tune", f"slowpath tune {SUSPEND} --comm epolls --follow")
    box.until("grep -q veth0 tune.log")
    box.server(orders="set tuned")
    assert box.sets() == [PREFERRING]
    box.run(f"kill {tune}")
    assert box.status("tune") == 0
    assert (box.queues(), box.sets()) == ([UNTUNED], [UNTUNED])
