// SPDX-License-Identifier: GPL-2.0-only
#include "probes/guard/state.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "probes/features.h"
#include "probes/guard/pins.h"

#define MAX_READINGS 8

/* A record and the text that it points to. */
struct reading {
	struct guard_state state;
	struct guard_settings settings;
	struct text512 detail;
};

int read_guard_settings(struct guard_settings *settings)
{
	int map = open_pinned_map(GUARD_CURRENT "/" SETTINGS_PIN, sizeof(*settings), false), error;

	if (map < 0)
		return map;
	error = bpf_map_lookup_elem(map, &(__u32){ 0 }, settings);
	close(map);
	return !error && settings->layout != GUARD_LAYOUT ? -EPROTO : error;
}

/* The directory's device, since under overlayfs a file's own can change when it is replaced. */
struct guard_place place_of_path(const char *path)
{
	char *real = realpath(path, NULL);
	struct guard_place place = { 0 };
	struct stat directory;

	if (real) {
		place.checksum = crc32_z(0, (const Bytef *)real, strlen(real));
		place.device = stat(dirname(real), &directory) ? 0 : directory.st_dev;
	}
	free(real);
	return place;
}

static bool found_fault(struct reading *reading, const char *fault, struct text512 detail)
{
	reading->detail = detail;
	reading->state.fault = fault;
	reading->state.detail = *detail.text ? reading->detail.text : NULL;
	return true;
}

static bool is_missing(struct reading *reading, struct text512 pin)
{
	return access(pin.text, F_OK) && found_fault(reading, "pin_missing", pin);
}

/* A link lasts for as long as its pin does. */
static bool lacks_a_pin(struct reading *reading)
{
	for (enum guard_hook hook = 0; hook < GUARD_HOOKS; hook++)
		if (reading->settings.hooks & 1U << hook &&
		    is_missing(reading, format_text(GUARD_CURRENT "/%s", guard_hooks[hook])))
			return true;
	return is_missing(reading, format_text(GUARD_CURRENT "/" HOLDERS_PIN)) ||
	       is_missing(reading, format_text(GUARD_COUNTS_PIN)) ||
	       is_missing(reading, format_text(GUARD_DENIALS_PIN));
}

/* A path that leads nowhere allows nobody new, and is what the middle of an upgrade looks like. */
static bool has_moved(const char *path, const struct guard_place *then)
{
	struct guard_place now = *path == '/' ? place_of_path(path) : (struct guard_place){ 0 };

	return now.device && memcmp(&now, then, sizeof(now)) != 0;
}

/* Under another root than the loader's, the same paths are other files. */
static bool a_path_has_moved(struct reading *reading)
{
	const struct guard_settings *settings = &reading->settings;
	struct stat root;
	bool moved = false;

	if (stat("/", &root) || root.st_dev != settings->root_device ||
	    root.st_ino != settings->root_inode)
		return false;
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++) {
		const char *list = reading->state.lists.callers[action];
		char *name;

		for (size_t i = 0; i < MAX_GUARD_CALLERS && (name = next_caller(&list)); i++) {
			if (has_moved(name, &settings->places[action][i]))
				moved = found_fault(reading, "path_moved", format_text("%s", name));
			free(name);
		}
	}
	return moved;
}

static bool a_descriptor_is_open(struct reading *reading)
{
	struct guard_holder holder, first;
	int map = open_pinned_map(GUARD_CURRENT "/" HOLDERS_PIN, sizeof(holder), false), count = 0;
	__u64 file;

	if (map < 0)
		return found_fault(reading, "pin_missing",
				   format_text(GUARD_CURRENT "/" HOLDERS_PIN));
	for (void *after = NULL; !bpf_map_get_next_key(map, after, &file); after = &file)
		if (!bpf_map_lookup_elem(map, &file, &holder) && !count++)
			first = holder;
	close(map);
	if (!count)
		return false;
	return found_fault(
		reading, "descriptor_open",
		format_text("%.*s, pid %u, had %s open as descriptor %u%s", COMM_SIZE, first.comm,
			    first.pid,
			    first.route == ROUTE_UNBIND_CLOCKSOURCE ? "unbind_clocksource"
								    : "current_clocksource",
			    first.fd,
			    count > 1 ? format_text(", and there are %d in all", count).text : ""));
}

static void describe_settings(struct reading *reading)
{
	const struct guard_settings *settings = &reading->settings;
	struct guard_state *state = &reading->state;
	bool faulty;

	state->mode = settings->config.audit ? GUARD_AUDIT : GUARD_ENFORCE;
	state->policy = settings->policy;
	state->since_ns = NUM(settings->since_ns);
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++)
		if (settings->config.guarded & ACTION_BIT(action))
			state->lists.callers[action] = settings->callers[action];
	faulty = (ftrace_is_off() && found_fault(reading, "ftrace_off", (struct text512){ "" })) ||
		 lacks_a_pin(reading) || a_descriptor_is_open(reading) || a_path_has_moved(reading);
	state->enforcing = NUM(!faulty && !settings->config.audit);
}

static void cannot_read(struct reading *reading, const char *why)
{
	reading->state.mode = GUARD_UNKNOWN;
	reading->state.enforcing = (struct num){ 0 };
	found_fault(reading, "unreadable", format_text("%s", why));
}

static ino_t current_directory(void)
{
	struct stat status;

	return stat(GUARD_CURRENT, &status) ? 0 : status.st_ino;
}

/* Returns false if the guard was replaced or lifted meanwhile. */
static bool read_once(struct reading *reading)
{
	ino_t directory = current_directory();
	int error = directory ? read_guard_settings(&reading->settings) : -errno;

	reading->state = (struct guard_state){ .record.type = &guard_state_type,
					       .mode = GUARD_OFF,
					       .enforcing = NUM(false) };
	if (!error) {
		describe_settings(reading);
	} else if (error == -EPROTO) {
		cannot_read(reading, "another version of slowpath loaded it");
	} else if (error != -ENOENT) {
		cannot_read(reading, strerror(-error));
	} else if (directory) {
		reading->state.mode = GUARD_UNKNOWN;
		found_fault(reading, "pin_missing", format_text(GUARD_CURRENT "/" SETTINGS_PIN));
	} else if (!access(GUARD_ROOT, F_OK) && !guard_root_is_mounted() &&
		   guard_root_is_mounted_for_init()) {
		cannot_read(reading, "this mount namespace lacks the mount " GUARD_ROOT);
	}
	return directory == current_directory();
}

struct guard_state *read_guard_state(uint64_t *change)
{
	struct reading *reading = xalloc(sizeof(*reading));
	struct guard_state *state;
	bool steady = false;

	for (int i = 0; !steady && i < MAX_READINGS; i++)
		steady = read_once(reading);
	if (!steady)
		cannot_read(reading, "it keeps being replaced");
	if (change && reading->state.policy)
		*change = reading->settings.change;
	state = record_copy(&reading->state.record);
	free(reading);
	return state;
}
