// SPDX-License-Identifier: GPL-2.0-only
/* Packet delivery and IRQ suspension, by interface and queue number. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "record/listed_probes.h"
#include "rules/napi/engaged.h"
#include "rules/napi/queues.h"
#include "views/diff/rates.h"
#include "views/napi/views.h"

#define MIN_INTERVALS 3
#define MIN_TIMEOUT_RATE 1

const struct measure busy_poll_measure = { "busy-poll", "busy-poll share", "share",
					   "the share of packets delivered by busy poll", 0.2 };
const struct measure timeouts_measure = { "timeouts", "safety timeouts", "per_second",
					  "suspensions a second that the safety timer ended", 1 };
static const struct measure suspension_measure = { "suspension", "IRQ suspension" };

struct delivery {
	struct napi_activity sum;
	double packets, busy;
	struct share_moments moments;
	int queues;
};

struct pairing {
	struct text64 interface;
	struct num queue;
	struct delivery old, new;
};

static void add_queue(struct delivery *delivery, const struct queue_total *total)
{
	const struct napi_activity *sum = &total->sum;

	delivery->queues++;
	delivery->packets += (double)total->ranked.weight;
	delivery->busy += (double)sum->packets_busy_poll.value;
	delivery->sum.record.type = &napi_activity_type;
	record_accumulate(&delivery->sum.record, &sum->record);
	delivery->moments.intervals += total->moments.intervals;
	delivery->moments.busy_busy += total->moments.busy_busy;
	delivery->moments.busy_all += total->moments.busy_all;
	delivery->moments.all_all += total->moments.all_all;
}

static struct pairing *pairing_of(struct hash_map *pairings, const char *interface,
				  struct num queue)
{
	struct pairing *pairing =
		hash_map_get_named(pairings, sizeof(*pairing), NULL, "%" PRId64 " %s",
				   queue.known ? queue.value : -1, interface);

	pairing->interface = short_name(interface);
	pairing->queue = queue;
	return pairing;
}

static void gather(struct hash_map *pairings, const struct digest *digest, bool is_new)
{
	hash_map_for_each(struct queue_total, total, &traffic_of(digest)->queues.table) {
		struct pairing *all =
			pairing_of(pairings, total->interface.text, (struct num){ 0 });
		struct pairing *one =
			pairing_of(pairings, total->interface.text, total->sum.queue.queue);

		add_queue(is_new ? &all->new : &all->old, total);
		if (one != all)
			add_queue(is_new ? &one->new : &one->old, total);
	}
}

static bool has_traffic(const struct delivery *delivery)
{
	return delivery->packets >= MIN_PACKETS_FOR_VERDICT;
}

static bool is_engaged(const struct delivery *delivery)
{
	return suspension_engaged(&delivery->sum, 0, 0);
}

struct share_estimate {
	double value, low, high; /* the last two allow for lost polls */
	double packets;
	double variance; /* as far as its intervals show it */
};

static struct share_estimate share_of(const struct digest *digest, const struct delivery *delivery)
{
	const struct share_moments *sums = &delivery->moments;
	double packets = delivery->packets, value = delivery->busy / packets;
	double unseen = unseen_packets(&delivery->sum, traffic_of(digest)->lost_polls) +
			(double)traffic_of(digest)->queues.error;
	double scatter =
		sums->busy_busy - 2 * value * sums->busy_all + value * value * sums->all_all;

	return (struct share_estimate){ value, delivery->busy / (packets + unseen),
					(delivery->busy + unseen) / (packets + unseen), packets,
					sums->intervals < MIN_INTERVALS
						? 0
						: fmax(scatter, 0) / (packets * packets) *
							  sums->intervals / (sums->intervals - 1) };
}

/* The lowest share that `other` could show if nothing had changed since `base` had this value. */
static double limit_from(double value, struct share_estimate base, struct share_estimate other,
			 double threshold)
{
	double counting = sqrt(value * (1 - value) * (1 / base.packets + 1 / other.packets));
	/* However uneven the intervals, their noise does not excuse a halving. */
	double uneven = fmin(SIGMAS * sqrt(base.variance + other.variance), value / 2);

	return value -
	       fmax(fmax(threshold * value, MIN_SHARE_CHANGE), fmax(SIGMAS * counting, uneven));
}

static void check_share(const struct comparison *comparison, const struct pairing *pairing,
			struct change *change)
{
	struct share_estimate old = share_of(comparison->old, &pairing->old);
	struct share_estimate new = share_of(comparison->new, &pairing->new);
	double threshold = threshold_of(comparison->thresholds, &busy_poll_measure);
	double old_rate = old.packets / digest_seconds(comparison->old);
	double new_rate = new.packets / digest_seconds(comparison->new);

