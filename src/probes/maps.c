// SPDX-License-Identifier: GPL-2.0-only
#include "probes/maps.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bpf/timens.h"
#include "probes/image.h"

#define BATCH_ENTRIES 256

static struct bpf_map *map_named(const struct attachment *bpf, const char *name)
{
	return find_map(bpf->object, name);
}

int map_fd(const struct attachment *bpf, const char *name)
{
	return bpf_map__fd(map_named(bpf, name));
}

void *map_section(const struct attachment *bpf, const char *name)
{
	struct bpf_map *map = map_named(bpf, name);
	void *address = mmap(NULL, bpf_map__value_size(map), PROT_READ | PROT_WRITE, MAP_SHARED,
			     bpf_map__fd(map), 0);

	return address == MAP_FAILED ? NULL : address;
}

void unmap_section(const struct attachment *bpf, const char *name, void *address)
{
	if (address)
		munmap(address, bpf_map__value_size(map_named(bpf, name)));
}

/* Batches go bucket by bucket, so concurrent changes never make them repeat or skip an entry. */
int map_for_each(const struct attachment *bpf, const char *name, map_callback *visit, void *context)
{
	struct bpf_map *map = map_named(bpf, name);
	size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);
	char *keys = xalloc(BATCH_ENTRIES * key_size), *values = xalloc(BATCH_ENTRIES * value_size);
	__u64 position = 0;
	int error = 0;

	for (bool first = true; !error; first = false) {
		__u32 count = BATCH_ENTRIES;

		error = bpf_map_lookup_batch(bpf_map__fd(map), first ? NULL : &position, &position,
					     keys, values, &count, NULL);
		if (error && error != -ENOENT)
			break;
		for (__u32 i = 0; i < count; i++)
			if (visit(context, keys + i * key_size, values + i * value_size))
				bpf_map_delete_elem(bpf_map__fd(map), keys + i * key_size);
	}
	free(keys);
	free(values);
	return error == -ENOENT
		       ? 0
		       : fail(-error, "cannot read the BPF map %s: %s", name, strerror(-error));
}

static bool delete_entry(void *context, const void *key, const void *value)
{
	return true;
}

int map_clear(const struct attachment *bpf, const char *name)
{
	return map_for_each(bpf, name, delete_entry, NULL);
}

struct attached_program *program_named(const struct attachment *bpf, const char *name)
{
	const struct bpf_program *program = find_program(bpf->object, name);

	for (size_t i = 0; i < bpf->program_count; i++)
		if (bpf->programs[i].program == program)
			return &bpf->programs[i];
	return NULL;
}

int run_program(const struct attachment *bpf, const char *name)
{
	const struct attached_program *attached = program_named(bpf, name);
	LIBBPF_OPTS(bpf_test_run_opts, options);
	int error = attached ? bpf_prog_test_run_opts(bpf_program__fd(attached->program), &options)
			     : -ENOENT;

	return error ? fail(-error, "cannot run %s: %s", name, strerror(-error))
		     : (int)options.retval;
}

int run_iterator(const struct attachment *bpf, const char *name, size_t item_size,
		 void (*visit)(void *context, const void *item), void *context)
{
	const struct attached_program *attached = program_named(bpf, name);
	int fd = attached ? bpf_iter_create(bpf_link__fd(attached->link)) : -ENOENT;
	size_t capacity = BATCH_ENTRIES * item_size, used = 0;
	char *items = xalloc(capacity);
	int error = fd < 0 ? fd : 0;

	while (!error) {
		ssize_t got = read(fd, items + used, capacity - used);
		size_t whole;

		/* EAGAIN is the kernel pausing after a million objects. */
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			error = -errno;
		if (!got)
			break;
		used += got > 0 ? got : 0;
		for (whole = 0; whole + item_size <= used; whole += item_size)
			visit(context, items + whole);
		used -= whole;
		memmove(items, items + whole, used);
	}
	free(items);
	if (fd >= 0)
		close(fd);
	return error ? fail(-error, "cannot run %s: %s", name, strerror(-error)) : 0;
}

static void ignore(void *context, const void *item)
{
}

int run_silent_iterator(const struct attachment *bpf, const char *name)
{
	return run_iterator(bpf, name, 1, ignore, NULL);
}

bool iterators_see_every_task(void)
{
	struct stat pid_ns;

	return !stat("/proc/self/ns/pid", &pid_ns) && pid_ns.st_ino == INITIAL_PID_NS;
}
