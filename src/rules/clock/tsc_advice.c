// SPDX-License-Identifier: GPL-2.0-only
#include "rules/clock/tsc_advice.h"

#include "record/tsc_rejection.h"
#include "util/text.h"

#define EXPOSE_INVARIANT_TSC \
	"Have the hypervisor expose an invariant TSC (for QEMU: -cpu host,+invtsc), which restricts where the guest can migrate."

void explain_lost_tsc(const struct clock_source *host, struct finding *finding)
{
	struct tsc_rejection rejection = read_tsc_rejection(host);
	struct text512 meaning = explain_tsc_rejection(&rejection);

	if (!host->tsc_rejection)
		return;
	if (*meaning.text)
		append(&finding->reason, " %s", meaning.text);
	add_evidence_text(finding, "tsc_cause", tsc_cause_name(rejection.cause));
	if (*rejection.reference)
		add_evidence_text(finding, "tsc_reference", rejection.reference);
}

/* For the causes that leave no doubt. */
static const char *cure_for(enum tsc_cause cause, bool in_guest)
{
	switch (cause) {
	case TSC_OUT_OF_STEP_AT_BOOT:
	case TSC_OUT_OF_STEP:
		return in_guest
			       ? "The host gives this guest's CPUs different TSCs: check that its own clocksource is tsc, or move the guest. Do not force the TSC, or time will run backwards."
			       : "Power the machine off and on, since a warm reboot can keep the TSCs apart, and update the firmware if this recurs. Do not force the TSC, or time will run backwards.";
	case TSC_NOT_CONSTANT:
		return in_guest
			       ? EXPOSE_INVARIANT_TSC
			       : "It will reject this CPU's TSC at every boot, so read the clock less often, or use a coarse clock.";
	case TSC_FOLLOWS_CPU_FREQUENCY:
		return "Boot with cpufreq.off=1 to keep the CPU at one frequency, which costs power or speed.";
	case TSC_HALTS_IN_IDLE:
		return in_guest
			       ? EXPOSE_INVARIANT_TSC
			       : "Boot with intel_idle.max_cstate=1 processor.max_cstate=1 to keep the CPU out of those states, which costs power.";
	case TSC_HALTS_IN_C1E:
		return "Turn C1E off in the firmware's settings, which costs power.";
	case TSC_ON_HYPERV:
		return "Move the guest to a Hyper-V host that offers an invariant TSC.";
	case TSC_RESET_UNDER_KVM:
		return "From then on, shut the guests down before suspending this host.";
	default:
		return "If this recurs, read the lines around its message with journalctl -k -g 'tsc|clocksource'.";
	}
}

static const char *lead_for(enum tsc_suspect suspect)
{
	switch (suspect) {
	case SUSPECT_HOST_PAUSE:
		return "Look on the host for what paused the guest: overcommitted CPUs, a snapshot or a migration.";
	case SUSPECT_STALL:
		return "Look for what stalled the machine: firmware interrupts (turbostat --show SMI counts them), or a saturated memory bus.";
	case SUSPECT_LOST_TICKS:
		return "Give the watchdog a better reference by enabling the HPET or the ACPI PM timer in the firmware's settings.";
	case SUSPECT_VARYING_TSC:
		return "To keep this TSC steady, turn off frequency scaling and deep idle states in the firmware's settings, which costs power.";
	default:
		return "If this recurs, update the firmware, which sets up both clocks.";
	}
}

/* Only where the TSC is not proven bad. */
static void offer_override(const struct clock_source *host, enum tsc_suspect suspect, char **remedy)
{
	if (suspect == SUSPECT_STALL || suspect == SUSPECT_LOST_TICKS)
		append(remedy,
		       " Failing that, boot with tsc=nowatchdog. The risk is that if the TSC ever does go wrong, so will the time, and the kernel will not notice.");
	if (suspect != SUSPECT_HOST_PAUSE)
		return;
	append(remedy,
	       " If such pauses cannot be avoided, boot with tsc=reliable. The risk is that the kernel stops checking the TSC: if it does jump or change its rate, as it can on migration, time will be wrong without a warning.");
	if (host->invariant_tsc.known && !host->invariant_tsc.value)
		append(remedy,
		       " This hypervisor does not promise an invariant TSC, so take that risk only if the guest never migrates and its host never suspends.");
}

void advise_on_rejected_tsc(const struct clock_source *host, char **remedy)
{
	struct tsc_rejection rejection = read_tsc_rejection(host);

	if (rejection.cause == TSC_BOOT_PARAMETER) {
		append(remedy,
		       "Find out why the kernel's parameters rule out the TSC (%s); if that no longer applies, remove them and reboot.",
		       host->parameters ? host->parameters : "tsc=unstable or notsc");
		return;
	}
	append(remedy, "The kernel will not trust the TSC again until it reboots. %s",
	       rejection.suspect ? lead_for(rejection.suspect)
				 : cure_for(rejection.cause, host->virtual.value));
	if (!rejection.ignored_parameter)
		offer_override(host, rejection.suspect, remedy);
	else if (rejection.early)
		append(remedy,
		       " Linux applies that parameter to tsc-early from 5.4 on: upgrade an older kernel, and report a newer one to its vendor.");
}
