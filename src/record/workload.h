/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload is what an operator owns: a container, else a systemd service, else the processes of
 * one name in one cgroup.
 */
#ifndef RECORD_WORKLOAD_H
#define RECORD_WORKLOAD_H

#include "record/types/process.h"

/* The record's own name for it, or else one made from the record's other fields. */
struct text512 workload_name(const struct process *process);

/* What tells it from another of the same name. From the heap. */
char *workload_identity(const struct process *process);

/* Whether a process is in this unit. "redis" stands for redis.service, as in systemctl. */
bool in_unit(const struct process *process, const char *unit);

/*
 * Whether a process is in the container that has this name, or this id, or an id that starts with
 * these four digits or more. "shop/web-0" stands for each container of that Kubernetes pod.
 */
bool in_container(const struct process *process, const char *container);

/* Whether its unit is a service, rather than a scope. */
bool in_service(const struct process *process);

#endif
