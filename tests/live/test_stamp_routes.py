# SPDX-License-Identifier: GPL-2.0-only
"""A change that hides by a less common route is a collision, or leaves the rule unknown."""

import pytest
from support import live

POLICY = "version: 1\nrules:\n- {rule: stamp-collisions}\n"


def watch(guest, script):
    policy = guest.share / "stamps.yaml"
    policy.write_text(POLICY)
    run = live.check_lossless(guest, script, "--probe stamps", policy=policy)
    return run, run.verdict("stamp-collisions")


@pytest.fixture
def coarse(guest):
    guest.run("mkdir -p /run/coarse; mount -t ramfs x /run/coarse")
    guest.afterwards("umount /run/coarse")


@pytest.mark.kernels("6.1", "7.x")
def test_each_route_is_seen(guest, coarse):
    script = """
        cd /run/coarse
        hidewrite32 stat64 stat64
        for route in truncate ring_query ring_write; do hidewrite $route $route; done
    """
    run, _ = watch(guest, script)
    files = [f"/run/coarse/{route}" for route in ("stat64", "truncate", "ring_query")]
    assert [collision["file"] for collision in run.of("stamp.collision")] == files
    (write,) = run.of("stamp.unwatched")
    assert (write["file"], write["route"]) == ("/run/coarse/ring_write", "io_uring")


@pytest.mark.kernels("6.1")
def test_a_hole_that_is_punched_is_a_change(guest):
    """ramfs has no fallocate, and this kernel's tmpfs is as coarse."""
    guest.afterwards("rm /run/punched")
    run, verdict = watch(guest, "hidewrite /run/punched punch")
    assert [collision["file"] for collision in run.of("stamp.collision")] == ["/run/punched"]
    assert verdict["result"] == "fail"


@pytest.mark.kernels("6.18")
def test_a_file_that_is_queried_while_it_is_mapped_does_not_pass(guest):
    """On a multigrain mount, where nothing else can hide."""
    guest.afterwards("rm -f /run/mapped /run/unmapped /run/shared")
    _, verdict = watch(guest, "hidewrite /run/unmapped unmapped; hidewrite /run/shared shared")
    assert verdict["result"] == "pass"
    run, verdict = watch(guest, "hidewrite /run/mapped mapped")
    assert verdict["result"] == "unknown" and "/run/mapped while hidewrite" in verdict["reason"]
    assert len(run.of("stamp.unwatched", route="mapping")) == 1
