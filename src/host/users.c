// SPDX-License-Identifier: GPL-2.0-only
/* getpwuid() is no use here: it can wait on a directory server, and it loads shared libraries. */
#include "host/users.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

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

const char *user_name(uid_t uid)
{
	/* In a container that shares the host's pids, only init's files are the host's. */
	FILE *users = tree_open("/proc/1/root", "/etc/passwd");
	const char *name;
	struct stat now;

	if (!users)
		users = tree_open("/", "/etc/passwd");
	if (!users)
		return NULL;
	if (!fstat(fileno(users), &now) && !is_unchanged(&now)) {
		read_names(users);
		last_read = now;
	}
	fclose(users);
	name = hash_map_find(&names, &uid, sizeof(uid));
	return name && *name ? name : NULL;
}
