// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/calls.h"

#include <stdlib.h>
#include <string.h>

#include "record/workload.h"

#define MAX_WORKLOADS 8192
/* Only JSON lists these, and the half that is kept is more than it does. */
#define MAX_COMMS 2048
#define MAX_CALLERS 2048

enum call_class call_class(const struct vdso_syscalls *calls)
{
	return could_be_served(calls->reason) ? FALLBACKS : UNSERVED;
}

static void add_to(struct call_total *total, struct span interval, const struct vdso_syscalls *some)
{
	if (total->latest_ns != interval.to_ns) {
		double closed = total->intervals++ > 1 ? (double)total->in_latest : 0;

		total->inner_sum += closed;
		total->inner_squares += closed * closed;
		total->latest_ns = interval.to_ns;
		total->in_latest = 0;
	}
	total->in_latest = add_clamped(total->in_latest, some->count.value);
	total->ranked.weight = add_clamped(total->ranked.weight, some->count.value);
	if (some->cost_ns.known)
		total->cost_ns = NUM(add_clamped(total->cost_ns.value, some->cost_ns.value));
	if (some->count.value > total->largest || !*total->comm.text) {
		total->largest = some->count.value;
		total->comm = short_name(some->process.comm);
		total->call = short_name(call_name(some).text);
		total->reason = short_name(some->reason);
	}
}

void calls_add(struct calls *calls, const struct header *header, const struct vdso_syscalls *some)
{
	struct text512 workload = workload_name(&some->process);
	struct text64 comm = short_name(some->process.comm);
	enum call_class class = call_class(some);
	struct call_total *total;

	next_interval(&calls->interval, header, &some->record);
	total = ranking_get(&calls->of[class].workloads, workload.text, strlen(workload.text),
			    NULL);
	if (!total->workload)
		total->workload = xstrdup(workload.text);
	add_to(total, calls->interval, some);
	add_to(ranking_get(&calls->of[class].comms, comm.text, strlen(comm.text), NULL),
	       calls->interval, some);
	add_to(&calls->of[class].all, calls->interval, some);
	series_add(&calls->of[class].series, calls->interval, (double)some->count.value);
}

void calls_add_caller(struct calls *calls, const struct vdso_callers *some)
{
	struct text64 comm = short_name(some->process.comm);
	struct text512 caller = caller_name(&some->caller);
	struct text512 workload = workload_name(&some->process);
	char *key = xasprintf("%s\n%s\n%s", workload.text, comm.text, caller.text);
	bool fresh;
	struct caller_total *total = ranking_get(&calls->callers, key, strlen(key), &fresh);

	free(key);
	if (fresh) {
		total->comm = comm;
		total->workload = xstrdup(workload.text);
		total->caller = xasprintf(
			"%s%s%s%.300s", some->caller.guessed.value ? "probably " : "", caller.text,
			some->caller.via ? " < " : "", some->caller.via ? some->caller.via : "");
	}
	total->ranked.weight = add_clamped(total->ranked.weight, some->count.value);
}

const struct call_total *calls_of_workload(const struct calls *calls, enum call_class class,
					   const char *workload)
{
	return hash_map_find(&calls->of[class].workloads.table, workload, strlen(workload));
}

static void free_total(void *total)
{
	free(((struct call_total *)total)->workload);
}

static void free_caller(void *value)
{
	struct caller_total *total = value;

	free(total->workload);
	free(total->caller);
}

void calls_init(struct calls *calls)
{
	for (int i = 0; i < CALL_CLASSES; i++) {
		calls->of[i].workloads =
			(struct ranking){ MAX_WORKLOADS, sizeof(struct call_total), free_total };
		calls->of[i].comms = (struct ranking){ MAX_COMMS, sizeof(struct call_total) };
	}
	calls->callers = (struct ranking){ MAX_CALLERS, sizeof(struct caller_total), free_caller };
}

void calls_sort(struct calls *calls)
{
	for (int i = 0; i < CALL_CLASSES; i++) {
		ranking_sort(&calls->of[i].workloads);
		ranking_sort(&calls->of[i].comms);
	}
	ranking_sort(&calls->callers);
}

void calls_release(struct calls *calls)
{
	for (int i = 0; i < CALL_CLASSES; i++) {
		ranking_clear(&calls->of[i].workloads);
		ranking_clear(&calls->of[i].comms);
	}
	ranking_clear(&calls->callers);
}
