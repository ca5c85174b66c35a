// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "commands/tune/queues.h"
#include "commands/tune/tuner.h"
#include "host/netdev.h"
#include "host/tree.h"

/* Descriptors looked at in a round: among all processes, at least in each, and in a young one. */
#define ROUND_BUDGET 512
#define LEAST_BUDGET 64
#define YOUNG_BUDGET 2048

static bool has_own_processes(const struct job *job)
{
	return scope_narrows_processes(&job->tuning->processes);
}

bool job_names_processes(const struct tuner *tuner, const struct job *job)
{
	const struct scope *scope = &tuner->request->scope;

	return has_own_processes(job) || scope_narrows_processes(scope) || tuner->request->command;
}

bool job_covers(const struct tuner *tuner, const struct job *job,
		const struct scanned_process *member)
{
	const struct scope *scope = &tuner->request->scope;

	if (has_own_processes(job))
		return member_matches(member, &job->tuning->processes);
	return job_names_processes(tuner, job) && member_matches(member, scope) &&
	       (member->in_tree || !(scope->pid_count || tuner->request->command));
}

/* The namespace that a job's processes are all in, or 0. Of a tree, only the roots count. */
static int64_t netns_of_processes(const struct tuner *tuner, const struct job *job)
{
	int64_t shared = 0;

	hash_map_for_each(struct scanned_process, member, &tuner->scan.members) {
		const struct scanned_process *parent = scan_find(&tuner->scan, member->stat.parent);
		int64_t inode;

		if (!job_covers(tuner, job, member) || (parent && job_covers(tuner, job, parent)))
			continue;
		inode = netns_inode((pid_t)member->identity.pid);
		if (inode && shared && inode != shared)
			return 0;
		shared = inode ? inode : shared;
	}
	return shared;
}

int job_find_device(const struct tuner *tuner, struct job *job)
{
	int64_t theirs = netns_of_processes(tuner, job);
	int error = theirs ? device_find(theirs, job->tuning->interface, &job->device) : -ENODEV;

	if (error == -ENODEV)
		error = device_find(netns_inode(0), job->tuning->interface, &job->device);
	if (error)
		job->device = (struct device){ 0 };
	return error;
}

/* Whether a job has a value, of at least `least`, for a target with this first tunable. */
static bool asks_for(const struct job *job, enum tunable first, int64_t least)
{
	for (enum tunable i = first; i < first + TARGET_VALUES; i++) {
		struct num value = tuning_value(job->tuning, i);

		if (value.known && value.value >= least)
			return true;
	}
	return false;
}

static void want(struct setting_change *change, const struct job *job)
{
	for (int i = 0; i < TARGET_VALUES; i++) {
		struct num value = tuning_value(job->tuning, first_tunable(&change->target) + i);

		if (value.known)
			change->to.of[i] = value.value;
	}
}

static int check_job(const struct tuner *tuner, const struct job *job)
{
	struct num values[TUNABLES];
	const char *flaw;

	for (enum tunable i = 0; i < TUNABLES; i++)
		values[i] = tuning_value(job->tuning, i);
	flaw = tuning_flaw(values);
	if (flaw)
		return fail(EINVAL, "these settings cannot work: %s", flaw);
	if (values[TUNE_IRQ_SUSPEND_TIMEOUT].value && !netdev_has_suspension())
		return fail(
			EOPNOTSUPP,
			"this kernel has no IRQ suspension, which needs Linux 6.13 or slowpath's patch series; the closest mode that it supports is --mode defer");
	if (job_names_processes(tuner, job) && asks_for(job, FIRST_EPOLL_TUNABLE, 1) &&
	    !sets_are_tunable())
		return fail(
			EOPNOTSUPP,
			"this kernel cannot make an epoll set busy poll, which needs Linux 6.9 and CONFIG_NET_RX_BUSY_POLL; the closest mode that it supports is --mode defer");
	return 0;
}

static int check_pid(const struct tuner *tuner, int64_t pid)
{
	char *leader;
	int error;

	if (scan_find(&tuner->scan, pid))
		return 0;
	leader = line_after(tree_open("", "/proc/%" PRId64 "/status", pid), "Tgid:\t");
	if (leader && strtoll(leader, NULL, 10) != pid)
		error = fail(ESRCH, "%" PRId64 " is a thread; give its process, --pid %s", pid,
			     leader);
	else
		error = fail(ESRCH, "there is no process %" PRId64 " to tune", pid);
	free(leader);
	return error;
}

static struct text512 processes_of(const struct tuner *tuner, const struct job *job)
{
	const struct scope *scope =
		has_own_processes(job) ? &job->tuning->processes : &tuner->request->scope;
	const char *comm = scope->comm, *cgroup = scope->cgroup;
	struct text512 tree = { "" }, owner = { "" };

	if (scope->pid_count)
		tree = format_text(" at or below pid %" PRId64 "%s", scope->pids[0],
				   scope->pid_count > 1 ? " and the others" : "");
	if (scope->unit)
		owner = format_text(" in unit %s", scope->unit);
	if (scope->container)
		owner = format_text("%s in container %s", owner.text, scope->container);
	return format_text("process%s%s%s%s%s%s", comm ? " named " : "", comm ? comm : "",
			   cgroup ? " in cgroup " : "", cgroup ? cgroup : "", owner.text,
			   tree.text);
}

