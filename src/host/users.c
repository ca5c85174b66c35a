// SPDX-License-Identifier: GPL-2.0-only
/* getpwuid() is no use here: it can wait on a directory server, and it loads shared libraries. */
#include "host/users.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bpf/timens.h"
#include "host/mounts.h"
#include "host/tree.h"
#include "util/hash_map.h"

#define USER_NAME_SIZE 64

/* By uid. A user who is gone keeps an empty entry, since a record may still point to it. */
static struct hash_map names;
static struct stat last_read;

static bool is_unchanged(const struct stat *now)
{
	return now->st_dev == last_read.st_dev && now->st_ino == last_read.st_ino &&
	       now->st_size == last_read.st_size &&
	       !memcmp(&now->st_ctim, &last_read.st_ctim, sizeof(now->st_ctim));
}

static void read_names(FILE *users)
{
	hash_map_for_each(char, name, &names)
		*name = '\0';
	for (const struct passwd *user; (user = fgetpwent(users));) {
		char *name = hash_map_get(&names, &user->pw_uid, sizeof(user->pw_uid),
					  USER_NAME_SIZE, NULL);

		if (!*name && strlen(user->pw_name) < USER_NAME_SIZE)
			snprintf(name, USER_NAME_SIZE, "%s", user->pw_name);
	}
}

/* The device and directory that a process has at /, from the heap; or NULL. */
static char *root_mount_of(const char *process)
{
	FILE *mounts = tree_open("", "/proc/%s/mountinfo", process);
	char *line = NULL, *root = NULL;
	struct mount mount;
	size_t size = 0;

	if (!mounts)
		return NULL;
	while (!root && getline(&line, &size, mounts) > 0)
		if (parse_mount(line, &mount) && !strcmp(mount.point, "/"))
			root = xasprintf("%u %s", mount.device, mount.root);
	free(line);
	fclose(mounts);
	return root;
}

static bool shares_inits_root(void)
{
	char *own = root_mount_of("self"), *inits = root_mount_of("1");
	bool same = own && same_text(own, inits);

	free(own);
	free(inits);
	return same;
}

/* A container's own file gives the host's uids other names. */
static FILE *open_hosts_users(void)
{
	static int root_is_hosts = -1;
	struct stat pid_ns;
	FILE *users;

	if (stat("/proc/self/ns/pid", &pid_ns) || pid_ns.st_ino != INITIAL_PID_NS)
		return NULL;
	users = tree_open("/proc/1/root", "/etc/passwd");
	if (!users && root_is_hosts < 0)
		root_is_hosts = shares_inits_root();
	return users || !root_is_hosts ? users : tree_open("/", "/etc/passwd");
}

const char *user_name(uid_t uid)
{
	FILE *users = open_hosts_users();
	const char *name;
	struct stat now;

	if (!users)
		return uid ? NULL : "root";
	if (!fstat(fileno(users), &now) && !is_unchanged(&now)) {
		read_names(users);
		last_read = now;
	}
	fclose(users);
	name = hash_map_find(&names, &uid, sizeof(uid));
	return name && *name ? name : NULL;
}
