// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/clocksource.h"

#include <string.h>

#include "util/text.h"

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
	BOOLEAN(struct clock_source, log_read, 0,
		"whether the kernel log could be searched for that"),
};

static struct text512 tsc_rejection_cause(const struct clock_source *source)
{
	const char *log = source->log_read.value ? "is no longer in the log"
						 : "is in its log, which could not be read";

	if (source->tsc_rejection)
		return format_text("\"%s\"", source->tsc_rejection);
	if (list_has(source->parameters, " ", "tsc=unstable"))
		return format_text("it was booted with tsc=unstable, and its message %s", log);
	return format_text("its reason %s", log);
}

struct text512 choice_cause(const struct clock_source *source)
{
	if (same_text(source->chosen_by, "parameter"))
		return format_text("by the kernel parameter clocksource=%s", source->name);
	if (same_text(source->chosen_by, "sysfs"))
		return format_text("by a write to sysfs, over one that the kernel rates higher");
	if (same_text(source->chosen_by, "fallback"))
		return format_text("by the kernel, which gave up on the TSC: %s",
				   tsc_rejection_cause(source).text);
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

	if (source->chosen_by)
		lines[0] = format_text("chosen %s", choice_cause(source).text);
	if (source->virtual.known)
		lines[1] = platform_name(source);
	if (source->parameters)
		lines[2] = format_text("booted with %s", source->parameters);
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
	ACTOR_FIELDS(struct clock_source_change),
};

struct text512 switch_cause(const struct clock_source_change *change)
{
	if (!strcmp(change->cause, "watchdog") && change->detail)
		return format_text("by the clocksource watchdog (\"%s\")", change->detail);
	if (!strcmp(change->cause, "watchdog"))
		return format_text("by the clocksource watchdog");
	if (!change->process.pid.known)
		return format_text("for an unknown cause");
	return format_text("by %s through %s", actor_name(&change->process).text,
			   strcmp(change->cause, "kernel") ? change->cause : "a driver");
}

static void describe_change(const struct record *record, FILE *out)
{
	const struct clock_source_change *change = (const void *)record;

	fprintf(out, "%s -> %s, which the vDSO %s, %s", change->from ? change->from : "?",
		change->to, readability(change->vdso), switch_cause(change).text);
}

static void switch_source(struct record *lasting, const struct record *record)
{
	const struct clock_source_change *change = (const void *)record;
	struct clock_source *source = (void *)lasting;

	source->name = change->to;
	source->vdso = change->vdso;
	source->chosen_by = NULL;
	if (!strcmp(change->cause, "sysfs"))
		source->chosen_by = "sysfs";
	if (strcmp(change->cause, "watchdog") != 0)
		return;
	/* The list is from before the kernel withdrew the old one. */
	source->available = NULL;
	if (same_text(change->from, "tsc")) {
		source->chosen_by = "fallback";
		source->tsc_rejection = change->detail;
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
