# SPDX-License-Identifier: GPL-2.0-only
"""timens-consistent on containers of runc and crun. Debian 12's exec does not join their time."""

import json
import os

import pytest
from support import BUILD, daemons, live
from support.kernels import native, needs, oldest_kernel
from support.records import SECOND

DAY = 86400 * SECOND
ID = f"{os.getpid():064x}"[::-1]
JOINING = "nsenter --time=/run/time"

RUNTIMES = {"runc": "usr/sbin/runc", "crun": "usr/bin/crun"}

# From 7.0, the runtimes' threads lose events.
pytestmark = oldest_kernel
# It restricts a container's devices with a BPF program.
with_runc = needs("cgroup_bpf")


def configuration(namespaces):
    """The first process shifts itself, which leaves what a restore from a checkpoint does."""
    ready = "touch /run/time; mount --bind /proc/self/ns/time /run/time; echo > /share/up"
    capabilities = ["CAP_SYS_ADMIN", "CAP_SYS_TIME"]
    return {
        "ociVersion": "1.0.2",
        "root": {"path": "rootfs"},
        "process": {
            "args": ["shifted", str(DAY), "0", "setns", "sh", "-c", f"{ready}; exec sleep 600"],
            "cwd": "/",
            "env": ["PATH=/workloads:/usr/bin"],
            "capabilities": dict.fromkeys(["bounding", "effective", "permitted"], capabilities),
        },
        "mounts": [
            {"destination": "/proc", "type": "proc"},
            {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
            {"destination": "/run", "type": "tmpfs", "source": "tmpfs"},
            *(
                {"destination": place, "source": str(source), "options": ["bind", mode]}
                for place, source, mode in (
                    ("/usr", "/usr", "ro"),
                    ("/workloads", BUILD / "workloads", "ro"),
                    ("/share", "share", "rw"),
                )
            ),
        ],
        "linux": {
            "cgroupsPath": f"/runc-{ID}",
            "namespaces": [{"type": kind} for kind in namespaces],
        },
    }


@pytest.fixture(params=[["mount", "pid"], ["mount"]], ids=["own-pids", "host-pids"])
def check(guest, request):
    """Watches a container's whole life, in which each of the commands is run by exec."""
    bundle = f"/run/runc-{ID}"
    (guest.share / "config.json").write_text(json.dumps(configuration(request.param)))

    def life(*commands, runtime="runc"):
        runc = f"{daemons.unpacked(runtime, RUNTIMES[runtime])} --root {bundle}/state"
        guest.afterwards(f"{runc} delete --force web; rm -rf {bundle}")
        script = f"""
            mkdir -p {bundle}/{{rootfs,share}}; cd {bundle}; cp {guest.share}/config.json .
            ln -sf usr/lib usr/lib64 rootfs; rm -f share/up; mkfifo share/up
            trap '{runc} delete --force web' EXIT
            {runc} run --detach web
            read -r -t 60 <> share/up
            {"; ".join(f"{runc} exec web {command}" for command in commands)}
        """
        return live.check_lossless(guest, script, "--probe timens --interval 100ms")

    return life


@with_runc
@native
@pytest.mark.thorough
def test_a_health_check_that_joins_passes_and_the_container_is_one(check):
    verdict = check(f"{JOINING} true", f"{JOINING} sleep 0.5").verdict("timens-consistent")
    assert (verdict["result"], verdict["evidence"]) == ("pass", {"containers": 1}), verdict[
        "reason"
    ]


@with_runc
@native
@pytest.mark.thorough
def test_a_health_check_of_milliseconds_that_does_not_join_fails(check):
    run = check("true")
    verdict = run.verdict("timens-consistent", result="fail", subject=ID[:12])
    assert verdict["evidence"]["monotonic_gap_ns"] == DAY
    (stray,) = run.of("timens.members", ended=True)
    (first,) = run.of("timens.members", census=stray["census"], monotonic_ns=DAY)
    assert (stray["comm"], stray["container_id"]) == ("true", ID)
    assert f"--target {first['pid']}" in verdict["remedy"]


def test_the_forks_of_crun_are_not_taken_for_members(check):
    """In a guest, since crun refuses a host that mixes the two versions of cgroups."""
    joined = check(f"{JOINING} true", f"{JOINING} sleep 0.5", runtime="crun")
    assert joined.verdict("timens-consistent")["result"] == "pass", joined.of("timens.members")
