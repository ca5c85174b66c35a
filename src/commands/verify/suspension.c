// SPDX-License-Identifier: GPL-2.0-only
/*
 * The promises about IRQ suspension, judged only by when packets arrive. Each trial has a fresh
 * queue, with the timers that it is not about set too long to come to the kernel's rescue.
 */
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "bpf/napi_promises.h"
#include "commands/verify/trials.h"
#include "commands/verify/wire.h"
#include "host/clock.h"

#define NEVER_NS (60 * NSEC_PER_SEC)
#define SHORT_NS (100 * NSEC_PER_MSEC)
#define TIMEOUT_NS (600 * NSEC_PER_MSEC)
#define PROMPT_NS NSEC_PER_SEC
/* More than a busy poll with a budget of one takes, and fewer than veth's ring holds. */
#define BACKLOG 64

struct suspension_trial {
	const char *what;
	struct napi_tuning tuning;
	int (*provoke)(struct suspension_trial *trial);
	struct wire wire;
	int64_t suspended_ns, value;
	bool disturbed;
};

static int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Wait until some packets have arrived or the time is up. Returns how many did. */
static int await(struct suspension_trial *trial, int socket, int packets, int64_t until_ns)
{
	int arrived = 0;

	for (int64_t before_ns = now_ns();;) {
		int64_t at_ns = now_ns();

		arrived += wire_drain(socket);
		trial->disturbed |= now_ns() - before_ns > STARVED_NS;
		if (arrived >= packets || at_ns > until_ns)
			return arrived;
		before_ns = at_ns;
		usleep(2000);
	}
}

/* Take one packet through epoll. That leaves the queue masked, and then suspended. */
static int suspend(struct suspension_trial *trial)
{
	int64_t sent_ns = now_ns();
	struct epoll_event event;
	int error = wire_send(&trial->wire, trial->wire.watched, 1);

	if (error)
		return error;
	if (epoll_wait(trial->wire.epoll, &event, 1, 1000) != 1) {
		/* A new link drops what is sent before a worker thread has noticed its carrier. */
		trial->disturbed = true;
		return 0;
	}
	trial->suspended_ns = now_ns();
	wire_drain(trial->wire.watched);
	/* A deferral timer that fired meanwhile may rightly have replaced the long one. */
	trial->disturbed |=
		trial->suspended_ns - sent_ns > (int64_t)trial->tuning.gro_flush_timeout_ns * 3 / 4;
	return 0;
}

static int hold(struct suspension_trial *trial)
{
	int error = wire_send(&trial->wire, trial->wire.watched, BACKLOG);
	struct epoll_event event;

	trial->value = await(trial, trial->wire.watched, 1, trial->suspended_ns + 4 * SHORT_NS);
	/* Packets that were lost were not held. */
	if (!error && !trial->value && epoll_wait(trial->wire.epoll, &event, 1, 1000) != 1)
		return -ENOLINK;
	return error;
}

/* The backlog is for a socket outside the set, so the application's own poll finds no event. */
static int resume(struct suspension_trial *trial, bool by_closing)
{
	int error = wire_send(&trial->wire, trial->wire.unwatched, BACKLOG);
	struct epoll_event event;

	/* If they are not held, there is nothing for resuming to release. */
	trial->disturbed |= wire_drain(trial->wire.unwatched) > 0;
	if (by_closing)
		close(trial->wire.epoll);
	else
		epoll_wait(trial->wire.epoll, &event, 1, 1);
	trial->value = BACKLOG - await(trial, trial->wire.unwatched, BACKLOG, now_ns() + PROMPT_NS);
	return error;
}

static int go_idle(struct suspension_trial *trial)
{
	return resume(trial, false);
}

static int close_set(struct suspension_trial *trial)
{
	return resume(trial, true);
}

static int stall(struct suspension_trial *trial)
{
	int error = wire_send(&trial->wire, trial->wire.watched, 1);

	trial->disturbed |= now_ns() - trial->suspended_ns > STARVED_NS;
	await(trial, trial->wire.watched, 1,
	      trial->suspended_ns + 2 * (TIMEOUT_NS + (int64_t)TIMEOUT_GRACE_NS));
	trial->value = now_ns() - trial->suspended_ns;
	return error;
}

static int conduct(void *data)
{
	struct suspension_trial *trial = data;
	int error = wire_open(&trial->wire, &trial->tuning);

	if (!error)
		error = suspend(trial);
	return error || trial->disturbed ? error : trial->provoke(trial);
}

/* Returns whether it has a value; if not, it has reported why. */
static bool measure(struct trials *trials, struct suspension_trial *trial)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int error;

		trial->disturbed = false;
		error = in_child(conduct, trial, sizeof(*trial));
		if (error == -ENOPROTOOPT)
			report_inapplicable(trials, "this kernel has no IRQ suspension");
		else if (error == -NO_VETH)
			report_obstacle(
				trials, "anything",
				"the kernel has no veth driver, and could not load one",
				"Load it with modprobe veth, which may need the kernel's modules to be installed, or boot a kernel with CONFIG_VETH.");
		else if (error)
			report_error(trials, "using a private veth pair", error);
		if (error || !trial->disturbed)
			return !error;
	}
	report_unmeasured(trials, trial->what, STARVED " to establish a suspension");
	return false;
}

static void expect_none(struct trials *trials, struct suspension_trial trial)
{
	if (measure(trials, &trial))
		report_count(trials, trial.what, trial.value, 0);
}

void try_suspension_holds(struct trials *trials)
{
	expect_none(trials, (struct suspension_trial){ "packets delivered while suspended",
						       { 100, SHORT_NS, NEVER_NS },
						       hold });
}

void try_suspension_resumes(struct trials *trials)
{
	expect_none(trials,
		    (struct suspension_trial){ "packets still held a second after going idle",
					       { 100, NEVER_NS / 2, NEVER_NS },
					       go_idle });
	expect_none(trials,
		    (struct suspension_trial){ "packets still held a second after the last close",
					       { 100, NEVER_NS / 2, NEVER_NS },
					       close_set });
}

void try_suspension_bounded(struct trials *trials)
{
	struct suspension_trial trial = { "the wait for a packet while the application stalls",
					  { 100, NEVER_NS, TIMEOUT_NS },
					  stall };

	if (measure(trials, &trial))
		report_time(trials, trial.what, trial.value, UNBOUNDED,
			    NUM(TIMEOUT_NS + TIMEOUT_GRACE_NS));
}
