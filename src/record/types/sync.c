// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/sync.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bpf/clock.h"
#include "util/units.h"

#define MINOR_FIELD(type)       \
	BOOLEAN(type, minor, 0, \
		"true if it differs little from the one before, and so gets no line of text")
#define OUTSIDE_FIELD(type)              \
	BOOLEAN(type, outside_pid_ns, 0, \
		"true if that is a time daemon outside slowpath's pid namespace")

bool is_time_daemon(const char *comm)
{
	static const char *const names[] = { TIME_DAEMON_NAMES };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (same_text(comm, names[i]))
			return true;
	return false;
}

bool hides_its_offset(const char *comm)
{
	return same_text(comm, "phc2sys") || same_text(comm, "ptp4l");
}

const struct host_time_daemon *daemon_named(const struct hash_map *daemons, const char *names)
{
	for (size_t length; *names; names += length + !!names[length]) {
		length = strcspn(names, " ");
		hash_map_for_each(struct host_time_daemon *, daemon, daemons)
			if (same_text((*daemon)->process.comm,
				      format_text("%.*s", (int)length, names).text))
				return *daemon;
	}
	return NULL;
}

const struct host_time_daemon *daemon_of(const struct hash_map *daemons,
					 const struct process *process)
{
	hash_map_for_each(struct host_time_daemon *, daemon, daemons)
		if ((*daemon)->process.pid.value == process->pid.value &&
		    (*daemon)->process.started_ns.value == process->started_ns.value)
			return *daemon;
	return NULL;
}

const char *outside_words(struct num outside_pid_ns)
{
	return outside_pid_ns.value ? " outside slowpath's pid namespace" : "";
}

static const struct field rate_fields[] = {
	GAUGE(struct clock_rate, rate_ppb, REQUIRED, "slowpath_clock_rate_ppb",
	      "how fast the clocks gained on CLOCK_MONOTONIC_RAW, in parts per billion"),
	FIELD(struct clock_rate, error_ppb, 0,
	      "how far off that may be; absent if the measurement bore out `set_ppb`"),
	FIELD(struct clock_rate, span_ns, 0,
	      "the time, up to this record, that it was measured over"),
	FIELD(struct clock_rate, set_ppb, 0, "the rate that the tick and the frequency give now"),
	FIELD(struct clock_rate, peak_ppb, 0,
	      "the furthest from 0 that they gave in that time, if a process was seen to change them"),
	FIELD(struct clock_rate, moved_ns, 0,
	      "how far they moved the clock then, both ways added up"),
	GAUGE(struct clock_rate, slew_ns, 0, "slowpath_clock_slew_seconds",
	      "what the kernel has yet to slew, for adjtime() and its PLL together"),
	FIELD(struct clock_rate, remaining_ns, 0,
	      "what is left of the offset that this rate corrects, if that is known"),
	FIELD(struct clock_rate, cause, 0,
	      "what gives most of the rate: `tick`, `frequency`, `slew`, `pll` or `unknown`; absent if it is 0"),
	ACTOR_FIELDS(struct clock_rate),
	BOOLEAN(struct clock_rate, inferred, 0,
		"true if the process was not seen to set it, but is the time daemon that would"),
	OUTSIDE_FIELD(struct clock_rate),
	MINOR_FIELD(struct clock_rate),
};

int64_t worst_rate_ppb(const struct clock_rate *rate)
{
	int64_t least = subtract_clamped(magnitude(rate->rate_ppb.value), rate->error_ppb.value);

	return rate->peak_ppb.known && magnitude(rate->peak_ppb.value) >= least
		       ? rate->peak_ppb.value
		       : rate->rate_ppb.value;
}

bool rate_exceeds(const struct clock_rate *rate, int64_t limit_ppb)
{
	return subtract_clamped(magnitude(rate->rate_ppb.value), rate->error_ppb.value) >
		       limit_ppb ||
	       magnitude(rate->peak_ppb.value) > limit_ppb;
}

int64_t most_moved_unattended_ns(const struct clock_rate *rate, const struct host_ntp *ntp)
{
	double most_age_s;

	/* The kernel ends its own slews. */
	if (!ntp || ntp->updated_ns.known || !rate->inferred.value ||
	    !same_text(rate->cause, "tick"))
		return 0;
	/* The bound starts from no less than the estimate, and then grows. */
	most_age_s = ((double)ntp->max_error_ns.value - (double)ntp->estimated_error_ns.value) /
		     KERNEL_SLEW_PPB;
	return (int64_t)fmin(fmax(0, most_age_s) * fabs((double)rate->set_ppb.value), 9e18);
}