	change->limit = limit_from(old.value, old, new, threshold);
	if (new.high < limit_from(old.low, old, new, threshold))
		change->outcome = OUTCOME_REGRESSION;
	else if (new.low < limit_from(old.high, old, new, threshold))
		settle(change, OUTCOME_UNKNOWN, "Polls went unseen, which could change that.");
	else if (old.high < limit_from(new.low, new, old, threshold))
		change->outcome = OUTCOME_IMPROVEMENT;
	if (change->outcome == OUTCOME_REGRESSION && was_suspended(&pairing->new.sum) &&
	    new_rate < old_rate / 2)
		settle(change, OUTCOME_UNKNOWN,
		       "Traffic fell from %s to %s packets a second, and at light load suspension is meant to fall back to interrupts.",
		       show_figure(old_rate).text, show_figure(new_rate).text);
	if (change->limit <= 0)
		change->limit = NAN;
}

static void compare_share(struct comparison *comparison, const struct pairing *pairing,
			  const char *name)
{
	const struct delivery *old = &pairing->old, *new = &pairing->new;
	struct change *change = add_change(comparison, &busy_poll_measure, "%s", name);

	change->overall = !pairing->queue.known;
	change->old = has_traffic(old) ? old->busy / old->packets : NAN;
	change->new = has_traffic(new) ? new->busy / new->packets : NAN;
	change->slight = !old->busy && !new->busy;
	if (has_traffic(old) && has_traffic(new))
		check_share(comparison, pairing, change);
	else if (old->busy >= MIN_PACKETS_FOR_VERDICT)
		settle(change, OUTCOME_UNKNOWN, "The new run has %s there, too few to judge.",
		       show_counted((int64_t)new->packets, "packet").text);
}

static const char *suspension_state(const struct delivery *delivery)
{
	return is_engaged(delivery) ? "engaged" : was_suspended(&delivery->sum) ? "brief" : "none";
}

static struct counted timeouts_in(const struct digest *digest, const struct delivery *delivery)
{
	return (struct counted){ (double)delivery->sum.resumes_timeout.value,
				 digest_seconds(digest),
				 (double)traffic_of(digest)->lost_episodes };
}

static void compare_suspension(struct comparison *comparison, const struct pairing *pairing,
			       const char *name)
{
	const struct delivery *old = &pairing->old, *new = &pairing->new;
	struct change *change;

	if (!has_traffic(old) || !has_traffic(new) ||
	    (!was_suspended(&old->sum) && !was_suspended(&new->sum)))
		return;
	change = add_change(comparison, &suspension_measure, "%s", name);
	set_states(change, suspension_state(old), suspension_state(new));
	if (is_engaged(old) && !was_suspended(&new->sum) &&
	    (double)traffic_of(comparison->new)->lost_episodes >=
		    fmax((double)old->sum.suspends.value, 1))
		settle(change, OUTCOME_UNKNOWN, "Episodes may have gone unseen in the new run.");
	else if (is_engaged(old) && !was_suspended(&new->sum))
		settle(change, OUTCOME_REGRESSION, "%s",
		       same_text(header_signal(comparison->new->header, "napi.suspension"),
				 SIGNAL_ABSENT)
			       ? "The new kernel has no IRQ suspension."
			       : "Interrupts are no longer suspended; slowpath report shows the queue's settings.");
	else if (is_engaged(new) && !was_suspended(&old->sum))
		change->outcome = OUTCOME_IMPROVEMENT;
	if (!was_suspended(&old->sum) || !was_suspended(&new->sum))
		return;
	change = add_change(comparison, &timeouts_measure, "%s", name);
	compare_rates(comparison, change, timeouts_in(comparison->old, old),
		      timeouts_in(comparison->new, new), MIN_TIMEOUT_RATE);
}

/* Flows hash to other queues in each run, so a queue alone counts only if both runs used it. */
static bool worth_comparing(struct hash_map *pairings, const struct pairing *pairing)
{
	const struct pairing *all =
		pairing_of(pairings, pairing->interface.text, (struct num){ 0 });

	if (!pairing->queue.known)
		return has_traffic(&pairing->old) || has_traffic(&pairing->new);
	return has_traffic(&pairing->old) && has_traffic(&pairing->new) &&
	       (all->old.queues > 1 || all->new.queues > 1);
}

void compare_traffic(struct comparison *comparison)
{
	struct hash_map pairings = { 0 };

	if (!both_saw(comparison, "napi.polls"))
		return;
	gather(&pairings, comparison->old, false);
	gather(&pairings, comparison->new, true);
	hash_map_for_each(struct pairing, pairing, &pairings) {
		struct text512 name =
			pairing->queue.known
				? format_text("%s queue %" PRId64, pairing->interface.text,
					      pairing->queue.value)
				: format_text("%s", pairing->interface.text);

		if (!worth_comparing(&pairings, pairing))
			continue;
		if (both_saw(comparison, "napi.suspension"))
			compare_suspension(comparison, pairing, name.text);
		compare_share(comparison, pairing, name.text);
	}
	hash_map_clear(&pairings, NULL);
}
