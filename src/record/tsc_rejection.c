// SPDX-License-Identifier: GPL-2.0-only
#include "record/tsc_rejection.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"

/* The watchdog checks twice a second, and the kernel itself distrusts a check this late. */
#define LATE_CHECK_NS NSEC_PER_SEC

/* Reading the log */

static enum tsc_cause cause_in(const char *complaint)
{
	static const struct {
		const char *words;
		enum tsc_cause cause;
	} wordings[] = {
		{ "due to boot parameter", TSC_BOOT_PARAMETER },
		{ "check_tsc_sync_source failed", TSC_OUT_OF_STEP_AT_BOOT },
		{ "due to inter CPU skew", TSC_OUT_OF_STEP },
		{ "TSCs unsynchronized", TSC_NOT_CONSTANT },
		{ "due to cpufreq changes", TSC_FOLLOWS_CPU_FREQUENCY },
		{ "TSC halts in idle", TSC_HALTS_IN_IDLE },
		{ "TSC halt in AMD C1E", TSC_HALTS_IN_C1E },
		{ "running on Hyper-V", TSC_ON_HYPERV },
		{ "KVM discovered backwards TSC", TSC_RESET_UNDER_KVM },
		{ "the skew is too large", TSC_SKEW },
		{ "due to frequency skew", TSC_SKEW },
		{ "read-back delay", TSC_DELAYED_READ },
		{ "due to clocksource watchdog", TSC_WATCHDOG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wordings); i++)
		if (strstr(complaint, wordings[i].words))
			return wordings[i].cause;
	return TSC_CAUSE_UNKNOWN;
}

static struct num number_after(const char *text, const char *words)
{
	const char *at = strstr(text, words);
	long long number;

	if (!at || !isdigit((unsigned char)at[strlen(words)]))
		return (struct num){ 0 };
	errno = 0;
	number = strtoll(at + strlen(words), NULL, 10);
	return NUM_IF(!errno, number);
}

/* The reference's name is the word that ends where these words start. */
static bool name_reference(struct tsc_rejection *rejection, const char *text, const char *words)
{
	const char *end = strstr(text, words), *start = end;

	if (!end)
		return false;
	while (start > text && !strchr(" '", start[-1]))
		start--;
	if (end - start < (ptrdiff_t)sizeof(rejection->reference))
		snprintf(rejection->reference, sizeof(rejection->reference), "%.*s",
			 (int)(end - start), start);
	return true;
}

/*
 * Linux 5.10:  'hpet' wd_now: 5c1e wd_last: 4a02 mask: ffffffff
 * Linux 6:     'hpet' wd_nsec: 499812000 wd_now: ...      'tsc' cs_nsec: 512004113 cs_now: ...
 * and by 6.12: Clocksource 'tsc' skewed 12192113 ns (12 ms) over watchdog 'hpet' interval of ...
 * Linux 7:     Watchdog hpet interval: 499812000ns        Clocksource tsc interval: 512004113ns
 */
static void read_line(struct tsc_rejection *rejection, const char *line)
{
	if (name_reference(rejection, line, "' wd_nsec: ")) {
		rejection->reference_ns = number_after(line, "wd_nsec: ");
	} else if (strstr(line, "' cs_nsec: ")) {
		rejection->tsc_ns = number_after(line, "cs_nsec: ");
	} else if (strstr(line, "Watchdog ") == line &&
		   name_reference(rejection, line, " interval: ")) {
		rejection->reference_ns = number_after(line, "interval: ");
	} else if (strstr(line, "Clocksource ") == line && strstr(line, " interval: ")) {
		rejection->tsc_ns = number_after(line, "interval: ");
	} else if (strstr(line, "Measured ") == line) {
		rejection->warp_cycles = number_after(line, "Measured ");
	} else if (strstr(line, " ahead of CPU ") || strstr(line, " behind CPU ")) {
		/* Having found a skew, the kernel compares the CPUs, which no pause can upset. */
		if (rejection->cause >= TSC_SKEW)
			rejection->cause = TSC_OUT_OF_STEP;
	} else if (!name_reference(rejection, line, "' wd_now: ")) {
		name_reference(rejection, line, "' interval of ");
	}
}

