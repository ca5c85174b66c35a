// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/sets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/epoll.h"
#include "host/proc_stat.h"

#define EPOLL_LINK "anon_inode:[eventpoll]"
/* In /proc/PID/fd a descriptor's position is its number, after "." and "..". */
#define FIRST_POSITION 2

bool sets_are_tunable(void)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	bool tunable = epoll >= 0 && !epoll_get_busy_poll(epoll, &(struct epoll_busy_poll){ 0 });

	if (epoll >= 0)
		close(epoll);
	return tunable;
}

/* Returns -ENODEV for any other file, or none. */
static int expect_epoll(int directory, const char *path)
{
	char link[sizeof(EPOLL_LINK)];
	ssize_t length = readlinkat(directory, path, link, sizeof(link));

	if (length < 0 && errno != ENOENT && errno != ESRCH)
		return -errno;
	return length == sizeof(link) - 1 && !memcmp(link, EPOLL_LINK, length) ? 0 : -ENODEV;
}

/*
 * Looks before it copies: a copy of a socket would delay its close, and move it to our net_cls
 * class. Looks again afterwards, as the process may have reused the number in between.
 */
static int copy_descriptor(struct identity *process, int64_t fd)
{
	int pidfd = identity_open(process), copy;

	if (pidfd < 0)
		return pidfd == -ESRCH ? -ENODEV : pidfd;
	copy = expect_epoll(AT_FDCWD,
			    format_text("/proc/%" PRId64 "/fd/%" PRId64, process->pid, fd).text);
	if (!copy && (copy = (int)syscall(SYS_pidfd_getfd, pidfd, (int)fd, 0)) < 0)
		copy = errno == EBADF || errno == ESRCH ? -ENODEV : -errno;
	close(pidfd);
	if (copy < 0 || !expect_epoll(AT_FDCWD, format_text("/proc/self/fd/%d", copy).text))
		return copy;
	close(copy);
	return -ENODEV;
}

static int read_quietly(struct identity *process, int64_t fd, struct values *values)
{
	struct epoll_busy_poll params = { 0 };
	int copy = copy_descriptor(process, fd), error;

	if (copy < 0)
		return copy;
	error = epoll_get_busy_poll(copy, &params) ? -errno : 0;
	close(copy);
	*values = (struct values){ { params.usecs, params.budget, params.prefer } };
	return error;
}

struct set_search {
	int directory; /* /proc/PID/fd */
	DIR *descriptors;
	struct identity *process;
	const char *comm;
	struct hash_map *changes;
	int end; /* past the last descriptor looked at */
};

static int look_at(struct set_search *search, const char *entry, int64_t fd)
{
	struct target target = { .kind = TARGET_SET, .queue = NO_QUEUE, .fd = fd };
	int error = expect_epoll(search->directory, entry);
	struct values values;

	search->end = (int)fd + 1;
	if (error || (error = read_quietly(search->process, fd, &values)))
		return error == -ENODEV ? 0 : error;
	target.process = *search->process;
	snprintf(target.comm, sizeof(target.comm), "%s", search->comm);
	change_for(search->changes, &target, values);
	return 0;
}

/* Returns 1 if the budget ran out first. */
static int look_from(struct set_search *search, int first, size_t budget)
{
	int error = 0;

	search->end = 0;
	seekdir(search->descriptors, (long)first + FIRST_POSITION);
	for (struct dirent *entry; !error && (entry = readdir(search->descriptors));) {
		int64_t fd;

		if (parse_integer(entry->d_name, 0, INT32_MAX - 1, &fd))
			continue;
		if (!budget--)
			return 1;
		error = look_at(search, entry->d_name, fd);
	}
	return error;
}

static int advance(struct set_search *search, struct fd_cursor *cursor, size_t budget)
{
	int more = look_from(search, cursor->next, cursor->begun ? budget : SIZE_MAX);

	cursor->begun = true;
	if (more <= 0) {
		cursor->end = search->end ? search->end : cursor->next;
		cursor->next = 0;
		return more;
	}
	cursor->next = search->end;
	/* A new descriptor takes the lowest free number, which is here unless there are gaps. */
	more = look_from(search, cursor->end, SIZE_MAX);
	if (search->end)
		cursor->end = search->end;
	return more;
}

int sets_find(struct identity *process, const char *comm, struct fd_cursor *cursor, size_t budget,
	      struct hash_map *changes)
{
	struct set_search search = { .process = process, .comm = comm, .changes = changes };
	clockid_t clock;
	int error;

	/* A process that has not run has opened nothing. */
	if (!cursor->next && !clock_getcpuclockid((pid_t)process->pid, &clock)) {
		int64_t cpu_ns = clock_ns(clock);

		if (cursor->begun && cpu_ns && cpu_ns == cursor->cpu_ns)
			return 0;
		cursor->cpu_ns = cpu_ns;
	}
	search.directory = open(format_text("/proc/%" PRId64 "/fd", process->pid).text,
				O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	search.descriptors = search.directory < 0 ? NULL : fdopendir(search.directory);
	error = search.descriptors ? advance(&search, cursor, budget) : -errno;
	if (search.descriptors)
		closedir(search.descriptors);
	else if (search.directory >= 0)
		close(search.directory);
	/* The files of a process that is ending belong to root, and then vanish. */
	return error && identity_lives(*process) ? error : 0;
}

struct text512 sets_refusal(int64_t pid, const char *comm, int error)
{
	return format_text(
		"cannot reach the epoll sets of %s: %s%s",
		process_name(&(struct process){ .pid = NUM(pid), .comm = *comm ? comm : NULL })
			.text,
		strerror(-error),
		error == -EPERM || error == -EACCES
			? "; that takes the right to trace it (CAP_SYS_PTRACE), so run slowpath with sudo"
			: "");
}

struct num same_set(const struct target *a, const struct target *b)
{
	long order = syscall(SYS_kcmp, (pid_t)a->process.pid, (pid_t)b->process.pid, KCMP_FILE,
			     a->fd, b->fd);

	return NUM_IF(order >= 0 && identity_lives(a->process) && identity_lives(b->process),
		      order == 0);
}

static int reported(const struct target *target, int error)
{
	if (error && error != -ENODEV)
		log_error("%s", sets_refusal(target->process.pid, target->comm, error).text);
	return error;
}

int set_read(struct target *target, struct values *values)
{
	int error = reported(target, read_quietly(&target->process, target->fd, values));
	struct proc_stat stat;

	if (!error && !proc_stat_read((pid_t)target->process.pid, &stat))
		memcpy(target->comm, stat.comm, sizeof(target->comm));
	return error;
}

int set_write(const struct target *target, struct values values)
{
	struct epoll_busy_poll params = { values.of[0], values.of[1], values.of[2] };
	struct identity process = target->process;
	int copy = copy_descriptor(&process, target->fd), error;

	if (copy < 0)
		return reported(target, copy);
	error = epoll_set_busy_poll(copy, params) ? errno : 0;
	close(copy);
	if (!error)
		return 0;
	return fail(error, "cannot change %s: %s%s", target_name(target).text, strerror(error),
		    error == EPERM && params.budget > 64 ? "; a budget over 64 needs CAP_NET_ADMIN"
							 : "");
}
