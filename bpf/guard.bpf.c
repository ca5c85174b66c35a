// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deny steps, steering and clocksource switches. This is an object of its own, which only slowpath
 * guard loads. Each decision is made by one LSM program from the call itself: the kernel skips a
 * tracing program on a CPU where a task was preempted inside it, but never an LSM program.
 */
#include "arch.bpf.h"
#include "ftrace.bpf.h"
#include "guard_callers.bpf.h"
#include "guard_denials.bpf.h"

#define EPERM 1
#define CAP_SYS_TIME 25
#define CLOCK_REALTIME 0
#define FMODE_WRITE 0x2
#define SYSFS_MAGIC 0x62656572

#define ADJ_SETOFFSET 0x0100
#define ADJ_UNITS 0x3000 /* ADJ_MICRO and ADJ_NANO */
#define ADJ_READ_SLEW 0xa000

/* Where the offset to step by is in struct __kernel_timex and in struct old_timex32. This is ABI.
 */
#define TIMEX64_TIME 72
#define TIMEX32_TIME 36

char LICENSE[] SEC("license") = "GPL";

const volatile struct guard_config guard SEC(".rodata.guard");

static bool zone_was_set;

/* Returns what the hook should. */
static __always_inline int decide(__u32 actions, enum guard_route route)
{
	__u32 refused = actions & guard.guarded;

	if (refused)
		refused &= ~allowed_to(bpf_get_current_task());
	if (!refused)
		return 0;
	record_denial(refused & ACTION_BIT(GUARD_STEP)	  ? GUARD_STEP
		      : refused & ACTION_BIT(GUARD_STEER) ? GUARD_STEER
							  : GUARD_SWITCH,
		      route, guard.audit);
	return guard.audit ? 0 : -EPERM;
}

/* Steps */

static __always_inline enum guard_route route_of_step(void)
{
	switch (current_call().number) {
	case SYS64_settimeofday:
	case SYS32_settimeofday:
		return ROUTE_SETTIMEOFDAY;
	case SYS32_stime:
		return ROUTE_STIME;
	default:
		return ROUTE_CLOCK_SETTIME;
	}
}

/* The first time zone after boot, if it comes without a time, moves the clock by its offset. */
SEC("lsm/settime")
int BPF_PROG(guard_settime, const struct timespec64 *time, const struct timezone *zone)
{
	int minutes = BPF_CORE_READ(zone, tz_minuteswest), result = 0;

	if (address_of(time))
		result = decide(ACTION_BIT(GUARD_STEP), route_of_step());
	else if (minutes && !guard.warp_is_spent && !zone_was_set)
		result = decide(ACTION_BIT(GUARD_STEP), ROUTE_TIME_ZONE);
	if (!result && address_of(zone) && minutes >= -15 * 60 && minutes <= 15 * 60)
		zone_was_set = true;
	return result;
}

/* Steps and steering through adjtimex(), which has no hook of its own */

/* The caller's struct timex, or NULL if this call does not adjust CLOCK_REALTIME. */
static __always_inline const void *timex_of(const struct call *call)
{
	switch (call->number) {
	case SYS64_adjtimex:
	case SYS32_adjtimex:
		return (void *)CALL_ARG1(call);
	case SYS64_clock_adjtime:
	case SYS32_clock_adjtime:
	case SYS32_clock_adjtime64:
		return (int)CALL_ARG1(call) == CLOCK_REALTIME ? (void *)CALL_ARG2(call) : NULL;
	default:
		return NULL;
	}
}

static __always_inline bool offset_is_zero(const struct call *call, const void *timex)
{
	__u64 time[2] = {};

	if (takes_time32(call))
		return !bpf_probe_read_user(time, sizeof(*time), timex + TIMEX32_TIME) && !time[0];
	return !bpf_probe_read_user(time, sizeof(time), timex + TIMEX64_TIME) && !time[0] &&
	       !time[1];
}

/* chronyd starts with a step by nothing, which only resets the kernel's NTP state. */
static __always_inline __u32 actions_of(const struct call *call, const void *timex, __u32 modes)
{
	if (!(modes & ADJ_SETOFFSET) || offset_is_zero(call, timex))
		return ACTION_BIT(GUARD_STEER);
	return ACTION_BIT(GUARD_STEP) |
	       (modes & ~(ADJ_SETOFFSET | ADJ_UNITS) ? ACTION_BIT(GUARD_STEER) : 0);
}

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, __u32);
} guard_audited SEC(".maps");

