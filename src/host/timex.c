// SPDX-License-Identifier: GPL-2.0-only
#include "host/timex.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

/* ntpd starts the kernel's loop with errors of 16, meaning seconds. The kernel reads microseconds.
 */
#define NTPD_FIRST_ERROR_US 16

struct timex_state read_timex(void)
{
	struct timex adjtime = { .modes = ADJ_OFFSET_SS_READ };
	struct timex_state state = { 0 };
	int leap_state = adjtimex(&state.timex);

	if (leap_state < 0 || adjtimex(&adjtime) < 0)
		return (struct timex_state){ .error = errno };
	state.pll_ns = state.timex.offset * (state.timex.status & STA_NANO ? 1 : NSEC_PER_USEC);
	if (__builtin_mul_overflow(adjtime.offset, NSEC_PER_USEC, &state.adjtime_ns))
		state.adjtime_ns = adjtime.offset < 0 ? -INT64_MAX : INT64_MAX;
	state.leap_done = leap_state == TIME_WAIT;
	return state;
}

/* It is in parts per million, with a 16-bit fraction. */
int64_t frequency_ppb(int64_t freq)
{
	int64_t most = (int64_t)KERNEL_SLEW_PPB / 1000 << 16;

	return MAX(-most, MIN(most, freq)) * 1000 / 65536;
}

int64_t tick_ppb(int64_t tick_us)
{
	return tick_us * NSEC_PER_USEC * sysconf(_SC_CLK_TCK) - NSEC_PER_SEC;
}

int64_t set_rate_ppb(const struct timex *timex)
{
	return tick_ppb(timex->tick) + frequency_ppb(timex->freq);
}

static const char *why_unfounded(const struct timex *timex, const struct hash_map *daemons)
{
	if (timex->status & STA_UNSYNC || timex->offset)
		return NULL;
	if (timex->status & STA_PLL)
		return timex->esterror == NTPD_FIRST_ERROR_US ? "unreported" : NULL;
	/* timesyncd reports errors of 0 after any reply, and turns the PLL off only to step. */
	return !timex->esterror && daemon_named(daemons, "systemd-timesyn") &&
			       !daemon_named(daemons, "chronyd phc2sys")
		       ? "stepped"
		       : NULL;
}

struct host_ntp ntp_record(const struct timex_state *state, const struct hash_map *daemons)
{
	const struct timex *timex = &state->timex;
	int leap = state->leap_done	     ? 0
		   : timex->status & STA_INS ? 1
					     : -!!(timex->status & STA_DEL);

	return (struct host_ntp){
		.synchronized = NUM(!(timex->status & STA_UNSYNC)),
		.max_error_ns = NUM(timex->maxerror * NSEC_PER_USEC),
		.estimated_error_ns = NUM(timex->esterror * NSEC_PER_USEC),
		.offset_ns = NUM(state->pll_ns),
		.time_constant = NUM(timex->constant),
		.frequency_ppb = NUM(frequency_ppb(timex->freq)),
		.tick_ns = NUM(timex->tick * NSEC_PER_USEC),
		.status = NUM(timex->status),
		.tai_offset_s = NUM(timex->tai),
		.leap = leap > 0 ? "insert"
			: leap	 ? "delete"
				 : NULL,
		.leap_s = NUM(leap),
		.unfounded = why_unfounded(timex, daemons),
	};
}