const char *rate_route(const struct clock_rate *rate)
{
	static const char *const routes[][2] = {
		{ "tick", "through the tick" },
		{ "frequency", "through the frequency" },
		{ "slew", "through adjtime()" },
		{ "pll", "through the kernel's PLL" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		if (same_text(rate->cause, routes[i][0]))
			return routes[i][1];
	return "in a way that adjtimex() does not show";
}

static void describe_rate(const struct record *record, FILE *out)
{
	const struct clock_rate *rate = (const void *)record;

	if (rate->minor.value)
		return;
	fprintf(out, "the clock runs at %s", show_ppm(rate->rate_ppb.value).text);
	if (worst_rate_ppb(rate) != rate->rate_ppb.value)
		fprintf(out, " on average and up to %s", show_ppm(worst_rate_ppb(rate)).text);
	if (rate->cause)
		fprintf(out, ", set %s", rate_route(rate));
	if (rate->process.pid.known)
		fprintf(out, "%s by %s%s", rate->inferred.value ? ", probably" : "",
			process_name(&rate->process).text, outside_words(rate->outside_pid_ns));
	if (rate->slew_ns.value)
		fprintf(out, "; %s is still to be slewed", show_duration(rate->slew_ns.value).text);
}

const struct record_type clock_rate_type = {
	.name = "clock.rate",
	.help = "The effective rate of CLOCK_REALTIME, CLOCK_MONOTONIC and the clocks that follow them, with the process that set it. It is measured every second, and holds until the next record.",
	.probe = "clock",
	RECORD_LAYOUT(struct clock_rate, rate_fields),
	.describe = describe_rate,
	.lasts = UNTIL_REPLACED,
	.labels = "comm workload",
	.views.topic = TOPIC_SYNCHRONISATION,
};

static const struct field ntp_fields[] = {
	BOOLEAN_GAUGE(struct host_ntp, synchronized, REQUIRED, "slowpath_clock_synchronized",
		      "whether a daemon has told the kernel that the clock is synchronised"),
	GAUGE(struct host_ntp, max_error_ns, 0, "slowpath_clock_max_error_seconds",
	      "the bound on the clock's error, which grows by 500 us a second between a daemon's updates; 16 s means none"),
	GAUGE(struct host_ntp, estimated_error_ns, 0, "slowpath_clock_estimated_error_seconds",
	      "the daemon's estimate of that error; 16 s means none"),
	GAUGE(struct host_ntp, offset_ns, 0, "slowpath_clock_pll_offset_seconds",
	      "the offset that the kernel's PLL has yet to slew away"),
	GAUGE(struct host_ntp, time_constant, 0, "slowpath_clock_pll_time_constant",
	      "the PLL's time constant"),
	GAUGE(struct host_ntp, frequency_ppb, 0, "slowpath_clock_frequency_ppb",
	      "the frequency correction, which is only a part of the clock's rate"),
	GAUGE(struct host_ntp, tick_ns, 0, "slowpath_clock_tick_seconds",
	      "the tick length, which is 10 ms unless it corrects the rate too"),
	GAUGE(struct host_ntp, status, 0, "slowpath_clock_status", "the status bits of adjtimex()"),
	GAUGE(struct host_ntp, tai_offset_s, 0, "slowpath_clock_tai_offset_seconds",
	      "CLOCK_TAI less CLOCK_REALTIME"),
	FIELD(struct host_ntp, leap, 0, "`insert` or `delete`, if a leap second is armed"),
	GAUGE(struct host_ntp, leap_s, 0, "slowpath_clock_pending_leap_seconds",
	      "1 if a leap second is to be inserted at midnight UTC, -1 if one is to be deleted, and otherwise 0"),
	FIELD(struct host_ntp, unfounded, 0,
	      "why the bound proves nothing: `unreported` (ntpd's value from start-up) or `stepped` (systemd-timesyncd's last correction was a step)"),
	FIELD(struct host_ntp, updated_ns, 0,
	      "when a process was last seen to set the bound, or in `doctor` the bound or the rate"),
	FIELD(struct host_ntp, updated_by, 0, "that process's name"),
	FIELD(struct host_ntp, update_gap_ns, 0,
	      "the longest wait between its last 16 updates, once it has made that many"),
	MINOR_FIELD(struct host_ntp),
};

bool has_error_bound(const struct host_ntp *ntp)
{
	/* Any write of the status can mark the clock as synchronised until the next second. */
	if (!ntp->max_error_ns.known || ntp->max_error_ns.value >= NO_ERROR_BOUND_NS)
		return false;
	return ntp->synchronized.value ||
	       (ntp->estimated_error_ns.known && ntp->estimated_error_ns.value < NO_ERROR_BOUND_NS);
}

bool is_synchronised(const struct host_ntp *ntp)
{
	return ntp && has_error_bound(ntp) && !ntp->unfounded;
}

int64_t error_bound_ns(const struct host_ntp *ntp)
{
	return add_clamped(ntp->max_error_ns.value, magnitude(ntp->offset_ns.value));
}

static void describe_ntp(const struct record *record, FILE *out)
{
	const struct host_ntp *ntp = (const void *)record;

	if (ntp->minor.value)
		return;
	if (ntp->unfounded)
		fprintf(out, "marked as synchronised, %s",
			same_text(ntp->unfounded, "stepped") ? "by a step"
							     : "with no measure of its error");
	else if (has_error_bound(ntp))
		fprintf(out, "synchronised to within %s%s", show_duration(error_bound_ns(ntp)).text,
			ntp->synchronized.value ? "" : ", though not marked as such");
	else if (ntp->synchronized.value)
		fputs("marked as synchronised, with no bound on its error", out);
	else
		fputs("not marked as synchronised", out);
	if (ntp->frequency_ppb.known && !ntp->tick_ns.known)
		fprintf(out, ", %s on top of a tick that was not recorded",
			show_ppm(ntp->frequency_ppb.value).text);
	if (ntp->tai_offset_s.value)
		fprintf(out, ", TAI offset %" PRId64 " s", ntp->tai_offset_s.value);
	if (ntp->leap)
		fprintf(out, ", leap second armed: %s", ntp->leap);
}

const struct record_type host_ntp_type = {
	.name = "host.ntp",
	.help = "The kernel's NTP state, at start and as it changes.",
	.probe = "clock",
	RECORD_LAYOUT(struct host_ntp, ntp_fields),
	.describe = describe_ntp,
	.lasts = UNTIL_REPLACED,
	.views.topic = TOPIC_SYNCHRONISATION,
};

static const struct field daemon_fields[] = {
	ACTOR_FIELDS(struct host_time_daemon),
	OUTSIDE_FIELD(struct host_time_daemon),
	BOOLEAN(struct host_time_daemon, removed, 0, "true once it has ended"),
};

static void describe_daemon(const struct record *record, FILE *out)
{
	const struct host_time_daemon *daemon = (const void *)record;

	if (daemon->removed.value)
		fprintf(out, "%s has ended", process_name(&daemon->process).text);
	else
		fprintf(out, "%s is running%s", actor_name(&daemon->process).text,
			outside_words(daemon->outside_pid_ns));
}

const struct record_type host_time_daemon_type = {
	.name = "host.time_daemon",
	.help = "A process with the name of an NTP or PTP daemon. The probe leaves out one that may not set the clock.",
	.probe = "clock",
	RECORD_LAYOUT(struct host_time_daemon, daemon_fields),
	.describe = describe_daemon,
	.lasts = UNTIL_REPLACED,
	.identity = "pid started_ns",
	.labels = "comm workload",
	.metric = "slowpath_time_daemons",
	.metric_help = "the processes of time daemons that are running",
	.views.topic = TOPIC_SYNCHRONISATION,
};

static const struct field ptp_fields[] = {
	FIELD(struct host_ptp, device, REQUIRED, "its path"),
	FIELD(struct host_ptp, link, 0,
	      "udev's path for it, which does not depend on the order of drivers"),
	FIELD(struct host_ptp, name, REQUIRED, "its driver's name for it"),
	BOOLEAN(struct host_ptp, tai, 0, "true if it gives TAI, which `offset_ns` allows for"),
	FIELD(struct host_ptp, offset_ns, 0, "the hypervisor's time minus CLOCK_REALTIME"),
	FIELD(struct host_ptp, error_ns, 0, "how far off `offset_ns` may be"),
	BOOLEAN(struct host_ptp, followed, 0, "whether a time daemon has it open"),
	PROCESS_FIELDS(struct host_ptp),
};

static void describe_ptp(const struct record *record, FILE *out)
{
	const struct host_ptp *ptp = (const void *)record;

	fprintf(out, "%s (%s) gives the hypervisor's time%s", ptp->link ?: ptp->device, ptp->name,
		ptp->tai.value ? " as TAI" : "");
	if (ptp->offset_ns.known)
		fprintf(out, ", %s %s the system clock (give or take %s)",
			show_duration(magnitude(ptp->offset_ns.value)).text,
			ptp->offset_ns.value < 0 ? "behind" : "ahead of",
			show_duration(ptp->error_ns.value).text);
	if (ptp->followed.known)
		fprintf(out, "; %s follows it",
			ptp->followed.value ? process_name(&ptp->process).text : "no time daemon");
}

const struct record_type host_ptp_type = {
	.name = "host.ptp",
	.help = "From `doctor`: a PTP device that the hypervisor provides, with the daemon that follows it.",
	RECORD_LAYOUT(struct host_ptp, ptp_fields),
	.describe = describe_ptp,
	.views.topic = TOPIC_SYNCHRONISATION,
};
