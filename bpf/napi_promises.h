/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Evidence on whether the kernel keeps its promises about IRQ suspension, from traffic that
 * slowpath did not arrange. Hooks and timers race by microseconds on a healthy kernel, so an
 * event counts against it only when it is milliseconds out, and many count neither way.
 */
#ifndef BPF_NAPI_PROMISES_H
#define BPF_NAPI_PROMISES_H

#include <linux/types.h>
#include <stdbool.h>

#define PROMISE_MARGIN_NS 10000000ULL
/* How long after its expiry the safety timer may fire. */
#define TIMEOUT_GRACE_NS 500000000ULL

struct promise_watch {
	__u64 suspended_ns; /* the latest suspension, until a poll or the timer follows it */
	__u64 timeout_ns;
	__u64 resumed_ns;     /* the latest resumption, until a poll follows it */
	__u64 quiet_until_ns; /* no timer can cause a poll before this */
};

struct promise_counts {
	__u64 holds_kept, holds_broken;
	__u64 resumes_prompt, resumes_late;
	__u64 timers_bounded, timers_overlong, timeouts_delayed;
};

static inline void promise_suspended(struct promise_watch *watch, __u64 now_ns, __u64 timeout_ns)
{
	*watch = (struct promise_watch){ now_ns, timeout_ns, 0, now_ns + timeout_ns / 2 };
}

/* fentry sees a suspension before the timer is set, and can be preempted in between. */
static inline void promise_check_expiry(const struct promise_watch *watch,
					struct promise_counts *counts, __u64 expires_ns)
{
	if (expires_ns > watch->suspended_ns + watch->timeout_ns + 10 * PROMISE_MARGIN_NS)
		__sync_fetch_and_add(&counts->timers_overlong, 1);
	else
		__sync_fetch_and_add(&counts->timers_bounded, 1);
}

static inline void promise_timer_fired(struct promise_watch *watch, struct promise_counts *counts,
				       __u64 now_ns, __u64 expires_ns)
{
	if (!watch->suspended_ns)
		return;
	if (expires_ns >= watch->quiet_until_ns) {
		promise_check_expiry(watch, counts, expires_ns);
		if (now_ns > expires_ns + TIMEOUT_GRACE_NS)
			__sync_fetch_and_add(&counts->timeouts_delayed, 1);
	} else if (expires_ns > watch->suspended_ns + PROMISE_MARGIN_NS) {
		/* No poll has set the short timer since, so the suspension set or kept it. */
		__sync_fetch_and_add(&counts->holds_broken, 1);
	}
	watch->suspended_ns = watch->quiet_until_ns = 0;
}

struct observed_poll {
	__u64 now_ns;
	__u64 expires_ns;  /* of the instance's timer */
	__u64 deferral_ns; /* the short timeout, or 0 if interrupts are not deferred */
	bool busy, found_packets;
};

static inline void promise_polled(struct promise_watch *watch, struct promise_counts *counts,
				  const struct observed_poll *poll)
{
	if (watch->resumed_ns && !poll->busy && poll->deferral_ns) {
		if (poll->now_ns < watch->quiet_until_ns)
			__sync_fetch_and_add(&counts->resumes_prompt, 1);
		/* With a timer that was due at once, a late poll is only a busy CPU. */
		else if (watch->quiet_until_ns > watch->resumed_ns + PROMISE_MARGIN_NS / 2)
			__sync_fetch_and_add(&counts->resumes_late, 1);
	} else if (watch->suspended_ns && poll->busy && poll->deferral_ns) {
		/* A busy loop leaves the timer alone until after its first poll. */
		promise_check_expiry(watch, counts, poll->expires_ns);
		if (poll->found_packets && poll->now_ns > watch->suspended_ns + poll->deferral_ns)
			__sync_fetch_and_add(&counts->holds_kept, 1);
	}
	watch->suspended_ns = watch->resumed_ns = 0;
	watch->quiet_until_ns = poll->now_ns + poll->deferral_ns / 2;
}

#endif