static bool tsc_counted_more(const struct tsc_rejection *rejection)
{
	return rejection->tsc_ns.known && rejection->reference_ns.known &&
	       rejection->tsc_ns.value > rejection->reference_ns.value;
}

static enum tsc_suspect suspect_in(const struct tsc_rejection *rejection,
				   const struct clock_source *source)
{
	bool tsc_fell_behind = rejection->tsc_ns.known && !tsc_counted_more(rejection);

	if (rejection->cause < TSC_SKEW)
		return SUSPECT_NONE;
	if (source->virtual.value)
		return SUSPECT_HOST_PAUSE;
	if (rejection->cause == TSC_DELAYED_READ)
		return SUSPECT_STALL;
	if (rejection->cause == TSC_WATCHDOG)
		return SUSPECT_NONE;
	if (strstr(rejection->reference, "jiffies") && !tsc_fell_behind)
		return SUSPECT_LOST_TICKS;
	if (source->invariant_tsc.known && !source->invariant_tsc.value)
		return SUSPECT_VARYING_TSC;
	/* A reference that has wrapped reads too little, or 0. A TSC that jumps leaves it at 0.5 s.
	 */
	if (tsc_counted_more(rejection) && rejection->tsc_ns.value > LATE_CHECK_NS &&
	    (!rejection->reference_ns.value || rejection->reference_ns.value > LATE_CHECK_NS))
		return SUSPECT_STALL;
	return SUSPECT_EITHER_CLOCK;
}

static const char *ignored_parameter(enum tsc_cause cause, const char *parameters)
{
	if (cause != TSC_BOOT_PARAMETER && list_has(parameters, " ", "tsc=reliable"))
		return "tsc=reliable";
	if (cause >= TSC_SKEW && list_has(parameters, " ", "tsc=nowatchdog"))
		return "tsc=nowatchdog";
	return NULL;
}

struct tsc_rejection read_tsc_rejection(const struct clock_source *source)
{
	const char *complaint = source->tsc_rejection;
	struct tsc_rejection rejection = { 0 };
	char *lines, *rest;

	if (!complaint)
		return rejection;
	rejection.cause = cause_in(complaint);
	rejection.early = strstr(complaint, "tsc-early");
	rejection.delay_ns = number_after(complaint, "read-back delay of ");
	/* The later wording, "wd-tsc-wd excessive read-back delay", does not name the reference. */
	if (!strstr(complaint, "excessive"))
		name_reference(&rejection, complaint, " read-back delay");
	lines = rest = xstrdup(source->tsc_log);
	for (const char *line; (line = strsep(&rest, "\n"));)
		read_line(&rejection, line);
	free(lines);
	rejection.suspect = suspect_in(&rejection, source);
	rejection.ignored_parameter = ignored_parameter(rejection.cause, source->parameters);
	return rejection;
}

/* Putting it in words */

