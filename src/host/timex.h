/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's NTP state. Reading it takes no privilege. */
#ifndef HOST_TIMEX_H
#define HOST_TIMEX_H

#include <sys/timex.h>

#include "record/types/sync.h"

struct timex_state {
	int error; /* an errno, if nothing else here is known */
	struct timex timex;
	int64_t pll_ns, adjtime_ns; /* what each has yet to slew */
	bool leap_done;		    /* the status bit outlasts the leap second */
};

struct timex_state read_timex(void);

/* From the units of struct timex. The kernel accepts a higher frequency than it applies. */
int64_t frequency_ppb(int64_t freq);
int64_t tick_ppb(int64_t tick_us);
/* The two together. */
int64_t set_rate_ppb(const struct timex *timex);

/* daemons holds a struct host_time_daemon * for each that runs. */
struct host_ntp ntp_record(const struct timex_state *state, const struct hash_map *daemons);

#endif
