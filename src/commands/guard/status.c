// SPDX-License-Identifier: GPL-2.0-only
#include "commands/guard/status.h"

#include <ctype.h>
#include <stdlib.h>

#include "commands/guard/pinning.h"
#include "host/clock.h"
#include "host/workloads.h"
#include "probes/guard/denials.h"
#include "probes/guard/pins.h"
#include "probes/guard/state.h"
#include "util/units.h"
#include "views/stdout.h"
#include "views/text.h"

#define DENIALS_SHOWN 10

static void print_state(const struct guard_state *state)
{
	char *story = describe_record(&state->record);

	print_line("%c%s.", toupper((unsigned char)*story), story + 1);
	for (enum guard_action action = 0; state->policy && action < GUARD_ACTIONS; action++)
		print_line("  %s", show_permission(&state->lists, action).text);
	if (state->fault)
		print_line("Fix: %s", guard_fault_remedy(state));
	free(story);
}

static int print_denial(struct sink *sink, const struct record *record)
{
	char *story = describe_record(record);

	print_line("  %s ago, %s",
		   show_elapsed(host_clock_ns(CLOCK_BOOTTIME) - record->time_ns).text, story);
	free(story);
	return 0;
}

static void pass_on(void *context, const struct event_header *when,
		    struct guard_denial_record *denial)
{
	struct sink *sink = context;

	denial->record.time_ns = (int64_t)when->boot_ns;
	denial->record.wall_ns = (int64_t)when->tai_ns - tai_offset_ns();
	sink->take(sink, &denial->record);
}

static void show_denials(bool json)
{
	struct sink text = { print_denial };
	struct denial_reader reader = { 0 };
	struct workload_namer namer;
	int64_t count;

	if (!denials_open(&reader))
		return;
	count = (int64_t)read_guard_count(reader.counts, COUNT_DENIALS);
	if (count && !json)
		print_line("%s since boot%s:", show_counted(count, "denial").text,
			   count > DENIALS_SHOWN ? ", of which these are the latest" : "");
	denials_skip(&reader, json ? GUARD_DENIAL_SLOTS : DENIALS_SHOWN);
	workload_namer_init(&namer, "", json ? &json_output : &text);
	denials_read(&reader, true, pass_on, &namer.sink);
	workload_namer_release(&namer);
	denials_close(&reader);
}

enum exit_status show_guard(bool json, bool with_denials)
{
	struct guard_state *found = read_guard_state(NULL), state = *found;
	enum exit_status status;

	if (same_text(state.mode, GUARD_OFF) && !guard_would_be_seen())
		state = (struct guard_state){ .mode = GUARD_UNKNOWN,
					      .fault = "unreadable",
					      .detail = "this /run may not be the host's" };
	state.record = (struct record){ &guard_state_type, host_clock_ns(CLOCK_BOOTTIME),
					clock_ns(CLOCK_REALTIME) };
	status = !state.enforcing.known	 ? EXIT_UNKNOWN
		 : state.enforcing.value ? EXIT_FINE
					 : EXIT_RULE_FAILED;
	if (json)
		json_output.take(&json_output, &state.record);
	else
		print_state(&state);
	if (with_denials)
		show_denials(json);
	if (guard_was_interrupted()) {
		log_warning(
			"a slowpath guard was killed, and its programs may deny calls too; load the policy again, or use --off");
		status = EXIT_RULE_FAILED;
	}
	record_free(found);
	return flush_stdout(NULL) ? EXIT_CANNOT_RUN : status;
}
