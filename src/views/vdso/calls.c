// SPDX-License-Identifier: GPL-2.0-only
#include "views/vdso/calls.h"

#include <stdlib.h>
#include <string.h>

#include "record/workload.h"

#define MAX_WORKLOADS 8192
/* Only JSON lists these, and the half that is kept is more than it does. */
#define MAX_COMMS 2048
#define MAX_CALLERS 2048

const struct measure call_measures[CALL_CLASSES] = {
	[FALLBACKS] = { "fallbacks", "vDSO fallbacks", "per_second",
			"clock system calls a second that the vDSO could have served", 0.2 },
	[UNSERVED] = { "unserved", "other clock system calls", "per_second",
		       "clock system calls a second for clocks that the vDSO never serves", 0.2 },
};

enum call_class call_class(const struct vdso_syscalls *calls)
{
	return could_be_served(calls->reason) ? FALLBACKS : UNSERVED;
}

static void add_to(struct call_total *total, struct span interval, const struct vdso_syscalls *some)
{
	if (some->cost_ns.known)
		total->cost_ns = NUM(add_clamped(total->cost_ns.value, some->cost_ns.value));
	if (count_add(&total->count, interval, some->count.value, some->process.comm)) {
		total->call = short_name(call_name(some).text);
		total->reason = short_name(some->reason);
	}
}

static void add_calls(struct calls *calls, const struct header *header,
		      const struct vdso_syscalls *some)
{
	struct text64 comm = short_name(some->process.comm);
	enum call_class class = call_class(some);
	struct counts *counts = calls->of[class];

	next_interval(&calls->interval, header, &some->record);
	add_to(counts_get(counts, workload_name(&some->process).text), calls->interval, some);
	add_to(ranking_get(&calls->comms[class], comm.text, strlen(comm.text), NULL),
	       calls->interval, some);
	count_add(&counts->all, calls->interval, some->count.value, NULL);
	series_add(&counts->series, calls->interval, (double)some->count.value);
}

static void add_caller(struct calls *calls, const struct vdso_callers *some)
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

bool calls_add(void *totals, struct digest *digest, const struct record *record)
{
	const struct vdso_syscalls *some = RECORD_AS(vdso_syscalls, record);
	const struct vdso_callers *callers = RECORD_AS(vdso_callers, record);
	const struct loss *loss = RECORD_AS(loss, record);
	struct calls *calls = totals;

	if (some)
		add_calls(calls, digest->header, some);
	if (callers)
		add_caller(calls, callers);
	if (loss && strcmp(loss->cause, "preempted") != 0)
		add_lost(&calls->lost_without_room, loss, "vdso.calls");
	return some || callers;
}

static void free_caller(void *value)
{
	struct caller_total *total = value;

	free(total->workload);
	free(total->caller);
}

void calls_init(void *totals, struct digest *digest)
{
	struct calls *calls = totals;

	for (int i = 0; i < CALL_CLASSES; i++) {
		calls->of[i] = digest_add_counts(digest, &call_measures[i]);
		counts_init(calls->of[i], "vdso.calls", MAX_WORKLOADS, sizeof(struct call_total));
		calls->of[i]->watched = digest_saw(digest, "vdso.calls");
		calls->comms[i] = (struct ranking){ MAX_COMMS, sizeof(struct call_total) };
	}
	calls->callers = (struct ranking){ MAX_CALLERS, sizeof(struct caller_total), free_caller };
}

void calls_sort(void *totals, struct digest *digest)
{
	struct calls *calls = totals;

	for (int i = 0; i < CALL_CLASSES; i++)
		ranking_sort(&calls->comms[i]);
	ranking_sort(&calls->callers);
}

void calls_release(void *totals)
{
	struct calls *calls = totals;

	for (int i = 0; i < CALL_CLASSES; i++)
		ranking_clear(&calls->comms[i]);
	ranking_clear(&calls->callers);
}
