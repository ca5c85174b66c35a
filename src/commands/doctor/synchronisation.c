// SPDX-License-Identifier: GPL-2.0-only
/*
 * What keeps the clock right: the kernel's NTP state and rate, time daemons, and the hypervisor's
 * PTP device.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/doctor/scan.h"
#include "host/clock.h"
#include "host/rate.h"
#include "host/tree.h"
#include "record/listed_probes.h"
#include "util/text.h"

#define CLOCK_OF_DESCRIPTOR(fd) ((clockid_t)(~(unsigned int)(fd) << 3 | 3))
#define OFFSET_TRIES 9
#define RATE_SPAN_NS (50 * NSEC_PER_MSEC)
#define MOST_WATCHING_NS (5 * NSEC_PER_SEC)
/* Since 2017. TAI was 10 s ahead when leap seconds began, so a lower offset has not been set. */
#define USUAL_TAI_OFFSET_NS (37 * NSEC_PER_SEC)
#define LEAST_TAI_OFFSET_NS (10 * NSEC_PER_SEC)

/* A NIC's own clock is left alone. */
static const struct hypervisor_clock {
	const char *pattern; /* for /sys/class/ptp/ptpN/clock_name */
	const char *link;    /* that udev makes */
	bool tai;
} hypervisor_clocks[] = {
	{ "KVM virtual PTP", "/dev/ptp_kvm" },
	{ "hyperv", "/dev/ptp_hyperv" },
	{ "ptp_vmw", "/dev/ptp_vmware" },
	{ "ena-ptp-*", "/dev/ptp_ena" },
	{ "vmclock*", NULL, true },
};

struct ptp_scan {
	struct host_scan *scan;
	int clocks;
};

static bool same_settings(const struct timex *a, const struct timex *b)
{
	return set_rate_ppb(a) == set_rate_ppb(b) && a->esterror == b->esterror;
}

/* A daemon that hangs in a fast correction leaves an estimate that still seems to explain it. */
static void watch_correction(struct clock_rate *rate, struct host_ntp *ntp,
			     const struct rate_mark *from, const struct hash_map *daemons)
{
	struct rate_mark now = *from;

	while (rate->remaining_ns.known && magnitude(rate->set_ppb.value) > USUAL_RATE_PPB &&
	       now.raw_ns - from->raw_ns < MOST_WATCHING_NS) {
		now = mark_rate_after(&now, RATE_SPAN_NS);
		rate->remaining_ns = (struct num){ 0 };
		if (!same_settings(&from->state.timex, &now.state.timex)) {
			estimate_remainder(rate, &from->state, daemons, 0);
			ntp->updated_ns = NUM(host_clock_ns(CLOCK_BOOTTIME));
			return;
		}
		estimate_remainder(rate, &from->state, daemons, now.lead_ns - from->lead_ns);
	}
}

/* Of a daemon that hides its offset, only how soon it lets go of the rate tells how far out it is.
 */
static void watch_servo(struct clock_rate *rate, const struct rate_mark *from)
{
	int64_t peak_ppb = rate->rate_ppb.value, set_ppb, moved_ns = 0;
	struct rate_mark now = *from;
	struct clock_rate watched;

	do {
		int64_t lead_ns = now.lead_ns;

		now = mark_rate_after(&now, RATE_SPAN_NS);
		moved_ns += magnitude(now.lead_ns - lead_ns);
		set_ppb = set_rate_ppb(&now.state.timex);
		if (magnitude(set_ppb) > magnitude(peak_ppb))
			peak_ppb = set_ppb;
	} while (magnitude(set_ppb) > USUAL_RATE_PPB &&
		 now.raw_ns - from->raw_ns < MOST_WATCHING_NS);
	watched = rate_between(from, &now, false);
	rate->rate_ppb = watched.rate_ppb;
	rate->error_ppb = watched.error_ppb;
	rate->span_ns = watched.span_ns;
	rate->set_ppb = watched.set_ppb;
	rate->peak_ppb = NUM(peak_ppb);
	rate->moved_ns = NUM(moved_ns);
}

static void scan_kernel_state(struct host_scan *scan, const struct hash_map *daemons)
{
	struct rate_mark from = mark_rate(), to = mark_rate_after(&from, RATE_SPAN_NS);
	struct clock_rate rate = rate_between(&from, &to, false);
	struct host_ntp ntp = ntp_record(&to.state, daemons);

	infer_setter(&rate, daemons);
	estimate_remainder(&rate, &to.state, daemons, 0);
	if (same_text(rate.cause, "tick") && hides_its_offset(rate.process.comm) &&
	    rate_exceeds(&rate, USUAL_RATE_PPB))
		watch_servo(&rate, &to);
	else if (same_text(rate.cause, "tick"))
		watch_correction(&rate, &ntp, &to, daemons);
	if (to.state.error)
		scan_omit(scan, "the NTP state", "adjtimex failed: %s", strerror(to.state.error));
	else
		scan_emit(scan, &host_ntp_type, &ntp.record);
	scan_emit(scan, &clock_rate_type, &rate.record);
}

