// SPDX-License-Identifier: GPL-2.0-only
#include "rules/clock/hypervisor_time.h"

#include "util/text.h"
#include "util/units.h"

/* A guest starts up to a second out, since it boots from an RTC that counts whole seconds. */
#define MAX_OFFSET_NS NSEC_PER_SEC

static void advise_following(struct finding *finding, const char *device, bool tai)
{
	append(&finding->remedy,
	       " add \"refclock PHC %s poll 3 dpoll -2%s\"%s to chrony.conf and restart chronyd.",
	       device, tai ? " tai" : "", tai ? " and \"leapsectz right/UTC\"" : "");
}

void check_ptp(struct finding *finding, const struct host_ptp *ptp, bool synchronised)
{
	bool far = subtract_clamped(magnitude(ptp->offset_ns.value), ptp->error_ns.value) >
		   MAX_OFFSET_NS;
	const char *device = ptp->link ?: ptp->device;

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
		       ptp->followed.value ? process_name(&ptp->process).text : "Nothing", device);
	/* A daemon that has lost its source stays a warning, however right the clock still is. */
	if (ptp->offset_ns.known && finding->result == RESULT_SKIP)
		finding->result = RESULT_PASS;
	if (far && synchronised && !ptp->followed.value) {
		append(&finding->reason,
		       " The guest has another time source, so the hypervisor's clock is more likely to be the wrong one.");
		return;
	}
	/* This is measured, where the rest is the daemon's word. */
	if (far) {
		finding->result = RESULT_FAIL;
		if (!finding->instance->entry.line)
			finding->severity = SEVERITY_FAIL;
	}
	if (far && ptp->followed.value) {
		replace_text(
			&finding->remedy,
			"See whether it has selected that source and is still slewing (chronyc tracking).");
	} else if (!ptp->followed.value && (far || (ptp->followed.known && !synchronised))) {
		append(&finding->remedy, "%sTo follow it,", finding->remedy ? " " : "");
		advise_following(finding, device, ptp->tai.value);
	}
}

void advise_without_ptp(struct finding *finding, const char *hypervisor)
{
	static const struct {
		const char *hypervisor, *module, *device;
	} drivers[] = {
		{ "kvm", "ptp_kvm", "/dev/ptp_kvm" },
		{ "hyperv", "hv_utils", "/dev/ptp_hyperv" },
		{ "vmware", "ptp_vmw", "/dev/ptpN" },
	};

	if (same_text(hypervisor, "xen"))
		append(&finding->reason, " Xen offers no PTP device, so the guest needs NTP.");
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (!same_text(hypervisor, drivers[i].hypervisor))
			continue;
		append(&finding->reason, " This guest has no PTP device from its hypervisor.");
		if (finding->result == RESULT_PASS)
			continue;
		append(&finding->remedy,
		       "%sTo follow the hypervisor's time: modprobe %s, and list it in /etc/modules-load.d. Then",
		       finding->remedy ? " " : "", drivers[i].module);
		advise_following(finding, drivers[i].device, false);
	}
}
