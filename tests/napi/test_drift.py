# SPDX-License-Identifier: GPL-2.0-only
"""tune-drift on a real server."""

import shlex

from support import live
from support.kernels import native_only

POLICY = "version: 1\ntune:\n- {interface: veth0, mode: fullbusy, comm: epollset}\n"


@native_only
def test_an_untuned_set_is_seen_on_a_queue_that_only_defers(guest):
    """Otherwise one tuned worker would pass for all of them."""
    policy = guest.share / "drift.yaml"
    policy.write_text(POLICY)
    server = 'napiset veth0 100 5000000 0; exec epollset peer 192.0.2.1 udp 1 0 "$@"'
    before = f"with-veth sh -ec {shlex.quote(server)} sh"
    run = live.check(guest, "true", "--probe napi --interface veth0", before, policy)
    assert run.of("napi.epoll", comm="epollset", interface="veth0", prefer_busy_poll=False)
    reasons = [verdict["reason"] for verdict in run.of("verdict", rule="tune-drift", result="fail")]
    assert any("Its prefer-busy-poll is off, and the policy sets on." in text for text in reasons)