static int check_processes(const struct tuner *tuner, const struct job *job)
{
	bool any = false;

	/* A tune that stays can wait for them. */
	if (!job_names_processes(tuner, job) || tuner->holder.pid)
		return 0;
	hash_map_for_each(struct scanned_process, member, &tuner->scan.members)
		any |= job_covers(tuner, job, member);
	if (!any)
		return fail(ESRCH, "there is no %s%s", processes_of(tuner, job).text,
			    tuner->request->show ? "" : "; start it first, or add --follow");
	if (!job->sets && asks_for(job, FIRST_EPOLL_TUNABLE, 1))
		return fail(
			ENOENT,
			"no %s has an epoll set, and only epoll can be made to busy poll; if the process will create one later, add --follow",
			processes_of(tuner, job).text);
	return 0;
}

static int plan_queues(const struct tuner *tuner, struct job *job, struct hash_map *changes)
{
	struct hash_map found = { 0 };
	int error = job_find_device(tuner, job);

	if (error == -ENODEV)
		return fail(
			ENODEV, "there is no interface %s %s", job->tuning->interface,
			job_names_processes(tuner, job)
				? "here, nor in a network namespace that the processes share"
				: "here; for one in a container, add the --pid of a process there");
	if (!error && (tuner->request->show || asks_for(job, 0, 0)))
		error = queues_find(&job->device, job->tuning->queue, tuner->request->napi_id,
				    &found);
	hash_map_for_each(struct setting_change, queue, &found)
		want(change_for(changes, &queue->target, queue->from), job);
	hash_map_clear(&found, NULL);
	return error;
}

/* What was asked for may be sound, and yet not go with the values that stay. */
static int check_result(const struct setting_change *change)
{
	struct num values[TUNABLES] = { 0 };
	const char *flaw;

	if (change->target.kind == TARGET_SET || same_values(change->from, change->to))
		return 0;
	for (int i = 0; i < TARGET_VALUES; i++)
		values[i] = NUM(change->to.of[i]);
	flaw = tuning_flaw(values);
	if (!flaw)
		return 0;
	return fail(
		EINVAL,
		"these settings cannot work with the current settings of %s: %s; change those too, or give a --mode",
		target_name(&change->target).text, flaw);
}

static bool job_wants_sets(const struct tuner *tuner, const struct job *job,
			   const struct scanned_process *member)
{
	return (tuner->request->show || asks_for(job, FIRST_EPOLL_TUNABLE, 0)) &&
	       job_covers(tuner, job, member);
}

static int plan_sets(struct tuner *tuner, struct scanned_process *member, size_t budget,
		     struct hash_map *changes)
{
	struct hash_map found = { 0 };
	bool wanted = false;
	int error;

	hash_map_for_each(struct job, job, &tuner->jobs)
		wanted |= job_wants_sets(tuner, job, member);
	if (!wanted)
		return 0;
	tuner->searched++;
	error = sets_find(&member->identity, member->stat.comm, &member->cursor, budget, &found);
	hash_map_for_each(struct setting_change, set, &found) {
		bool fresh;

		hash_map_for_each(struct job, job, &tuner->jobs) {
			if (!job_wants_sets(tuner, job, member))
				continue;
			want(set, job);
			if (job->device.ifindex)
				set->target.device = job->device;
			job->sets++;
		}
		hash_map_get(&member->known_fds, &set->target.fd, sizeof(set->target.fd), 0,
			     &fresh);
		if (fresh || !same_values(set->from, set->to))
			*change_for(changes, &set->target, set->from) = *set;
	}
	hash_map_clear(&found, NULL);
	return error;
}

static int plan_all_sets(struct tuner *tuner, struct hash_map *changes)
{
	/* Where they cannot be set, they have the values of every mode that check_job() allows. */
	if (!sets_are_tunable())
		return 0;
	hash_map_for_each(struct scanned_process, member, &tuner->scan.members) {
		int error = plan_sets(tuner, member, SIZE_MAX, changes);

		if (error)
			return fail(
				-error, "%s",
				sets_refusal(member->identity.pid, member->stat.comm, error).text);
	}
	return 0;
}

int plan_all(struct tuner *tuner, struct hash_map *changes)
{
	const struct scope *scope = &tuner->request->scope;
	int error = 0;

	hash_map_for_each(struct job, job, &tuner->jobs)
		error = error ? error : check_job(tuner, job);
	for (size_t i = 0; !error && i < scope->pid_count; i++)
		error = check_pid(tuner, scope->pids[i]);
	hash_map_for_each(struct job, job, &tuner->jobs)
		if (!error && job->tuning->interface)
			error = plan_queues(tuner, job, changes);
	hash_map_for_each(struct setting_change, change, changes)
		error = error ? error : check_result(change);
	if (!error)
		error = plan_all_sets(tuner, changes);
	hash_map_for_each(struct job, job, &tuner->jobs)
		error = error ? error : check_processes(tuner, job);
	return error;
}

void plan_newcomers(struct tuner *tuner, struct hash_map *changes)
{
	size_t share = ROUND_BUDGET / (tuner->searched ? tuner->searched : 1);

	if (share < LEAST_BUDGET)
		share = LEAST_BUDGET;
	tuner->searched = 0;
	hash_map_for_each(struct scanned_process, member, &tuner->scan.members) {
		int error = plan_sets(tuner, member,
				      member_is_young(&tuner->scan, member) ? YOUNG_BUDGET : share,
				      changes);

		if (error && !member->refused)
			log_warning(
				"%s",
				sets_refusal(member->identity.pid, member->stat.comm, error).text);
		member->refused |= error != 0;
	}
}
