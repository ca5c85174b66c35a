/* SPDX-License-Identifier: GPL-2.0-only */
/* The clock probe's parts: switches, continuity across them, steps, steering and its effects. */
#ifndef PROBES_CLOCK_CLOCK_H
#define PROBES_CLOCK_CLOCK_H

#include "bpf/clock.h"
#include "host/pace.h"
#include "host/tsc_log.h"
#include "host/rate.h"
#include "probes/probe.h"
#include "record/types/clock.h"
#include "util/hash_map.h"

enum {
	CLOCK_SWITCHES,
	CLOCK_SETTING,
	CLOCK_DAEMONS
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
	struct timex_state settings; /* as the calls seen so far have left them */
	bool called;		     /* since the latest mark */
	bool disagreed;		     /* with the kernel, at that mark */
};

struct daemons {
	struct hash_map running; /* of struct host_time_daemon * */
	int64_t next_scan_ns;
};

#define UPDATES_KEPT 16

struct sync {
	struct host_ntp *reported;
	struct actor updater;
	int64_t updated_ns, gaps_ns[UPDATES_KEPT];
	size_t gaps;
};

struct rate {
	struct rate_mark mark;
	struct clock_rate *reported;
	int64_t shown_ppb;
	/* What the tick and the frequency give, and since the mark the furthest that they gave. */
	int64_t set_ppb, set_since_ns, peak_ppb;
	struct clock_adjust *setter, *peak_setter; /* NULL if unseen */
	double moved_ns;
	bool changed;
	struct clock_adjust *slewers[2]; /* through adjtime(), and through the PLL */
	bool slewed_by_pll;
	int64_t slewing_ns;
	int64_t stepped_ns; /* what is left of the steps that no daemon made */
	int64_t lead_at_estimate_ns;
	bool estimated; /* since the mark, as far as was seen */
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
	struct daemons daemons;
	struct sync sync;
	struct rate rate;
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

void steering_start(struct probe_run *run, const struct timex_state *state);
/* At each mark: make up for calls that went unseen. */
void steering_compare(struct probe_run *run, const struct timex_state *state);
void steering_event(struct probe_run *run, const struct clock_adjust_event *event);
void steering_flush(struct probe_run *run);

/* The next scan comes sooner if this is a daemon that the last did not find. */
void daemons_note_actor(struct probe_run *run, const struct process *process);
void daemons_scan(struct probe_run *run, bool at_once);
void daemons_release(struct daemons *daemons);

void sync_note_update(struct probe_run *run, const struct clock_adjust_event *event);
void sync_report(struct probe_run *run, const struct timex_state *state);

void rate_start(struct probe_run *run, const struct rate_mark *mark);
void rate_note_setting(struct probe_run *run, const struct clock_adjust *setter, int64_t time_ns);
void rate_note_slew(struct probe_run *run, const struct clock_adjust *slewer, bool by_pll);
void rate_note_step(struct probe_run *run, const struct clock_step *step);
/* A daemon has given a new estimate of the clock's error. */
void rate_note_estimate(struct probe_run *run);
void rate_report(struct probe_run *run, const struct rate_mark *mark);
void rate_release(struct rate *rate);

#endif
