// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "commands/tune/tuner.h"
#include "host/clock.h"
#include "probes/header.h"
#include "util/text.h"
#include "views/stdout.h"

static void emit(struct record *record)
{
	record->time_ns = host_clock_ns(CLOCK_BOOTTIME);
	record->wall_ns = clock_ns(CLOCK_REALTIME);
	json_output.take(&json_output, record);
}

void report_start(const struct tuner *tuner)
{
	struct header *header;

	if (!tuner->request->json)
		return;
	header = make_header(&(struct session_options){ .kind = "tune",
							.scope = tuner->request->scope,
							.command = tuner->request->command },
			     NULL, 0);
	header->interval_ns.known = false;
	emit(&header->record);
	record_free(header);
}

static void print_setting(const struct tune_setting *setting)
{
	struct num net_ns = setting->queue.net_ns;
	char *text = NULL;
	size_t size;
	FILE *line = must_have(open_memstream(&text, &size));

	if (net_ns.known && net_ns.value != netns_inode(0))
		fprintf(line, "in network namespace %" PRId64 ", ", net_ns.value);
	tune_setting_type.describe(&setting->record, line);
	fclose(line);
	print_inert(stdout, text);
	putchar('\n');
	free(text);
}

void report_changes(const struct tuner *tuner, const struct hash_map *changes, const char *action)
{
	hash_map_for_each(struct setting_change, change, changes) {
		struct tune_setting setting = target_record(&change->target);
		bool differs = !same_values(change->from, change->to);
		int count = change->target.kind == TARGET_DEVICE ? TUNE_IRQ_SUSPEND_TIMEOUT
								 : TARGET_VALUES;

		setting.action = differs || tuner->request->show ? action : "unchanged";
		for (int i = 0; i < count; i++) {
			enum tunable tunable = first_tunable(&change->target) + i;

			setting.values[tunable] = NUM(change->to.of[i]);
			setting.before[tunable] = NUM_IF(differs, change->from.of[i]);
		}
		if (tuner->request->json)
			emit(&setting.record);
		else
			print_setting(&setting);
	}
	flush_stdout(NULL);
}

void report_note(const struct tuner *tuner, const char *format, ...)
{
	va_list args;

	if (tuner->request->json)
		return;
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	flush_stdout(NULL);
}

int report_end(const struct tuner *tuner)
{
	struct end end = { .record.type = &end_type,
			   .lost = NUM(0),
			   .exit_status = tuner->command.exit_status };

	if (tuner->interrupted)
		end.stopped_by = "signal";
	else if (tuner->command.pid)
		end.stopped_by = "command";
	if (tuner->request->json)
		emit(&end.record);
	return flush_stdout(NULL);
}

struct text512 count_changes(const struct hash_map *changes)
{
	static const char *const nouns[TARGET_KINDS] = { "queue", "device", "epoll set" };
	int64_t counts[TARGET_KINDS] = { 0 };
	struct text512 all = { "" };

	hash_map_for_each(struct setting_change, change, changes)
		counts[change->target.kind] += !same_values(change->from, change->to);
	for (int kind = 0; kind < TARGET_KINDS; kind++)
		if (counts[kind])
			all = format_text("%s%s%s", all.text, *all.text ? " and " : "",
					  show_counted(counts[kind], nouns[kind]).text);
	return all;
}
