// SPDX-License-Identifier: GPL-2.0-only
#include "rules/vdso/clock_calls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/workload.h"
#include "util/text.h"

/* The second half is kept for those that make many calls, so that a crowd cannot hide them. */
#define MAX_WORKLOADS 16384
#define MANY_CALLS 100
/* Room beyond that for those that seccomp stopped, for whom one call is a failure. */
#define MAX_BLOCKED 1024
#define MAX_PROCESSES 32768
#define MAX_CALLERS 4096
/* For a call whose cost is not known: more than reading the HPET takes in a guest. */
#define COSTLIEST_CALL_NS 10000
/* The records of one interval are written within this of each other. */
#define SAME_INTERVAL_NS (NSEC_PER_SEC / 2)

/* A workload's part of an interval. */
struct interval_share {
	struct workload *workload;
	struct amounts amounts;
};

struct interval {
	struct period span;
	int64_t first_record_ns;
	struct hash_map shares;
	int64_t lost, crowded_out;
};

struct ranked_caller {
	struct ranked ranked;
	struct vdso_callers *calls;
};

static const struct peak *limited(const struct clock_calls *all, const struct workload *workload)
{
	return all->limits_cost ? &workload->cost_ns : &workload->calls;
}

int64_t most_they_cost(int64_t calls)
{
	return calls < INT64_MAX / COSTLIEST_CALL_NS ? calls * COSTLIEST_CALL_NS : INT64_MAX;
}

int64_t highest_possible_cost(const struct workload *workload)
{
	return add_clamped(workload->cost_ns.most_possible,
			   most_they_cost(workload->uncosted_calls.most_possible));
}

static void close_share(const struct clock_calls *all, const struct interval_share *share,
			struct period span)
{
	struct workload *workload = share->workload;
	int64_t length_ns = span.end_ns - span.start_ns;
	double seconds = length_ns ? (double)length_ns / NSEC_PER_SEC : 1;
	double amount = (double)(all->limits_cost ? share->amounts.cost_ns : share->amounts.calls);
	double rate = (double)share->amounts.calls / (seconds > 1 ? seconds : 1);

	workload->open = NULL;
	peak_add(&workload->calls, span, share->amounts.calls);
	peak_add(&workload->cost_ns, span, share->amounts.cost_ns);
	peak_add(&workload->uncosted_calls, span, share->amounts.uncosted_calls);
	if (rate > workload->highest_rate)
		workload->highest_rate = rate;
	if (amount > (double)all->limit * seconds) {
		/* An earlier spike that stayed within the limit is not when this began. */
		if (!workload->over &&
		    (workload->hot.end_ns < 0 || span.start_ns - workload->hot.end_ns > PEAK_NS)) {
			workload->hot.start_ns = span.start_ns;
			workload->hot_wall.start_ns =
				add_clamped(all->wall_offset_ns, span.start_ns);
		}
		workload->hot.end_ns = span.end_ns;
		workload->hot_wall.end_ns = add_clamped(all->wall_offset_ns, span.end_ns);
	}
	workload->over |= (double)limited(all, workload)->most > (double)all->limit * PEAK_SECONDS;
}

static void close_interval(struct clock_calls *all)
{
	if (!all->current)
		return;
	hash_map_for_each(struct interval_share, share, &all->current->shares)
		close_share(all, share, all->current->span);
	peak_add(&all->lost, all->current->span, all->current->lost);
	all->current = NULL;
}

/* An interval waits until it is known which of its workloads it helped to put over the limit. */
static void retire_intervals(struct clock_calls *all, int64_t before_ns)
{
	hash_map_for_each(struct interval, interval, &all->intervals) {
		int64_t calls = interval->crowded_out;

		if (interval->span.end_ns > before_ns)
			return;
		hash_map_for_each(struct interval_share, share, &interval->shares)
			if (!share->workload->over)
				calls = add_clamped(calls, share->amounts.calls);
		peak_add(&all->within_limit, interval->span, calls);
		hash_map_clear(&interval->shares, NULL);
		hash_map_remove(&all->intervals, interval);
	}
}

static int64_t time_in_run(const struct clock_calls *all, const struct record *record)
{
	int64_t ns = subtract_clamped(record->time_ns, all->began_ns);

	return ns > 0 ? ns : 0;
}

/* A count is for the time since the interval before it, which may have left no record. */
static struct interval *interval_of(struct clock_calls *all, const struct record *record)
{
	int64_t now_ns = time_in_run(all, record), start_ns = now_ns - all->interval_ns;
	int64_t previous_ns = all->current ? all->current->span.end_ns : 0;

	if (all->current && now_ns - all->current->first_record_ns < SAME_INTERVAL_NS) {
		if (now_ns > previous_ns)
			all->current->span.end_ns = now_ns;
		return all->current;
	}
	if (all->late.end_ns && magnitude(now_ns - all->late.end_ns) < SAME_INTERVAL_NS &&
	    all->late.start_ns < start_ns)
		start_ns = all->late.start_ns;
	close_interval(all);
	retire_intervals(all, previous_ns - PEAK_NS);
	all->wall_offset_ns = subtract_clamped(record->wall_ns, now_ns);
	all->current =
		hash_map_get(&all->intervals, &now_ns, sizeof(now_ns), sizeof(*all->current), NULL);
	all->current->span =
		(struct period){ start_ns > previous_ns ? start_ns : previous_ns, now_ns };
	all->current->first_record_ns = now_ns;
	return all->current;
}

