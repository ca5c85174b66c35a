// SPDX-License-Identifier: GPL-2.0-only
#include "commands/guard/pinning.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/tree.h"
#include "probes/guard/pins.h"
#include "probes/guard/state.h"

/* A guard on its way in or out. Renaming the directory changes all that readers see at once. */
#define GUARD_SPARE GUARD_ROOT "/spare"
/* Not the directory itself, which any user could lock. */
#define GUARD_LOCK GUARD_ROOT ".lock"
#define DETACH_POLL_US 10000
#define DETACH_POLLS 3000

int lock_guard(void)
{
	int lock = open(GUARD_LOCK, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), error;

	if (lock >= 0 && !flock(lock, LOCK_EX))
		return lock;
	error = fail(EIO, "cannot lock " GUARD_LOCK ": %s", strerror(errno));
	if (lock >= 0)
		close(lock);
	return error;
}

bool guard_was_interrupted(void)
{
	int lock = open(GUARD_LOCK, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	bool left = lock >= 0 && !flock(lock, LOCK_SH | LOCK_NB) && !access(GUARD_SPARE, F_OK);

	if (lock >= 0)
		close(lock);
	return left;
}

static bool shares_mounts_with_init(void)
{
	struct stat own, init;

	return !stat("/proc/self/ns/mnt", &own) && !stat("/proc/1/ns/mnt", &init) &&
	       own.st_ino == init.st_ino;
}

/* Pins last only as long as their filesystem is mounted somewhere. */
int mount_guard_root(void)
{
	if (guard_root_is_mounted())
		return 0;
	if (!shares_mounts_with_init())
		return fail(
			EXDEV,
			"this is not the mount namespace of pid 1, and a guard would end with it; run slowpath guard outside any sandbox");
	if ((mkdir(GUARD_ROOT, 0755) && errno != EEXIST) ||
	    mount("bpf", GUARD_ROOT, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=0755") ||
	    chmod(GUARD_ROOT, 0755))
		return fail(EIO, "cannot mount a BPF filesystem on " GUARD_ROOT ": %s",
			    strerror(errno));
	if (!in_initial_pid_namespace())
		log_warning(
			"this is a container: the guard binds the whole host, but ends with the container, and finds only its open descriptors");
	return 0;
}

/* Removing */

static void remove_pin(void *programs, const char *name)
{
	struct text512 path = format_text(GUARD_SPARE "/%s", name);
	int link = strncmp(name, "guard_", strlen("guard_")) ? -1 : bpf_obj_get(path.text);
	struct bpf_link_info info = { 0 };

	if (link >= 0 && !bpf_obj_get_info_by_fd(link, &info, &(__u32){ sizeof(info) }))
		*(__u32 *)hash_map_append(programs, sizeof(__u32)) = info.prog_id;
	if (link >= 0)
		close(link);
	unlink(path.text);
}

/* The kernel drops a pin's link in the background, and the link's program after detaching it. */
static int wait_until_unloaded(__u32 program)
{
	__u32 next;

	for (int i = 0; i < DETACH_POLLS; i++) {
		if (bpf_prog_get_next_id(program - 1, &next) || next != program)
			return 0;
		usleep(DETACH_POLL_US);
	}
	return fail(
		EBUSY,
		"something else holds program %u of the old guard, which may still deny calls; bpftool link show says what",
		program);
}

static int remove_spare(void)
{
	struct hash_map programs = { 0 };
	int error = 0;

	tree_list("", GUARD_SPARE, remove_pin, &programs);
	if (rmdir(GUARD_SPARE) && errno != ENOENT)
		error = fail(EIO, "cannot remove " GUARD_SPARE ": %s", strerror(errno));
	hash_map_for_each(__u32, program, &programs)
		error = error ? error : wait_until_unloaded(*program);
	hash_map_clear(&programs, NULL);
	return error;
}

/* So that Ctrl-C cannot leave two guards, or half of one. The process is about to end anyway. */
static void block_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
}

static uint64_t count_change(int counts)
{
	__u64 change = read_guard_count(counts, COUNT_CHANGES) + 1;

	bpf_map_update_elem(counts, &(__u32){ COUNT_CHANGES }, &change, BPF_ANY);
	return change;
}

int unpin_guard(void)
{
	bool was_loaded = !access(GUARD_CURRENT, F_OK) || !access(GUARD_SPARE, F_OK);
	int error, counts;

	block_signals();
	error = remove_spare();
	if (error || access(GUARD_CURRENT, F_OK))
		return error ? error : was_loaded;
	if (rename(GUARD_CURRENT, GUARD_SPARE))
		return fail(EIO, "cannot rename " GUARD_CURRENT ": %s", strerror(errno));
	counts = open_pinned_map(GUARD_COUNTS_PIN, sizeof(__u64), true);
	if (counts >= 0) {
		count_change(counts);
		close(counts);
	}
	return remove_spare() ?: 1;
}

/* Adding */

static int pin(int fd, const char *path, mode_t mode)
{
	unlink(path);
	if (bpf_obj_pin(fd, path) || chmod(path, mode))
		return fail(EIO, "cannot pin %s: %s", path, strerror(errno));
	return 0;
}

static int pin_settings(const struct guard_settings *settings)
{
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "guard_settings", sizeof(__u32),
				 sizeof(*settings), 1, NULL);
	int error;

	if (map < 0 || bpf_map_update_elem(map, &(__u32){ 0 }, settings, BPF_ANY) ||
	    bpf_map_freeze(map))
		error = fail(EIO, "cannot store the guard's settings: %s", strerror(errno));
	else
		error = pin(map, GUARD_SPARE "/" SETTINGS_PIN, 0644);
	if (map >= 0)
		close(map);
	return error;
}

