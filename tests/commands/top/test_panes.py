# SPDX-License-Identifier: GPL-2.0-only
"""Which panes top has, and those that the stamps probe's records declare."""

import pytest
from commands.top.test_top import Terminal
from support.kernels import native_only

HEADINGS = {"vdso": "CALLS/s", "clock": "Clocksource", "napi": "PACKETS/s", "stamps": "HIDDEN/s"}


@native_only
@pytest.mark.parametrize("probes", ["vdso", "napi", "stamps", "timens", "vdso,clock,napi,stamps"])
def test_only_running_probes_get_room(guest, probes):
    screen = Terminal(guest, f"--probe {probes}").shows("RECENT EVENTS.*q quit")
    assert [probe for probe, text in HEADINGS.items() if text in screen] == [
        probe for probe in probes.split(",") if probe in HEADINGS
    ]
    assert "Not watched" not in screen


@native_only
def test_more_panes_need_more_lines(guest):
    top = Terminal(guest, "--probe vdso,clock,napi,stamps")
    top.tmux("resize-window -x 80 -y 17")
    top.shows("Needs 40x18")
    top.tmux("resize-window -x 80 -y 18")
    top.shows("CALLS/s.*PACKETS/s.*FILESYSTEM.*HIDDEN/s.*RECENT EVENTS[^\n]*\n[^\n]+\nq quit")


@native_only
def test_a_hidden_change_gets_a_row_with_its_name_inert(guest):
    top = Terminal(guest, "--probe stamps --interval 200ms --comm restamp")
    assert "stamp.mount" not in top.shows(r"MOUNTED ON\n\w.*No hidden changes\.")
    guest.run(r"""
        mkdir -p ram
        unshare --mount sh -c 'mount -t ramfs x ram; restamp "$0" write' $'ram/\e[2Ja'
    """)
    top.shows(r"FILE\n +0 +1 restamp[^\n]* restamp +tick +\S*/\\x1b\[2Ja\n.*stamp.collision")
