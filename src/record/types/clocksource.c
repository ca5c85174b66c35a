// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/clocksource.h"

#include <string.h>

#include "record/tsc_rejection.h"
#include "util/text.h"

#define TSC_LOG_HELP "the log's lines with the measurements behind a rejection of the TSC"

/* Not ACTOR_FIELDS: the record is about the host, and must not count as a sight of the process. */
#define SWITCHER_FIELD(name, member)                                      \
	FIELD_AS("switch_" name, struct clock_source, switcher.member, 0, \
		 "that switch's `" name "`", NULL)

static const char *readability(struct num vdso)
{
	if (!vdso.known)
		return "may or may not read";
	return vdso.value ? "can read" : "cannot read";
}

static const struct field source_fields[] = {
	FIELD(struct clock_source, name, REQUIRED, "the current clocksource"),
	BOOLEAN_GAUGE(struct clock_source, vdso, 0, "slowpath_clocksource_vdso",
		      "whether the vDSO can read it"),
	FIELD(struct clock_source, available, 0, "the available clocksources, space-separated"),
	BOOLEAN(struct clock_source, virtual, 0, "whether the CPU reports a hypervisor"),
	FIELD(struct clock_source, hypervisor, 0,
	      "`kvm`, `xen`, `hyperv`, `vmware`, or `qemu` for its software emulation"),
	BOOLEAN(struct clock_source, invariant_tsc, 0,
		"whether the CPU promises a TSC that runs at one rate and never stops"),
	FIELD(struct clock_source, chosen_by, 0,
	      "`rating` (the best available), `fallback` (the best left without the TSC), `parameter` or `sysfs`"),
	FIELD(struct clock_source, parameters, 0, "the kernel parameters that affect clock reads"),
	FIELD(struct clock_source, tsc_rejection, 0,
	      "the kernel log's reason for distrusting the TSC"),
	FIELD(struct clock_source, tsc_log, 0, TSC_LOG_HELP),
	BOOLEAN(struct clock_source, log_read, 0,
		"whether the kernel log could be searched for that"),
	FIELD(struct clock_source, switched_from, 0,
	      "in a flight recording, the `from` of the earlier switch that selected it"),
	FIELD(struct clock_source, switch_cause, 0, "that switch's `cause`"),
	FIELD(struct clock_source, switch_detail, 0, "that switch's `detail`"),
	SWITCHER_FIELD("pid", pid),
	SWITCHER_FIELD("ns_pid", ns_pid),
	SWITCHER_FIELD("parent_pid", parent_pid),
	SWITCHER_FIELD("started_ns", started_ns),
	SWITCHER_FIELD("comm", comm),
	SWITCHER_FIELD("cgroup", cgroup),
	SWITCHER_FIELD("unit", unit),
	SWITCHER_FIELD("container_id", container),
	SWITCHER_FIELD("workload", workload),
	SWITCHER_FIELD("exe", exe),
	SWITCHER_FIELD("uid", uid),
	SWITCHER_FIELD("user", user),
	SWITCHER_FIELD("parent_comm", parent_comm),
};

/* Unbinding the TSC takes it off the list too, and the kernel logs no complaint of that. */
static struct text512 why_without_tsc(const struct clock_source *source)
{
	const char *log = source->log_read.value ? "is no longer in the log"
						 : "is in its log, which could not be read";

	if (source->tsc_rejection)
		return format_text("gave up on the TSC: \"%s\"", source->tsc_rejection);
	if (list_has(source->parameters, " ", "tsc=unstable"))
		return format_text(
			"gave up on the TSC: it was booted with tsc=unstable, and its message %s",
			log);
	if (same_text(source->switch_cause, "watchdog"))
		return format_text("gave up on the TSC: its reason %s", log);
	return format_text(
		"does not offer the TSC: either a process unbound it, or the kernel rejected it and its reason %s",
		log);
}

struct text512 choice_cause(const struct clock_source *source)
{
	if (same_text(source->chosen_by, "parameter"))
		return format_text("by the kernel parameter clocksource=%s", source->name);
	if (same_text(source->chosen_by, "sysfs"))
		return format_text("by a write to sysfs, over one that the kernel rates higher");
	if (same_text(source->chosen_by, "fallback"))
		return format_text("by the kernel, which %s", why_without_tsc(source).text);
	return format_text("by the kernel, as the best available");
}

