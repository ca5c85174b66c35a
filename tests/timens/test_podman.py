# SPDX-License-Identifier: GPL-2.0-only
"""A container in a Podman pod goes by its own id and name."""

import shlex

from support import BUILD, daemons
from support.kernels import native_only
from support.records import Recording, replay

pytestmark = native_only

RULE = "vdso-fallbacks"


def with_podman(script):
    """In a mount namespace of its own, where all that Podman writes is thrown away."""
    settings = f"""
        [containers]
        default_ulimits = []
        [engine]
        cgroup_manager = "cgroupfs"
        events_logger = "none"
        conmon_path = ["{daemons.unpacked("conmon", "usr/bin/conmon")}"]
        helper_binaries_dir = ["{daemons.unpacked("catatonit", "usr/bin")}"]
        runtime = "{daemons.unpacked("runc", "usr/sbin/runc")}"
    """
    prelude = f"""
        for place in /run /var/lib /dev/shm; do mount -t tmpfs scratch $place; done
        mkdir /run/{{upper,work}}
        mount -t overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work scratch /etc
        mkdir -p /etc/containers
        echo '{{"default": [{{"type": "insecureAcceptAnything"}}]}}' > /etc/containers/policy.json
        echo {shlex.quote(settings)} > /run/containers.conf
        export CONTAINERS_CONF=/run/containers.conf STORAGE_DRIVER=vfs TMPDIR=/run
        PATH={daemons.unpacked("podman", "usr/bin")}:$PATH
        mkdir /run/rootfs; ln -s usr/lib usr/lib64 /run/rootfs
    """
    return f"unshare --mount bash -ec {shlex.quote(prelude + script)}"


def test_a_container_in_a_pod_is_named_judged_and_selected(guest):
    guest.afterwards("find /sys/fs/cgroup -depth -path '*/libpod_parent*' -type d -delete || true")
    create = (
        "podman create --pod shop --volume /usr:/usr:ro"
        f" --volume {BUILD}/workloads:/workloads:ro --rootfs"
    )
    calls = "/run/rootfs /workloads/clockreads syscall clock_gettime 1"
    done = guest.run(
        with_podman(f"""
        podman pod create --network none --name shop > pod
        trap 'podman pod rm --force shop >&2' EXIT
        podman pod start shop >&2
        {create} --name till {calls} 50000 > till
        {create} --name shelf {calls} 40000 > shelf
        slowpath check --json --probe vdso --container till -o selected -- \\
            slowpath check --json --probe vdso --comm clockreads -o all -- \\
            sh -c 'podman start --attach till; podman start --attach shelf' > /dev/null || true
        cat all
        """)
    )
    pod, till, shelf = ((guest.share / n).read_text().strip() for n in ("pod", "till", "shelf"))
    run = Recording(done)
    assert run.counts("vdso.syscalls", "container_id", "workload").keys() == {
        (till, "till"),
        (shelf, "shelf"),
    }
    assert all(pod in record["cgroup"] for record in run.of("vdso.syscalls"))
    assert {v["subject"] for v in run.of("verdict", rule=RULE, result="fail")} == {"till", "shelf"}

    selected = Recording(guest.run("cat selected"))
    assert selected.verdict(RULE, result="fail")["subject"] == "till"
    assert {record["container_id"] for record in selected.of("vdso.syscalls")} == {till}
    assert replay(run.text, "--container", "shelf").verdict(RULE)["subject"] == "shelf"
