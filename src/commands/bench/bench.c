// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host and a time namespace take turns, each in a fresh process, so that a noisy moment
 * spreads over both instead of passing for a difference between them.
 */
#include "commands/bench/bench.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/bench/readers.h"
#include "host/arch.h"
#include "host/child.h"
#include "host/clock.h"
#include "host/clocksource.h"
#include "host/pace.h"
#include "host/timens.h"
#include "probes/header.h"
#include "record/types/bench.h"

#define ROUNDS 11
#define HOT_PER_ROUND 9
#define COLD_PER_ROUND 2
#define BATCH_NS (100 * NSEC_PER_USEC)
/* Several times any core's own caches. */
#define EVICTION_BYTES (8 << 20)
#define CACHE_LINE 64
#define STEP_SEARCH_NS (25 * NSEC_PER_MSEC)

/* Costs are in cycles of the CPU's counter, which is cheap to read whatever the clocksource. */
struct samples {
	double hot[ROUNDS * HOT_PER_ROUND], cold[ROUNDS * COLD_PER_ROUND];
	struct num step_ns;
};

struct bench_side {
	bool shifted;
	int round;
	double cycles_per_ns;
	struct clock_reader readers[MAX_READERS];
	size_t count;
	const char *calibration;
	struct samples samples[MAX_READERS];
};

static double time_calls(const struct clock_reader *reader, int64_t calls)
{
	uint64_t start = read_counter();

	for (int64_t i = 0; i < calls; i++)
		reader->read_ns(reader->id);
	return (double)(read_counter() - start);
}

static void sample_hot(const struct bench_side *side, const struct clock_reader *reader,
		       double *costs)
{
	int64_t calls = 16;

	while (calls < (1 << 20) && time_calls(reader, calls) < BATCH_NS * side->cycles_per_ns)
		calls *= 2;
	for (int i = 0; i < HOT_PER_ROUND; i++)
		costs[i] = time_calls(reader, calls) / (double)calls;
}

static void sample_cold(const struct clock_reader *reader, volatile char *eviction, double *costs)
{
	for (int i = 0; i < COLD_PER_ROUND; i++) {
		double overhead;

		for (size_t at = 0; at < EVICTION_BYTES; at += CACHE_LINE)
			eviction[at]++;
		/* Once to warm the timing code itself. */
		time_calls(reader, 0);
		overhead = time_calls(reader, 0);
		costs[i] = time_calls(reader, 1) - overhead;
	}
}

static struct num smallest_step(const struct bench_side *side, const struct clock_reader *reader)
{
	uint64_t end = read_counter() + (uint64_t)(STEP_SEARCH_NS * side->cycles_per_ns);
	struct num smallest = { 0 };

	for (int seen = 0; seen < 1000 && read_counter() < end;) {
		int64_t before_ns = reader->read_ns(reader->id);

		for (int i = 0; i < 1000; i++) {
			int64_t step_ns = reader->read_ns(reader->id) - before_ns;

			if (step_ns > 0 && (!smallest.known || step_ns < smallest.value))
				smallest = NUM(step_ns);
			seen += step_ns > 0;
			before_ns += step_ns;
		}
	}
	return smallest;
}

static int enter_some_namespace(void)
{
	struct offsets offsets = { { NSEC_PER_SEC, NSEC_PER_SEC } };
	int error = enter_new_namespace(&offsets);

	/* Without privileges, a user namespace may grant them. */
	return error == -EPERM && !unshare(CLONE_NEWUSER) ? enter_new_namespace(&offsets) : error;
}

