/* SPDX-License-Identifier: GPL-2.0-only */
/* The clock probe's parts: switches, continuity across them, steps and steering. */
#ifndef PROBES_CLOCK_CLOCK_H
#define PROBES_CLOCK_CLOCK_H

#include "bpf/clock.h"
#include "host/pace.h"
#include "host/tsc_log.h"
#include "probes/probe.h"
#include "util/hash_map.h"

enum {
	CLOCK_SWITCHES,
	CLOCK_SETTING
};

struct switches {
	char *current;
	char *unstable_reason; /* the kernel's reason for distrusting the current clocksource */
	char *available;       /* as last reported */
	struct tsc_log tsc_log;
	int log;
	unsigned int changes;
	struct hash_map requests; /* struct clock_switch_event, oldest first */
	uint64_t serial;
	int64_t unanswered; /* requests in this interval */
};

struct steps {
	int timer;
	/* The realtime offset that the steps reported so far add up to, give or take slack_ns. */
	int64_t offset_ns, slack_ns;
	int64_t tai_offset_ns, sleep_ns;
	int64_t unexplained_since_ns;
	/* A step was reported since the timer was armed; or the timer fired, and none has been. */
	bool observed, unreported;
};

struct steering {
	struct hash_map writers;
	int leap_status;
};

struct continuity_state {
	struct pace_mark mark;
	unsigned int changes; /* as of the mark */
};

struct clock_state {
	struct continuity_state continuity;
	struct switches switches;
	struct steps steps;
	struct steering steering;
};

int switches_prepare(struct probe_run *run);
void switches_start(struct probe_run *run);
void switches_event(struct probe_run *run, const struct clock_switch_event *event);
void switches_poll(struct probe_run *run);
void switches_flush(struct probe_run *run, bool last);
void switches_release(struct switches *switches);

/* Also marks the start of the first interval. */
void continuity_flush(struct probe_run *run);

int steps_prepare(struct probe_run *run);
void steps_event(struct probe_run *run, const struct clock_step_event *event);
void steps_flush(struct probe_run *run, bool last);
void steps_release(struct steps *steps);

void steering_prepare(struct steering *steering);
void steering_event(struct probe_run *run, const struct clock_adjust_event *event);
void steering_flush(struct probe_run *run);

#endif
