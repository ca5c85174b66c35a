// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/spaces.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/locate.h"
#include "util/base.h"

/* Past this, frames get a build id and an offset but no name. */
#define MAX_BYTES (256 << 20)
#define MAX_REGIONS 2048
/* Past this the oldest processes are forgotten, and read from /proc if they are sampled again. */
#define MAX_REGIONS_IN_ALL 4096
#define IDLE_INTERVALS 10

struct file_key {
	struct file_identity identity;
	struct build_id build_id; /* as a file can be overwritten in place */
};

struct file {
	struct image image;
	int64_t used_in;
};

struct region {
	struct code_mapping mapping;
	struct image head;
	bool unreachable;
};

struct space {
	struct hash_map regions;
	unsigned int epoch;
	uint64_t unwalked_pages;
};

static struct space *space_of(struct spaces *spaces, const struct count_key *process)
{
	struct space *space =
		hash_map_get(&spaces->processes, process, sizeof(*process), sizeof(*space), NULL);

	space->epoch = process->epoch;
	return space;
}

static void release_region(void *region)
{
	image_release(&((struct region *)region)->head);
}

static void add_region(void *context, const struct code_mapping *mapping)
{
	struct space *space = context;

	hash_map_for_each(struct region, region, &space->regions) {
		if (region->mapping.start < mapping->end && mapping->start < region->mapping.end) {
			release_region(region);
			hash_map_remove(&space->regions, region);
		}
	}
	if (hash_map_size(&space->regions) < MAX_REGIONS) {
		struct region *region = hash_map_get(&space->regions, &mapping->start,
						     sizeof(mapping->start), sizeof(*region), NULL);

		region->mapping = *mapping;
	}
}

static void release_space(void *space)
{
	hash_map_clear(&((struct space *)space)->regions, release_region);
}

static void forget_space(struct spaces *spaces, struct space *space)
{
	spaces->regions -= hash_map_size(&space->regions);
	release_space(space);
	hash_map_remove(&spaces->processes, space);
}

/* Account for a space that had this many regions before, and make room for it. */
static void space_changed(struct spaces *spaces, const struct space *changed, size_t before)
{
	spaces->regions += hash_map_size(&changed->regions) - before;
	hash_map_for_each(struct space, space, &spaces->processes) {
		if (spaces->regions <= MAX_REGIONS_IN_ALL)
			break;
		if (space != changed)
			forget_space(spaces, space);
	}
}

void spaces_add_mapping(struct spaces *spaces, const struct code_mapping *mapping)
{
	struct space *space = space_of(spaces, &mapping->process);
	size_t before = hash_map_size(&space->regions);

	add_region(space, mapping);
	space_changed(spaces, space, before);
}

void spaces_add_vdso(struct spaces *spaces, const struct vdso_copy *copy)
{
	struct image *image = &spaces->vdso[copy->word_size == 4];

	if (!image->elf)
		image_from_memory(image, copy->image, copy->size);
}

void spaces_prepare(struct spaces *spaces, const struct stack_sample *sample)
{
	struct space *space = space_of(spaces, &sample->key.process);
	size_t before = hash_map_size(&space->regions);

	if (!before || (sample->unwalked_pages && sample->unwalked_pages != space->unwalked_pages))
		read_proc_mappings((int)sample->visible_pid, add_region, space);
	space->unwalked_pages = sample->unwalked_pages;
	space_changed(spaces, space, before);
}

static bool read_file(struct image *image, int pid, const struct region *region)
{
	const char *build_id = region->head.build_id.hex;
	char *path = path_from(&region->mapping.in_root);
	int root = open_root(pid, &region->mapping);
	int fd = open_mapped_file(pid, root, &region->mapping);
	bool read = image_from_file(image, fd, root, path);

	if (fd >= 0)
		close(fd);
	if (root >= 0)
		close(root);
	free(path);
	return read && (!build_id[0] || !strcmp(build_id, image->build_id.hex));
}

static const struct image *image_of(struct spaces *spaces, int pid, struct region *region)
{
	struct file_key key;
	struct file *file;
	bool fresh;

	if (!region->head.elf)
		image_from_memory(&region->head, region->mapping.head, ELF_HEAD_BYTES);
	memset(&key, 0, sizeof(key));
	key.identity = region->mapping.file;
	key.build_id = region->head.build_id;
	file = hash_map_get(&spaces->files, &key, sizeof(key), sizeof(*file), &fresh);
	file->used_in = spaces->interval;
	if (!fresh)
		return &file->image;
	if (!region->unreachable && spaces->bytes < MAX_BYTES &&
	    read_file(&file->image, pid, region)) {
		spaces->bytes += file->image.bytes;
		return &file->image;
	}
	/* Another process may yet lead to the same file. */
	region->unreachable = true;
	image_release(&file->image);
	hash_map_remove(&spaces->files, file);
	return &region->head;
}

static void place_in_region(struct spaces *spaces, int pid, struct region *region, uint64_t address,
			    struct place *place)
{
	const struct code_mapping *mapping = &region->mapping;

	if (!mapping->in_root.length) {
		*place = (struct place){ IN_ANONYMOUS_MEMORY, "[anonymous]" };
		return;
	}
	*place = (struct place){ IN_FILE, mapping->in_root.names, mapping,
				 image_of(spaces, pid, region),
				 address - mapping->start + mapping->offset };
	place->address_known = image_address(place->image, place->address, &place->address);
}

bool spaces_find(struct spaces *spaces, const struct stack_sample *sample, uint64_t address,
		 struct place *place)
{
	struct space *space = space_of(spaces, &sample->key.process);

	if (IN_VSYSCALL_PAGE(address)) {
		*place = (struct place){ IN_KERNEL_PAGE, "[vsyscall]" };
		return true;
	}
	if (sample->vdso && address - sample->vdso < sample->vdso_size) {
		*place = (struct place){ IN_KERNEL_PAGE, "[vdso]",
					 .image = &spaces->vdso[sample->word_size == 4] };
		place->address_known =
			image_address(place->image, address - sample->vdso, &place->address);
		return true;
	}
	hash_map_for_each(struct region, region, &space->regions) {
		if (address >= region->mapping.start && address < region->mapping.end) {
			place_in_region(spaces, (int)sample->visible_pid, region, address, place);
			return true;
		}
	}
	return false;
}

static void release_file(void *file)
{
	image_release(&((struct file *)file)->image);
}

void spaces_end_interval(struct spaces *spaces, unsigned int epoch)
{
	int64_t patience = spaces->bytes < MAX_BYTES / 2 ? IDLE_INTERVALS : 0;

	hash_map_for_each(struct space, space, &spaces->processes)
		if (space->epoch != epoch)
			forget_space(spaces, space);
	hash_map_for_each(struct file, file, &spaces->files) {
		if (spaces->interval - file->used_in > patience) {
			spaces->bytes -= file->image.bytes;
			release_file(file);
			hash_map_remove(&spaces->files, file);
		}
	}
	spaces->interval++;
}

void spaces_release(struct spaces *spaces)
{
	hash_map_clear(&spaces->processes, release_space);
	hash_map_clear(&spaces->files, release_file);
	for (size_t i = 0; i < ARRAY_SIZE(spaces->vdso); i++)
		image_release(&spaces->vdso[i]);
}
