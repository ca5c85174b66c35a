# SPDX-License-Identifier: GPL-2.0-only
"""The static binary, on a host that has nothing but a kernel."""

import json
import re
import shlex

from support import BUILD, ROOT
from support.kernels import native_only
from support.records import Recording

pytestmark = native_only


def in_bare_root(guest, script):
    """`chroot bare` enters a read-only root with no libraries, /etc, /dev or /tmp."""
    script = f"""
        mkdir -p bare; mount -t tmpfs bare bare
        mkdir -p bare/{{proc,sys,var/lib/slowpath}}
        cp {BUILD}/static/slowpath {BUILD}/callers/app-static bare
        mount --bind /proc bare/proc; mount --bind /sys bare/sys
        mount -t tmpfs -o mode=755 state bare/var/lib/slowpath
        mount -o remount,ro bare
        {script}"""
    return guest.run(f"unshare --mount --net bash -ec {shlex.quote(script)}", check=False)


def test_it_judges_and_names_callers(guest):
    command = "chroot bare /slowpath check --json --stacks -- /app-static direct 200000"
    run = Recording(in_bare_root(guest, command))
    assert "stamp_directly in app-static" in run.verdict("vdso-fallbacks", result="fail")["reason"]


def test_it_verifies(guest):
    run = Recording(in_bare_root(guest, "chroot bare /slowpath verify --json"))
    assert run.status == 0, run.of("verdict")
    for rule in ("timens-offset-applied", "stamps-ordered"):
        assert run.verdict(rule)["result"] == "pass"


def test_it_serves_with_the_daemonset_s_arguments_and_capabilities(guest):
    manifest = (ROOT / "packaging/kubernetes/daemonset.yaml").read_text()
    arguments, added = (
        json.loads(re.search(rf"{key}: (.*)", manifest)[1]) for key in ("args", "add")
    )
    kept = "".join(f",+{name.lower()}" for name in added)
    script = f"""
        ip link set lo up
        setpriv --bounding-set -all,+sys_chroot,+setpcap{kept} capsh --chroot=bare --no-new-privs \\
            --drop=cap_sys_chroot,cap_setpcap --shell=/slowpath -- {shlex.join(arguments)} &
        trap 'kill $!' ERR
        until busybox wget -qO- http://127.0.0.1:9473/healthz; do kill -0 $!; sleep 0.1; done
        kill -USR1 $!
        until ls bare/var/lib/slowpath/flight/*.zst; do kill -0 $!; sleep 0.1; done
        kill $!; wait $!"""
    done = in_bare_root(guest, script)
    assert done.returncode == 0 and done.stdout.startswith("ok"), done.stderr
