# SPDX-License-Identifier: GPL-2.0-only
from support import live
from support.kernels import native, one_kernel, smoke
from support.live import both_modes
from support.records import SECOND


def mount(guest, *arguments):
    for name, how in arguments:
        guest.run(f"mkdir -p '/run/{name}'; mount {how} '/run/{name}'")
        guest.afterwards(f"umount '/run/{name}'")


def watch(guest, script, options=""):
    return live.check_lossless(guest, script, f"--probe stamps {options}")


@smoke
def test_a_hidden_change_is_a_collision_on_coarse_mounts_only(guest):
    """ramfs is coarse everywhere. The workload prints the stamps that it saw kept."""
    has_finetime = guest.has("series")
    mount(guest, ("ram fs", "-t ramfs x"), ("tmp", "-t tmpfs x" + " -o finetime" * has_finetime))
    run = watch(
        guest,
        """
        mkdir -p '/run/ram fs/deep'
        restamp '/run/ram fs/deep/file' write
        restamp '/run/ram fs/unseen' unseen
        restamp /run/tmp/file write
        shifted 1 1 fork true  # queries a file in /proc, then writes to it
        """,
    )
    stock = "multigrain" if guest.has("multigrain_stamps") else "coarse"
    mode = "fine" if has_finetime else stock
    assert run.of("stamp.mount", mount="/run/tmp", filesystem="tmpfs", mode=mode, granularity_ns=1)
    (coarse,) = run.of("stamp.mount", mount="/run/ram fs", mode="coarse")
    assert 10**6 <= coarse["resolution_ns"] <= 10**7

    collisions = run.of("stamp.collision")
    files = ["/run/ram fs/deep/file"] + ["/run/tmp/file"] * (mode == "coarse")
    assert [collision["file"] for collision in collisions] == files
    assert [f"{c['mtime_ns']} {c['ctime_ns']}" for c in collisions] == run.stderr.splitlines()
    first = collisions[0]
    assert (first["comm"], first["reader_comm"], first["cause"]) == ("restamp", "restamp", "tick")
    assert first["pid"] == first["reader_pid"]


@both_modes
def test_small_ext4_inodes_store_seconds_whatever_the_option(guest, attach):
    """Multigrain stamps also mark the inode as queried, in a bit that must not reach the ctime."""
    guest.run("[ -e /dev/loop-control ] || modprobe -a loop ext4")
    guest.run("truncate -s 2M /run/small; mkfs.ext4 -qF -I 128 -O ^has_journal /run/small")
    mount(guest, ("ext4", f"-o loop{',finetime' * guest.has('series')} /run/small"))
    script = """
        restamp /run/ext4/shared shared >/dev/null
        restamp /run/ext4/mapped mmap >/dev/null
        restamp /run/ext4/file write
    """
    run = watch(guest, script, f"--attach {attach}")
    assert run.of("stamp.mount", mount="/run/ext4", mode="coarse", granularity_ns=SECOND)
    (own,) = run.of("stamp.collision", file="/run/ext4/file", cause="filesystem")
    assert f"{own['mtime_ns']} {own['ctime_ns']}\n" == run.stderr
    assert run.of("stamp.collision", file="/run/ext4/shared", comm="restamp", reader_comm="reader")
    assert len(run.of("stamp.collision", file="/run/ext4/mapped")) == (attach == "auto")


@one_kernel
@native
def test_an_mtime_that_is_put_back_is_set_explicitly(guest):
    run = watch(guest, "restamp old putback; touch old")
    (setting,) = run.of("stamp.set")
    assert (setting["file"], setting["comm"]) == ("old", "restamp")
    assert setting["mtime_ns"] == int(run.stderr)
    assert not run.of("stamp.collision")
