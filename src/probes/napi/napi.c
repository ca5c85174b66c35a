// SPDX-License-Identifier: GPL-2.0-only
/* The napi probe's signals, and its life from start to end. */
#include "probes/napi/napi.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>

#include "bpf/arch.h"
#include "host/clock.h"
#include "probes/maps.h"
#include "probes/session.h"

#define NEEDS_SUSPENSION                            \
	.needs = "napi_struct.irq_suspend_timeout", \
	.absent =                                   \
		"this kernel has no IRQ suspension, which needs Linux 6.13 or slowpath's patch series"

static const struct hook polls_by_tracepoint[] = {
	HOOK("napi_softirq_exit"),
	HOOK("napi_softirq_entry"),
	HOOK("napi_polled"),
	{ 0 },
};

static const struct hook suspension_by_series[] = {
	HOOK("napi_series_resume"),
	HOOK("napi_series_suspend"),
	{ 0 },
};

static const struct hook suspension_by_fentry[] = {
	HOOK("napi_timer_call"),
	HOOK("napi_resume_call"),
	HOOK("napi_suspend_call"),
	{ 0 },
};

static const struct hook suspension_by_tracepoint[] = {
	HOOK("napi_timer_expire"),
	HOOK("napi_resume_inferred"),
	HOOK("napi_timer_start"),
	{ 0 },
};

static const struct hook batches_by_tracepoint[] = {
	SYSCALL_HOOK("napi_epoll_exit", SYS64_epoll_wait, SYS64_epoll_pwait, SYS64_epoll_pwait2,
		     SYS32_epoll_wait, SYS32_epoll_pwait, SYS32_epoll_pwait2),
	{ 0 },
};

static const struct signal signals[] = {
	[NAPI_POLLS] = {
		.name = "polls",
		.without = "packets are not counted",
		.sources = { { BY_TRACEPOINT, polls_by_tracepoint } },
	},
	[NAPI_INSTANCES] = {
		.name = "instances",
		.without = "a queue is not seen until it is polled",
		.sources = { { BY_SCAN, HOOKS(HOOK("napi_scan")) } },
	},
	[NAPI_SUSPENSION] = {
		.name = "suspension",
		.without = "suspension episodes are not seen",
		NEEDS_SUSPENSION,
		.sources = {
			{ BY_SERIES, suspension_by_series },
			{ BY_FENTRY, suspension_by_fentry },
			{ BY_TRACEPOINT, suspension_by_tracepoint,
			  "how a suspension ended is inferred from polls, so going idle or closing the set can be confused with the deferral timer" },
		},
	},
	[NAPI_BATCHES] = {
		.name = "batches",
		.without = "slowpath cannot see epoll sets return events from a queue",
		NEEDS_SUSPENSION,
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("napi_series_batch")) },
			{ BY_FENTRY, HOOKS(HOOK("napi_suspend_call")) },
			{ BY_TRACEPOINT, batches_by_tracepoint },
		},
	},
	[NAPI_EPOLL_SETS] = {
		.name = "epoll_sets",
		.without = "an epoll set is not seen until it returns events; listing them needs BTF and the host's pid namespace",
		NEEDS_SUSPENSION,
		.sources = { { BY_SCAN, HOOKS(HOOK("napi_epoll_scan")), NULL, iterators_see_every_task, "listing epoll sets needs the host's pid namespace" } },
	},
};

static const char *const endings[EPISODE_ENDINGS] = { "idle", "close", "timeout", "deferral",
						      "disabled" };

static int run_scan(struct probe_run *run)
{
	struct napi_state *state = run->state;
	int result = probe_mechanism(run, NAPI_INSTANCES) ? run_program(run->bpf, "napi_scan") : 0;

	state->scan_whole = result > 0;
	return result < 0 ? result : 0;
}

struct interface_search {
	const char *interface;
	bool found;
};

static bool look_for_interface(void *context, const void *key, const void *value)
{
	struct interface_search *search = context;

	search->found |=
		!strcmp(((const struct napi_entry *)value)->identity.interface, search->interface);
	return false;
}

static void configure(const struct probe_run *run, struct config *config)
{
	config->transitions = run->options->transitions;
}

static int prepare(struct probe_run *run)
{
	struct interface_search search = { .interface = run->options->scope.interface };
	int error = run_scan(run);

	/* A command may yet create it. */
	if (error || !search.interface || run->options->command)
		return error;
	error = map_for_each(run->bpf, "napi_instances", look_for_interface, &search);
	if (error || search.found)
		return error;
	if (if_nametoindex(search.interface))
		return fail(
			ENODEV,
			"%s has no NAPI instance; name the device that really receives its packets, and bring that up (a veth also needs GRO on)",
			search.interface);
	return fail(
		ENODEV,
		"no network namespace has an interface %s with a NAPI instance; list the interfaces with: slowpath trace --probe napi --duration 1s",
		search.interface);
}

static void start(struct probe_run *run)
{
	napi_report_instances(run);
	napi_run_epoll_scan(run);
}

static void flush(struct probe_run *run, bool last)
{
	struct napi_state *state = run->state;
	int64_t now_ns = host_clock_ns(CLOCK_BOOTTIME);

	if (run->restating)
		napi_forget_sets(run);
	probe_fail(run, run_scan(run));
	napi_report_instances(run);
	/* No hook shows a set that never suspends. The scan reads every open file: back off. */
	if (last || state->wants_epoll_scan || now_ns >= state->epoll_scan_due_ns)
		napi_run_epoll_scan(run);
	state->wants_epoll_scan = false;
	if (now_ns >= state->epoll_scan_due_ns) {
		if (state->epoll_scan_gap_ns < 60 * NSEC_PER_SEC)
			state->epoll_scan_gap_ns = 2 * state->epoll_scan_gap_ns + NSEC_PER_SEC;
		state->epoll_scan_due_ns = now_ns + state->epoll_scan_gap_ns;
	}
}

static void event(struct probe_run *run, const struct event_header *header)
{
	const struct napi_event *event = (const void *)header;
	struct queue queue = queue_of(&event->identity);
	struct napi_suspend suspend = { .queue = queue, .timeout_ns = NUM(event->timeout_ns) };
	struct napi_resume resume = {
		.queue = queue,
		.reason = NAME_FROM(endings, event->ending),
		.duration_ns = NUM(event->duration_ns),
	};

	if (header->kind == NAPI_SUSPENDED)
		probe_emit(run, &napi_suspend_type, &suspend.record);
	else
		probe_emit(run, &napi_resume_type, &resume.record);
}

static void release(struct probe_run *run)
{
	struct napi_state *state = run->state;

	napi_free_instances(state);
	hash_map_clear(&state->followed_sets, NULL);
	hash_map_clear(&state->unbound_sets, NULL);
}

const struct probe napi_probe = {
	.name = "napi",
	.help = "NAPI settings, packet delivery and IRQ suspension",
	.by_default = true,
	SIGNALS(signals),
	.state_size = sizeof(struct napi_state),
	.configure = configure,
	.prepare = prepare,
	.start = start,
	.event = event,
	.flush = flush,
	.release = release,
};