/* Loading the guard that is already there is no change, so it does not interrupt its record. */
static void date_settings(const struct guard_object *object, struct guard_settings *settings)
{
	struct guard_settings *old = xalloc(sizeof(*old));

	if (object->shares_denials && !read_guard_settings(old) &&
	    old->config.guarded == settings->config.guarded &&
	    old->config.audit == settings->config.audit &&
	    !memcmp(old->callers, settings->callers, sizeof(old->callers))) {
		settings->change = old->change;
		settings->since_ns = old->since_ns;
	} else {
		settings->change = count_change(guard_object_map(object, "guard_counts"));
		settings->since_ns = host_clock_ns(CLOCK_BOOTTIME);
	}
	free(old);
}

static int pin_as_spare(const struct guard_object *object, struct guard_settings *settings)
{
	int error;

	if (mkdir(GUARD_SPARE, 0755) || chmod(GUARD_SPARE, 0755))
		return fail(EIO, "cannot make " GUARD_SPARE ": %s", strerror(errno));
	error = pin(guard_object_map(object, "guard_holders"), GUARD_SPARE "/" HOLDERS_PIN, 0644);
	for (enum guard_hook hook = 0; !error && hook < GUARD_HOOKS; hook++) {
		if (!object->links[hook])
			continue;
		settings->hooks |= 1U << hook;
		error = pin(bpf_link__fd(object->links[hook]),
			    format_text(GUARD_SPARE "/%s", guard_hooks[hook]).text, 0600);
	}
	if (!error && !object->shares_denials)
		error = pin(guard_object_map(object, "guard_counts"), GUARD_COUNTS_PIN, 0644)
				?: pin(guard_object_map(object, "guard_denials"), GUARD_DENIALS_PIN,
				       0644);
	if (error)
		return error;
	date_settings(object, settings);
	return pin_settings(settings);
}

static void unlink_pin(void *unused, const char *name)
{
	unlink(format_text(GUARD_SPARE "/%s", name).text);
}

int pin_guard(const struct guard_object *object, struct guard_settings *settings)
{
	int error;

	block_signals();
	error = remove_spare();
	if (error)
		return error;
	error = pin_as_spare(object, settings);
	if (!error && renameat2(AT_FDCWD, GUARD_SPARE, AT_FDCWD, GUARD_CURRENT,
				access(GUARD_CURRENT, F_OK) ? 0 : RENAME_EXCHANGE))
		error = fail(EIO, "cannot rename " GUARD_SPARE ": %s", strerror(errno));
	if (!error)
		return remove_spare();
	/* These are the new programs, which this process holds until it ends. */
	tree_list("", GUARD_SPARE, unlink_pin, NULL);
	rmdir(GUARD_SPARE);
	return error;
}
