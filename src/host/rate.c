// SPDX-License-Identifier: GPL-2.0-only
#include "host/rate.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/clock.h"

#define MARK_TRIES 5
/* Half the round trip to the first source, and the dispersion: beyond any that is in use. */
#define MOST_DISTANCE_NS NSEC_PER_SEC
/* The kernel reaches a rate by alternating between two multipliers, which are this close. */
#define MULTIPLIER_STEP_PPB 1000

struct rate_mark mark_clocks(void)
{
	struct rate_mark mark = { .error_ns = INT64_MAX };

	for (int try = 0; try < MARK_TRIES; try++) {
		int64_t before_ns = clock_ns(CLOCK_MONOTONIC_RAW),
			now_ns = clock_ns(CLOCK_MONOTONIC);
		int64_t half_ns = magnitude(clock_ns(CLOCK_MONOTONIC_RAW) - before_ns) / 2 + 1;

		if (half_ns >= mark.error_ns)
			continue;
		mark.error_ns = half_ns;
		mark.raw_ns = before_ns + half_ns;
		mark.lead_ns = now_ns - mark.raw_ns;
	}
	return mark;
}

struct rate_mark mark_rate(void)
{
	struct rate_mark mark = mark_clocks();

	mark.state = read_timex();
	return mark;
}

struct rate_mark mark_rate_after(const struct rate_mark *from, int64_t least_ns)
{
	for (int64_t left_ns;
	     (left_ns = from->raw_ns + least_ns - clock_ns(CLOCK_MONOTONIC_RAW)) > 0;)
		usleep(left_ns / NSEC_PER_USEC + 1);
	return mark_rate();
}

static const char *slew_cause(const struct timex_state *from, const struct timex_state *to)
{
	/* The PLL takes at most a quarter of its offset each second, and adjtime() 500 us. */
	int64_t pll_ns = MAX(magnitude(from->pll_ns), magnitude(to->pll_ns));
	int64_t adjtime_ns = MAX(magnitude(from->adjtime_ns), magnitude(to->adjtime_ns));

	if (!pll_ns && !adjtime_ns)
		return "unknown";
	return pll_ns >> (2 + to->timex.constant) >= MIN(adjtime_ns, KERNEL_SLEW_PPB) ? "pll"
										      : "slew";
}

struct clock_rate rate_between(const struct rate_mark *from, const struct rate_mark *to,
			       bool changed)
{
	const struct timex_state *state = &to->state;
	double ppb_per_ns = 1e9 / (double)MAX(1, to->raw_ns - from->raw_ns);
	int64_t set_ppb = state->error ? 0 : set_rate_ppb(&state->timex), unexplained_ppb;
	struct clock_rate rate = {
		.rate_ppb = NUM(llround((double)(to->lead_ns - from->lead_ns) * ppb_per_ns)),
		.error_ppb = NUM(llround((double)(to->error_ns + from->error_ns) * ppb_per_ns) +
				 MULTIPLIER_STEP_PPB),
		.span_ns = NUM(to->raw_ns - from->raw_ns),
		.set_ppb = NUM_IF(!state->error, set_ppb),
		.slew_ns = NUM_IF(!state->error, add_clamped(state->pll_ns, state->adjtime_ns)),
	};
	const char *slew = slew_cause(&from->state, state);
	bool slewing = !same_text(slew, "unknown");

	changed |= !state->error && set_ppb != set_rate_ppb(&from->state.timex);
	unexplained_ppb = magnitude(rate.rate_ppb.value - set_ppb);
	if (!changed && !state->error && unexplained_ppb <= rate.error_ppb.value &&
	    (!slewing || rate.error_ppb.value <= 2 * MULTIPLIER_STEP_PPB)) {
		rate.rate_ppb = NUM(set_ppb);
		rate.error_ppb = (struct num){ 0 };
		unexplained_ppb = 0;
	}
	if (magnitude(state->adjtime_ns) > NSEC_PER_SEC && magnitude(set_ppb) <= KERNEL_SLEW_PPB)
		rate.cause = "slew";
	else if (unexplained_ppb > magnitude(set_ppb) && (slewing || !changed))
		rate.cause = slew;
	else if (rate.rate_ppb.value || set_ppb)
		rate.cause = tick_ppb(state->timex.tick) || tick_ppb(from->state.timex.tick)
				     ? "tick"
				     : "frequency";
	return rate;
}

void infer_setter(struct clock_rate *rate, const struct hash_map *daemons)
{
	/* Which daemons use each means, the likeliest first. */
	static const char *const users[][2] = {
		{ "tick", "chronyd sfptpd ptpd ptpd2 phc2sys ptp4l" },
		{ "frequency", LIKELIEST_DAEMONS },
		{ "pll", "ntpd systemd-timesyn ntp-daemon" },
		{ "slew", "ntpd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		const struct host_time_daemon *daemon = daemon_named(daemons, users[i][1]);

		if (!daemon || !same_text(rate->cause, users[i][0]))
			continue;
		rate->process = daemon->process;
		rate->inferred = NUM(true);
	}
}

void estimate_remainder(struct clock_rate *rate, const struct timex_state *state,
			const struct hash_map *daemons, int64_t slewed_ns)
{
	int64_t estimate_ns = state->timex.esterror * NSEC_PER_USEC;
	/* The bound starts from the estimate plus the distance to the source, and then grows. */
	double least_age_s =
		(double)(state->timex.maxerror * NSEC_PER_USEC - estimate_ns - MOST_DISTANCE_NS) /
		KERNEL_SLEW_PPB;
	const struct host_time_daemon *running = daemon_of(daemons, &rate->process);

	slewed_ns =
		MAX(magnitude(slewed_ns), llround(least_age_s * fabs((double)rate->set_ppb.value)));
	if (running)
		rate->outside_pid_ns = running->outside_pid_ns;
	if (same_text(rate->cause, "pll") || same_text(rate->cause, "slew")) {
		rate->remaining_ns = NUM(magnitude(rate->slew_ns.value));
		return;
	}
	/* chronyd spreads a correction over a second or more, on top of the frequency that it
	 * needs. */
	if (running && !hides_its_offset(rate->process.comm) && rate->cause && !state->error &&
	    estimate_ns < NO_ERROR_BOUND_NS &&
	    magnitude(rate->set_ppb.value) - KERNEL_SLEW_PPB <= 2 * estimate_ns &&
	    slewed_ns <= 2 * estimate_ns)
		rate->remaining_ns = NUM(MAX(0, estimate_ns - slewed_ns));
}
