/* SPDX-License-Identifier: GPL-2.0-only */
/* What a container's owner calls it, from the files that its engine keeps. No daemon is asked. */
#ifndef HOST_CONTAINERS_H
#define HOST_CONTAINERS_H

/*
 * A Docker, Podman or nerdctl name, or "namespace/pod/container" under Kubernetes. The cgroup tells
 * whose home holds a rootless engine's files. root is as in tree.h. From the heap, or NULL.
 */
char *container_name(const char *root, const char *id, const char *cgroup);

#endif
