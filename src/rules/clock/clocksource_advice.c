// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest's raw TSC can jump or change its rate when the guest migrates or its host suspends.
 * So a guest is sent to its paravirtual clock, and to tsc only with that condition spelt out.
 */
#include "rules/clock/clocksource_advice.h"

#include <stdlib.h>
#include <string.h>

#include "host/arch.h"
#include "host/clocksource.h"
#include "rules/clock/tsc_advice.h"
#include "util/text.h"

#define SWITCH_TO "echo %s > " CLOCKSOURCE_DIRECTORY "/current_clocksource"

const char *paravirtual_advice(const char *clocksource)
{
	if (!strcmp(clocksource, "kvm-clock"))
		return "KVM marks kvm-clock as stable only while the host's own clocksource is tsc: check that on the host, or move the guest.";
	if (!strcmp(clocksource, "xen"))
		return "Xen marks its clock as stable only when it runs on the TSC itself (clocksource=tsc tsc=stable:socket on Xen's command line): ask for such a host.";
	return "Hyper-V withdraws its TSC page on a host without an invariant TSC: move the guest to one that has it.";
}

bool is_on_offer(const struct clock_source *host, const char *name)
{
	bool tsc_rejected = host->tsc_rejection || same_text(host->chosen_by, "fallback");

	return list_has(host->available, " ", name) &&
	       !(tsc_rejected && clocksource_is_counter(name));
}

static void advise_tsc_in_guest(const struct clock_source *host, char **remedy)
{
	if (!is_on_offer(host, "tsc"))
		return;
	if (host->invariant_tsc.known && !host->invariant_tsc.value)
		append(remedy,
		       " The hypervisor does not promise an invariant TSC, so migration or host suspend would break it. Only if this guest never migrates and its host never suspends: " SWITCH_TO,
		       "tsc");
	else
		append(remedy,
		       " If the hypervisor keeps the TSC stable across migration and host suspend: " SWITCH_TO,
		       "tsc");
}

void advise_without_tsc(const struct clock_source *host, char **remedy)
{
	if (list_has(host->parameters, " ", "tsc=unstable") ||
	    list_has(host->parameters, " ", "notsc"))
		append(remedy,
		       "Find out why the kernel's parameters rule out the TSC (%s); if that no longer applies, remove them and reboot.",
		       host->parameters);
	else if (host->tsc_rejection)
		advise_on_rejected_tsc(host, remedy);
	else if (same_text(host->switch_cause, "watchdog"))
		append(remedy,
		       "The kernel will not trust %s again until it reboots. Read its reasons with dmesg | grep -i clocksource.",
		       host->switched_from ? host->switched_from : "that clocksource");
	else if (same_text(host->switch_cause, "unbind") && same_text(host->switched_from, "tsc"))
		append(remedy, "Find out why %s unbound tsc. Only a reboot brings it back.",
		       process_name(&host->switcher).text);
	else
		append(remedy,
		       "The kernel does not offer tsc. Find out why with journalctl -k -b -g 'tsc|clocksource', and look for tsc=unstable or notsc in /proc/cmdline. A write to unbind_clocksource also removes it, and leaves no reason in the log.");
	if (!list_has(host->parameters, " ", "no-kvmclock") || !same_text(host->hypervisor, "kvm"))
		return;
	append(remedy, " Removing no-kvmclock would give this guest kvm-clock.");
}

static void advise_on_choice(const struct clock_source *host, const char *slow, char **remedy)
{
	if (host->switcher.pid.known)
		append(remedy, "Find out why %s switched it.", process_name(&host->switcher).text);
	else if (same_text(host->chosen_by, "parameter"))
		append(remedy, "Remove clocksource=%s from the kernel's parameters.", slow);
	else if (host->chosen_by)
		append(remedy, "Look for the boot script or tuning profile that chose %s.", slow);
	else
		append(remedy,
		       "Look for clocksource= in /proc/cmdline, or a tuning script that chose %s.",
		       slow);
}

void advise_on_clocksource(const struct clock_source *host, char **remedy)
{
	const char *paravirtual = paravirtual_on_offer(host), *slow = host->name;

	if (clocksource_is_paravirtual(slow) ||
	    (!paravirtual && !strcmp(slow, "hyperv_clocksource_msr"))) {
		append(remedy, "%s", paravirtual_advice(slow));
		advise_tsc_in_guest(host, remedy);
	} else if (paravirtual) {
		advise_on_choice(host, slow, remedy);
		append(remedy, " The hypervisor's own clock is safe across migration: " SWITCH_TO,
		       paravirtual);
	} else if (!is_on_offer(host, "tsc")) {
		/* Whatever chose this one would do so again after the reboot. */
		if (same_text(host->chosen_by, "sysfs") ||
		    same_text(host->chosen_by, "parameter")) {
			advise_on_choice(host, slow, remedy);
			append(remedy, " ");
		}
		advise_without_tsc(host, remedy);
	} else {
		advise_on_choice(host, slow, remedy);
		if (host->virtual.value)
			advise_tsc_in_guest(host, remedy);
		else
			append(remedy, " To switch now: " SWITCH_TO, "tsc");
	}
}

void doubt_unseen_switches(struct finding *finding, const struct evaluation *evaluation)
{
	const char *mechanism = evaluation_signal(evaluation, "clock.switches");
	bool hooked = same_text(mechanism, "series") || same_text(mechanism, "fentry");
	int64_t lost = evaluation_lost(evaluation, "clock.switches");

	/* The other mechanisms' hook is skipped for any system call, nearly always another. */
	if (!hooked)
		lost -= evaluation_lost_to(evaluation, "clock.switches", "preempted");

	if (lost) {
		doubt_finding(finding, lost);
	} else if (same_text(mechanism, "polling") &&
		   same_text(evaluation_signal(evaluation, "clock.setting"), "polling")) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason,
		       " But no hook attached, so a switch that was soon undone would have left no trace.");
		append(&finding->remedy,
		       "The first lines of slowpath trace --probe clock say why.");
	}
}

void explain_selection(const struct clock_source *source, struct finding *finding)
{
	bool for_lack_of_tsc = same_text(source->chosen_by, "fallback");

	if (source->switch_cause)
		append(&finding->reason, " It was selected %s.", selection_cause(source).text);
	else if (source->chosen_by)
		append(&finding->reason, " It was chosen %s.", choice_cause(source).text);
	if (source->tsc_rejection && !for_lack_of_tsc)
		append(&finding->reason, " The kernel has also given up on the TSC: \"%s\".",
		       source->tsc_rejection);
	explain_lost_tsc(source, finding);
}

const struct clock_source *clocksources_observe(struct clocksources *seen,
						const struct record *record)
{
	const struct clock_source *now;

	if (record->type == &clock_source_list_type && !seen->current)
		return NULL;
	now = state_follow(&seen->state, &clock_source_type, record);
	if (record->type == &clock_source_type)
		record_keep(&seen->start, record);
	if (now)
		seen->current = now->name;
	return now;
}

void clocksources_release(struct clocksources *seen)
{
	record_free(seen->start);
	record_free(seen->bad);
	state_release(&seen->state);
}
