// SPDX-License-Identifier: GPL-2.0-only
#include "probes/timens/timens.h"

#include <string.h>

#include "bpf/arch.h"
#include "probes/clock_names.h"
#include "probes/maps.h"
#include "probes/vdso/hooks.h"

/* Long enough for a container's start-up to settle, short enough to catch a brief job. */
#define SCAN_AFTER_ENTRY_NS (100 * NSEC_PER_MSEC)

#define CHANGING_CALLS \
	SYS64_setns, SYS64_execve, SYS64_execveat, SYS32_setns, SYS32_execve, SYS32_execveat
#define NEEDS_NAMESPACES \
	.needs = "proc_timens_show_offsets", .absent = "this kernel has no time namespaces"

static const struct hook offsets_by_tracepoint[] = {
	SYSCALL_HOOK("timens_write_exit", SYS64_write, SYS64_writev, SYS32_write, SYS32_writev),
	{ 0 },
};

static const struct hook entries_by_fentry[] = {
	HOOK("timens_fork"),
	HOOK("timens_exec"),
	HOOK("timens_setns"),
	{ 0 },
};

static const struct hook entries_by_tracepoint[] = {
	HOOK("timens_fork"),
	SYSCALL_HOOK("timens_change_enter", CHANGING_CALLS),
	SYSCALL_HOOK("timens_change_exit", CHANGING_CALLS),
	{ 0 },
};

static const struct hook deadlines_by_tracepoint[] = {
	SYSCALL_HOOK("timens_deadline_enter", SYS64_clock_nanosleep, SYS64_timerfd_settime,
		     SYS64_timer_settime, SYS64_futex, SYS64_futex_wait, SYS64_futex_waitv,
		     SYS32_clock_nanosleep, SYS32_clock_nanosleep_time64, SYS32_timerfd_settime,
		     SYS32_timerfd_settime64, SYS32_timer_settime, SYS32_timer_settime64,
		     SYS32_futex, SYS32_futex_time64, SYS32_futex_wait, SYS32_futex_waitv),
	{ 0 },
};

static const struct signal signals[] = {
	[TIMENS_WRITES] = {
		.name = "offsets",
		.without = "writes to offsets are not seen",
		NEEDS_NAMESPACES,
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("timens_series_write")) },
			{ BY_FENTRY, HOOKS(HOOK("timens_set_offset")) },
			{ BY_TRACEPOINT, offsets_by_tracepoint,
			  "a refused write does not show the offsets it asked for" },
		},
	},
	[TIMENS_ENTRIES_SIGNAL] = {
		.name = "entries",
		.without = "entries into namespaces are not seen",
		NEEDS_NAMESPACES,
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("timens_series_enter")) },
			{ BY_FENTRY, entries_by_fentry },
			{ BY_TRACEPOINT, entries_by_tracepoint },
		},
	},
	[TIMENS_READS] = {
		.name = "reads",
		.without = "shifted clock system calls are not counted",
		NEEDS_NAMESPACES,
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("timens_series_read")) },
			{ BY_FENTRY, HOOKS(GETTIME_BY_FENTRY), .shared_signal = SHIFTED_READS_BY_FENTRY },
			{ BY_TRACEPOINT, HOOKS(CLOCK_CALLS_BY_TRACEPOINT(GETTIME_CALLS)),
			  .shared_signal = SHIFTED_READS_BY_TRACEPOINT },
		},
	},
	[TIMENS_DEADLINES] = {
		.name = "deadlines",
		.without = "shifted deadlines are not counted",
		NEEDS_NAMESPACES,
		.sources = {
			{ BY_SERIES, HOOKS(HOOK("timens_series_deadline")) },
			{ BY_FENTRY, HOOKS(HOOK("timens_to_host")) },
			{ BY_TRACEPOINT, deadlines_by_tracepoint,
			  "deadlines are counted when requested, even if the kernel rejects them, and io_uring deadlines are not seen" },
		},
	},
	[TIMENS_MEMBERS] = {
		.name = "members",
		.without = "existing namespaces and their processes are not listed",
		NEEDS_NAMESPACES,
		.sources = { { BY_SCAN, HOOKS(HOOK("timens_scan"), HOOK("timens_exit")) } },
	},
};

static void emit_write(struct probe_run *run, const struct timens_write_event *event)
{
	const char *error = strerrorname_np(event->error);
	struct timens_offsets record = {
		.time = namespace_of(&event->ns),
		.cause = "write",
		.process = probe_process(run, &event->actor),
	};

	if (event->error) {
		record.error = error ? error : "unknown";
		for (int clock = 0; clock < OFFSET_CLOCKS; clock++)
			record.requested_ns[clock] =
				NUM_IF(event->is_requested[clock], event->requested.ns[clock]);
	}
	probe_emit(run, &timens_offsets_type, &record.record);
}

static void emit_entry(struct probe_run *run, const struct timens_enter_event *event)
{
	static const char *const ways[TIMENS_ENTRIES] = { "fork", "setns", "exec" };
	struct timens_state *state = run->state;
	struct timens_enter record = {
		.time = namespace_of(&event->ns),
		.how = NAME_FROM(ways, event->how),
		.process = probe_process(run, &event->actor),
	};

	probe_emit(run, &timens_enter_type, &record.record);
	if (!state->in_use)
		probe_after(run, SCAN_AFTER_ENTRY_NS, timens_run_scan);
	state->in_use = true;
}

static void event(struct probe_run *run, const struct event_header *event)
{
	if (event->kind == TIMENS_OFFSETS_WRITTEN)
		emit_write(run, (const void *)event);
	else if (event->kind == TIMENS_MISMATCHED)
		timens_report_mismatch(run, (const void *)event);
	else
		emit_entry(run, (const void *)event);
}

static void emit_count(struct probe_run *run, const void *counted, const struct count_value *value)
{
	static const char *const operations[TIMENS_OPERATIONS] = {
		"clock_gettime", "clock_nanosleep", "timerfd", "posix_timer",
		"futex",	 "deadline",	    "uptime",
	};
	const struct timens_key *key = counted;
	struct timens_applied record = {
		.ns = NUM(key->inum),
		.process = probe_process(run, &value->actor),
		.operation = NAME_FROM(operations, key->operation),
		.clock = clock_name(key->clock),
		.offset_ns = NUM(key->offset_ns),
		.observed_ns = NUM_IF(key->observed, key->observed_ns),
		.count = NUM(value->count),
	};

	probe_emit(run, &timens_applied_type, &record.record);
}

static void flush(struct probe_run *run, bool last)
{
	struct timens_state *state = run->state;

	probe_take_counts(run, "timens_counts", emit_count);
	if (run->restating)
		hash_map_clear(&state->containers, NULL);
	if (state->mismatches_reported)
		probe_fail(run, map_clear(run->bpf, "timens_mismatches"));
	state->mismatches_reported = false;
	/* A scan visits every task, so idle hosts skip it. The last one covers any lost entry. */
	if (last)
		timens_run_last_scan(run);
	else if (state->in_use || run->restating || !probe_mechanism(run, TIMENS_ENTRIES_SIGNAL))
		timens_run_scan(run);
}

const struct probe timens_probe = {
	.name = "timens",
	.help = "time namespaces: offsets, entries, and shifted reads and deadlines",
	.by_default = true,
	SIGNALS(signals),
	.state_size = sizeof(struct timens_state),
	.start = timens_run_scan,
	.event = event,
	.flush = flush,
	.release = timens_release,
};
