# SPDX-License-Identifier: GPL-2.0-only
"""top in tmux. Each step waits for what it expects on the screen."""

import re
import shlex
import time

import pytest
from support import live
from support.kernels import native_only, needs, one_kernel
from support.live import CLOCKSOURCE
from support.records import slowpath

TMUX = "LANG=C.UTF-8 tmux -S tmux.socket -f /dev/null"
OWN_CALLS = "--probe vdso,clock --interval 200ms --comm"


class Terminal:
    """top, between two readings of the terminal's modes."""

    def __init__(self, guest, options):
        self.guest = guest
        script = f"""
            echo underneath; modes=$(stty -g)
            sh -c 'echo $$ > top.pid; exec "$@"' sh slowpath top {options}
            echo "status $? $([ "$modes" = "$(stty -g)" ] && echo restored)"; sleep 600
        """
        guest.afterwards(f"{TMUX} kill-server; rm tmux.socket")
        command = shlex.quote(f"trap : INT QUIT\n{script}")
        guest.run(f"{TMUX} new-session -d -x 120 -y 30 bash -c {command}")
        self.shows("q quit")

    def tmux(self, command):
        return self.guest.run(f"{TMUX} {command}").stdout

    def shows(self, pattern):
        deadline = time.monotonic() + 90
        while not re.search(pattern, screen := self.tmux("capture-pane -p"), re.S):
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{screen}"
            time.sleep(0.05)
        return screen

    def keep_running(self, command):
        """In a window of its own, which ends with tmux."""
        self.tmux(f"new-window -d bash -c {shlex.quote(command)}")


def caller(name, calls):
    return f"clockreads name {name} syscall clock_gettime 1 {calls}"


@native_only
@pytest.mark.slow
def test_top_sorts_pauses_and_resizes(guest):
    top = Terminal(guest, f"{OWN_CALLS} ranked --sort total")
    guest.run(f"{caller('ranked', 3000)}; {caller('ranked', 700_000)}")
    few, many = r" \d,\d{3} bypass", r" \d{3},\d{3} bypass"
    top.shows(f"Clocksource .*{many} +clock_gettime.CLOCK_MONOTONIC.*{few}")
    top.tmux("send-keys i")
    screen = top.shows("sorted by pid")
    pids = [int(pid) for pid in re.findall(r"(\d+) ranked", screen)]
    assert len(pids) == 2 and pids == sorted(pids)

    top.tmux("send-keys Space")
    paused = top.shows("PAUSED.*space resume")
    # A whole run of trace later, top has had intervals in which it could have changed.
    guest.run(f"{caller('ranked', 50_000)}; slowpath trace --probe clock --duration 500ms")
    assert top.tmux("capture-pane -p") == paused
    top.tmux("send-keys Space")
    top.shows(r" \d{2},\d{3} bypass")

    top.tmux("resize-window -x 60 -y 20")
    top.shows(r"TOTAL\n.*sorted by pid[^\n]*~\n$")
    top.tmux("resize-window -x 20 -y 4")
    top.shows("Needs 40x12")
    top.tmux("resize-window -x 140 -y 40")
    assert len(top.shows("CGROUP.*n name\n$").splitlines()) == 40


@native_only
@pytest.mark.parametrize("ending", ["q", "C-c", "C-\\\\", "TERM"])
def test_top_restores_the_terminal(guest, ending):
    top = Terminal(guest, "--probe clock")
    assert "underneath" not in top.shows("Clocksource .*RECENT EVENTS")
    if ending == "TERM":
        guest.run("kill $(cat top.pid)")
    else:
        top.tmux(f"send-keys {ending}")
    assert "RECENT EVENTS" not in top.shows("underneath.*status 0 restored")
    assert top.tmux("display-message -p '#{alternate_on} #{cursor_flag}'") == "0 1\n"


@native_only
def test_hostile_names_stay_inert_in_top(guest):
    name = r"$'\e]2;x\a\n\xff\x22%n'"
    top = Terminal(guest, f"--probe vdso,timens --interval 200ms --comm {name}")
    title = top.tmux("display-message -p '#{pane_title}'")
    top.keep_running(f"""
        ln -sf $(command -v shifted) {name}
        while sleep 0.2; do {caller(name, 100)}; ./{name} 1 2 fork true; done
    """)
    top.shows(r'\d \\x1b\]2;x\\x07\\x~ .*timens.enter +\\x1b\]2;x\\x07\\x0a\\xff"%n \(pid')
    assert top.tmux("display-message -p '#{pane_title}'") == title


@needs("irq_suspension", "numbered_queues")
def test_top_shows_a_slow_clocksource_its_victims_and_a_queue(guest):
    live.restore_clocksource(guest)
    guest.afterwards("napiset eth0 0 0 0")
    top = Terminal(guest, "--probe vdso,clock,napi --interface eth0 --comm udpload")
    top.shows("Clocksource tsc: reads stay in the vDSO")
    guest.run("napiset eth0 100 50000 20000000")
    top.keep_running("udpload peer burst 20 pause_ms 100 bursts 5000")
    top.shows(r"eth0:0 +[\d,]+( +<?\d+%){4} +[1-9][^\n]* 100 / 50 us / 20 ms")
    guest.run(f"echo hpet > {CLOCKSOURCE}")
    top.shows(r"Clocksource hpet: SLOW.*udpload +[\d,]+ +[\d.]+% +[\d,]+ clocksource .*tsc -> hpet")


@one_kernel
def test_top_shows_a_wrong_rate_and_who_set_it(guest):
    live.restore_clock(guest)
    top = Terminal(guest, "--probe clock --interval 200ms")
    top.shows(r"Clocksource tsc: reads stay in the vDSO; rate \+0.000 ppm\n.*None\.")
    guest.run("clockset tick 9167")
    top.shows("Clock runs at -83,300 ppm, by clockset. Clocksource tsc")


@native_only
def test_a_flood_of_one_event_leaves_the_others_on_the_screen(guest):
    top = Terminal(guest, "--probe timens --interval 200ms --comm flood")
    guest.run("""
        cp $(command -v shifted) flood
        ./flood 1 0 setns true
        for i in $(seq 40); do if ./flood -999999999000000000 0 fork true; then exit 1; fi; done
        ./flood 7 0 exec /nonexistent || true
    """)
    top.shows(r"0.000000007 s.*refused.*entered time:\S+ by setns")


def test_top_refuses_a_pipe_and_a_bad_order():
    for arguments, words in ((), "use slowpath trace"), (("--sort", "age"), "is not an order"):
        done = slowpath("top", *arguments)
        assert (done.returncode, done.stdout) == (2, "") and words in done.stderr
