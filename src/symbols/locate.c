// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/locate.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "host/files.h"
#include "host/mounts.h"
#include "record/types/process.h"
#include "util/text.h"

#define KERNEL_MINOR_BITS 20

char *path_from(const struct reversed_path *path)
{
	char *whole = NULL;

	for (size_t end = path->whole ? path->length : 0, start; end; end = start) {
		for (start = end - 1; start && path->names[start - 1];)
			start--;
		append(&whole, "/%s", path->names + start);
	}
	return whole;
}

/* Not the device, nor the inode number's upper half: btrfs and overlayfs report their own. */
static bool same_inode(const struct stat *status, const struct file_identity *identity)
{
	return (uint32_t)status->st_ino == (uint32_t)identity->inode;
}

/*
 * Reading from FUSE could block. Reading one of the kernel's own files can be a command, as with
 * zram's hot_add; their filesystems have no blocks, and nor may those that keep data in memory.
 */
static bool stores_data(const struct statfs *file_system)
{
	unsigned int type = file_system->f_type;

	return type != FUSE_SUPER_MAGIC &&
	       (file_system->f_blocks || type == TMPFS_MAGIC || type == RAMFS_MAGIC ||
		type == HUGETLBFS_MAGIC || type == OVERLAYFS_SUPER_MAGIC || type == V9FS_MAGIC);
}

/* Takes an O_PATH descriptor, since opening a FIFO or device could block. */
static int open_if_regular(int handle, const struct file_identity *wanted)
{
	struct statfs file_system;
	struct stat status;
	int fd = -1;

	if (handle < 0)
		return -1;
	if (!fstatfs(handle, &file_system) && stores_data(&file_system) &&
	    !fstat(handle, &status) && S_ISREG(status.st_mode) && status.st_size &&
	    (!wanted || (same_inode(&status, wanted) && (__u64)status.st_size == wanted->size)))
		fd = reopen(handle);
	close(handle);
	return fd;
}

static int open_directory(const char *path)
{
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool is_on_device(const struct stat *status, const struct file_identity *identity)
{
	return (major(status->st_dev) << KERNEL_MINOR_BITS | minor(status->st_dev)) ==
	       identity->device;
}

int open_root(int pid, const struct code_mapping *mapping)
{
	int root = pid ? open_directory(format_text("/proc/%d/root", pid).text) : -1;
	struct stat status;

	if (root >= 0 && !fstat(root, &status) && same_inode(&status, &mapping->root))
		return root;
	if (root >= 0)
		close(root);
	/* It has exited, but its root may have been slowpath's. */
	if (!stat("/", &status) && same_inode(&status, &mapping->root) &&
	    is_on_device(&status, &mapping->root))
		return open_directory("/");
	return -1;
}

int open_in_root(int root, const char *path)
{
	return open_if_regular(resolve_path(root, path, RESOLVE_IN_ROOT), NULL);
}

struct mount_search {
	const struct file_identity *file;
	char *path; /* within its filesystem */
	int fd;
};

static void look_under_mount(void *context, const struct mount *mount)
{
	size_t length = strcmp(mount->root, "/") ? strlen(mount->root) : 0;
	struct mount_search *search = context;
	int point;

	if (search->fd >= 0 || mount->device != search->file->device ||
	    strncmp(search->path, mount->root, length) != 0 || search->path[length] != '/')
		return;
	point = open_directory(mount->point);
	search->fd = open_if_regular(
		resolve_path(point, search->path + length + 1,
			     RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV),
		search->file);
	if (point >= 0)
		close(point);
}

/* A container's mounts go with it, but the very inode that it mapped is still on the host. */
static int open_by_device(const struct code_mapping *mapping)
{
	struct mount_search search = { &mapping->file, path_from(&mapping->in_file_system), -1 };

	if (search.path)
		for_each_mount(look_under_mount, &search);
	free(search.path);
	return search.fd;
}

static struct text512 map_file(int pid, const struct code_mapping *mapping)
{
	return format_text("/proc/%d/map_files/%llx-%llx", pid, mapping->start, mapping->end);
}

int open_mapped_file(int pid, int root, const struct code_mapping *mapping)
{
	char *path;
	int fd;

	if (mapping->on_fuse)
		return -1;
	/* This link leads to the file even if it has been deleted or replaced. */
	fd = open_if_regular(open(map_file(pid, mapping).text, O_PATH | O_CLOEXEC), &mapping->file);
	if (fd >= 0)
		return fd;
	path = path_from(&mapping->in_root);
	fd = open_if_regular(resolve_path(root, path, RESOLVE_IN_ROOT), &mapping->file);
	free(path);
	return fd >= 0 ? fd : open_by_device(mapping);
}

static void identify(struct file_identity *identity, const char *link)
{
	struct statx status;

	if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_INO | STATX_SIZE, &status))
		return;
	identity->inode = status.stx_ino;
	identity->size = status.stx_size;
	identity->device = status.stx_dev_major << KERNEL_MINOR_BITS | status.stx_dev_minor;
}

static void reverse_path(struct reversed_path *reversed, char *path)
{
	for (char *slash; reversed->length < MAX_PATH_BYTES && (slash = strrchr(path, '/'));) {
		char *name = reversed->names + reversed->length;

		snprintf(name, MAX_NAME_BYTES, "%s", slash + 1);
		reversed->length += strlen(name) + 1;
		reversed->whole = slash == path;
		*slash = '\0';
	}
}

void read_proc_mappings(int pid, void (*visit)(void *context, const struct code_mapping *mapping),
			void *context)
{
	FILE *maps = fopen(format_text("/proc/%d/maps", pid).text, "re");
	char *line = NULL, *at;
	size_t capacity;

	/* "START-END rwxp OFFSET DEVICE INODE PATH" */
	while (maps && getline(&line, &capacity, maps) > 0) {
		struct code_mapping mapping = { .start = strtoull(line, &at, 16) };

		mapping.end = strtoull(at + 1, &at, 16);
		if (strlen(at) < strlen(" rwxp ") || at[3] != 'x')
			continue;
		mapping.offset = strtoull(at + strlen(" rwxp"), &at, 16);
		at[strcspn(at, "\n")] = '\0';
		if ((at = strchr(at, '/'))) {
			reverse_path(&mapping.in_root, at);
			identify(&mapping.file, map_file(pid, &mapping).text);
			identify(&mapping.root, format_text("/proc/%d/root", pid).text);
		}
		visit(context, &mapping);
	}
	if (maps)
		fclose(maps);
	free(line);
}
