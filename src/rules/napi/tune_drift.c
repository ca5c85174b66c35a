// SPDX-License-Identifier: GPL-2.0-only
/* Compares the settings at the end of the run with the policy's tune section. */
#include <inttypes.h>
#include <stdlib.h>

#include "record/tuning.h"
#include "record/types/names.h"
#include "record/workload.h"
#include "rules/napi/queues.h"
#include "util/text.h"

#define MAX_REMEMBERED 16384
#define REMEDY "Apply the policy with slowpath tune --policy FILE, and find out what undoes it."

struct tune_drift_state {
	const struct rule_instance *instance;
	struct hash_map queues;	 /* the latest napi.settings of each */
	struct hash_map sets;	 /* the latest napi.epoll of each */
	struct hash_map servers; /* for each tuning, a record of a process that it names */
	int64_t untracked;
	int64_t unplaced; /* records of sets that a tuning may name, but which have no cgroup */
};

static bool names_queue(const struct tuning *tuning, const struct queue *queue)
{
	return selector_within(
		&(struct selector){ .interface = queue->interface, .queue = queue->queue },
		&(struct selector){ .interface = tuning->interface, .queue = tuning->queue });
}

static bool names_process(const struct tuning *tuning, const struct process *process)
{
	return scope_narrows_processes(&tuning->processes) &&
	       scope_matches(&tuning->processes, process);
}

static bool sets_epoll_values(const struct tuning *tuning)
{
	for (enum tunable i = FIRST_EPOLL_TUNABLE; i < TUNABLES; i++)
		if (tuning_value(tuning, i).known)
			return true;
	return false;
}

static bool may_name_set(const struct tuning *tuning, const struct napi_epoll *set)
{
	const struct scope *scope = &tuning->processes;

	return !set->process.cgroup && scope_has_place(scope) && sets_epoll_values(tuning) &&
	       (!scope->comm || comm_matches(scope->comm, set->process.comm));
}

static bool names(const struct tuning *tuning, const struct record *record)
{
	return record->type == &napi_settings_type ? names_queue(tuning, record_queue(record))
						   : names_process(tuning, record_process(record));
}

static void keep(struct tune_drift_state *state, struct hash_map *table, const int64_t key[3],
		 const struct record *record)
{
	const struct napi_settings *settings = RECORD_AS(napi_settings, record);
	void *slot = hash_map_get(table, key, 3 * sizeof(*key), sizeof(void *), NULL);
	bool full = hash_map_size(table) > MAX_REMEMBERED;

	record_keep(slot, record);
	state->untracked += full;
	if (full || (settings && settings->removed.value)) {
		record_free_at(slot);
		hash_map_remove(table, slot);
	}
}

static void observe(void *context, const struct record *record)
{
	const struct napi_settings *settings = RECORD_AS(napi_settings, record);
	const struct napi_epoll *set = RECORD_AS(napi_epoll, record);
	struct tune_drift_state *state = context;

	if (!settings && !set && record->type != &process_seen_type)
		return;
	hash_map_for_each(struct tuning, tuning, state->instance->tunings) {
		if (!names(tuning, record)) {
			state->unplaced += set && may_name_set(tuning, set);
			continue;
		}
		if (settings)
			keep(state, &state->queues, (int64_t[3]){ settings->queue.napi_id.value },
			     record);
		else if (set && set->fd.known)
			keep(state, &state->sets,
			     (int64_t[]){ set->process.pid.value, set->process.started_ns.value,
					  set->fd.value },
			     record);
		else
			keep(state, &state->servers, (int64_t[3]){ (intptr_t)tuning }, record);
	}
}

/* Later entries override earlier ones. */
static struct num wanted(const struct tune_drift_state *state, const struct record *record,
			 enum tunable tunable)
{
	struct num value = { 0 };

	hash_map_for_each(struct tuning, tuning, state->instance->tunings)
		if (names(tuning, record) && tuning_value(tuning, tunable).known)
			value = tuning_value(tuning, tunable);
	return value;
}

static struct num actual(const struct record *record, enum tunable tunable)
{
	return record_number(record, tunables[tunable].field);
}

/* How one queue or epoll set differs from the policy. */
struct drift {
	char *reason; /* NULL if it does not */
	int64_t settings;
	bool unsupported, unread;
};

