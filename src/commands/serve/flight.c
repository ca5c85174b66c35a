// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/flight.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "commands/serve/log.h"
#include "host/private.h"
#include "host/recording/writer.h"
#include "record/types/process.h"
#include "util/units.h"

#define PREFIX "flight-"
#define SUFFIX ".jsonl.zst"
#define PARTIAL ".flight-partial.zst"
#define BLOCK_BYTES 4096

/* The bits of the child's exit status. */
enum {
	NOT_SAVED = 1,
	NOT_LOGGED = 2
};

/*
 * PREFIX SERIAL-TIME-CAUSE SUFFIX. The serial gives the order, as the clock may be what is wrong.
 */
struct flight_file {
	struct text512 name;
	int64_t serial, bytes;
	size_t cause_at;
};

static int64_t in_blocks(int64_t bytes)
{
	return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static bool parse_name(const char *name, struct flight_file *saved)
{
	size_t length = strlen(name);
	char *after_serial, *dash;

	if (length <= strlen(PREFIX SUFFIX) || strncmp(name, PREFIX, strlen(PREFIX)) != 0 ||
	    strcmp(name + length - strlen(SUFFIX), SUFFIX) != 0)
		return false;
	saved->serial = strtoll(name + strlen(PREFIX), &after_serial, 10);
	dash = strstr(after_serial, "Z-");
	if (saved->serial <= 0 || *after_serial != '-' || !dash)
		return false;
	saved->name = format_text("%s", name);
	saved->cause_at = dash - name;
	return true;
}

static int oldest_first(const void *left, const void *right)
{
	const struct flight_file *a = left, *b = right;

	return (a->serial > b->serial) - (a->serial < b->serial);
}

/* The recordings in the current directory. Nothing else there is counted or touched. */
static struct hash_map list_saved(void)
{
	DIR *directory = opendir(".");
	struct hash_map list = { 0 };

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		struct flight_file saved;
		struct stat status;

		if (!parse_name(entry->d_name, &saved) || lstat(entry->d_name, &status) ||
		    !S_ISREG(status.st_mode))
			continue;
		saved.bytes = in_blocks(status.st_size);
		*(struct flight_file *)hash_map_get_named(&list, sizeof(saved), NULL, "%s",
							  entry->d_name) = saved;
	}
	if (directory)
		closedir(directory);
	hash_map_sort(&list, oldest_first);
	return list;
}

/*
 * The oldest of the cause that has the most, so that a rule that flaps cannot erase a rare fault.
 */
static struct flight_file *least_missed(const struct hash_map *list)
{
	struct hash_map causes = { 0 };
	struct flight_file *choice = NULL;
	size_t most = 0;

	for (int pass = 0; pass < 2; pass++) {
		hash_map_for_each(struct flight_file, saved, list) {
			const char *cause = saved->name.text + saved->cause_at;
			size_t *count =
				hash_map_get(&causes, cause, strlen(cause), sizeof(*count), NULL);

			if (!pass) {
				++*count;
			} else if (*count > most) {
				most = *count;
				choice = saved;
			}
		}
	}
	hash_map_clear(&causes, NULL);
	return choice;
}

static int64_t total_bytes(const struct hash_map *list)
{
	int64_t total = 0;

	hash_map_for_each(struct flight_file, saved, list)
		total += saved->bytes;
	return total;
}

/* Returns the bytes that it took, or -1 if there is none left. */
static int64_t delete_one(struct hash_map *list)
{
	struct flight_file *saved = least_missed(list);
	int64_t bytes = saved ? saved->bytes : -1;

	if (saved) {
		unlink(saved->name.text);
		hash_map_remove(list, saved);
	}
	return bytes;
}

static void shrink(struct hash_map *list, int64_t max_bytes)
{
	for (int64_t total = total_bytes(list); total > max_bytes && hash_map_size(list);)
		total -= delete_one(list);
}

static struct text512 next_name(const struct hash_map *list, const struct window *window,
				const char *cause)
{
	time_t seconds = window->history.end.wall_ns / NSEC_PER_SEC;
	int64_t serial = 0;
	char stamp[32];

	hash_map_for_each(struct flight_file, saved, list)
		serial = saved->serial;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &(struct tm){ 0 }));
	return format_text(PREFIX "%06" PRId64 "-%s-%s" SUFFIX, add_clamped(serial, 1), stamp,
			   cause);
}

/* In memory, so that its size is known before anything is deleted for it. Returns the file. */
static int compose(const struct window *window)
{
	int fd = memfd_create("slowpath-flight", 0), copy = fd < 0 ? fd : dup(fd), error;
	struct writer writer;

	if (copy < 0)
		return fail(EIO, "cannot make a flight recording: %s", strerror(errno));
	writer_init_fd(&writer, copy, PARTIAL);
	error = window_replay(window, &writer.sink);
	return writer_close(&writer) || error ? -EIO : fd;
}

/* Returns 0 or an errno. */
static int write_partial(int recording, off_t bytes)
{
	int fd = open(PARTIAL, O_WRONLY | O_CREAT | O_EXCL, 0600), error = 0;

	if (fd < 0)
		return errno;
	for (off_t done = 0; !error && done < bytes;) {
		ssize_t sent = sendfile(fd, recording, &done, bytes - done);

		error = sent > 0 ? 0 : sent ? errno : EIO;
	}
	if (close(fd) && !error)
		error = errno;
	if (error)
		unlink(PARTIAL);
	return error;
}