const char *paravirtual_on_offer(const struct clock_source *source)
{
	static const char *const names[] = { "kvm-clock", "xen", "hyperv_clocksource_tsc_page" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (list_has(source->available, " ", names[i]))
			return names[i];
	return NULL;
}

struct text512 platform_name(const struct clock_source *source)
{
	static const char *const guests[][2] = {
		{ "kvm", "a KVM guest" },
		{ "xen", "a Xen guest" },
		{ "hyperv", "a Hyper-V guest" },
		{ "vmware", "a VMware guest" },
		{ "qemu", "a guest that QEMU emulates" },
	};
	const char *paravirtual = paravirtual_on_offer(source);
	struct text512 name = format_text("%s", source->virtual.value ? "a guest" : "bare metal");

	for (size_t i = 0; i < ARRAY_SIZE(guests); i++)
		if (same_text(source->hypervisor, guests[i][0]))
			name = format_text("%s", guests[i][1]);
	if (source->virtual.value)
		name = format_text("%s, with %s", name.text,
				   paravirtual ? paravirtual : "no paravirtual clock");
	if (!source->invariant_tsc.known)
		return name;
	return format_text("%s; the TSC is %sinvariant", name.text,
			   source->invariant_tsc.value ? "" : "not ");
}

static void describe_source(const struct record *record, FILE *out)
{
	const struct clock_source *source = (const void *)record;

	fprintf(out, "%s, which the vDSO %s", source->name, readability(source->vdso));
	if (source->available)
		fprintf(out, " (available: %s)", source->available);
}

static void source_details(const struct record *record, struct text512 lines[MAX_DETAIL_LINES])
{
	const struct clock_source *source = (const void *)record;
	struct tsc_rejection rejection = read_tsc_rejection(source);

	if (source->chosen_by)
		lines[0] = format_text("chosen %s", choice_cause(source).text);
	/* If reads are slow, the finding says this. */
	if (source->vdso.value || !source->vdso.known)
		lines[1] = explain_tsc_rejection(&rejection);
	if (source->virtual.known)
		lines[2] = platform_name(source);
	if (source->parameters)
		lines[3] = format_text("booted with %s", source->parameters);
}

const struct record_type clock_source_type = {
	.name = "clock.source",
	.help = "The clocksource at start.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_source, source_fields),
	.describe = describe_source,
	.lasts = UNTIL_REPLACED,
	.labels = "name",
	.metric = "slowpath_clocksource_info",
	.metric_help = "1 for the current clocksource",
	.views = { .topic = TOPIC_CLOCKSOURCE, .details = source_details },
};

static const struct field change_fields[] = {
	FIELD(struct clock_source_change, from, 0, "the old clocksource"),
	FIELD(struct clock_source_change, to, REQUIRED, "the new one"),
	BOOLEAN(struct clock_source_change, vdso, 0, "whether the vDSO can read the new one"),
	FIELD(struct clock_source_change, cause, REQUIRED,
	      "`sysfs`, `unbind`, `watchdog` (which also acts on a clocksource marked unstable), `kernel` (a driver came or went) or `unknown`"),
	FIELD(struct clock_source_change, detail, 0,
	      "the kernel log's reason for distrusting the old one"),
	FIELD(struct clock_source_change, tsc_log, 0, TSC_LOG_HELP),
	ACTOR_FIELDS(struct clock_source_change),
};

static struct text512 switch_cause(const char *cause, const char *detail,
				   const struct process *actor)
{
	if (!strcmp(cause, "watchdog") && detail)
		return format_text("by the clocksource watchdog (\"%s\")", detail);
	if (!strcmp(cause, "watchdog"))
		return format_text("by the clocksource watchdog");
	if (!actor->pid.known)
		return format_text("for an unknown cause");
	return format_text("by %s through %s", actor_name(actor).text,
			   strcmp(cause, "kernel") ? cause : "a driver");
}

struct text512 selection_cause(const struct clock_source *source)
{
	return switch_cause(source->switch_cause, source->switch_detail, &source->switcher);
}

static void describe_change(const struct record *record, FILE *out)
{
	const struct clock_source_change *change = (const void *)record;

	fprintf(out, "%s -> %s, which the vDSO %s, %s", change->from ? change->from : "?",
		change->to, readability(change->vdso),
		switch_cause(change->cause, change->detail, &change->process).text);
}

static void switch_source(struct record *lasting, const struct record *record)
{
	const struct clock_source_change *change = (const void *)record;
	struct clock_source *source = (void *)lasting;

	source->name = change->to;
	source->vdso = change->vdso;
	source->switched_from = change->from;
	source->switch_cause = change->cause;
	source->switch_detail = change->detail;
	source->switcher = change->process;
	source->chosen_by = strcmp(change->cause, "sysfs") ? NULL : "sysfs";
	/* The list is from before the old one was withdrawn. A clock.source_list will follow. */
	if (list_has("watchdog unbind", " ", change->cause))
		source->available = NULL;
	if (strcmp(change->cause, "watchdog") != 0 ||
	    !list_has("tsc tsc-early", " ", change->from ? change->from : "?"))
		return;
	if (!list_has("tsc tsc-early", " ", change->to))
		source->chosen_by = "fallback";
	if (change->detail) {
		source->tsc_rejection = change->detail;
		source->tsc_log = change->tsc_log;
	}
}

const struct record_type clock_source_change_type = {
	.name = "clock.source_change",
	.help = "A clocksource switch, with the process that asked for it, if any did.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_source_change, change_fields),
	.summary = SUMMARY_COUNT,
	.noun = "clocksource change",
	.describe = describe_change,
	.amend = switch_source,
	.amends = &clock_source_type,
	.labels = "from to cause",
	.metric = "slowpath_clocksource_changes_total",
	.metric_help = "switches of the clocksource",
};

static const struct field list_fields[] = {
	FIELD(struct clock_source_list, available, REQUIRED,
	      "the available clocksources, space-separated"),
	FIELD(struct clock_source_list, tsc_rejection, 0,
	      "the kernel log's reason for distrusting the TSC, if it gave one during the run"),
	FIELD(struct clock_source_list, tsc_log, 0, TSC_LOG_HELP),
};

static void describe_list(const struct record *record, FILE *out)
{
	const struct clock_source_list *list = (const void *)record;

	fprintf(out, "the kernel now offers %s", list->available);
	if (list->tsc_rejection)
		fprintf(out, " (\"%s\")", list->tsc_rejection);
}

static void replace_list(struct record *lasting, const struct record *record)
{
	const struct clock_source_list *list = (const void *)record;
	struct clock_source *source = (void *)lasting;

	/* Only a recording that has been edited lacks the clock.source before this. */
	if (!source->name)
		source->name = "unknown";
	source->available = list->available;
	if (list->tsc_rejection) {
		source->tsc_rejection = list->tsc_rejection;
		source->tsc_log = list->tsc_log;
	}
}

const struct record_type clock_source_list_type = {
	.name = "clock.source_list",
	.help = "The available clocksources, at the end of an interval in which they changed.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_source_list, list_fields),
	.describe = describe_list,
	.amend = replace_list,
	.amends = &clock_source_type,
};
