// SPDX-License-Identifier: GPL-2.0-only
#include "probes/guard/denials.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cgroups.h"
#include "probes/actors.h"
#include "probes/guard/pins.h"

static const char *const routes[GUARD_ROUTES] = {
	[ROUTE_CLOCK_SETTIME] = "clock_settime",
	[ROUTE_SETTIMEOFDAY] = "settimeofday",
	[ROUTE_STIME] = "stime",
	[ROUTE_TIME_ZONE] = "time_zone",
	[ROUTE_ADJTIMEX] = "adjtimex",
	[ROUTE_CURRENT_CLOCKSOURCE] = "current_clocksource",
	[ROUTE_UNBIND_CLOCKSOURCE] = "unbind_clocksource",
};

bool denials_are_new(const struct denial_reader *reader)
{
	struct stat pin;

	return !stat(GUARD_DENIALS_PIN, &pin) &&
	       (!reader->is_open || pin.st_dev != reader->device || pin.st_ino != reader->inode);
}

bool denials_open(struct denial_reader *reader)
{
	struct stat pin;

	denials_close(reader);
	if (stat(GUARD_DENIALS_PIN, &pin))
		return false;
	*reader = (struct denial_reader){
		.is_open = true,
		.counts = open_pinned_map(GUARD_COUNTS_PIN, sizeof(__u64), false),
		.denials = open_pinned_map(GUARD_DENIALS_PIN, sizeof(struct guard_denial), false),
		.device = pin.st_dev,
		.inode = pin.st_ino,
	};
	if (reader->counts < 0 || reader->denials < 0)
		denials_close(reader);
	return reader->is_open;
}

void denials_close(struct denial_reader *reader)
{
	if (reader->is_open && reader->counts >= 0)
		close(reader->counts);
	if (reader->is_open && reader->denials >= 0)
		close(reader->denials);
	*reader = (struct denial_reader){ 0 };
}

void denials_skip(struct denial_reader *reader, uint64_t kept)
{
	uint64_t count = read_guard_count(reader->counts, COUNT_DENIALS);

	reader->taken = count > kept ? count - kept : 0;
}

/* The kernel's copy is not atomic, so it counts only if the next is the same. */
static bool read_slot(const struct denial_reader *reader, uint64_t number,
		      struct guard_denial *denial)
{
	__u32 slot = number % GUARD_DENIAL_SLOTS;
	struct guard_denial again;

	return !bpf_map_lookup_elem(reader->denials, &slot, denial) && denial->number == number &&
	       !bpf_map_lookup_elem(reader->denials, &slot, &again) &&
	       !memcmp(denial, &again, sizeof(again));
}

static void visit_denial(const struct guard_denial *denial, denial_callback *visit, void *context)
{
	char *unit = cgroup_unit(denial->cgroup), *container = cgroup_container(denial->cgroup);
	struct guard_denial_record record = {
		.record.type = &guard_denial_type,
		.action = guard_actions[denial->action % GUARD_ACTIONS].name,
		.route = NAME_FROM(routes, denial->route),
		.mode = denial->audit ? GUARD_AUDIT : GUARD_ENFORCE,
		.process = process_without_cgroup(&denial->actor),
	};

	record.process.cgroup = denial->on_cgroup_v1 ? "/" : denial->cgroup;
	record.process.unit = unit;
	record.process.container = container;
	add_actor_details(&record.process, &denial->details);
	visit(context, &denial->header, &record);
	free(unit);
	free(container);
}

int64_t denials_read(struct denial_reader *reader, bool last, denial_callback *visit, void *context)
{
	uint64_t count, lost = 0;
	struct guard_denial denial;

	if (!reader->is_open)
		return 0;
	count = read_guard_count(reader->counts, COUNT_DENIALS);
	if (count > reader->taken + GUARD_DENIAL_SLOTS) {
		lost = count - GUARD_DENIAL_SLOTS - reader->taken;
		reader->taken += lost;
	}
	for (; reader->taken < count; reader->taken++) {
		if (read_slot(reader, reader->taken + 1, &denial))
			visit_denial(&denial, visit, context);
		else if (last || reader->taken < reader->seen)
			lost++;
		else
			break;
	}
	reader->seen = count;
	return (int64_t)lost;
}