static void note_loss(struct clock_calls *all, const struct loss *loss, const char *const *signals)
{
	for (; *signals; signals++) {
		if (list_has(loss->signals, ",", *signals)) {
			struct interval *interval = interval_of(all, &loss->record);

			interval->lost = add_clamped(interval->lost, loss->count.value);
			return;
		}
	}
}

void clock_calls_observe(struct clock_calls *all, const struct record *record,
			 const char *const *signals)
{
	const struct late_interval *late = RECORD_AS(late_interval, record);
	const struct header *header = RECORD_AS(header, record);

	if (header) {
		all->began_ns = record->time_ns;
		all->interval_ns =
			header->interval_ns.value > 0 ? header->interval_ns.value : NSEC_PER_SEC;
	} else if (late && late->length_ns.value > 0) {
		all->late.end_ns = time_in_run(all, record);
		all->late.start_ns = all->late.end_ns - late->length_ns.value;
	} else if (record->type == &loss_type) {
		note_loss(all, (const struct loss *)record, signals);
	}
}

static void free_workload(void *value)
{
	struct workload *workload = value;

	free(workload->identity);
	peak_release(&workload->calls);
	peak_release(&workload->cost_ns);
	peak_release(&workload->uncosted_calls);
	record_free(workload->example);
	record_free(workload->blocked);
	record_free(workload->top_caller);
}

/* One that is in no interval still kept can no longer be put over the limit by its past. */
static void forget_idle(struct clock_calls *all)
{
	const struct interval *oldest = hash_map_next(&all->intervals, NULL);

	if (oldest->first_record_ns == all->swept_ns)
		return;
	all->swept_ns = oldest->first_record_ns;
	hash_map_for_each(struct workload, workload, &all->workloads) {
		if (workload->over || workload->blocked || workload->latest_ns >= all->swept_ns ||
		    limited(all, workload)->most_possible / PEAK_SECONDS >= all->limit ||
		    (all->limits_cost && highest_possible_cost(workload) > all->limit))
			continue;
		if (workload->calls.most_possible > all->forgotten_most)
			all->forgotten_most = workload->calls.most_possible;
		free_workload(workload);
		hash_map_remove(&all->workloads, workload);
	}
}

static struct workload *workload_of(struct clock_calls *all, const struct vdso_syscalls *calls,
				    size_t room)
{
	struct interval *interval = interval_of(all, &calls->record);
	char *identity = workload_identity(&calls->process);
	struct workload *workload = hash_map_find(&all->workloads, identity, strlen(identity));

	if (!workload && hash_map_size(&all->workloads) >= MAX_WORKLOADS / 2)
		forget_idle(all);
	if (!workload && hash_map_size(&all->workloads) < room) {
		workload = hash_map_get(&all->workloads, identity, strlen(identity),
					sizeof(*workload), NULL);
		*workload = (struct workload){ .identity = xstrdup(identity),
					       .example = record_copy(&calls->record),
					       .hot.end_ns = -1,
					       .serial = all->serials++ };
	}
	free(identity);
	if (workload)
		workload->latest_ns = interval->first_record_ns;
	return workload;
}

struct workload *clock_calls_find(struct clock_calls *all, const struct vdso_syscalls *calls)
{
	return workload_of(all, calls, MAX_WORKLOADS + MAX_BLOCKED);
}

/* Returns its calls so far. Those that were active last are kept longest. */
static int64_t count_process(struct clock_calls *all, struct workload *workload,
			     const struct vdso_syscalls *calls)
{
	int64_t key[] = { calls->process.pid.value, calls->process.started_ns.value,
			  (int64_t)workload->serial };
	int64_t *known = hash_map_find(&all->processes, key, sizeof(key));
	int64_t total = add_clamped(known ? *known : 0, calls->count.value);

	workload->some_unnamed |= !calls->process.pid.known;
	if (!calls->process.pid.known)
		return 0;
	workload->processes += !known;
	if (known || hash_map_size(&all->processes) == MAX_PROCESSES)
		hash_map_remove(&all->processes,
				known ? known : hash_map_next(&all->processes, NULL));
	*(int64_t *)hash_map_get(&all->processes, key, sizeof(key), sizeof(total), NULL) = total;
	return total;
}

static void choose_example(struct workload *workload, const struct vdso_syscalls *calls,
			   int64_t process_calls)
{
	const struct vdso_syscalls *example = workload->example;
	bool same = example->process.pid.value == calls->process.pid.value;

	if (process_calls <= workload->example_calls)
		return;
	workload->example_calls = process_calls;
	if (!same || calls->count.value > example->count.value)
		record_keep(&workload->example, &calls->record);
}

