// SPDX-License-Identifier: GPL-2.0-only
#include "commands/doctor/scan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/arch.h"
#include "host/clock.h"
#include "host/clocksource.h"
#include "host/platform.h"
#include "host/tree.h"
#include "probes/guard/state.h"
#include "record/listed_probes.h"
#include "record/types/run.h"

void scan_emit(struct host_scan *scan, const struct record_type *type, struct record *record)
{
	int error;

	*record = (struct record){ type, host_clock_ns(CLOCK_BOOTTIME), clock_ns(CLOCK_REALTIME) };
	error = scan->sink->take(scan->sink, record);
	scan->error = scan->error ? scan->error : error;
}

void scan_omit(struct host_scan *scan, const char *what, const char *why, ...)
{
	struct host_omission omission = { .what = what };
	va_list args;
	char *text;

	va_start(args, why);
	omission.why = text = xvasprintf(why, args);
	va_end(args);
	scan_emit(scan, &host_omission_type, &omission.record);
	free(text);
}

/* A copy's header must not carry the names of the machine that reads it. */
static void name_copied_host(struct header *header, const char *root)
{
	const struct {
		const char **field, *file;
	} names[] = {
		{ &header->kernel, "osrelease" },
		{ &header->host, "hostname" },
		{ &header->boot_id, "random/boot_id" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		free((char *)*names[i].field);
		*names[i].field = tree_text(root, "/proc/sys/kernel/%s", names[i].file);
	}
	header->sees_guard = NUM(false);
}

static void scan_clocksource(struct host_scan *scan, struct clock_source *source)
{
	scan_emit(scan, &clock_source_type, &source->record);
	if (!source->log_read.value)
		scan_omit(scan, "the kernel log", "%s",
			  tree_is_live(scan->root) ? "reading it needs CAP_SYSLOG"
						   : "the copy has no var/log/dmesg");
	if (tree_is_live(scan->root)) {
		struct host_read_cost cost = measure_read_cost();

		cost.emulated = NUM(cpu_is_emulated());
		scan_emit(scan, &host_read_cost_type, &cost.record);
	} else {
		scan_omit(scan, "the cost of a read, the clock's rate, NTP state and PTP offsets",
			  "they are measured on a running host");
	}
}

static void scan_guard(struct host_scan *scan)
{
	struct guard_state *state = read_guard_state(NULL);

	if (!same_text(state->mode, GUARD_OFF))
		scan_emit(scan, &guard_state_type, &state->record);
	record_free(state);
}

static void scan_parts(struct host_scan *scan, struct clock_source *source,
		       const struct probe_trial *trial)
{
	struct end end = { .lost = NUM(0) };

	scan_emit(scan, &header_type, &trial->header->record);
	scan_clocksource(scan, source);
	scan_processes(scan, same_text(header_signal(trial->header, "timens.members"), "scan"));
	scan_synchronisation(scan, trial);
	if (tree_is_live(scan->root))
		scan_guard(scan);
	hash_map_for_each(struct record *, record, &trial->records) {
		const struct timens_offsets *offsets = RECORD_AS(timens_offsets, *record);

		if (offsets &&
		    hash_map_find(&scan->namespaces_seen, &offsets->time.ns.value, sizeof(int64_t)))
			continue;
		if ((*record)->type == &loss_type)
			end.lost.value += record_number(*record, "count").value;
		scan_emit(scan, (*record)->type, *record);
	}
	if (!same_text(header_signal(trial->header, "napi.instances"), "scan"))
		scan_queues(scan);
	if (trial->obstacle)
		scan_omit(scan, "the probes, epoll sets and split containers", "%s",
			  trial->obstacle);
	scan_emit(scan, &end_type, &end.record);
}

int scan_host(const char *root, const struct session_options *options, struct sink *sink)
{
	struct host_scan scan = { .root = root, .sink = sink };
	struct clock_source *source = examine_clocksource(root);
	struct probe_trial trial = { 0 };

	if (!source)
		return fail(ENOENT,
			    "cannot read %s" CLOCKSOURCE_DIRECTORY "/current_clocksource: %s; %s",
			    root, strerror(errno),
			    tree_is_live(root)
				    ? "mount /sys"
				    : "--root takes a directory that holds copies of sys and proc");
	try_probes(root, options, &trial);
	if (!tree_is_live(root))
		name_copied_host(trial.header, root);
	scan_parts(&scan, source, &trial);

	hash_map_clear(&scan.daemons, record_free_at);
	hash_map_clear(&scan.namespaces_seen, NULL);
	free_probe_trial(&trial);
	record_free(source);
	return scan.error ? scan.error : sink_flush(sink);
}
