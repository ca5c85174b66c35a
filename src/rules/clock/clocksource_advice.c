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

static void advise_tsc_in_guest(const struct clock_source *host, char **remedy)
{
	if (!list_has(host->available, " ", "tsc"))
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

static void advise_without_tsc(const struct clock_source *host, char **remedy)
{
	if (list_has(host->parameters, " ", "tsc=unstable") ||
	    list_has(host->parameters, " ", "notsc"))
		append(remedy,
		       "Find out why the kernel's parameters rule out the TSC (%s); if that no longer applies, remove them and reboot.",
		       host->parameters);
	else if (host->tsc_rejection)
		append(remedy,
		       "The kernel will not trust the TSC again until it reboots. If this recurs, update the %s.",
		       host->virtual.value ? "hypervisor" : "firmware");
	else
		append(remedy,
		       "The kernel does not offer tsc. Find out why with journalctl -k -b -g 'tsc|clocksource', and look for tsc=unstable or notsc in /proc/cmdline.");
	if (!list_has(host->parameters, " ", "no-kvmclock") || !same_text(host->hypervisor, "kvm"))
		return;
	append(remedy, " Removing no-kvmclock would give this guest kvm-clock.");
}

static void advise_on_choice(const struct clock_source *host, const char *slow, char **remedy)
{
	if (same_text(host->chosen_by, "parameter") && same_text(host->name, slow))
		append(remedy, "Remove clocksource=%s from the kernel's parameters.", slow);
	else if (host->chosen_by)
		append(remedy, "Look for the boot script or tuning profile that chose %s.", slow);
	else
		append(remedy,
		       "Look for clocksource= in /proc/cmdline, or a tuning script that chose %s.",
		       slow);
}

void advise_on_clocksource(const struct clock_source *host, const char *slow, char **remedy)
{
	const char *paravirtual = paravirtual_on_offer(host);

	if (clocksource_is_paravirtual(slow) ||
	    (!paravirtual && !strcmp(slow, "hyperv_clocksource_msr"))) {
		append(remedy, "%s", paravirtual_advice(slow));
		advise_tsc_in_guest(host, remedy);
	} else if (paravirtual) {
		advise_on_choice(host, slow, remedy);
		append(remedy, " The hypervisor's own clock is safe across migration: " SWITCH_TO,
		       paravirtual);
	} else if (!list_has(host->available, " ", "tsc")) {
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

void explain_selection(const struct clocksources *seen, char **reason)
{
	if (seen->bad_switch)
		append(reason, " It was selected %s.", switch_cause(seen->bad_switch).text);
	else if (seen->start->chosen_by)
		append(reason, " It was chosen %s.", choice_cause(seen->start).text);
}

const struct clock_source *clocksources_observe(struct clocksources *seen,
						const struct record *record)
{
	const struct clock_source *now = state_follow(&seen->state, &clock_source_type, record);

	if (record->type == &clock_source_type)
		record_keep(&seen->start, record);
	if (now)
		seen->current = now->name;
	return now;
}

void clocksources_release(struct clocksources *seen)
{
	record_free(seen->start);
	record_free(seen->bad_switch);
	state_release(&seen->state);
}
