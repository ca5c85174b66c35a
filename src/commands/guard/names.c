// SPDX-License-Identifier: GPL-2.0-only
#include "commands/guard/names.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/mounts.h"

static struct guard_node *add_name(struct hash_map *names, uint32_t device, uint32_t below,
				   const char *text)
{
	struct guard_name key = { device, below };
	struct name_entry *entry;
	bool fresh;

	snprintf(key.text, sizeof(key.text), "%s", text);
	entry = hash_map_get(names, &key, sizeof(key), sizeof(*entry), &fresh);
	if (fresh)
		*entry = (struct name_entry){ key, { .id = hash_map_size(names) } };
	return &entry->node;
}

/* Executables */

struct location {
	const char *path;
	uint64_t mount_id;
	uint32_t device;
	char *inner_path; /* from the root of its filesystem */
};

static void locate(void *context, const struct mount *mount)
{
	struct location *location = context;
	size_t length = strcmp(mount->point, "/") ? strlen(mount->point) : 0;

	if (mount->id != location->mount_id || location->inner_path ||
	    strncmp(location->path, mount->point, length) != 0)
		return;
	location->device = mount->device;
	location->inner_path = xasprintf("%s%s", strcmp(mount->root, "/") ? mount->root : "",
					 location->path + length);
}

static bool is_elf(const char *path)
{
	FILE *file = fopen(path, "re");
	char magic[SELFMAG];
	bool is = file && fread(magic, SELFMAG, 1, file) && !memcmp(magic, ELFMAG, SELFMAG);

	if (file)
		fclose(file);
	return is;
}

static int find_executable(const char *key, const char *given, struct location *location)
{
	struct statx status;

	if (!location->path ||
	    statx(AT_FDCWD, location->path, 0, STATX_MODE | STATX_TYPE | STATX_MNT_ID, &status))
		return fail(ENOENT, "%s: cannot find %s: %s; correct the path, or take it out", key,
			    given, strerror(errno));
	if (!S_ISREG(status.stx_mode) || !(status.stx_mode & 0111))
		return fail(EINVAL, "%s: %s is not an executable file; name the program itself",
			    key, given);
	if (!is_elf(location->path))
		return fail(
			EINVAL,
			"%s: %s is a script, so the kernel would see only its interpreter; name the program that it runs, or its unit",
			key, given);
	location->mount_id = status.stx_mnt_id;
	if (for_each_mount(locate, location))
		return -EIO;
	if (!location->inner_path)
		return fail(ENOENT,
			    "%s: cannot tell which mount holds %s; run this outside a chroot", key,
			    given);
	return 0;
}

static int add_executable(struct hash_map *names, const char *path, enum guard_action action)
{
	char *real = realpath(path, NULL);
	struct location location = { .path = real };
	int error = find_executable(guard_actions[action].key, path, &location);
	struct guard_node *node = NULL;

	for (char *slash; !error && (slash = strrchr(location.inner_path, '/')); *slash = '\0')
		node = add_name(names, location.device, node ? node->id : 0, slash + 1);
	if (node)
		node->allowed |= ACTION_BIT(action);
	free(location.inner_path);
	free(real);
	return error;
}

/* Units */

/* With links followed, from the heap; or NULL. An instance may have only its template's. */
static char *unit_file(const char *unit)
{
	static const char *const directories[] = {
		"/run/systemd/transient",	 "/etc/systemd/system",
		"/run/systemd/system",		 "/run/systemd/generator",
		"/usr/local/lib/systemd/system", "/usr/lib/systemd/system",
		"/lib/systemd/system",
	};
	const char *at = strchr(unit, '@');
	char *real = NULL;

	for (size_t i = 0; !real && i < ARRAY_SIZE(directories); i++) {
		real = realpath(format_text("%s/%s", directories[i], unit).text, NULL);
		if (!real && at)
			real = realpath(format_text("%s/%.*s@.service", directories[i],
						    (int)(at - unit), unit)
						.text,
					NULL);
	}
	return real;
}

/* A unit's cgroup has its main name. Debian's chronyd.service is an alias of chrony.service. */
static int check_service(const char *key, const char *unit)
{
	char *file = unit_file(unit);
	const char *name = file ? strrchr(file, '/') + 1 : unit;
	int error = 0;

	if (!file)
		log_warning("%s: no unit %s is installed, so nothing runs as it yet", key, unit);
	else if (!fnmatch("*.service", name, 0) && !strchr(name, '@') && strcmp(name, unit) != 0)
		error = fail(EINVAL, "%s: %s is an alias, which no process runs as; write %s", key,
			     unit, name);
	free(file);
	return error;
}

static int add_unit(struct hash_map *names, const char *unit, enum guard_action action)
{
	add_name(names, 0, 0, unit)->allowed |= ACTION_BIT(action);
	return fnmatch("*.service", unit, 0) ? 0 : check_service(guard_actions[action].key, unit);
}

int resolve_callers(const struct guard_lists *lists, struct hash_map *names)
{
	int first_error = 0;

	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++) {
		const char *list = lists->callers[action];

		for (char *name; (name = next_caller(&list)); free(name)) {
			int error = *name == '/' ? add_executable(names, name, action)
						 : add_unit(names, name, action);

			first_error = first_error ? first_error : error;
		}
	}
	return first_error;
}
