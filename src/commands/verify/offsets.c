// SPDX-License-Identifier: GPL-2.0-only
/*
 * The promises about time namespaces. A child process reads its clock inside a new namespace,
 * between two reads on the host.
 */
#include <errno.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "commands/verify/deadlines.h"
#include "commands/verify/trials.h"
#include "host/clock.h"
#include "host/files.h"
#include "host/timens.h"
#include "probes/clock_names.h"

#define UPTIME_RESOLUTION_NS (10 * NSEC_PER_MSEC)

/* Unlike each other and fractional; the negative ones small, as the host may have just booted. */
static const struct offsets ahead = { { 86400250000001, 172800750000002 } },
			    behind = { { -750000003, -1250000004 } };

static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC_COARSE,
				    CLOCK_BOOTTIME, CLOCK_REALTIME };

struct clock_reading {
	struct offsets offsets;
	clockid_t clock;
	int (*take)(void *reading);
	int64_t value_ns, before_ns, after_ns;
};

static int by_syscall(void *data)
{
	struct clock_reading *reading = data;

	reading->value_ns = clock_syscall_ns(reading->clock);
	return 0;
}

static int by_vdso(void *data)
{
	struct clock_reading *reading = data;

	reading->before_ns = clock_syscall_ns(reading->clock);
	reading->value_ns = clock_ns(reading->clock);
	reading->after_ns = clock_syscall_ns(reading->clock);
	return 0;
}

static int by_uptime(void *data)
{
	char *text = read_text("/proc/uptime"), *fraction;
	struct clock_reading *reading = data;

	if (!text)
		return -errno;
	reading->value_ns = strtoll(text, &fraction, 10) * NSEC_PER_SEC;
	reading->value_ns += strtoll(fraction + !!*fraction, NULL, 10) * UPTIME_RESOLUTION_NS;
	free(text);
	return 0;
}

static int by_child(void *data)
{
	return in_child(by_syscall, data, sizeof(struct clock_reading));
}

static int by_nested_namespace(void *data)
{
	return unshare(CLONE_NEWTIME) ? -errno : by_child(data);
}

static int read_inside(void *data)
{
	struct clock_reading *reading = data;
	int error = enter_new_namespace(&reading->offsets);

	return error ? error : reading->take(reading);
}

bool lacks_time_namespaces(int error)
{
	return error == -EINVAL && access("/proc/self/ns/time", F_OK);
}

/* Returns whether the trials can go on. */
static bool check_setup(struct trials *trials, int error)
{
	if (lacks_time_namespaces(error))
		report_inapplicable(trials, "this kernel has no time namespaces");
	else if (error)
		report_error(trials, "making a time namespace", error);
	return !error;
}

/* The reading, less what the host's clock and the offset say that it should have been. */
static bool try_reading(struct trials *trials, struct clock_reading reading, const char *how,
			int64_t resolution_ns)
{
	struct text512 what = format_text("the error in %s %s", clock_name(reading.clock), how);

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int64_t step_ns = realtime_offset_ns(), before_ns = host_clock_ns(reading.clock),
			width_ns;

		if (!check_setup(trials, in_child(read_inside, &reading, sizeof(reading))))
			return false;
		width_ns = host_clock_ns(reading.clock) - before_ns;
		if (width_ns > 2 * STARVED_NS || step_ns != realtime_offset_ns())
			continue;
		report_time(trials, what.text,
			    reading.value_ns - before_ns -
				    offset_for(&reading.offsets, clock_kind(reading.clock)),
			    NUM(-resolution_ns), NUM(width_ns));
		return true;
	}
	report_unmeasured(trials, what.text, STARVED);
	return true;
}

static bool uptime_is_the_kernels(void)
{
	struct statfs file_system;

	return !statfs("/proc/uptime", &file_system) && file_system.f_type == PROC_SUPER_MAGIC;
}

static bool try_readings(struct trials *trials, struct offsets offsets)
{
	bool fine = true;

	for (size_t i = 0; fine && i < ARRAY_SIZE(clocks); i++)
		fine = try_reading(trials, (struct clock_reading){ offsets, clocks[i], by_syscall },
				   "read by system call", 0);
	if (fine && uptime_is_the_kernels())
		fine = try_reading(trials,
				   (struct clock_reading){ offsets, CLOCK_BOOTTIME, by_uptime },
				   "read from /proc/uptime", UPTIME_RESOLUTION_NS);
	return fine &&
	       try_reading(trials, (struct clock_reading){ offsets, CLOCK_MONOTONIC, by_child },
			   "read by a child", 0) &&
	       try_reading(trials,
			   (struct clock_reading){ offsets, CLOCK_BOOTTIME, by_nested_namespace },
			   "read in a nested namespace", 0);
}

void try_offsets_applied(struct trials *trials)
{
	if (!try_readings(trials, ahead) || !try_readings(trials, behind))
		return;
	try_deadlines(trials, &ahead);
	try_deadlines(trials, &behind);
}

static bool try_agreement(struct trials *trials, struct clock_reading reading)
{
	struct text512 what =
		format_text("the vDSO's %s minus the system call's", clock_name(reading.clock));

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int64_t step_ns = realtime_offset_ns();

		if (!check_setup(trials, in_child(read_inside, &reading, sizeof(reading))))
			return false;
		if (reading.after_ns - reading.before_ns > STARVED_NS ||
		    step_ns != realtime_offset_ns())
			continue;
		report_time(trials, what.text, reading.value_ns - reading.before_ns, NUM(0),
			    NUM(reading.after_ns - reading.before_ns));
		return true;
	}
	report_unmeasured(trials, what.text, STARVED);
	return true;
}

void try_vdso_agreement(struct trials *trials)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (!try_agreement(trials, (struct clock_reading){ ahead, clocks[i], by_vdso }) ||
		    !try_agreement(trials, (struct clock_reading){ behind, clocks[i], by_vdso }))
			return;
}

struct rewrite {
	bool from_inside;
	int result;
};

static int do_nothing(void *data)
{
	return 0;
}

static int rewrite_offsets(void *data)
{
	struct rewrite *rewrite = data;
	int error;

	if (rewrite->from_inside) {
		error = enter_new_namespace(&ahead);
	} else {
		error = unshare(CLONE_NEWTIME) ? -errno : write_offsets(&ahead);
		if (!error)
			error = in_child(do_nothing, data, sizeof(*rewrite));
	}
	if (!error)
		rewrite->result =
			write_offsets(&(struct offsets){ { NSEC_PER_SEC, NSEC_PER_SEC } });
	/* Any other error says nothing of whether the offsets are frozen. */
	return error || rewrite->result == -EACCES ? error : rewrite->result;
}

void try_frozen_offsets(struct trials *trials)
{
	struct rewrite inside = { .from_inside = true }, outside = { 0 };

	if (!check_setup(trials, in_child(rewrite_offsets, &inside, sizeof(inside))) ||
	    !check_setup(trials, in_child(rewrite_offsets, &outside, sizeof(outside))))
		return;
	report_count(trials, "writes accepted from a task that had entered by setns",
		     !inside.result, 0);
	report_count(trials, "writes accepted after a child had entered by fork", !outside.result,
		     0);
}