static const struct {
	const char *name, *meaning;
} causes[] = {
	[TSC_CAUSE_UNKNOWN] = { "unknown", "" },
	[TSC_BOOT_PARAMETER] = { "parameter",
				 "A kernel parameter ruled the TSC out, so it was never tested." },
	[TSC_OUT_OF_STEP_AT_BOOT] = { "out_of_step_at_boot",
				      "The CPUs' TSCs were out of step when the kernel brought the CPUs online, so time could have run backwards between them." },
	[TSC_OUT_OF_STEP] = { "out_of_step",
			      "The watchdog found the CPUs' TSCs out of step with each other, so time could have run backwards between them." },
	[TSC_NOT_CONSTANT] = { "not_constant",
			       "The CPU does not promise a TSC that runs at one rate, so the kernel assumed, without a test, that the CPUs' TSCs differ." },
	[TSC_FOLLOWS_CPU_FREQUENCY] = { "cpu_frequency",
					"This CPU's TSC changes its rate with the CPU's frequency." },
	[TSC_HALTS_IN_IDLE] = { "halts_in_idle",
				"The CPU does not promise that its TSC keeps counting in deep idle states, and those are in use." },
	[TSC_HALTS_IN_C1E] = { "halts_in_idle",
			       "This CPU's TSC stops in the C1E idle state, which the firmware has turned on." },
	[TSC_ON_HYPERV] = { "hyperv",
			    "Hyper-V does not promise this guest an invariant TSC, so it was never tested." },
	[TSC_RESET_UNDER_KVM] = { "went_backwards",
				  "KVM saw the TSC go backwards, as it does when a host is suspended with guests running." },
	[TSC_SKEW] = { "skew" },
	[TSC_DELAYED_READ] = { "delayed_read" },
	[TSC_WATCHDOG] = { "watchdog",
			   "The watchdog rejected the TSC, and the record does not say what it measured." },
};

static const char *const suspicions[] = {
	[SUSPECT_NONE] = "",
	[SUSPECT_HOST_PAUSE] =
		" In a guest, a host pause is the likely cause, so the TSC is not proven bad.",
	[SUSPECT_STALL] = " The machine most likely stalled, so the TSC is not proven bad.",
	[SUSPECT_LOST_TICKS] =
		" That reference counts timer interrupts and falls behind when they are missed, so the TSC is not proven bad.",
	[SUSPECT_VARYING_TSC] =
		" This CPU does not promise an invariant TSC, so the TSC is the likely culprit.",
	[SUSPECT_EITHER_CLOCK] = " One of the two is wrong, and the watchdog cannot tell which.",
};

static struct text512 describe_skew(const struct tsc_rejection *rejection)
{
	const char *reference =
		*rejection->reference ? rejection->reference : "its reference clock";
	int64_t tsc_ns = rejection->tsc_ns.value, reference_ns = rejection->reference_ns.value;

	if (!rejection->tsc_ns.known || !rejection->reference_ns.known)
		return format_text("The watchdog found the TSC skewed against %s.", reference);
	return format_text(
		"The watchdog found the TSC skewed against %s by %s: between two checks, which are due every 500 ms, the TSC counted %s and %s %s.",
		reference, show_duration(magnitude(tsc_ns - reference_ns)).text,
		show_duration(tsc_ns).text, reference, show_duration(reference_ns).text);
}

static struct text512 describe_delay(const struct tsc_rejection *rejection)
{
	return format_text(
		"The watchdog measured no skew: it gave up because its reads of the TSC and %s were delayed%s%s.",
		*rejection->reference ? rejection->reference : "its reference clock",
		rejection->delay_ns.known ? ", the last by " : "",
		rejection->delay_ns.known ? show_duration(rejection->delay_ns.value).text : "");
}

static struct text512 describe_cause(const struct tsc_rejection *rejection)
{
	if (rejection->cause == TSC_SKEW)
		return describe_skew(rejection);
	if (rejection->cause == TSC_DELAYED_READ)
		return describe_delay(rejection);
	if (rejection->cause == TSC_OUT_OF_STEP_AT_BOOT && rejection->warp_cycles.known)
		return format_text("%s The gap was %s.", causes[rejection->cause].meaning,
				   show_counted(rejection->warp_cycles.value, "cycle").text);
	return format_text("%s", causes[rejection->cause].meaning);
}

struct text512 explain_tsc_rejection(const struct tsc_rejection *rejection)
{
	struct text512 text =
		format_text("%s%s", describe_cause(rejection).text, suspicions[rejection->suspect]);

	if (!rejection->ignored_parameter)
		return text;
	return format_text("%s%sThe kernel was booted with %s, which had no effect%s.", text.text,
			   *text.text ? " " : "", rejection->ignored_parameter,
			   rejection->early ? " on tsc-early, the TSC's name during the boot" : "");
}

const char *tsc_cause_name(enum tsc_cause cause)
{
	return causes[cause].name;
}