static void add_amounts(struct amounts *amounts, const struct vdso_syscalls *calls)
{
	amounts->calls = add_clamped(amounts->calls, calls->count.value);
	if (calls->cost_ns.known)
		amounts->cost_ns = add_clamped(amounts->cost_ns, calls->cost_ns.value);
	else
		amounts->uncosted_calls = add_clamped(amounts->uncosted_calls, calls->count.value);
}

struct workload *clock_calls_add(struct clock_calls *all, const struct vdso_syscalls *calls)
{
	int64_t count = calls->count.value;
	struct workload *workload =
		workload_of(all, calls, count < MANY_CALLS ? MAX_WORKLOADS / 2 : MAX_WORKLOADS);
	struct interval *interval = all->current;

	if (!workload) {
		interval->lost = add_clamped(interval->lost, count);
		interval->crowded_out =
			add_clamped(interval->crowded_out, count <= all->limit ? count : 0);
		all->crowded_out = add_clamped(all->crowded_out, count);
		return NULL;
	}
	if (!workload->open) {
		workload->open = hash_map_append(&interval->shares, sizeof(*workload->open));
		workload->open->workload = workload;
	}
	add_amounts(&workload->open->amounts, calls);
	add_amounts(&workload->total, calls);
	choose_example(workload, calls, count_process(all, workload, calls));
	/* A container's name can come to light after its first calls. */
	if (calls->process.workload &&
	    !same_text(calls->process.workload, workload->example->process.workload))
		replace_text((char **)&workload->example->process.workload,
			     calls->process.workload);
	return workload;
}

static void free_caller(void *total)
{
	record_free(((struct ranked_caller *)total)->calls);
}

void clock_calls_add_caller(struct clock_calls *all, const struct vdso_callers *calls)
{
	char *key = workload_identity(&calls->process);
	struct ranked_caller *total;

	if (!all->callers.limit)
		all->callers = (struct ranking){ MAX_CALLERS, sizeof(*total), free_caller };
	append(&key, "\n%s", caller_name(&calls->caller).text);
	total = ranking_get(&all->callers, key, strlen(key), NULL);
	free(key);
	if (total->calls)
		record_accumulate(&total->calls->record, &calls->record);
	else
		record_keep(&total->calls, &calls->record);
	total->ranked.weight = total->calls->count.value;
}

static void find_top_callers(struct clock_calls *all)
{
	ranking_sort(&all->callers);
	hash_map_for_each(struct ranked_caller, total, &all->callers.table) {
		char *identity = workload_identity(&total->calls->process);
		struct workload *workload =
			hash_map_find(&all->workloads, identity, strlen(identity));

		free(identity);
		if (!workload)
			continue;
		if (!workload->top_caller)
			record_keep(&workload->top_caller, &total->calls->record);
		workload->calls_with_callers =
			add_clamped(workload->calls_with_callers, total->calls->count.value);
	}
}

/* Three calls in a millisecond are no flood, so a run counts as a second at least. */
static double window_seconds(const struct evaluation *evaluation)
{
	double seconds = (double)evaluation_duration_ns(evaluation) / NSEC_PER_SEC;

	return seconds < 1 ? 1 : seconds > PEAK_SECONDS ? PEAK_SECONDS : seconds;
}

bool peak_exceeds(const struct evaluation *evaluation, int64_t peak, int64_t limit)
{
	return (double)peak > (double)limit * window_seconds(evaluation);
}

int64_t peak_per_second(const struct evaluation *evaluation, int64_t peak)
{
	double rate = (double)peak / window_seconds(evaluation) + 0.5;

	return rate < 9e18 ? (int64_t)rate : INT64_MAX;
}

static int most_calls_first(const void *left, const void *right)
{
	const struct workload *a = left, *b = right;

	return (a->calls.most < b->calls.most) - (a->calls.most > b->calls.most);
}

static int costliest_first(const void *left, const void *right)
{
	const struct workload *a = left, *b = right;
	int order = (a->cost_ns.most < b->cost_ns.most) - (a->cost_ns.most > b->cost_ns.most);

	return order ? order : most_calls_first(left, right);
}

void clock_calls_finish(struct clock_calls *all, const struct evaluation *evaluation)
{
	close_interval(all);
	hash_map_for_each(struct workload, workload, &all->workloads)
		workload->over = peak_exceeds(evaluation, limited(all, workload)->most, all->limit);
	retire_intervals(all, INT64_MAX);
	find_top_callers(all);
	hash_map_sort(&all->workloads, all->limits_cost ? costliest_first : most_calls_first);
}

void clock_calls_release(struct clock_calls *all)
{
	hash_map_for_each(struct interval, interval, &all->intervals)
		hash_map_clear(&interval->shares, NULL);
	hash_map_clear(&all->intervals, NULL);
	hash_map_clear(&all->processes, NULL);
	hash_map_clear(&all->workloads, free_workload);
	ranking_clear(&all->callers);
	peak_release(&all->within_limit);
	peak_release(&all->lost);
}