static void allow_for_tai(struct host_ptp *ptp)
{
	bool is_set = tai_offset_ns() >= LEAST_TAI_OFFSET_NS;

	ptp->offset_ns.value -= is_set ? tai_offset_ns() : USUAL_TAI_OFFSET_NS;
	ptp->error_ns.value += is_set ? 0 : NSEC_PER_SEC;
}

/* Bracket the device's time with the system's, and keep the tightest try. */
static int measure_offset(struct host_ptp *ptp)
{
	int fd = open(ptp->device, O_RDONLY | O_CLOEXEC), error = fd < 0 ? -errno : 0;

	for (int try = 0; !error && try < OFFSET_TRIES; try++) {
		int64_t before_ns = clock_ns(CLOCK_REALTIME), half_ns;
		struct timespec theirs;

		error = clock_gettime(CLOCK_OF_DESCRIPTOR(fd), &theirs) ? -errno : 0;
		half_ns = (clock_ns(CLOCK_REALTIME) - before_ns + 1) / 2;
		if (error || half_ns < 0 || (ptp->error_ns.known && half_ns >= ptp->error_ns.value))
			continue;
		ptp->error_ns = NUM(half_ns);
		ptp->offset_ns = NUM(ns_of(theirs) - before_ns - half_ns);
	}
	if (fd >= 0)
		close(fd);
	if (ptp->tai.value && ptp->offset_ns.known)
		allow_for_tai(ptp);
	return error;
}

struct descriptor_search {
	const char *root, *directory, *device, *link;
	bool found, hidden;
};

static void look_at_descriptor(void *context, const char *name)
{
	struct descriptor_search *search = context;
	char *target = tree_link(search->root, "%s/%s", search->directory, name);

	search->hidden |= !target && errno != ENOENT;
	search->found |=
		same_text(target, search->device) || (target && same_text(target, search->link));
	free(target);
}

static void find_follower(struct host_scan *scan, struct host_ptp *ptp)
{
	bool hidden = false;

	hash_map_for_each(struct host_time_daemon *, daemon, &scan->daemons) {
		struct text512 directory =
			format_text("/proc/%" PRId64 "/fd", (*daemon)->process.pid.value);
		struct descriptor_search search = { scan->root, directory.text, ptp->device,
						    ptp->link };

		hidden |= tree_list(scan->root, directory.text, look_at_descriptor, &search) ||
			  search.hidden;
		if (search.found) {
			ptp->followed = NUM(true);
			ptp->process = (*daemon)->process;
			return;
		}
	}
	ptp->followed = NUM_IF(!hidden, false);
	if (hidden)
		scan_omit(scan, format_text("who follows %s", ptp->device).text,
			  "a time daemon's open files cannot be read");
}

static void count_ptp(void *context, const char *entry)
{
	((struct ptp_scan *)context)->clocks++;
}

/* A copy may lack /dev. Its numbers are safe to quote only if they cannot be swapped. */
static bool has_link(const struct ptp_scan *ptp_scan, const char *link, const char *entry)
{
	char *target = tree_link(ptp_scan->scan->root, "%s", link);
	bool found = target ? !strcmp(basename(target), entry)
			    : !tree_is_live(ptp_scan->scan->root) && ptp_scan->clocks > 1;

	free(target);
	return found;
}

static void scan_ptp(void *context, const char *entry)
{
	struct ptp_scan *ptp_scan = context;
	struct host_scan *scan = ptp_scan->scan;
	char *name = tree_text(scan->root, "/sys/class/ptp/%s/clock_name", entry);
	struct text512 device = format_text("/dev/%s", entry);
	struct host_ptp ptp = { .device = device.text, .name = name };

	for (size_t i = 0; name && i < ARRAY_SIZE(hypervisor_clocks); i++) {
		const struct hypervisor_clock *clock = &hypervisor_clocks[i];
		int error;

		if (fnmatch(clock->pattern, name, 0))
			continue;
		ptp.tai = NUM_IF(clock->tai, true);
		if (clock->link && has_link(ptp_scan, clock->link, entry))
			ptp.link = clock->link;
		error = tree_is_live(scan->root) ? measure_offset(&ptp) : 0;
		if (error && !ptp.offset_ns.known)
			scan_omit(scan, format_text("the offset of %s", ptp.device).text, "%s",
				  strerror(-error));
		find_follower(scan, &ptp);
		scan_emit(scan, &host_ptp_type, &ptp.record);
	}
	free(name);
}

void scan_synchronisation(struct host_scan *scan, const struct probe_trial *trial)
{
	/* The probe sees past a pid namespace and a /proc that hides other users. */
	const struct hash_map *daemons =
		same_text(header_signal(trial->header, "clock.daemons"), "scan") ? &trial->daemons
										 : &scan->daemons;
	struct ptp_scan ptp_scan = { scan };

	if (tree_is_live(scan->root))
		scan_kernel_state(scan, daemons);
	hash_map_for_each(struct host_time_daemon *, daemon, daemons)
		scan_emit(scan, &host_time_daemon_type, &(*daemon)->record);
	tree_list(scan->root, "/sys/class/ptp", count_ptp, &ptp_scan);
	tree_list(scan->root, "/sys/class/ptp", scan_ptp, &ptp_scan);
}
