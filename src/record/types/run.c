// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/run.h"

#include <inttypes.h>
#include <string.h>

#include "util/units.h"

const char *header_kind(const struct header *header)
{
	return header->kind ? header->kind : "trace";
}

static const struct field header_fields[] = {
	FIELD(struct header, format, REQUIRED, "version of the recording format: 1"),
	FIELD(struct header, version, 0, "version of slowpath"),
	FIELD(struct header, kind, 0,
	      "the command that watched the host, such as `trace`, `verify` or `doctor`"),
	FIELD(struct header, arch, 0, "the host's architecture: `x86_64`"),
	FIELD(struct header, kernel, 0, "kernel release"),
	FIELD(struct header, boot_id, 0, "the boot that `time_ns` counts from"),
	FIELD(struct header, host, 0, "host name"),
	FIELD(struct header, command, 0, "the command after `--`"),
	FIELD(struct header, duration_ns, 0, "how long the run was to last"),
	FIELD(struct header, interval_ns, 0, "how often counts are reported"),
	FIELD(struct header, scope, 0,
	      "the `pid`, `comm`, `cgroup`, `unit`, `container` and `interface` options given"),
	BOOLEAN(struct header, without_descendants, 0,
		"it was recorded by 0.1.0 with `--pid`, which then left out the processes' descendants"),
	BOOLEAN(struct header, sees_guard, 0,
		"slowpath could look for a guard, so a run with no `guard.state` record had none"),
	FIELD(struct header, probes, REQUIRED,
	      "for each probe: `attach`, its weakest mechanism; `signals`, the mechanism of each signal, or `missing` or `absent`; `limits`, what it cannot see; `refused`, why a better source was not used; `optional`, if it runs only when asked for"),
};

const struct record_type header_type = {
	.name = "header",
	.help = "The first record. The state found at start follows it.",
	RECORD_LAYOUT(struct header, header_fields),
};

static const struct field match_fields[] = {
	BOOLEAN(struct filter_match, matched, REQUIRED, "whether any process matched every option"),
	FIELD(struct filter_match, nearest, 0,
	      "the first option that no process matched, with the nearest value that was found"),
};

static void describe_match(const struct record *record, FILE *out)
{
	const struct filter_match *match = (const void *)record;

	if (!match->matched.value && match->nearest)
		fprintf(out, "no process matches the filter so far; the nearest match is %s",
			match->nearest);
}

const struct record_type filter_match_type = {
	.name = "filter.match",
	.help = "Written when options filter processes: whether the filter matched a process that was running at the start, or one in the recording being filtered.",
	RECORD_LAYOUT(struct filter_match, match_fields),
	.describe = describe_match,
	.lasts = UNTIL_REPLACED,
	.identity = "",
};

static const struct field late_fields[] = {
	FIELD(struct late_interval, length_ns, REQUIRED, "the time that they cover"),
};

const struct record_type late_interval_type = {
	.name = "interval.late",
	.help = "slowpath was delayed, so the counts that follow cover more than one interval.",
	RECORD_LAYOUT(struct late_interval, late_fields),
};

static const struct field loss_fields[] = {
	FIELD(struct loss, signals, REQUIRED | KEY,
	      "comma-separated probes (`vdso`) or signals (`vdso.calls`) that may have lost events"),
	FIELD(struct loss, cause, REQUIRED | KEY,
	      "`preempted` (the kernel skipped a BPF program), `ring_full`, `map_full`, `ftrace_off` (fentry programs were silenced), `unwatched` (a hook was attached late), `traced` (a ptrace tracer may have answered clock calls), `names_flood` (too many new processes ended to name each), `log_unread` (a clocksource switch may have been undone between polls), `cgroup_unnamed` (a split may or may not be a container's), `overwritten` (the guard's denials came faster than they were read), `guard_changed` (a guard came and went between polls), in a flight recording `history_full`, or under a filter `cgroup_unknown` and `parent_unknown`"),
	COUNTER(struct loss, count, REQUIRED, "slowpath_events_lost_total", "events lost, at most"),
};

static const struct loss_cause causes[] = {
	{ "preempted", "the kernel skips a BPF program while a task is preempted inside it" },
	{ "ring_full", "the ring buffer was full" },
	{ "map_full", "a map was full" },
	{ "history_full", "the history of slowpath serve was full",
	  "Raise --history-size, or shorten --window." },
	{ "ftrace_off", "the sysctl kernel.ftrace_enabled was 0, which silences fentry programs",
	  "Set kernel.ftrace_enabled to 1, or run with --attach tracepoint." },
	{ "unwatched",
	  "a new seccomp filter may have refused clock calls before its hook was attached",
	  "Run again once the workload has started." },
	{ "traced",
	  "a ptrace tracer may have answered clock calls, in a way that does not show which",
	  "Run the workload without its tracer, or have the tracer take SIGCHLD and stop each call as it returns." },
	{ "names_flood",
	  "processes with new names or cgroups ended faster than they could be reported",
	  "Narrow the run with --cgroup or --comm, or judge the rule without a scope." },
	{ "log_unread",
	  "a clocksource was requested but never seen in use, and only the kernel log would show a switch that was soon undone",
	  "Give slowpath CAP_SYSLOG." },
	{ "cgroup_unnamed",
	  "some processes differ in their time offsets, in a cgroup whose name could not be read",
	  "Run again with a shorter --interval, which makes room for the names of new cgroups." },
	{ "overwritten", "the guard's denials came faster than they were read" },
	{ "guard_changed", "the guard was changed more than once between two polls",
	  "Run again while the guard is left alone." },
	{ "cgroup_unknown", "some records have no cgroup, so the filter may or may not cover them",
	  "Filter by --comm or --pid, or judge the whole recording." },
	{ "parent_unknown",
	  "the recording does not show whether some processes descend from those that --pid lists",
	  "Filter by --unit, --container or --comm, or give --pid to a live run." },
};

