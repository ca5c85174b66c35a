// SPDX-License-Identifier: GPL-2.0-only
#include "host/private.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/base.h"
#include "util/units.h"

#define MAX_LINKS 40

/* A name in a directory that is held open, so that nothing above it can be swapped. */
struct directory_entry {
	int directory;
	char *path;
	const char *name; /* within the path */
	bool exists;
	bool in_proc; /* a link such as /proc/self/fd/1, which only the kernel can follow */
	struct stat status;
	const char *objection;
};

static bool is_trusted(uid_t owner)
{
	const char *sudo = getenv("SUDO_UID");
	int64_t invoker;

	return !owner || owner == geteuid() ||
	       (sudo && !parse_integer(sudo, 0, UINT32_MAX, &invoker) && owner == invoker);
}

static int object(struct directory_entry *place, const char *objection)
{
	place->objection = objection;
	return -EPERM;
}

static int descend(struct directory_entry *place, const char *name, int flags)
{
	int directory = openat(place->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (directory < 0)
		return -errno;
	if (place->directory >= 0)
		close(place->directory);
	place->directory = directory;
	return 0;
}

/* A link's owner and text come from one descriptor. target stays empty for anything else. */
static int examine(struct directory_entry *place, char target[PATH_MAX])
{
	int handle = openat(place->directory, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs file_system;
	int error = 0;

	place->in_proc = false;
	place->exists = handle >= 0;
	if (handle < 0)
		return errno == ENOENT ? 0 : -errno;
	if (fstat(handle, &place->status))
		error = -errno;
	else if (!S_ISLNK(place->status.st_mode))
		error = 0;
	else if (!is_trusted(place->status.st_uid))
		error = object(place, "it leads through another user's symbolic link");
	else if (!fstatfs(handle, &file_system) && file_system.f_type == PROC_SUPER_MAGIC)
		place->in_proc = true;
	else if (readlinkat(handle, "", target, PATH_MAX - 1) <= 0)
		error = -ENOENT;
	close(handle);
	return error;
}

static int walk(struct directory_entry *place, const char *path)
{
	char *rest = xstrdup(path);
	int links = 0, error = *path ? 0 : -ENOENT;

	*place = (struct directory_entry){ .directory = AT_FDCWD, .path = rest, .name = "." };
	while (!error && rest) {
		char target[PATH_MAX] = "";

		if (rest == place->path && *rest == '/' && (error = descend(place, "/", 0)))
			break;
		rest += strspn(rest, "/");
		place->name = strsep(&rest, "/");
		if (!*place->name)
			place->name = ".";
		error = examine(place, target);
		if (!error && *target) {
			rest = xasprintf("%s%s%s", target, rest ? "/" : "", rest ? rest : "");
			free(place->path);
			place->path = rest;
			error = ++links > MAX_LINKS ? -ELOOP : 0;
		} else if (!error && rest) {
			error = descend(place, place->name, place->in_proc ? 0 : O_NOFOLLOW);
		}
	}
	return error;
}

static void leave(struct directory_entry *place)
{
	if (place->directory >= 0)
		close(place->directory);
	free(place->path);
}

/* Only an administrator can make a device. */
static bool is_foreign(const struct stat *status)
{
	return !is_trusted(status->st_uid) && !S_ISCHR(status->st_mode);
}

/* Opens without blocking unless a FIFO was found, in case one has been put there since. */
static int open_existing(struct directory_entry *place, int flags)
{
	int hurry = S_ISFIFO(place->status.st_mode) || place->in_proc ? 0 : O_NONBLOCK, fd;
	struct stat opened;

	if (is_foreign(&place->status))
		return object(place, "it is another user's");
	fd = openat(place->directory, place->name,
		    flags | hurry | O_CLOEXEC | O_NOCTTY | (place->in_proc ? 0 : O_NOFOLLOW), 0600);
	if (fd < 0)
		return -errno;
	if (!place->in_proc &&
	    (fstat(fd, &opened) || is_foreign(&opened) || opened.st_dev != place->status.st_dev ||
	     opened.st_ino != place->status.st_ino)) {
		close(fd);
		return object(place, "it was replaced while being opened");
	}
	fcntl(fd, F_SETFL, flags);
	return fd;
}

static int open_at(struct directory_entry *place, int flags)
{
	int fd;

	if (place->exists)
		return open_existing(place, flags);
	if (!(flags & O_CREAT))
		return -ENOENT;
	fd = openat(place->directory, place->name, flags | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? -errno : fd;
}

int open_trusted(const char *path, int flags)
{
	struct directory_entry place;
	int result = walk(&place, path);

	if (!result)
		result = open_at(&place, flags);
	leave(&place);
	return result;
}

static int make_directory(const char *path)
{
	char *bare = xstrdup(path);
	struct directory_entry place;
	int error;

	for (size_t length = strlen(bare); length > 1 && bare[length - 1] == '/';)
		bare[--length] = '\0';
	error = walk(&place, bare);
	if (!error && mkdirat(place.directory, place.name, 0700) && errno != EEXIST)
		error = -errno;
	leave(&place);
	free(bare);
	return error;
}

int open_trusted_directory(const char *path, bool create)
{
	int error = create ? make_directory(path) : 0;

	return error ? error : open_trusted(path, O_RDONLY | O_DIRECTORY);
}

/* Its owner could read what is written, and its other name may be anything. */
static int remove_if_shared(struct directory_entry *place)
{
	if (!place->exists || !S_ISREG(place->status.st_mode) ||
	    (!is_foreign(&place->status) && place->status.st_nlink == 1))
		return 0;
	if (unlinkat(place->directory, place->name, 0))
		return object(
			place,
			"it is another user's or has another hard link, and cannot be replaced");
	place->exists = false;
	return 0;
}

static int lock(struct directory_entry *place, int fd)
{
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return object(place, "another process is writing it");
	return 0;
}

/* Emptied only once it is locked, so that a second copy leaves the first one's file whole. */
static int claim(struct directory_entry *place, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	if (lock(place, fd))
		return -EPERM;
	/* What a shell has redirected keeps the mode that the shell gave it. */
	if (!place->in_proc)
		fchmod(fd, 0600);
	return ftruncate(fd, 0) ? -errno : 0;
}

static int refuse(const char *path, const struct directory_entry *place, int error)
{
	return fail(EIO, "cannot write %s: %s; name another path", path,
		    place->objection ? place->objection : strerror(-error));
}

int open_private(const char *path)
{
	struct directory_entry place;
	int error = walk(&place, path), fd;

	if (!error)
		error = remove_if_shared(&place);
	fd = error ? error : open_at(&place, O_WRONLY | O_CREAT);
	error = fd < 0 ? fd : claim(&place, fd);
	leave(&place);
	if (!error)
		return fd;
	if (fd >= 0)
		close(fd);
	return refuse(path, &place, error);
}

static void name_draft(struct draft *draft)
{
	unsigned int unique;

	if (getrandom(&unique, sizeof(unique), GRND_NONBLOCK) < 0)
		unique = getpid();
	snprintf(draft->temporary, sizeof(draft->temporary), ".slowpath-%08x", unique);
}

/* It has no name where the file system allows that, so that a kill leaves nothing behind. */
static int start_draft(struct directory_entry *place, struct draft *draft)
{
	*draft = (struct draft){ xstrdup(place->name), "", place->directory, -1, -1 };
	place->directory = -1;
	if (!access("/proc/self/fd", X_OK))
		draft->fd = openat(draft->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (draft->fd >= 0)
		return 0;
	name_draft(draft);
	draft->fd = openat(draft->directory, draft->temporary,
			   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (draft->fd >= 0)
		return 0;
	*draft->temporary = '\0';
	return -errno;
}

int open_private_draft(const char *path, struct draft *draft)
{
	struct directory_entry place;
	int error = walk(&place, path), old = -1, fd = -1;

	if (!error && place.exists && !S_ISREG(place.status.st_mode)) {
		leave(&place);
		return open_private(path);
	}
	if (!error && place.exists && !is_foreign(&place.status)) {
		old = open_existing(&place, O_WRONLY);
		error = old < 0 ? old : lock(&place, old);
	}
	if (!error)
		error = start_draft(&place, draft);
	/* A file of the user who ran sudo stays theirs, as it does when it is written in place. */
	if (!error && old >= 0 && place.status.st_nlink == 1 &&
	    fchown(draft->fd, place.status.st_uid, place.status.st_gid) && errno != EPERM &&
	    errno != EINVAL)
		error = -errno;
	if (!error && (fd = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0)) < 0)
		error = -errno;
	leave(&place);
	if (!error) {
		draft->old = old;
		return fd;
	}
	if (old >= 0)
		close(old);
	draft_release(draft);
	return refuse(path, &place, error);
}

int draft_publish(struct draft *draft)
{
	if (!draft->name)
		return 0;
	if (fsync(draft->fd))
		return -1;
	if (!*draft->temporary) {
		name_draft(draft);
		if (linkat(AT_FDCWD, format_text("/proc/self/fd/%d", draft->fd).text,
			   draft->directory, draft->temporary, AT_SYMLINK_FOLLOW)) {
			*draft->temporary = '\0';
			return -1;
		}
	}
	if (renameat(draft->directory, draft->temporary, draft->directory, draft->name))
		return -1;
	*draft->temporary = '\0';
	return 0;
}

void draft_release(struct draft *draft)
{
	const int fds[] = { draft->directory, draft->fd, draft->old };

	if (!draft->name)
		return;
	if (*draft->temporary)
		unlinkat(draft->directory, draft->temporary, 0);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(draft->name);
	draft->name = NULL;
}