static struct drift find_drift(const struct tune_drift_state *state, const struct record *record)
{
	bool is_set = record->type == &napi_epoll_type;
	struct drift drift = { 0 };

	for (enum tunable i = is_set ? FIRST_EPOLL_TUNABLE : 0;
	     i < (is_set ? TUNABLES : FIRST_EPOLL_TUNABLE); i++) {
		struct num want = wanted(state, record, i), have = actual(record, i);

		drift.unread |= want.known && is_set && !have.known;
		if (!want.known || want.value == have.value || (is_set && !have.known))
			continue;
		drift.unsupported |= !have.known;
		append(&drift.reason, "%sIts %s is %s, and the policy sets %s.",
		       drift.settings++ ? " " : "", tunables[i].name,
		       have.known ? show_tunable(i, have.value).text : "missing from this kernel",
		       show_tunable(i, want.value).text);
	}
	return drift;
}

/* The queues of a device, or the sets of a workload, that have drifted in the same way. */
struct group {
	struct finding *finding;
	int64_t members, settings;
	bool of_sets;
};

static struct finding *add_drift(struct evaluation *evaluation, const struct record *record,
				 const struct drift *drift)
{
	const struct napi_epoll *set = RECORD_AS(napi_epoll, record);
	enum result result = drift->reason ? RESULT_FAIL : RESULT_UNKNOWN;
	struct finding *finding = set ? add_set_finding(evaluation, result, set)
				      : add_queue_finding(evaluation, result, record_queue(record));

	append(&finding->reason, "%s", drift->reason ?: "Its settings could not be read.");
	if (!drift->reason)
		append(&finding->remedy, "See them with slowpath tune --pid %" PRId64 ".",
		       record_number(record, "pid").value);
	else if (drift->unsupported)
		append(&finding->remedy, "Use Linux 6.13 or later, or slowpath's patch series.");
	else
		append(&finding->remedy, REMEDY);
	return finding;
}

static void compare(const struct tune_drift_state *state, struct evaluation *evaluation,
		    const struct record *record, struct hash_map *groups)
{
	const struct napi_epoll *set = RECORD_AS(napi_epoll, record);
	const struct queue *queue = record_queue(record);
	struct drift drift = find_drift(state, record);
	struct text512 owner =
		set ? workload_name(&set->process)
		    : format_text("%" PRId64 " %s", queue->net_ns.value, queue->interface);
	struct group *group;

	if (!drift.reason && !drift.unread)
		return;
	group = hash_map_get_named(groups, sizeof(*group), NULL, "%s\n%s", owner.text,
				   drift.reason ?: "");
	if (!group->members++)
		group->finding = add_drift(evaluation, record, &drift);
	group->settings += drift.settings;
	group->of_sets = set;
	free(drift.reason);
}

static void close_group(void *value)
{
	struct group *group = value;

	if (group->members > 1)
		append(&group->finding->reason, " The same goes for %s of that %s.",
		       show_counted(group->members - 1,
				    group->of_sets ? "other epoll set" : "other queue")
			       .text,
		       group->of_sets ? "workload" : "device");
	add_evidence(group->finding, "drifted", NUM(group->settings));
}

static bool names_any(const struct tuning *tuning, const struct hash_map *records)
{
	hash_map_for_each(struct record *, record, records)
		if (names(tuning, *record))
			return true;
	return false;
}

static bool wants_busy_polling(const struct tune_drift_state *state, const struct record *server)
{
	for (enum tunable i = FIRST_EPOLL_TUNABLE; i < TUNABLES; i++)
		if (wanted(state, server, i).value)
			return true;
	return false;
}