const struct loss_cause *loss_cause_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (!strcmp(causes[i].name, name))
			return &causes[i];
	return NULL;
}

static void describe_loss(const struct record *record, FILE *out)
{
	const struct loss *loss = (const void *)record;
	const struct loss_cause *cause = loss_cause_named(loss->cause);

	fprintf(out, "up to %s lost from %s: %s", show_counted(loss->count.value, "event").text,
		loss->signals, cause ? cause->why : loss->cause);
}

const struct record_type loss_type = {
	.name = "loss",
	.help = "Events dropped in an interval.",
	RECORD_LAYOUT(struct loss, loss_fields),
	.summary = SUMMARY_TOTALS,
	.describe = describe_loss,
};

static void cut_at_last(char *text, const char *part)
{
	char *last = NULL;

	for (; (text = strstr(text, part)); text++)
		last = text;
	if (last)
		*last = '\0';
}

struct text512 verdict_key(const struct verdict *verdict)
{
	struct text512 subject;

	if (verdict->key)
		return format_text("%s", verdict->key);
	subject = format_text("%s", verdict->subject);
	cut_at_last(subject.text, " (pid ");
	cut_at_last(subject.text, " (NAPI ");
	return format_text("%s: %s", verdict->rule, subject.text);
}

static const struct field verdict_fields[] = {
	FIELD(struct verdict, rule, REQUIRED, "the rule's name"),
	FIELD(struct verdict, subject, REQUIRED, "what was judged"),
	FIELD(struct verdict, key, 0,
	      "the rule and what it judged, in words that are the same from run to run; no two verdicts of a run share one"),
	FIELD(struct verdict, result, REQUIRED, "`pass`, `fail`, `unknown` or `skip`"),
	FIELD(struct verdict, reason, REQUIRED, "what was seen"),
	FIELD(struct verdict, remedy, 0, "what to do about it"),
	FIELD(struct verdict, evidence, 0, "the figures behind the reason"),
	FIELD(struct verdict, filter, 0, "the options that narrowed the run, as they are typed"),
	FIELD(struct verdict, severity, 0,
	      "`warning` if the policy made the rule one, so that it leaves the exit status alone"),
	FIELD(struct verdict, policy_line, 0, "the line of the policy's entry that gave it"),
};

const struct record_type verdict_type = {
	.name = "verdict",
	.help = "One rule's judgement of one subject. Verdicts come just before the end, worst first.",
	RECORD_LAYOUT(struct verdict, verdict_fields),
};

bool end_is_damaged(const struct end *end)
{
	return end->missing_records.value || end->extra_records.value ||
	       end->missing_losses.value || end->altered.value;
}

bool end_is_cut_short(const struct end *end)
{
	return end->truncated.value || same_text(end->stopped_by, "error") || end_is_damaged(end);
}

bool was_stopped_early(const struct header *header, const struct end *end)
{
	return same_text(end->stopped_by, "signal") &&
	       (header->command || header->duration_ns.known);
}

struct text512 end_flaw(const struct end *end)
{
	if (end->missing_records.value)
		return format_text("missing %s",
				   show_counted(end->missing_records.value, "record").text);
	if (end->extra_records.value)
		return format_text("longer by %s than when it was written",
				   show_counted(end->extra_records.value, "record").text);
	if (end->missing_losses.value)
		return format_text("missing the loss records for %s",
				   show_counted(end->missing_losses.value, "lost event").text);
	return format_text(end->altered.value ? "not as it was written" : "cut short");
}

const char *end_flaw_remedy(const struct end *end)
{
	return end_is_damaged(end)
		       ? "Use the file as slowpath wrote it, or record again. To judge a part of it, give check --input a filter such as --comm."
		       : "Record again, and end the run with Ctrl-C, SIGTERM or --duration.";
}

static const struct field end_fields[] = {
	FIELD(struct end, lost, 0, "the total of all `loss` records"),
	FIELD(struct end, duration_ns, 0, "time since the header"),
	FIELD(struct end, stopped_by, 0, "`command`, `duration`, `signal` or `error`"),
	FIELD(struct end, exit_status, 0,
	      "the command's exit status, or 128 plus the signal that killed it; absent if it was still running"),
	BOOLEAN(struct end, truncated, 0,
		"the recording was cut short, and this record was added in place of its missing end"),
	FIELD(struct end, records, 0, "how many records come before this one, apart from verdicts"),
	FIELD(struct end, checksum, 0, "a checksum of those records' types and whole numbers"),
	FIELD(struct end, missing_records, 0,
	      "how many records were missing when this recording, or one that it was made from, was read"),
	FIELD(struct end, extra_records, 0, "how many records too many there were then"),
	FIELD(struct end, missing_losses, 0,
	      "how much of `lost` no `loss` record accounted for then"),
	BOOLEAN(struct end, altered, 0,
		"the number of records was right then, but their checksum was wrong"),
};

const struct record_type end_type = {
	.name = "end",
	.help = "The last record.",
	RECORD_LAYOUT(struct end, end_fields),
};
