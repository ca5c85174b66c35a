// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/host.h"

#include <inttypes.h>

#include "util/units.h"

static const struct field cost_fields[] = {
	FIELD(struct host_read_cost, read_ns, REQUIRED, "one read of CLOCK_MONOTONIC through libc"),
	FIELD(struct host_read_cost, syscall_ns, REQUIRED, "the same as a system call"),
	FIELD(struct host_read_cost, coarse_ns, REQUIRED, "one read of CLOCK_MONOTONIC_COARSE"),
	BOOLEAN(struct host_read_cost, emulated, 0,
		"the CPU is emulated, so these say nothing about hardware"),
};

static void describe_cost(const struct record *record, FILE *out)
{
	const struct host_read_cost *cost = (const void *)record;

	fprintf(out, "a read takes %s (as a system call %s, a coarse clock %s)%s",
		show_duration(cost->read_ns.value).text, show_duration(cost->syscall_ns.value).text,
		show_duration(cost->coarse_ns.value).text,
		cost->emulated.value ? " on this emulated CPU" : "");
}

const struct record_type host_read_cost_type = {
	.name = "host.read_cost",
	.help = "From `doctor`: what a clock read costs, in the fastest of several short batches.",
	RECORD_LAYOUT(struct host_read_cost, cost_fields),
	.describe = describe_cost,
	.views.topic = TOPIC_CLOCKSOURCE,
};

static const struct field processes_fields[] = {
	FIELD(struct host_processes, examined, REQUIRED, "processes whose namespaces were read"),
	FIELD(struct host_processes, hidden, 0, "processes whose namespaces /proc would not show"),
	FIELD(struct host_processes, namespaces, REQUIRED,
	      "time namespaces that they are in, not counting the host's"),
	FIELD(struct host_processes, shifted, REQUIRED,
	      "those whose offsets are not known to be 0"),
};

static void describe_processes(const struct record *record, FILE *out)
{
	const struct host_processes *found = (const void *)record;

	fprintf(out, "among %s process%s, ", show_count(found->examined.value).text,
		found->examined.value == 1 ? "" : "es");
	if (found->namespaces.value)
		fprintf(out, "%s besides the host's, %s with offsets",
			show_counted(found->namespaces.value, "namespace").text,
			found->shifted.value ? show_count(found->shifted.value).text : "none");
	else
		fputs("none but the host's", out);
	if (found->hidden.value)
		fprintf(out, "; /proc hides %s more", show_count(found->hidden.value).text);
}

const struct record_type host_processes_type = {
	.name = "host.processes",
	.help = "From `doctor`: how many time namespaces are in use.",
	RECORD_LAYOUT(struct host_processes, processes_fields),
	.describe = describe_processes,
	.views.topic = TOPIC_TIME_NAMESPACES,
};

#define OFFSET_FIELDS(type, help)                                                    \
	FIELD_AS("ns", type, time.ns, REQUIRED, help, NULL),                         \
		FIELD_AS("monotonic_ns", type, time.offsets_ns[OFFSET_MONOTONIC], 0, \
			 "its monotonic offset", NULL),                              \
		FIELD_AS("boottime_ns", type, time.offsets_ns[OFFSET_BOOTTIME], 0,   \
			 "its boottime offset", NULL)

static const struct field timens_fields[] = {
	OFFSET_FIELDS(struct host_timens, "the namespace's inode number"),
	FIELD(struct host_timens, processes, REQUIRED, "how many are in it"),
	FIELD(struct host_timens, members, 0, "the first 256 of their pids, comma-separated"),
	PROCESS_FIELDS(struct host_timens),
};

static bool has_zero_offsets(const struct time_namespace *time)
{
	return offsets_known(time) && !largest_offset_ns(time);
}

/* Container engines make namespaces with zero offsets by default, and they change nothing. */
static void describe_timens(const struct record *record, FILE *out)
{
	const struct host_timens *ns = (const void *)record;

	if (has_zero_offsets(&ns->time))
		return;
	fprintf(out, "time:[%" PRId64 "] %s: %s", ns->time.ns.value,
		offsets_known(&ns->time) ? offsets_name(&ns->time).text : "offsets unknown",
		process_name(&ns->process).text);
	if (ns->processes.value > 1)
		fprintf(out, " and %s more", show_count(ns->processes.value - 1).text);
	if (ns->process.cgroup && !same_text(ns->process.cgroup, "/"))
		fprintf(out, ", in %s", ns->process.cgroup);
}

