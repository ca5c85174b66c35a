/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_CLOCK_H
#define BPF_CLOCK_H

#include "actor_details.h"

#define CLOCKSOURCE_NAME_SIZE 32

enum clock_event_kind {
	CLOCK_SWITCHED,
	CLOCK_SWITCH_REQUESTED, /* a write to sysfs, which may yet change nothing */
	CLOCK_STEPPED,
	CLOCK_ADJUSTED,
};

/* As in the series' clocksource_switch tracepoint. */
enum switch_cause {
	SWITCH_KERNEL,
	SWITCH_SYSFS,
	SWITCH_WATCHDOG,
	SWITCH_UNBIND,
	SWITCH_CAUSES
};

struct clock_switch_event {
	struct event_header header;
	struct actor actor;
	struct actor_details details;
	__u32 cause;
	__u32 vdso;
	char name[CLOCKSOURCE_NAME_SIZE];
};

enum step_cause {
	STEP_CLOCK_SETTIME,
	STEP_SETTIMEOFDAY,
	STEP_STIME,
	STEP_ADJTIMEX,
	STEP_KERNEL,
	STEP_LEAP_SECOND,
	STEP_RESUME,
	STEP_CAUSES
};

struct clock_step_event {
	struct event_header header;
	struct actor actor;
	struct actor_details details;
	__s64 delta_ns;
	__u64 error_ns; /* 0 when the kernel's own figure was seen */
	__u32 cause;
	__u32 in_time_namespace;
};

/* The members of struct timex that a caller can set. */
struct adjustment {
	__u32 modes;
	__s32 status;
	__s64 offset;
	__s64 freq;
	__s64 constant;
	__s64 tick;
};

struct clock_adjust_event {
	struct event_header header;
	struct actor actor;
	struct actor_details details;
	struct adjustment request;
};

/* As the kernel keeps their names: to 15 bytes. */
#define TIME_DAEMON_NAMES                                                                         \
	"chronyd", "ntpd", "ntp-daemon", "systemd-timesyn", "phc2sys", "ptp4l", "sfptpd", "ptpd", \
		"ptpd2"
#define MAX_TIME_DAEMONS 64

struct time_daemon {
	struct actor actor;
	struct actor_details details;
	__u32 visible; /* in slowpath's pid namespace */
	__u32 unused;
};

struct clock_data {
	struct losses losses;
	/* The timekeeper's offsets at its last update. */
	__s64 offs_real;
	__s64 offs_boot;
	__s64 offs_tai;
	__u64 offsets_known;
};

#endif
