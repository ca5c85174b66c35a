# SPDX-License-Identifier: GPL-2.0-only
"""A change that hides by a less common route is a collision, or leaves the rule unknown."""

import pytest
from support import daemons, live
from support.kernels import lacks, needs, one_kernel
from support.records import Recording

POLICY = "version: 1\nrules:\n- {rule: stamp-collisions}\n"


def watch(guest, script, before=""):
    policy = guest.share / "stamps.yaml"
    policy.write_text(POLICY)
    run = live.check_lossless(guest, script, "--probe stamps", before, policy)
    return run, run.verdict("stamp-collisions")


@pytest.fixture
def coarse(guest):
    guest.run("mkdir -p /run/coarse; mount -t ramfs x /run/coarse")
    guest.afterwards("umount /run/coarse")


@needs("io_uring")
def test_each_route_is_seen(guest, coarse):
    script = """
        cd /run/coarse
        hidewrite32 stat64 stat64
        for route in truncate by_path creat same_size ring_query ring_write aio; do
            hidewrite $route $route
        done
        hidewrite32 aio32 aio
    """
    run, _ = watch(guest, script)
    hidden = ("stat64", "truncate", "by_path", "creat", "ring_query")
    assert [c["file"] for c in run.of("stamp.collision")] == [f"/run/coarse/{n}" for n in hidden]
    assert [(write["file"], write["route"]) for write in run.of("stamp.unwatched")] == [
        ("/run/coarse/ring_write", "io_uring"),
        ("/run/coarse/aio", "aio"),
        ("/run/coarse/aio32", "aio"),
    ]


@lacks("multigrain_stamps")
def test_a_truncation_through_overlayfs_is_one_change(guest):
    guest.afterwards("umount /run/layers/top; rm -r /run/layers")
    guest.run("""mkdir -p /run/layers/{lower,upper,work,top}; cd /run/layers
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work x top""")
    run, _ = watch(guest, "hidewrite /run/layers/top/file by_path")
    assert [collision["file"] for collision in run.of("stamp.collision")] == [
        "/run/layers/top/file"
    ]


@needs("modules")
@lacks("multigrain_stamps")
def test_a_clone_is_a_change(guest):
    mkfs = daemons.unpacked("btrfs-progs", "sbin/mkfs.btrfs")
    guest.afterwards("umount /run/btrfs; rm /run/btrfs.img")
    guest.run(f"""modprobe -a loop btrfs; mkdir -p /run/btrfs; truncate -s 16M /run/btrfs.img
        {mkfs} -q --mixed /run/btrfs.img; mount -o loop /run/btrfs.img /run/btrfs""")
    run, verdict = watch(guest, "cd /run/btrfs; hidewrite file clone")
    assert (len(run.of("stamp.collision", comm="hidewrite")), verdict["result"]) == (1, "fail")


@lacks("multigrain_stamps")
def test_a_hole_that_is_punched_is_a_change(guest):
    """ramfs has no fallocate, and this kernel's tmpfs is as coarse."""
    guest.afterwards("rm /run/punched")
    run, verdict = watch(guest, "hidewrite /run/punched punch")
    assert [collision["file"] for collision in run.of("stamp.collision")] == ["/run/punched"]
    assert verdict["result"] == "fail"


@needs("multigrain_stamps")
def test_a_file_that_is_queried_while_it_is_mapped_does_not_pass(guest):
    """On a multigrain mount, where nothing else can hide."""
    guest.afterwards("rm -f /run/mapped* /run/unmapped /run/shared")
    _, verdict = watch(guest, "hidewrite /run/unmapped unmapped; hidewrite /run/shared shared")
    assert verdict["result"] == "pass"
    for route in "mapped", "mapped_later":
        run, verdict = watch(guest, f"hidewrite /run/{route} {route}")
        assert verdict["result"] == "unknown" and f"{route} while hidewrite" in verdict["reason"]
        assert len(run.of("stamp.unwatched", route="mapping")) == 1


def test_a_mapping_that_is_older_than_the_run_is_found(guest):
    (guest.share / "stamps.yaml").write_text(POLICY)
    script = f"""
        hidewrite /run/old mapped_until_killed & mapper=$!
        trap 'kill $mapper $tracer; rm /run/old' EXIT
        until grep -qs y /run/old; do sleep 0.1; done
        slowpath trace --probe stamps --interval 100ms -o live >/dev/null & tracer=$!
        until grep -qs stamp.mount live; do sleep 0.1; done
        until stat /run/old >/dev/null; grep -q stamp.unwatched live; do sleep 0.1; done
        kill $tracer; wait $tracer; trap 'kill $mapper; rm /run/old' EXIT
        slowpath check --json --input live --policy {guest.share}/stamps.yaml
    """
    run = Recording(guest.run(script, check=False, timeout=60))
    assert run.of("stamp.unwatched", file="/run/old", comm="hidewrite", reader_comm="stat")
    assert run.verdict("stamp-collisions")["result"] != "pass"


@one_kernel
def test_inside_a_pid_namespace_older_mappings_are_unknown(guest):
    _, verdict = watch(guest, "true", "unshare --pid --fork --mount-proc")
    assert verdict["result"] == "unknown" and "could not be listed" in verdict["reason"]
