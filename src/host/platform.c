// SPDX-License-Identifier: GPL-2.0-only
#include "host/platform.h"

#include <stdlib.h>
#include <string.h>

#include "host/arch.h"
#include "host/clocksource.h"
#include "host/kernel_log.h"
#include "host/tree.h"
#include "util/text.h"

static char *clock_parameters(const char *root)
{
	static const char *const prefixes[] = {
		"clocksource=", "tsc=", "notsc", "no-kvmclock", "vdso=", "vdso32=",
	};
	char *line = tree_text(root, "/proc/cmdline"), *rest = line, *found = NULL;

	/* What follows "--" is for init. */
	for (char *word; (word = strsep(&rest, " ")) && strcmp(word, "--") != 0;)
		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
			if (!strncmp(word, prefixes[i], strlen(prefixes[i])))
				append(&found, "%s%s", found ? " " : "", word);
	free(line);
	return found;
}

/* A paravirtual clock says most: KVM and Xen can both pose as Hyper-V in CPUID. */
static const char *find_hypervisor(const char *root, const char *available)
{
	char *type = tree_text(root, "/sys/hypervisor/type");
	bool xen = same_text(type, "xen");

	free(type);
	if (xen || list_has(available, " ", "xen"))
		return "xen";
	if (list_has(available, " ", "kvm-clock"))
		return "kvm";
	if (available && strstr(available, "hyperv_clocksource"))
		return "hyperv";
	return tree_is_live(root) ? hypervisor_from_cpu() : NULL;
}

/* The kernel lists the clocksources best first, and takes the best unless it is told otherwise. */
static const char *who_chose(const struct clock_source *source)
{
	if (list_has(source->parameters, " ", format_text("clocksource=%s", source->name).text))
		return "parameter";
	if (!source->available)
		return NULL;
	if (!same_text(format_text("%.*s", (int)strcspn(source->available, " "), source->available)
			       .text,
		       source->name))
		return "sysfs";
	if (clocksource_is_counter(source->name))
		return "rating";
	/* With a periodic tick, the kernel still lists a TSC that it has rejected. */
	if (source->tsc_rejection)
		return "fallback";
	return list_has(source->available, " ", "tsc") || clocksource_is_paravirtual(source->name)
		       ? "rating"
		       : "fallback";
}

struct clock_source *examine_clocksource(const char *root)
{
	char *name = tree_text(root, CLOCKSOURCE_DIRECTORY "/current_clocksource");
	char *available, *parameters, *flags;
	struct tsc_log log = { 0 };
	struct clock_source source = { .record.type = &clock_source_type, .name = name }, *copy;

	if (!name)
		return NULL;
	available = tree_text(root, CLOCKSOURCE_DIRECTORY "/available_clocksource");
	parameters = clock_parameters(root);
	flags = line_after(tree_open(root, "/proc/cpuinfo"), "flags");

	if (tree_is_live(root) || !clocksource_is_paravirtual(name))
		source.vdso = vdso_can_read(name);
	source.available = available;
	source.parameters = parameters;
	source.hypervisor = find_hypervisor(root, available);
	source.virtual = source.hypervisor ? NUM(true)
					   : NUM_IF(flags, list_has(flags, " ", "hypervisor"));
	source.invariant_tsc = NUM_IF(flags, list_has(flags, " ", "constant_tsc") &&
						     list_has(flags, " ", "nonstop_tsc"));
	source.log_read = NUM(search_tsc_log(root, &log));
	source.tsc_rejection = log.complaint;
	source.tsc_log = log.figures;
	source.chosen_by = who_chose(&source);

	copy = record_copy(&source.record);
	free(name);
	free(available);
	free(parameters);
	free(flags);
	tsc_log_release(&log);
	return copy;
}
