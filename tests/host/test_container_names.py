# SPDX-License-Identifier: GPL-2.0-only
"""A container's name comes from its engine's files, here in a copy of a host that doctor reads."""

import json
import os

import pytest
from support.trees import Tree

ID, POD = "5d1f" * 16, "90ab" * 16
DOCKER = f"/system.slice/docker-{ID}.scope"
KUBERNETES = f"/kubepods.slice/kubepods-pod12_ab.slice/cri-containerd-{ID}.scope"
PODMAN = f"/machine.slice/machine-libpod_pod_{POD}.slice/libpod-{ID}.scope/container"
STORAGE = "var/lib/containers/storage/overlay-containers"
ROOTLESS = "home/web/.local/share/containers/storage/overlay-containers"
CONFIG = f"var/lib/docker/containers/{ID}/config.v2.json"
BUNDLES = "run/containerd/io.containerd.runtime.v2.task"
CRI = {
    "io.kubernetes.cri.sandbox-namespace": "prod",
    "io.kubernetes.cri.sandbox-name": "web-0",
    "io.kubernetes.cri.container-name": "app",
}


def listed(name):
    return [{"id": POD, "names": ["other"]}, {"id": ID, "names": [name]}]


def name_in(tree, cgroup):
    tree.process(7, "chronyd", cgroup=cgroup)
    (daemon,) = (record for record in tree.report().records if record.get("pid") == 7)
    assert daemon["container_id"] == ID
    return daemon["workload"]


@pytest.mark.parametrize(
    ("cgroup", "files", "name"),
    [
        (DOCKER, {CONFIG: {"Name": "/shop"}}, "shop"),
        (
            DOCKER,
            {
                "etc/docker/daemon.json": {"data-root": "/srv/d"},
                f"srv/d/containers/{ID}/config.v2.json": {"Name": "/shop"},
            },
            "shop",
        ),
        (PODMAN, {f"{STORAGE}/containers.json": listed("shop")}, "shop"),
        (
            f"/libpod_parent/{POD}/libpod-{ID}",
            {f"{STORAGE}/volatile-containers.json": listed("shop")},
            "shop",
        ),
        (
            PODMAN,
            {
                "etc/containers/storage.conf": '# graphroot = "/a"\ngraphroot = "/srv/c"',
                "srv/c/vfs-containers/containers.json": listed("shop"),
            },
            "shop",
        ),
        (
            f"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-{ID}.scope",
            {
                "etc/passwd": "web:x:1000:1000::/home/web:/bin/sh",
                f"{ROOTLESS}/containers.json": listed("shop"),
            },
            "shop",
        ),
        (KUBERNETES, {f"var/log/containers/web-0_prod_my-app-{ID}.log": ""}, "prod/web-0/my-app"),
        (
            KUBERNETES,
            {f"{BUNDLES}/k8s.io/{ID}/config.json": {"annotations": CRI}},
            "prod/web-0/app",
        ),
        (
            KUBERNETES,
            {f"{STORAGE}/containers.json": listed("k8s_app_web-0_prod_12ab_0")},
            "prod/web-0/app",
        ),
        (DOCKER, {}, ID[:12]),
        (DOCKER, {CONFIG: '{"Name": "/sh'}, ID[:12]),
        (DOCKER, {CONFIG: {"Name": ["shop"]}}, ID[:12]),
        (DOCKER, {CONFIG: {"Name": "x" * 1000}}, ID[:12]),
        (
            PODMAN,
            {f"{STORAGE}/containers.json": [7, {"id": ID, "names": "x"}, {"id": ID, "names": []}]},
            ID[:12],
        ),
    ],
)
def test_a_container_has_its_engines_name_or_else_its_short_id(tmp_path, cgroup, files, name):
    tree = Tree(tmp_path, "tsc")
    for path, content in files.items():
        tree.write(path, content if isinstance(content, str) else json.dumps(content))
    assert name_in(tree, cgroup) == name


def test_a_pipe_in_the_place_of_a_file_is_not_waited_for(tmp_path):
    tree = Tree(tmp_path, "tsc")
    (tmp_path / CONFIG).parent.mkdir(parents=True)
    os.mkfifo(tmp_path / CONFIG)
    assert name_in(tree, DOCKER) == ID[:12]
