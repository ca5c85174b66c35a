// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/tune/format.h"
#include "host/clock.h"
#include "host/private.h"

#define DEFAULT_DIRECTORY "/run/slowpath-tune"
#define FILE_NAME "saved.json"
#define DRAFT_NAME "saved.json.new"
#define MAX_FILE_BYTES (16 << 20)
#define PATIENCE_NS (10 * NSEC_PER_SEC)

struct entry_key {
	struct target_key target;
	int64_t held;
};

struct entry *saved_find(const struct saved *saved, const struct target *target, bool held)
{
	struct entry_key key = { target_key(target), held };

	return hash_map_find(&saved->entries, &key, sizeof(key));
}

struct entry *saved_add(struct saved *saved, const struct entry *entry)
{
	struct entry_key key = { target_key(&entry->target), entry->holder.pid != 0 };

	return memcpy(hash_map_get(&saved->entries, &key, sizeof(key), sizeof(*entry), NULL), entry,
		      sizeof(*entry));
}

static int open_directory(struct saved *saved, enum saved_access access)
{
	int fd = open_trusted_directory(saved->path, access == SAVED_CREATE);
	struct stat status;

	if ((fd == -ENOENT && access != SAVED_CREATE) ||
	    (fd == -EACCES && access == SAVED_IF_READABLE))
		return 0;
	if (fd < 0)
		return fail(
			-fd,
			"cannot keep old values in %s: %s; %s, or name another directory in SLOWPATH_TUNE_DIR",
			saved->path,
			fd == -EPERM ? "it, or a link on the way, is another user's"
				     : strerror(-fd),
			fd == -EACCES ? "run slowpath with sudo" : "correct that");
	saved->directory = fd;
	if (fstat(fd, &status) || status.st_uid != geteuid() || status.st_mode & 077)
		return fail(EPERM,
			    "%s is not private; it must belong to this user and have mode 0700",
			    saved->path);
	return 0;
}

static int lock(const struct saved *saved)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	while (flock(saved->directory, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return fail(ENOLCK, "cannot lock %s: %s", saved->path, strerror(errno));
		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			return fail(EBUSY, "another slowpath tune has kept %s locked for %s",
				    saved->path, show_duration(PATIENCE_NS).text);
		usleep(5000);
	}
	return 0;
}

static int load(struct saved *saved)
{
	int fd =
		openat(saved->directory, FILE_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	const char *problem;
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 && errno != ELOOP)
		return fail(EIO, "cannot read %s/" FILE_NAME ": %s", saved->path, strerror(errno));
	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
		problem = "is not a plain file of this user's";
	else if (status.st_size > MAX_FILE_BYTES)
		problem = "is larger than 16 MiB";
	else
		problem = parse_saved(saved->as_found = json_object_from_fd(fd), saved);
	if (fd >= 0)
		close(fd);
	if (!problem)
		return 0;
	return fail(EINVAL,
		    "%s/" FILE_NAME
		    " %s; to continue, remove it, which discards the old values saved in it",
		    saved->path, problem);
}

int saved_open(struct saved *saved, enum saved_access access)
{
	const char *path = secure_getenv("SLOWPATH_TUNE_DIR");
	int error;

	*saved =
		(struct saved){ .directory = -1, .path = path && *path ? path : DEFAULT_DIRECTORY };
	error = open_directory(saved, access);
	if (error || saved->directory < 0)
		return error;
	error = lock(saved);
	return error ? error : load(saved);
}

void saved_close(struct saved *saved)
{
	if (saved->directory >= 0)
		close(saved->directory);
	hash_map_clear(&saved->entries, NULL);
	json_object_put(saved->as_found);
}

static int write_draft(int directory, const char *text)
{
	int fd, error = 0;

	if (strlen(text) >= MAX_FILE_BYTES)
		return -EFBIG;
	fd = openat(directory, DRAFT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	if (dprintf(fd, "%s\n", text) < 0 || fsync(fd))
		error = -errno;
	close(fd);
	return error;
}

static int replace(const struct saved *saved, struct json_object *document)
{
	int error;

	/* A kill may have left one. */
	unlinkat(saved->directory, DRAFT_NAME, 0);
	if (!document) {
		error = unlinkat(saved->directory, FILE_NAME, 0) && errno != ENOENT ? -errno : 0;
	} else {
		error = write_draft(saved->directory,
				    must_have((void *)json_object_to_json_string(document)));
		if (!error && renameat(saved->directory, DRAFT_NAME, saved->directory, FILE_NAME))
			error = -errno;
	}
	if (!error)
		return 0;
	unlinkat(saved->directory, DRAFT_NAME, 0);
	return fail(-error, "cannot save old values in %s/" FILE_NAME ": %s", saved->path,
		    strerror(-error));
}

int saved_store(const struct saved *saved)
{
	struct json_object *document = format_saved(saved);
	int error = saved->directory < 0 ? 0 : replace(saved, document);

	json_object_put(document);
	return error;
}

int saved_revert(const struct saved *saved)
{
	return replace(saved, saved->as_found);
}
