// SPDX-License-Identifier: GPL-2.0-only
#include "rules/clock/steppers.h"

#include <string.h>
#include <sys/param.h>

#include "record/types/sync.h"
#include "record/workload.h"
#include "util/text.h"

/* Later actors are reported with the last of these. */
#define MAX_ACTORS 1024

bool stepped_by_kernel(const struct clock_step *step)
{
	return list_has("kernel resume", " ", step->cause);
}

bool stepper_is_unseen(const struct clock_step *step)
{
	return !step->process.comm && !stepped_by_kernel(step);
}

/* The kernel's steps come from whichever worker thread was free. */
struct text512 stepper_name(const struct clock_step *step)
{
	if (stepped_by_kernel(step))
		return format_text("%s", step->cause);
	return stepper_is_unseen(step) ? format_text("an unknown actor")
				       : workload_name(&step->process);
}

static void add_to_sum(struct step_sum *sum, const struct clock_step *step, bool large,
		       int64_t limit_ns)
{
	int64_t drained_ns = MAX(0, subtract_clamped(step->record.time_ns, sum->latest_ns)) /
			     (NSEC_PER_SEC / KERNEL_SLEW_PPB);
	int64_t size_ns = magnitude(step->delta_ns.value);
	bool back = step->delta_ns.value < 0;

	sum->steps++;
	sum->moved_ns[back] = add_clamped(sum->moved_ns[back], size_ns);
	if (large)
		return;
	for (size_t way = 0; way < ARRAY_SIZE(sum->pending_ns); way++)
		sum->pending_ns[way] = MAX(0, sum->pending_ns[way] - drained_ns);
	sum->latest_ns = step->record.time_ns;
	sum->pending_ns[back] = add_clamped(sum->pending_ns[back], size_ns);
	sum->over_limit |= sum->pending_ns[back] > limit_ns;
}

void steppers_add(struct steppers *steppers, const struct clock_step *step, bool large,
		  int64_t limit_ns)
{
	struct text512 name = stepper_name(step);
	struct stepper *stepper = steppers->latest;
	int64_t delta_ns = step->delta_ns.value;

	/* Small steps must not use up the room that the large ones need for their names. */
	if (hash_map_size(&steppers->by_name) < (large ? MAX_ACTORS : MAX_ACTORS / 2) ||
	    hash_map_find(&steppers->by_name, name.text, strlen(name.text)))
		stepper = hash_map_get(&steppers->by_name, name.text, strlen(name.text),
				       sizeof(*stepper), NULL);
	else if (!large)
		stepper = NULL;
	add_to_sum(&steppers->sum, step, large, limit_ns);
	if (!stepper)
		return;
	if (large)
		steppers->latest = stepper;
	if (large && stepper->large)
		stepper->large_both_ways |=
			(delta_ns < 0) != (stepper->largest->delta_ns.value < 0);
	if (!stepper->largest || (large && !stepper->large) ||
	    (magnitude(delta_ns) > magnitude(stepper->largest->delta_ns.value) &&
	     (large || !stepper->large)))
		record_keep(&stepper->largest, &step->record);
	stepper->large += large;
	stepper->net_ns = add_clamped(stepper->net_ns, delta_ns);
	add_to_sum(&stepper->sum, step, large, limit_ns);
	drift_add(&stepper->drift, step);
	if (is_time_daemon(step->process.comm) || same_text(step->cause, "resume"))
		return;
	stepper->owed_ns = add_clamped(stepper->owed_ns, delta_ns);
	steppers->owed_ns = add_clamped(steppers->owed_ns, delta_ns);
}

bool steppers_undo(struct steppers *steppers, const struct clock_step *step, int64_t limit_ns)
{
	int64_t owed_ns = steppers->owed_ns, delta_ns = step->delta_ns.value;
	/* The daemon may have slewed a part of it away, and the clock was never exactly right. */
	bool matches = (owed_ns < 0) != (delta_ns < 0) &&
		       magnitude(delta_ns) >= magnitude(owed_ns) / 2 &&
		       magnitude(delta_ns) - magnitude(owed_ns) <=
			       add_clamped(limit_ns, magnitude(owed_ns) / 10);
	bool undone = false;

	if (!owed_ns || !is_time_daemon(step->process.comm))
		return false;
	hash_map_for_each(struct stepper, stepper, &steppers->by_name) {
		if (matches && stepper->owed_ns && stepper_fails(stepper)) {
			record_keep(&stepper->undone_by, &step->record);
			stepper->undone_after_ns =
				subtract_clamped(step->record.time_ns, stepper->drift.latest_ns);
			undone = true;
		}
		stepper->owed_ns = 0;
	}
	steppers->owed_ns = 0;
	return undone;
}

static void free_stepper(void *value)
{
	struct stepper *stepper = value;

	record_free(stepper->largest);
	record_free(stepper->undone_by);
}

void steppers_release(struct steppers *steppers)
{
	hash_map_clear(&steppers->by_name, free_stepper);
}
