// SPDX-License-Identifier: GPL-2.0-only
/* A host that nothing disciplines may be meant so; only a measured offset is a failure. */
#include "record/types/clocksource.h"
#include "record/types/host.h"
#include "rules/rule.h"
#include "util/text.h"
#include "util/units.h"

/* A guest starts up to a second out, since it boots from an RTC that counts whole seconds. */
#define MAX_OFFSET_NS NSEC_PER_SEC
#define CHRONY_LINE "add \"refclock PHC %s poll 3 dpoll -2\" to chrony.conf and restart chronyd"

struct time_sync_state {
	struct clock_source *source;
	struct host_ntp *ntp;
	struct host_ptp *ptp;
	struct host_time_daemon *daemon;
};

static void observe(void *context, const struct record *record)
{
	struct time_sync_state *state = context;

	if (record->type == &clock_source_type)
		record_keep(&state->source, record);
	else if (record->type == &host_ntp_type)
		record_keep(&state->ntp, record);
	else if (record->type == &host_ptp_type && !(state->ptp && state->ptp->followed.value))
		record_keep(&state->ptp, record);
	else if (record->type == &host_time_daemon_type && !state->daemon)
		record_keep(&state->daemon, record);
}

static bool is_synchronised(const struct time_sync_state *state)
{
	return state->ntp && state->ntp->synchronized.value;
}

static void check_ntp(const struct time_sync_state *state, struct finding *finding)
{
	if (is_synchronised(state)) {
		finding->result = RESULT_PASS;
		append(&finding->reason,
		       "The kernel estimates that the clock is within %s of true time.",
		       show_duration(state->ntp->max_error_ns.value).text);
	} else if (!state->daemon) {
		append(&finding->reason, "No time daemon was found.");
	} else if (state->ntp) {
		append(&finding->reason,
		       "%s runs, but has not marked the clock as synchronised (chronyd does so only with rtcsync).",
		       process_name(&state->daemon->process).text);
	} else {
		append(&finding->reason, "%s runs.", process_name(&state->daemon->process).text);
	}
}

static void check_ptp(const struct time_sync_state *state, struct finding *finding)
{
	const struct host_ptp *ptp = state->ptp;
	bool far = subtract_clamped(magnitude(ptp->offset_ns.value), ptp->error_ns.value) >
		   MAX_OFFSET_NS;

	if (ptp->offset_ns.known) {
		append(&finding->reason, " The system clock is %s %s the hypervisor's",
		       show_duration(magnitude(ptp->offset_ns.value)).text,
		       ptp->offset_ns.value < 0 ? "ahead of" : "behind");
		append(&finding->reason, ", %s the limit of %s.", far ? "over" : "within",
		       show_duration(MAX_OFFSET_NS).text);
		add_evidence(finding, "offset_ns", ptp->offset_ns);
	}
	if (ptp->followed.known)
		append(&finding->reason, " %s follows %s.",
		       ptp->followed.value ? process_name(&ptp->process).text : "Nothing",
		       ptp->device);

	if (far && is_synchronised(state) && !ptp->followed.value) {
		append(&finding->reason,
		       " The guest has another time source, so the hypervisor's clock is more likely to be the wrong one.");
		return;
	}
	if (ptp->offset_ns.known)
		finding->result = far ? RESULT_FAIL : RESULT_PASS;
	if (far && ptp->followed.value)
		append(&finding->remedy,
		       "See whether it has selected that source and is still slewing (chronyc tracking).");
	else if (!ptp->followed.value && (far || (ptp->followed.known && !is_synchronised(state))))
		append(&finding->remedy, "To follow it, " CHRONY_LINE ".", ptp->device);
}

static void check_without_ptp(const char *hypervisor, struct finding *finding)
{
	static const struct {
		const char *hypervisor, *module;
	} drivers[] = { { "kvm", "ptp_kvm" }, { "hyperv", "hv_utils" }, { "vmware", "ptp_vmw" } };

	if (same_text(hypervisor, "xen"))
		append(&finding->reason, " Xen offers no PTP device, so the guest needs NTP.");
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (!same_text(hypervisor, drivers[i].hypervisor))
			continue;
		append(&finding->reason, " This guest has no PTP device from its hypervisor.");
		if (finding->result != RESULT_PASS)
			append(&finding->remedy,
			       "To follow the hypervisor's time: modprobe %s, and list it in /etc/modules-load.d. Then " CHRONY_LINE
			       ".",
			       drivers[i].module, "/dev/ptpN");
	}
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	const struct time_sync_state *state = context;
	struct finding *finding = add_finding(evaluation, RESULT_SKIP, "CLOCK_REALTIME");

	check_ntp(state, finding);
	if (state->ptp)
		check_ptp(state, finding);
	else if (state->source)
		check_without_ptp(state->source->hypervisor, finding);
}

static void release(void *context)
{
	struct time_sync_state *state = context;

	record_free(state->source);
	record_free(state->ntp);
	record_free(state->ptp);
	record_free(state->daemon);
}

const struct rule time_sync_rule = {
	.name = "time-sync",
	.help = "a guest with no other time source is within 1 s of its hypervisor's PTP device",
	.state_size = sizeof(struct time_sync_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
