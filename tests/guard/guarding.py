# SPDX-License-Identifier: GPL-2.0-only
"""A guard in a guest. No test loads one on this machine."""

import json

from support import BUILD, live
from support.records import Recording

RULE = "guard-in-force"
PINS = "/run/slowpath-guard"
FTRACE = "/proc/sys/kernel/ftrace_enabled"
CLOCKTRY = BUILD / "workloads/clocktry"
NOBODY = "step_by: [], steer_by: [], switch_by: []"
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"


def in_cgroup(cgroup, command):
    """Shell text that runs a command in a new cgroup and removes that, as a unit's stop does."""
    return f"""
        mkdir -p /sys/fs/cgroup/{cgroup}
        (echo $BASHPID >/sys/fs/cgroup/{cgroup}/cgroup.procs; exec {command})
        (cd /sys/fs/cgroup; rmdir -p --ignore-fail-on-non-empty {cgroup} 2>/dev/null || true)
    """


class Guard:
    def __init__(self, guest):
        assert not guest.is_native
        self.guest, self.run = guest, guest.run
        self.policy = guest.share / "guard.yaml"
        live.restore_clock(guest)
        guest.afterwards(f"""
            [ $(cat {FTRACE}) = 1 ] || echo 1 >{FTRACE}
            if [ -e {PINS} ]; then slowpath guard --off; umount {PINS}; rmdir {PINS}; fi""")

    def write(self, lists):
        self.policy.write_text(f"version: 1\nguard: {{{lists}}}\n")

    def load(self, lists, options="", before="", check=True):
        self.write(lists)
        return self.run(f"{before} slowpath guard --policy {self.policy} {options}", check=check)

    def status(self, before=""):
        """The exit status, the state and the denials."""
        done = self.run(f"{before} slowpath guard --json", check=False)
        state, *denials = map(json.loads, done.stdout.splitlines())
        return done.returncode, state, denials

    def outcomes(self, script):
        """What clocktry said of each call."""
        return [line.split(" ", 1)[1] for line in self.run(script).stdout.splitlines()]

    def check(self, script="true", options=""):
        return live.check(self.guest, script, f"--probe clock {options}", policy=self.policy)

    def doctor(self, options=""):
        """Without capabilities, which is quicker, and must find the guard all the same."""
        command = f"setpriv --bounding-set -all slowpath doctor --json {options}"
        return Recording(self.run(command, check=False))
