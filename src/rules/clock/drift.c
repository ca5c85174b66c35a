// SPDX-License-Identifier: GPL-2.0-only
#include "rules/clock/drift.h"

#include <math.h>

#include "util/units.h"

/* Nothing that asks a time source does so faster. */
#define LEAST_GAP_NS (200 * NSEC_PER_MSEC)
#define RATE_SPREAD 1.5
#define SIZE_SPREAD 1.2
/* Two steps that imply more than this are likelier to be two accidents. */
#define PLAUSIBLE_RATE 0.2

const char counter_remedy[] =
	"Correct the rate at its source: look for a wrong TSC frequency with journalctl -k -b -g tsc, and for a guest that was moved to another kind of host. Until then, chronyd can correct up to 10% without steps, where ntpd and systemd-timesyncd manage 500 ppm.";

static bool are_alike(double a, double b, double spread)
{
	return a * b > 0 && a / b < spread && b / a < spread;
}

/* The wait was timed by the clock that is wrong. */
static double rate_from(int64_t waited_ns, int64_t stepped_ns)
{
	return -(double)stepped_ns / fmax((double)waited_ns + (double)stepped_ns, 1);
}

void drift_add(struct drift *drift, const struct clock_step *step)
{
	int64_t gap_ns = subtract_clamped(step->record.time_ns, drift->latest_ns);
	int64_t delta_ns = step->delta_ns.value;
	bool follows = gap_ns >= LEAST_GAP_NS && drift->latest_delta_ns;
	double rate = follows ? -(double)delta_ns / (double)gap_ns : 0;

	/* The first step corrects an offset of any size, and a daemon's interval can change. */
	if (!are_alike(rate, drift->latest_rate, RATE_SPREAD))
		drift->gaps = drift->waited_ns = drift->stepped_ns = 0;
	if (follows) {
		drift->gaps++;
		drift->waited_ns = add_clamped(drift->waited_ns, gap_ns);
		drift->stepped_ns = add_clamped(drift->stepped_ns, delta_ns);
	}
	drift->like_the_last =
		are_alike((double)delta_ns, (double)drift->latest_delta_ns, SIZE_SPREAD);
	drift->latest_ns = step->record.time_ns;
	drift->latest_delta_ns = delta_ns;
	drift->latest_rate = rate;
}

struct num drift_ppb(const struct drift *drift, bool by_daemon)
{
	double rate = rate_from(drift->waited_ns, drift->stepped_ns);
	bool regular = drift->gaps > 1 || (drift->gaps && by_daemon && drift->like_the_last &&
					   fabs(rate) < PLAUSIBLE_RATE);

	/* Steps that are larger than the waits are a daemon closing in on one offset. */
	return NUM_IF(regular && rate > -0.55 && rate < 10, llround(rate * 1e9));
}

struct text512 describe_drift(const struct drift *drift, int64_t ppb)
{
	return format_text("%s %s, %s apart, show that the clock %s %.3g%% (%s)",
			   show_counted(drift->gaps + 1, "step").text, ppb > 0 ? "back" : "forward",
			   show_elapsed(drift->waited_ns / drift->gaps).text,
			   ppb > 0 ? "gains" : "loses", fabs((double)ppb) / 1e7,
			   show_ppm(ppb).text);
}