static bool could_fit(const struct hash_map *list, int64_t bytes)
{
	struct statvfs disk;

	return total_bytes(list) +
		       (statvfs(".", &disk) ? 0 : (int64_t)(disk.f_bavail * disk.f_frsize)) >=
	       bytes;
}

/* Deleting stops if it does not help, as when something else takes the space that is freed. */
static int write_making_room(struct hash_map *list, int recording, off_t bytes)
{
	int64_t freed = 0;
	int error;

	unlink(PARTIAL);
	while (((error = write_partial(recording, bytes)) == ENOSPC || error == EDQUOT) &&
	       hash_map_size(list) && could_fit(list, bytes) && freed < 2 * in_blocks(bytes))
		freed += delete_one(list);
	return error;
}

/* In the child, whose current directory is the recorder's. */
static int save(const struct flight_recorder *recorder, const struct window *window)
{
	struct hash_map list = list_saved();
	struct text512 name = next_name(&list, window, recorder->cause);
	int recording = compose(window), error;
	off_t bytes;

	if (recording < 0)
		return recording;
	bytes = lseek(recording, 0, SEEK_END);
	if (bytes > recorder->max_bytes)
		return fail(EFBIG,
			    "a flight recording of %s was not saved; raise --flight-max-size",
			    show_counted(bytes, "byte").text);
	error = write_making_room(&list, recording, bytes);
	if (error)
		return fail(EIO, "a flight recording of %s was not saved in %s: %s; check its disk",
			    show_counted(bytes, "byte").text, recorder->path, strerror(error));
	shrink(&list, recorder->max_bytes - bytes);
	if (rename(PARTIAL, name.text))
		return fail(EIO, "cannot save %s/%s: %s", recorder->path, name.text,
			    strerror(errno));
	log_notice("saved the flight recording %s/%s", recorder->path, name.text);
	return 0;
}

static int run_writer(const struct flight_recorder *recorder, const struct window *window)
{
	if (fchdir(recorder->directory))
		return fail(EIO, "cannot enter %s: %s", recorder->path, strerror(errno));
	/* It must not keep clients waiting, or the probes attached. */
	closefrom(STDERR_FILENO + 1);
	return save(recorder, window);
}

static int run_child(const struct flight_recorder *recorder, const struct window *window)
{
	int error;

	log_queue_forget();
	error = run_writer(recorder, window);
	return (error ? NOT_SAVED : 0) | (log_queue_close() ? 0 : NOT_LOGGED);
}

static void start_writer(struct flight_recorder *recorder, const struct window *window)
{
	sigset_t all, before;
	pid_t pid;

	if (recorder->writer || !recorder->cause)
		return;
	/* The child keeps them blocked: libevent's handlers would wake the parent. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	pid = fork();
	if (!pid)
		_exit(run_child(recorder, window));
	if (pid < 0) {
		log_error("cannot start to write a flight recording: %s", strerror(errno));
		recorder->failed++;
	} else {
		recorder->writer = pid;
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	replace_text(&recorder->cause, NULL);
}

void flight_record(struct flight_recorder *recorder, const struct window *window, const char *cause)
{
	if (recorder->path && !recorder->cause)
		recorder->cause = xstrdup(cause);
	start_writer(recorder, window);
}

static void reap(struct flight_recorder *recorder, const struct window *window, int options)
{
	int status = -1;
	pid_t pid = recorder->writer ? waitpid(recorder->writer, &status, options) : 0;

	if (!pid || (pid < 0 && errno == EINTR))
		return;
	recorder->writer = 0;
	if (WIFEXITED(status) && WEXITSTATUS(status) & NOT_LOGGED)
		log_count_dropped();
	if (!WIFEXITED(status) || WEXITSTATUS(status) & NOT_SAVED)
		recorder->failed++;
	else
		recorder->written++;
	start_writer(recorder, window);
}

void flight_reap(struct flight_recorder *recorder, const struct window *window)
{
	reap(recorder, window, WNOHANG);
}

static int open_directory(const char *path)
{
	int fd = open_trusted_directory(path, true);

	if (fd >= 0)
		return fd;
	return fail(-fd,
		    "cannot use %s for flight recordings: %s; give --flight-dir another directory",
		    path,
		    fd == -EPERM ? "it, or a symbolic link on the way, is another user's"
				 : strerror(-fd));
}

int flight_open(struct flight_recorder *recorder)
{
	struct stat status;

	recorder->directory = recorder->path ? open_directory(recorder->path) : -1;
	if (!recorder->path || recorder->directory < 0)
		return recorder->path ? recorder->directory : 0;
	/* Once it has dropped its capabilities, even root needs to be the owner. */
	if (fstat(recorder->directory, &status) || status.st_uid != geteuid() ||
	    (status.st_mode & (S_IRWXU | S_IWGRP | S_IWOTH)) != S_IRWXU)
		return fail(
			EPERM,
			"%s must belong to this user and be writable by nobody else; give --flight-dir a new directory, such as %s/flight",
			recorder->path, recorder->path);
	if (flock(recorder->directory, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return fail(
			EBUSY,
			"another slowpath serve records into %s; give --flight-dir another directory",
			recorder->path);
	return 0;
}

void flight_close(struct flight_recorder *recorder, const struct window *window)
{
	while (recorder->writer)
		reap(recorder, window, 0);
	if (recorder->directory >= 0)
		close(recorder->directory);
}
