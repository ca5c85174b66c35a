// SPDX-License-Identifier: GPL-2.0-only
#include "commands/guard/change.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "commands/guard/names.h"
#include "commands/guard/pinning.h"
#include "host/privileges.h"
#include "probes/guard/pins.h"
#include "probes/guard/state.h"

static int require_root(void)
{
	if (has_capability(CAP_SYS_ADMIN))
		return 0;
	return fail(EPERM, "changing the guard needs CAP_SYS_ADMIN; run it with sudo");
}

/*
 * Only the first time zone after boot steps the clock, and the kernel does not say whether it has
 * had one. A zone other than UTC shows that it has, and systemd always sets one as it starts.
 */
static bool warp_is_spent(void)
{
	struct timezone zone = { 0 };

	syscall(SYS_gettimeofday, NULL, &zone);
	return zone.tz_minuteswest ||
	       (in_initial_pid_namespace() && !access("/run/systemd/system", F_OK));
}

static struct guard_settings *settings_for(const struct policy *policy, bool audit)
{
	struct guard_settings *settings = xalloc(sizeof(*settings));
	char *path = strcmp(policy->path, "-") ? realpath(policy->path, NULL)
					       : xstrdup("standard input");
	struct stat root = { 0 };

	stat("/", &root);
	settings->layout = GUARD_LAYOUT;
	settings->config =
		(struct guard_config){ .audit = audit, .warp_is_spent = warp_is_spent() };
	settings->root_device = root.st_dev;
	settings->root_inode = root.st_ino;
	snprintf(settings->policy, sizeof(settings->policy), "%s", path ?: policy->path);
	free(path);
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++) {
		const char *list = policy->guard.callers[action];
		struct guard_place *place = settings->places[action];

		if (!list)
			continue;
		settings->config.guarded |= ACTION_BIT(action);
		snprintf(settings->callers[action], GUARD_LIST_SIZE, "%s", list);
		for (char *name; (name = next_caller(&list)); free(name), place++)
			if (*name == '/')
				*place = place_of_path(name);
	}
	return settings;
}

/* The new programs run beside the old before those go, and a call must then satisfy both. */
static int replace(struct guard_settings *settings, const struct hash_map *names)
{
	struct guard_object object = { 0 };
	int lock = lock_guard(), error;

	if (lock < 0)
		return lock;
	error = guard_object_load(&object, &settings->config, names);
	if (!error)
		error = mount_guard_root();
	if (!error)
		error = guard_object_attach(&object, &settings->config);
	if (!error)
		error = pin_guard(&object, settings);
	guard_object_close(&object);
	close(lock);
	return error;
}

int load_guard(const struct policy *policy, bool audit)
{
	struct guard_settings *settings;
	struct hash_map names = { 0 };
	int error;

	if (!guards_anything(&policy->guard))
		return fail(
			EINVAL,
			"%s has no guard section; add one, or lift the guard with slowpath guard --off",
			policy->path);
	settings = settings_for(policy, audit);
	error = resolve_callers(&policy->guard, &names);
	if (!error)
		error = require_root();
	if (!error)
		error = require_guard_support();
	if (!error)
		error = replace(settings, &names);
	hash_map_clear(&names, NULL);
	free(settings);
	return error;
}

int lift_guard(void)
{
	int result = require_root(), lock;

	if (result)
		return result;
	if (!guard_root_is_mounted() &&
	    (guard_root_is_mounted_for_init() || !guard_would_be_seen()))
		return fail(
			EXDEV,
			"the host's " GUARD_ROOT
			" cannot be seen from here; run slowpath guard --off outside any container or sandbox");
	if (!guard_root_is_mounted())
		return 0;
	lock = lock_guard();
	if (lock < 0)
		return lock;
	result = unpin_guard();
	close(lock);
	return result;
}
