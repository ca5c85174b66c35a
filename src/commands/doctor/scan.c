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
#include "record/types/run.h"

void survey_emit(struct survey *survey, const struct record_type *type, struct record *record)
{
	int error;

	*record = (struct record){ type, host_clock_ns(CLOCK_BOOTTIME), clock_ns(CLOCK_REALTIME) };
	error = survey->sink->take(survey->sink, record);
	survey->error = survey->error ? survey->error : error;
}

void survey_omit(struct survey *survey, const char *what, const char *why, ...)
{
	struct host_omission omission = { .what = what };
	va_list args;
	char *text;

	va_start(args, why);
	omission.why = text = xvasprintf(why, args);
	va_end(args);
	survey_emit(survey, &host_omission_type, &omission.record);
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
}

static void survey_clocksource(struct survey *survey, struct clock_source *source)
{
	survey_emit(survey, &clock_source_type, &source->record);
	if (!source->log_read.value)
		survey_omit(survey, "the kernel log", "%s",
			    tree_is_live(survey->root) ? "reading it needs CAP_SYSLOG"
						       : "the copy has no var/log/dmesg");
	if (tree_is_live(survey->root)) {
		struct host_read_cost cost = measure_read_cost();

		cost.emulated = NUM(cpu_is_emulated());
		survey_emit(survey, &host_read_cost_type, &cost.record);
	} else {
		survey_omit(survey, "the cost of a read, NTP state and PTP offsets",
			    "they are measured on a running host");
	}
}

static void survey_host(struct survey *survey, struct clock_source *source,
			const struct probe_trial *trial)
{
	struct end end = { .lost = NUM(0) };

	survey_emit(survey, &header_type, &trial->header->record);
	survey_clocksource(survey, source);
	survey_processes(survey, same_text(header_signal(trial->header, "timens.members"), "scan"));
	survey_synchronisation(survey);
	table_for_each(struct record *, record, &trial->records) {
		const struct timens_offsets *offsets = RECORD_AS(timens_offsets, *record);

		if (offsets &&
		    table_find(&survey->namespaces_seen, &offsets->time.ns.value, sizeof(int64_t)))
			continue;
		if ((*record)->type == &loss_type)
			end.lost.value += record_number(*record, "count").value;
		survey_emit(survey, (*record)->type, *record);
	}
	if (!same_text(header_signal(trial->header, "napi.instances"), "scan"))
		survey_queues(survey);
	if (trial->obstacle)
		survey_omit(survey, "the probes, epoll sets and split containers", "%s",
			    trial->obstacle);
	survey_emit(survey, &end_type, &end.record);
}

int run_survey(const char *root, const struct session_options *options, struct sink *sink)
{
	struct survey survey = { .root = root, .sink = sink };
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
	survey_host(&survey, source, &trial);

	table_clear(&survey.daemons, record_free_at);
	table_clear(&survey.namespaces_seen, NULL);
	free_probe_trial(&trial);
	record_free(source);
	return survey.error ? survey.error : sink_flush(sink);
}