/* The kernel asks twice for the capability to step, and an audit lets it get to the second time. */
static __always_inline bool was_audited(__u32 modes)
{
	__u32 tid = current_tid();

	if (!guard.audit || !(modes & ADJ_SETOFFSET) || (modes & ADJ_READ_SLEW) == ADJ_READ_SLEW)
		return false;
	if (!bpf_map_delete_elem(&guard_audited, &tid))
		return true;
	bpf_map_update_elem(&guard_audited, &tid, &tid, BPF_ANY);
	return false;
}

/* A call that only reads asks for no capability. */
SEC("lsm/capable")
int BPF_PROG(guard_capable, const void *cred, void *user_ns, int capability)
{
	const void *timex;
	struct call call;
	__u32 modes;

	if (capability != CAP_SYS_TIME)
		return 0;
	call = current_call();
	timex = timex_of(&call);
	if (!timex)
		return 0;
	/* The kernel has just copied it, but the page may be gone again. It could ask for anything.
	 */
	if (bpf_probe_read_user(&modes, sizeof(modes), timex))
		return decide(ACTION_BIT(GUARD_STEP) | ACTION_BIT(GUARD_STEER), ROUTE_ADJTIMEX);
	return was_audited(modes) ? 0 : decide(actions_of(&call, timex, modes), ROUTE_ADJTIMEX);
}

/* Switches */

/* GUARD_ROUTES for any other file. This runs for every open on the host. */
static __always_inline enum guard_route route_of_file(struct file *file)
{
	if (!(file->f_mode & FMODE_WRITE) || file->f_inode->i_sb->s_magic != SYSFS_MAGIC)
		return GUARD_ROUTES;
	if (KERNEL_STRING_IS(file_name(file), "current_clocksource"))
		return ROUTE_CURRENT_CLOCKSOURCE;
	if (KERNEL_STRING_IS(file_name(file), "unbind_clocksource"))
		return ROUTE_UNBIND_CLOCKSOURCE;
	return GUARD_ROUTES;
}

SEC("lsm/file_open")
int BPF_PROG(guard_open, struct file *file)
{
	enum guard_route route = route_of_file(file);

	return route == GUARD_ROUTES ? 0 : decide(ACTION_BIT(GUARD_SWITCH), route);
}

SPARSE_HASH(__u64, struct guard_holder, MAX_GUARD_HOLDERS) guard_holders SEC(".maps");

/* Run by the loader. Writes a byte for each file that there is no room for. */
SEC("iter/task_file")
int guard_scan(struct bpf_iter__task_file *context)
{
	struct task_struct *task = context->task;
	struct file *file = context->file;
	struct guard_holder holder = {};
	__u64 address;

	if (!task || !file)
		return 0;
	holder.route = route_of_file(file);
	if (holder.route == GUARD_ROUTES || allowed_to(address_of(task)) & ACTION_BIT(GUARD_SWITCH))
		return 0;
	holder.pid = task->tgid;
	holder.fd = context->fd;
	BPF_CORE_READ_STR_INTO(&holder.comm, task, group_leader, comm);
	address = address_of(file);
	if (!bpf_map_lookup_elem(&guard_holders, &address) &&
	    bpf_map_update_elem(&guard_holders, &address, &holder, BPF_ANY))
		bpf_seq_write(context->meta->seq, &holder, 1);
	return 0;
}

/* Stays attached only if the scan found something. It follows a file through forks and sockets. */
SEC("lsm/file_free_security")
int BPF_PROG(guard_close, struct file *file)
{
	__u64 address;

	if (!(file->f_mode & FMODE_WRITE))
		return 0;
	address = address_of(file);
	bpf_map_delete_elem(&guard_holders, &address);
	return 0;
}

/* Whether the programs above run */

SEC("fexit/proc_sys_write")
int BPF_PROG(guard_ftrace, struct kiocb *request)
{
	if (write_stopped_ftrace(request))
		count_one(COUNT_SILENCINGS);
	return 0;
}

__u32 trial_ran SEC(".data.trial");

/* An LSM program attaches even if the kernel was booted without the BPF LSM, and never runs. */
SEC("lsm/task_getpgid")
int BPF_PROG(guard_trial)
{
	trial_ran = true;
	return 0;
}