const struct record_type host_timens_type = {
	.name = "host.timens",
	.help = "From `doctor`: a time namespace, with the lowest-numbered process in it. The offsets are absent if /proc shows them nowhere.",
	RECORD_LAYOUT(struct host_timens, timens_fields),
	.describe = describe_timens,
	.views.topic = TOPIC_TIME_NAMESPACES,
};

static const struct field parent_fields[] = {
	OFFSET_FIELDS(struct host_timens_parent, "the namespace that its children start in"),
	BOOLEAN(struct host_timens_parent, on_host_time, REQUIRED,
		"whether it is in the host's namespace itself"),
	PROCESS_FIELDS(struct host_timens_parent),
};

static void describe_parent(const struct record *record, FILE *out)
{
	const struct host_timens_parent *parent = (const void *)record;

	if (!largest_offset_ns(&parent->time))
		return;
	fprintf(out, "%s is still %s: its timens_offsets (%s) are for its children",
		process_name(&parent->process).text,
		parent->on_host_time.value ? "on host time" : "in its old namespace",
		offsets_name(&parent->time).text);
}

const struct record_type host_timens_parent_type = {
	.name = "host.timens_parent",
	.help = "From `doctor`: a process that has unshared a time namespace, and is not in it.",
	RECORD_LAYOUT(struct host_timens_parent, parent_fields),
	.describe = describe_parent,
	.views.topic = TOPIC_TIME_NAMESPACES,
};

static const struct field overmount_fields[] = {
	FIELD(struct host_overmount, path, REQUIRED, "`/proc/uptime` or `/proc/stat`"),
	FIELD(struct host_overmount, file_system, REQUIRED, "the type of what is mounted there"),
	FIELD(struct host_overmount, source, REQUIRED, "its path within that file system"),
	FIELD(struct host_overmount, boottime_ns, 0, "the process's own boottime offset"),
	PROCESS_FIELDS(struct host_overmount),
};

static void describe_overmount(const struct record *record, FILE *out)
{
	const struct host_overmount *mount = (const void *)record;

	fprintf(out, "%s: %s is overmounted with %s (%s), so it does not show the kernel's time",
		process_name(&mount->process).text, mount->path, mount->source, mount->file_system);
	if (mount->boottime_ns.value)
		fprintf(out, "; its namespace offset is %s",
			show_offset(mount->boottime_ns.value).text);
	else if (mount->boottime_ns.known)
		fputs("; it has no namespace offset", out);
}

const struct record_type host_overmount_type = {
	.name = "host.overmount",
	.help = "From `doctor`: a mount namespace in which a file that gives the uptime or boot time is replaced, with one of its processes.",
	RECORD_LAYOUT(struct host_overmount, overmount_fields),
	.describe = describe_overmount,
	.views.topic = TOPIC_TIME_NAMESPACES,
};

static const struct field device_fields[] = {
	FIELD(struct host_device, interface, REQUIRED, "the network device"),
	FIELD(struct host_device, defer_hard_irqs, REQUIRED, "its `napi_defer_hard_irqs`"),
	FIELD(struct host_device, gro_flush_timeout_ns, REQUIRED, "its `gro_flush_timeout`"),
};

static void describe_device(const struct record *record, FILE *out)
{
	const struct host_device *device = (const void *)record;

	fprintf(out, "%s (device-wide): defer-hard-irqs %" PRId64 ", gro-flush-timeout %s",
		device->interface, device->defer_hard_irqs.value,
		show_duration(device->gro_flush_timeout_ns.value).text);
}

static bool device_is_untuned(const struct record *record)
{
	const struct host_device *device = (const void *)record;

	return !device->defer_hard_irqs.value && !device->gro_flush_timeout_ns.value;
}

const struct record_type host_device_type = {
	.name = "host.device",
	.help = "From `doctor`: a device's deferral settings in sysfs, where those of its queues cannot be read.",
	RECORD_LAYOUT(struct host_device, device_fields),
	.describe = describe_device,
	.views = { .topic = TOPIC_QUEUES,
		   .is_unconfigured = device_is_untuned,
		   .unconfigured = "with every setting 0" },
};

static const struct field omission_fields[] = {
	FIELD(struct host_omission, what, REQUIRED, "what was not examined"),
	FIELD(struct host_omission, why, REQUIRED, "why it was not examined"),
};

const struct record_type host_omission_type = {
	.name = "host.omission",
	.help = "From `doctor`: something that it had to leave out.",
	RECORD_LAYOUT(struct host_omission, omission_fields),
};
