/* SPDX-License-Identifier: GPL-2.0-only */
/* What keeps the clock right, and how fast it runs. */
#ifndef RECORD_TYPES_SYNC_H
#define RECORD_TYPES_SYNC_H

#include "record/types/process.h"
#include "util/hash_map.h"

/* The kernel's error bounds stop here, and then bound nothing. */
#define NO_ERROR_BOUND_NS (16 * NSEC_PER_SEC)
/* The most that the frequency corrects; also adjtime()'s pace, and that of the bound's growth. */
#define KERNEL_SLEW_PPB 500000
/* The frequency and adjtime() together reach no further. */
#define USUAL_RATE_PPB (2 * KERNEL_SLEW_PPB)

struct clock_rate {
	struct record record;
	struct num rate_ppb;
	struct num error_ppb;
	struct num span_ns;
	struct num set_ppb;
	struct num peak_ppb;
	struct num moved_ns;
	struct num slew_ns;
	struct num remaining_ns;
	const char *cause;
	struct process process;
	struct num inferred;
	struct num outside_pid_ns;
	struct num minor;
};

struct host_ntp {
	struct record record;
	struct num synchronized;
	struct num max_error_ns;
	struct num frequency_ppb;
	const char *leap;
	struct num estimated_error_ns;
	struct num offset_ns;
	struct num tick_ns;
	struct num time_constant;
	struct num status;
	struct num tai_offset_s;
	struct num leap_s;
	const char *unfounded;
	struct num updated_ns;
	struct num update_gap_ns;
	const char *updated_by;
	struct num minor;
};

struct host_time_daemon {
	struct record record;
	struct process process;
	struct num outside_pid_ns;
	struct num removed;
};

struct host_ptp {
	struct record record;
	const char *device;
	const char *name;
	struct num offset_ns;
	struct num error_ns;
	struct num followed;
	struct process process;
	const char *link;
	struct num tai;
};

extern const struct record_type clock_rate_type, host_ntp_type, host_time_daemon_type,
	host_ptp_type;

#define SYNC_RECORD_TYPES &clock_rate_type, &host_ntp_type, &host_time_daemon_type, &host_ptp_type

/* For daemon_named(). The likeliest to steer come first: the last two often steer only a NIC's
 * clock. */
#define LIKELIEST_DAEMONS "chronyd ntpd ntp-daemon systemd-timesyn sfptpd ptpd ptpd2 phc2sys ptp4l"

/* By the name of a process, which may be NULL. */
bool is_time_daemon(const char *comm);
/* linuxptp zeroes the kernel's bound at each update, whatever its offset, and gives no estimate. */
bool hides_its_offset(const char *comm);

/* In a map of struct host_time_daemon *: the first with the first of these names, or NULL. */
const struct host_time_daemon *daemon_named(const struct hash_map *daemons, const char *names);

/* In the same kind of map, or NULL if the process is not among them. */
const struct host_time_daemon *daemon_of(const struct hash_map *daemons,
					 const struct process *process);

/* Words to follow a process's name, or "". */
const char *outside_words(struct num outside_pid_ns);

/* chronyd keeps the bounds up to date even where it leaves the clock marked as unsynchronised. */
bool has_error_bound(const struct host_ntp *ntp);
/* It has a bound that means something. Takes NULL. */
bool is_synchronised(const struct host_ntp *ntp);
/* The kernel's bound, and the offset that it has yet to slew away. */
int64_t error_bound_ns(const struct host_ntp *ntp);

/* The furthest from true that the clock ran in the record's span. */
int64_t worst_rate_ppb(const struct clock_rate *rate);
/* Whether it was beyond this either way, whatever the error of the measurement. */
bool rate_exceeds(const struct clock_rate *rate, int64_t limit_ppb);
/*
 * How far a daemon's rate may have moved the clock since its last report, if the daemon was not
 * seen at work and so may have hung. Otherwise 0. Takes NULL for ntp.
 */
int64_t most_moved_unattended_ns(const struct clock_rate *rate, const struct host_ntp *ntp);
/* "through the tick" */
const char *rate_route(const struct clock_rate *rate);

#endif