/* A set that does not prefer busy polling need not be reported, so its absence tells. */
static bool check_server(const struct tune_drift_state *state, struct evaluation *evaluation,
			 const struct tuning *tuning)
{
	int64_t key[3] = { (intptr_t)tuning };
	struct record **server = hash_map_find(&state->servers, key, sizeof(key));
	struct selector selector = selector_for(&tuning->processes);
	struct process named = { .comm = selector.comm,
				 .cgroup = selector.cgroup,
				 .unit = selector.unit,
				 .container = selector.container,
				 .workload = selector.container };
	const char *scan = evaluation_signal(evaluation, "napi.epoll_sets");
	bool has_sets = names_any(tuning, &state->sets);
	/* Without a scan only the sets at work are known, and the rest may be set any way. */
	bool some_unseen = same_text(scan, SIGNAL_MISSING) && sets_epoll_values(tuning);
	struct finding *finding;

	if (!selector_keys(&selector) ||
	    !(instance_covers_process(state->instance, &named) ||
	      (server && instance_covers_process(state->instance, record_process(*server)))) ||
	    (!some_unseen && (has_sets || (server && !wants_busy_polling(state, *server)))))
		return false;
	finding = add_finding(evaluation, RESULT_UNKNOWN, "%s", selector_name(&selector).text);
	if (!server && !has_sets) {
		explain_no_process(finding, evaluation);
	} else if (!server || !same_text(scan, "scan")) {
		append(&finding->reason, "Its epoll sets could not be seen.");
		append(&finding->remedy, "slowpath doctor says why.");
	} else if ((*server)->type == &napi_epoll_type ||
		   !wanted(state, *server, TUNE_PREFER_BUSY_POLL).value) {
		append(&finding->reason,
		       "None of its epoll sets was seen to have the policy's values.");
		append(&finding->remedy, REMEDY);
	} else {
		finding->result = RESULT_FAIL;
		append(&finding->reason,
		       "None of its epoll sets prefers busy polling, which the policy requires.");
		append(&finding->remedy, REMEDY);
	}
	return true;
}

static bool check_device(const struct tune_drift_state *state, struct evaluation *evaluation,
			 const struct tuning *tuning)
{
	struct queue queue = { .interface = tuning->interface, .queue = tuning->queue };
	struct selector selector = { .interface = tuning->interface, .queue = tuning->queue };
	struct finding *finding;

	if (!selector_keys(&selector) || names_any(tuning, &state->queues) ||
	    !instance_covers_queue(state->instance, &queue))
		return false;
	finding = add_finding(evaluation, RESULT_UNKNOWN, "%s", selector_name(&selector).text);
	explain_no_queue(finding, &selector);
	return true;
}

static void evaluate(void *context, struct evaluation *evaluation)
{
	struct tune_drift_state *state = context;
	int64_t queues = 0, sets = 0;
	int64_t lost = add_clamped(state->untracked, lost_queue_state(evaluation));
	struct hash_map groups = { 0 };
	struct finding *finding;
	bool found;

	hash_map_for_each(struct napi_settings *, settings, &state->queues) {
		if (!instance_covers_queue(state->instance, &(*settings)->queue))
			continue;
		compare(state, evaluation, &(*settings)->record, &groups);
		queues++;
	}
	hash_map_for_each(struct napi_epoll *, set, &state->sets) {
		if (!instance_covers_set(state->instance, *set))
			continue;
		compare(state, evaluation, &(*set)->record, &groups);
		sets++;
	}
	found = hash_map_size(&groups);
	hash_map_clear(&groups, close_group);
	hash_map_for_each(struct tuning, tuning, state->instance->tunings) {
		found |= check_device(state, evaluation, tuning);
		found |= check_server(state, evaluation, tuning);
	}
	if (found)
		return;
	finding = add_finding(evaluation, queues || sets ? RESULT_PASS : RESULT_SKIP, "%s",
			      instance_subject(state->instance, "tune section").text);
	append(&finding->reason, "%s and %s are set as the policy says.",
	       show_counted(queues, "queue").text, show_counted(sets, "epoll set").text);
	if (lost)
		doubt_finding(finding, lost);
	else if (state->unplaced)
		doubt_unplaced(finding, state->unplaced);
}

static void release(void *context)
{
	struct tune_drift_state *state = context;

	hash_map_clear(&state->queues, record_free_at);
	hash_map_clear(&state->sets, record_free_at);
	hash_map_clear(&state->servers, record_free_at);
}

const struct rule tune_drift_rule = {
	.name = "tune-drift",
	.help = "queues and epoll sets match the policy's tune section",
	.signal = "napi.instances",
	.on_request = true,
	.selectors = BY_PROCESS | BY_QUEUE,
	.sees_all = true,
	INSTANCE_IN(struct tune_drift_state),
	.observe = observe,
	.evaluate = evaluate,
	.release = release,
};
