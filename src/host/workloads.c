// SPDX-License-Identifier: GPL-2.0-only
#include "host/workloads.h"

#include <stdlib.h>
#include <string.h>

#include "host/containers.h"
#include "record/workload.h"

#define MAX_CONTAINERS 4096
/* An engine may write a name down only after the container has started. */
#define MAX_SEARCHES 4

struct container_name {
	char *name;
	int searches;
	int64_t searched_ns;
};

static void free_container(void *container)
{
	free(((struct container_name *)container)->name);
}

static const char *name_of_container(struct workload_namer *namer, const struct process *process,
				     int64_t now_ns)
{
	const char *id = process->container;
	struct container_name *container;

	if (!id)
		return NULL;
	if (hash_map_size(&namer->containers) > MAX_CONTAINERS) {
		container = hash_map_next(&namer->containers, NULL);
		free_container(container);
		hash_map_remove(&namer->containers, container);
	}
	container = hash_map_get(&namer->containers, id, strlen(id), sizeof(*container), NULL);
	if (container->name || container->searches == MAX_SEARCHES ||
	    (container->searches && now_ns - container->searched_ns < NSEC_PER_SEC / 2))
		return container->name;
	container->searches++;
	container->searched_ns = now_ns;
	container->name = container_name(namer->root, id, process->cgroup);
	return container->name;
}

static int take(struct sink *sink, const struct record *record)
{
	struct workload_namer *namer = container_of(sink, struct workload_namer, sink);
	const struct process *given = record_process(record);
	struct process *process;
	struct record *copy;
	struct text512 name;
	int error;

	if (!given || given->workload || (!given->comm && !given->cgroup))
		return namer->next->take(namer->next, record);
	copy = memcpy(xalloc(record->type->size), record, record->type->size);
	process = (struct process *)record_process(copy);
	process->workload = name_of_container(namer, process, record->time_ns);
	name = workload_name(process);
	process->workload = name.text;
	error = namer->next->take(namer->next, copy);
	free(copy);
	return error;
}

static int flush(struct sink *sink)
{
	return sink_flush(container_of(sink, struct workload_namer, sink)->next);
}

void workload_namer_init(struct workload_namer *namer, const char *root, struct sink *next)
{
	*namer = (struct workload_namer){ .sink = { take, flush }, .next = next, .root = root };
}

void workload_namer_release(struct workload_namer *namer)
{
	hash_map_clear(&namer->containers, free_container);
}