static int sample_round(void *data)
{
	struct bench_side *side = data;
	int error = side->shifted ? enter_some_namespace() : 0;
	char *eviction;

	if (error)
		return error;
	eviction = xalloc(EVICTION_BYTES);
	side->count = list_readers(side->readers, &side->calibration);
	for (size_t i = 0; i < side->count; i++) {
		struct samples *samples = &side->samples[i];

		sample_hot(side, &side->readers[i], samples->hot + side->round * HOT_PER_ROUND);
		sample_cold(&side->readers[i], eviction,
			    samples->cold + side->round * COLD_PER_ROUND);
		if (!side->round)
			samples->step_ns = smallest_step(side, &side->readers[i]);
	}
	free(eviction);
	return 0;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static struct cost summarise(const struct bench_side *side, double *cycles, size_t count)
{
	double scale = 1000 / side->cycles_per_ns;
	size_t median = count / 2, tenth = count / 10;

	qsort(cycles, count, sizeof(*cycles), ascending);
	return (struct cost){ NUM(cycles[median] * scale), NUM(cycles[tenth] * scale),
			      NUM(cycles[count - 1 - tenth] * scale) };
}

static int emit(struct sink *sink, const struct record_type *type, struct record *record)
{
	*record = (struct record){ type, host_clock_ns(CLOCK_BOOTTIME), clock_ns(CLOCK_REALTIME) };
	return sink->take(sink, record);
}

static int emit_side(struct sink *sink, struct bench_side *side)
{
	int error = 0;

	for (size_t i = 0; !error && i < side->count; i++) {
		struct samples *samples = &side->samples[i];
		struct bench_clock record = {
			.clock = side->readers[i].clock,
			.route = side->readers[i].route,
			.time_namespace = NUM(side->shifted),
			.enters_kernel = side->readers[i].enters_kernel,
			.hot = summarise(side, samples->hot, ARRAY_SIZE(samples->hot)),
			.cold = summarise(side, samples->cold, ARRAY_SIZE(samples->cold)),
			.resolution_ns = side->readers[i].resolution_ns,
			.step_ns = samples->step_ns,
		};

		error = emit(sink, &bench_clock_type, &record.record);
	}
	return error;
}

/* Returns 0 or a negative errno, and in *shift_error why there are no results from a namespace. */
static int sample(struct bench_side sides[2], int *shift_error)
{
	char *clocksource = current_clocksource();
	double cycles_per_ns = counter_rate().cycles_per_ns;
	int error = 0;

	sides[1].shifted = true;
	for (int round = 0; !error && round < ROUNDS; round++) {
		for (int i = 0; i < 2; i++) {
			sides[i].round = round;
			sides[i].cycles_per_ns = cycles_per_ns;
		}
		error = in_child(sample_round, &sides[0], sizeof(*sides));
		if (!*shift_error)
			*shift_error = in_child(sample_round, &sides[1], sizeof(*sides));
	}
	if (error)
		error = fail(-error, "cannot start a process to measure in: %s", strerror(-error));
	else if (clocksource && !clocksource_is_current(clocksource))
		error = fail(EAGAIN, "the clocksource changed during the measurements; run again");
	free(clocksource);
	return error;
}

static int emit_results(struct sink *sink, struct bench_side sides[2], int shift_error)
{
	char *clocksource = current_clocksource();
	struct bench_host host = {
		.clocksource = clocksource,
		.emulated = NUM(cpu_is_emulated()),
		.calibration = sides[0].calibration,
		.no_namespace = shift_error ? strerror(-shift_error) : NULL,
	};
	int error = emit(sink, &bench_host_type, &host.record);

	free(clocksource);
	if (!error)
		error = emit_side(sink, &sides[0]);
	return error || shift_error ? error : emit_side(sink, &sides[1]);
}

int run_bench(struct sink *sink)
{
	struct header *header = make_header(&(struct session_options){ .kind = "bench" }, NULL, 0);
	struct bench_side *sides = xalloc(2 * sizeof(*sides));
	struct end end = { .lost = NUM(0) };
	int error, shift_error = 0;

	header->interval_ns.known = false;
	error = emit(sink, &header_type, &header->record);
	/* Before forking, so that no child holds unwritten output. */
	if (!error)
		error = sink_flush(sink);
	if (!error)
		error = sample(sides, &shift_error);
	if (!error)
		error = emit_results(sink, sides, shift_error);
	end.duration_ns = NUM(host_clock_ns(CLOCK_BOOTTIME) - header->record.time_ns);
	if (!error)
		error = emit(sink, &end_type, &end.record);
	record_free(header);
	free(sides);
	return error ? error : sink_flush(sink);
}
