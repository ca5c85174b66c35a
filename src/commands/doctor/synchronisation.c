// SPDX-License-Identifier: GPL-2.0-only
/*
 * What keeps the clock right: the kernel's NTP state, time daemons, and the hypervisor's PTP
 * device.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>
#include <unistd.h>

#include "commands/doctor/scan.h"
#include "host/clock.h"
#include "host/tree.h"
#include "util/text.h"

/* As in /sys/class/ptp/ptpN/clock_name. A NIC's clock is left alone. */
#define HYPERVISOR_CLOCKS "KVM virtual PTP,hyperv,ptp_vmw"
#define CLOCK_OF_DESCRIPTOR(fd) ((clockid_t)(~(unsigned int)(fd) << 3 | 3))
#define OFFSET_TRIES 9

static void scan_ntp(struct host_scan *scan)
{
	struct timex state = { 0 };
	struct host_ntp ntp = { 0 };

	if (adjtimex(&state) < 0) {
		scan_omit(scan, "the NTP state", "adjtimex failed: %s", strerror(errno));
		return;
	}
	ntp.synchronized = NUM(!(state.status & STA_UNSYNC));
	ntp.max_error_ns = NUM_IF(ntp.synchronized.value, state.maxerror * NSEC_PER_USEC);
	/* Parts per million, with a 16-bit fraction. */
	ntp.frequency_ppb = NUM(state.freq * 1000 / 65536);
	if (state.status & (STA_INS | STA_DEL))
		ntp.leap = state.status & STA_INS ? "insert" : "delete";
	scan_emit(scan, &host_ntp_type, &ntp.record);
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
	return error;
}

struct descriptor_search {
	const char *root, *directory, *device;
	bool found, hidden;
};

static void look_at_descriptor(void *context, const char *name)
{
	struct descriptor_search *search = context;
	char *target = tree_link(search->root, "%s/%s", search->directory, name);

	search->hidden |= !target && errno != ENOENT;
	search->found |= same_text(target, search->device);
	free(target);
}

static void find_follower(struct host_scan *scan, struct host_ptp *ptp)
{
	bool hidden = false;

	hash_map_for_each(struct host_time_daemon *, daemon, &scan->daemons) {
		struct text512 directory =
			format_text("/proc/%" PRId64 "/fd", (*daemon)->process.pid.value);
		struct descriptor_search search = { scan->root, directory.text, ptp->device };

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

static void scan_ptp(void *context, const char *entry)
{
	struct host_scan *scan = context;
	char *name = tree_text(scan->root, "/sys/class/ptp/%s/clock_name", entry);
	struct text512 device = format_text("/dev/%s", entry);
	struct host_ptp ptp = { .device = device.text, .name = name };

	if (name && list_has(HYPERVISOR_CLOCKS, ",", name)) {
		int error = tree_is_live(scan->root) ? measure_offset(&ptp) : 0;

		if (error && !ptp.offset_ns.known)
			scan_omit(scan, format_text("the offset of %s", ptp.device).text, "%s",
				  strerror(-error));
		find_follower(scan, &ptp);
		scan_emit(scan, &host_ptp_type, &ptp.record);
	}
	free(name);
}

void scan_synchronisation(struct host_scan *scan)
{
	if (tree_is_live(scan->root))
		scan_ntp(scan);
	hash_map_for_each(struct host_time_daemon *, daemon, &scan->daemons)
		scan_emit(scan, &host_time_daemon_type, &(*daemon)->record);
	tree_list(scan->root, "/sys/class/ptp", scan_ptp, scan);
}
