// SPDX-License-Identifier: GPL-2.0-only
#include "commands/verify/verify.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "commands/verify/trials.h"
#include "host/clock.h"
#include "record/json.h"

static const struct {
	const struct rule *rule;
	void (*try)(struct trials *trials);
} plan[] = {
	{ &vdso_serves_fast_clocks_rule, try_fast_clocks },
	{ &timens_offset_applied_rule, try_offsets_applied },
	{ &timens_vdso_agrees_rule, try_vdso_agreement },
	{ &timens_offsets_frozen_rule, try_frozen_offsets },
	{ &suspension_holds_rule, try_suspension_holds },
	{ &suspension_resumes_rule, try_suspension_resumes },
	{ &suspension_bounded_rule, try_suspension_bounded },
	{ &stamps_ordered_rule, try_stamp_order },
	/* Last, since a broken kernel may not keep time afterwards. */
	{ &clock_continuous_rule, try_clocksource_switches },
};

int run_trials(int fd, bool disruptive)
{
	prctl(PR_SET_NAME, "slowpath-trials");
	/* Learn our own offsets before any child has others. */
	host_clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < ARRAY_SIZE(plan); i++) {
		struct trials trials = { .rule = plan[i].rule, .disruptive = disruptive };
		char *records = NULL;
		bool written;
		size_t size;

		/* In one write, so that an interrupted promise has no trials rather than some. */
		trials.out = must_have(open_memstream(&records, &size));
		plan[i].try(&trials);
		fclose(trials.out);
		written = write(fd, records, size) == (ssize_t)size;
		free(records);
		if (!written)
			return EXIT_CANNOT_RUN;
	}
	return EXIT_FINE;
}

static int pass_on(struct trial_feed *feed, struct record *trial, const struct record *end)
{
	trial->time_ns = end->time_ns;
	trial->wall_ns = end->wall_ns;
	return feed->stage.next->take(feed->stage.next, trial);
}

static int feed_line(struct trial_feed *feed, const char *line, const struct record *end,
		     bool *tried)
{
	struct json_line json = { 0 };
	char *problem = NULL;
	struct record *record = json_line_parse(&json, line, strlen(line))
					? record_from_json(&json, &problem)
					: NULL;
	int error = record ? pass_on(feed, record, end) : 0;

	for (size_t i = 0; record && i < ARRAY_SIZE(plan); i++)
		tried[i] |= same_text(record_text(record, "rule"), plan[i].rule->name);
	free(record);
	free(problem);
	json_line_release(&json);
	return error;
}

static int feed_trials(struct trial_feed *feed, const struct record *end)
{
	/*
	 * Opened again, as the writer shares this descriptor's position and may still be running.
	 */
	FILE *file = fopen(format_text("/proc/self/fd/%d", feed->fd).text, "re");
	bool tried[ARRAY_SIZE(plan)] = { false };
	char *line = NULL;
	size_t size = 0;
	int error = 0;

	while (!error && file && getline(&line, &size, file) > 0)
		error = feed_line(feed, line, end, tried);
	free(line);
	if (file)
		fclose(file);
	for (size_t i = 0; !error && i < ARRAY_SIZE(plan); i++) {
		struct promise_trial missing = {
			.record.type = &promise_trial_type,
			.rule = plan[i].rule->name,
			.trial = "anything",
			.unmeasured = "the run ended before these trials did",
			.remedy = "Run slowpath verify again, and let it finish.",
		};

		if (!tried[i])
			error = pass_on(feed, &missing.record, end);
	}
	return error;
}

static int take(struct sink *sink, const struct record *record)
{
	struct trial_feed *feed = container_of(sink, struct trial_feed, stage.sink);
	int error = record->type == &end_type ? feed_trials(feed, record) : 0;
	int next_error = feed->stage.next->take(feed->stage.next, record);

	return error ? error : next_error;
}

static int flush(struct sink *sink)
{
	return sink_flush(container_of(sink, struct stage, sink)->next);
}

int trial_feed_init(struct trial_feed *feed)
{
	*feed = (struct trial_feed){ .stage.sink = { take, flush },
				     .fd = memfd_create("trials", 0) };
	return feed->fd < 0 ? fail(EIO, "cannot create a file in memory: %s", strerror(errno)) : 0;
}
