// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host chooses a moment, a child in the namespace asks for it on its own clock, and the host
 * sees how far off the kernel put it. Timers can be asked how long they have left; sleeps have
 * to be slept, under an alarm in case the kernel would never end them.
 */
#include "commands/verify/deadlines.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "host/clock.h"
#include "probes/clock_names.h"

#define FAR_NS (1000 * NSEC_PER_SEC)
#define NEAR_NS (50 * NSEC_PER_MSEC)

struct deadline {
	const char *kind;
	int (*set)(struct deadline *deadline);
	bool sleeps;
	clockid_t clock;
	struct offsets offsets;
	struct itimerspec when, left;
	bool overslept;
};

static int set_timerfd(struct deadline *deadline)
{
	int fd = timerfd_create(deadline->clock, 0);

	return fd < 0 || timerfd_settime(fd, TFD_TIMER_ABSTIME, &deadline->when, NULL) ||
			       timerfd_gettime(fd, &deadline->left)
		       ? -errno
		       : 0;
}

static int set_posix_timer(struct deadline *deadline)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM };
	timer_t timer;

	return timer_create(deadline->clock, &event, &timer) ||
			       timer_settime(timer, TIMER_ABSTIME, &deadline->when, NULL) ||
			       timer_gettime(timer, &deadline->left)
		       ? -errno
		       : 0;
}

static int sleep_until(struct deadline *deadline)
{
	return -clock_nanosleep(deadline->clock, TIMER_ABSTIME, &deadline->when.it_value, NULL);
}

static int wait_on_futex(struct deadline *deadline)
{
	uint32_t word = 0;

	syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &deadline->when.it_value, NULL,
		FUTEX_BITSET_MATCH_ANY);
	return errno == ETIMEDOUT ? 0 : -errno;
}

static void interrupt(int signal)
{
}

static int set_inside(void *data)
{
	struct timeval patience = { .tv_usec = (NEAR_NS + 2 * STARVED_NS) / NSEC_PER_USEC };
	struct deadline *deadline = data;
	int error = enter_new_namespace(&deadline->offsets);

	if (error)
		return error;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	/* However starved the CPU, a sleep whose timer has fired returns success, not EINTR. */
	if (deadline->sleeps)
		setitimer(ITIMER_REAL, &(struct itimerval){ patience, patience }, NULL);
	error = deadline->set(deadline);
	deadline->overslept = error == -EINTR;
	return deadline->overslept ? 0 : error;
}

/* Returns whether it reported. */
static bool attempt(struct trials *trials, struct deadline *deadline, const char *what)
{
	int64_t offset_ns = offset_for(&deadline->offsets, clock_kind(deadline->clock));
	int64_t before_ns = host_clock_ns(deadline->clock),
		due_ns = before_ns + (deadline->sleeps ? NEAR_NS : FAR_NS), after_ns;
	int error;

	deadline->when.it_value = timespec_of(due_ns + offset_ns);
	error = in_child(set_inside, deadline, sizeof(*deadline));
	after_ns = host_clock_ns(deadline->clock);
	if (error)
		report_error(trials, format_text("setting a %s deadline", deadline->kind).text,
			     error);
	else if (!deadline->overslept && after_ns - before_ns > 2 * STARVED_NS)
		return false;
	else if (deadline->sleeps)
		report_time(trials, what, after_ns - due_ns, NUM(0), NUM(2 * STARVED_NS));
	else
		report_time(trials, what, after_ns + ns_of(deadline->left.it_value) - due_ns,
			    NUM(0), NUM(after_ns - before_ns));
	return true;
}

void try_deadlines(struct trials *trials, const struct offsets *offsets)
{
	static const struct deadline kinds[] = {
		{ "timerfd", set_timerfd, false, CLOCK_MONOTONIC },
		{ "timerfd", set_timerfd, false, CLOCK_BOOTTIME },
		{ "POSIX timer", set_posix_timer, false, CLOCK_MONOTONIC },
		{ "POSIX timer", set_posix_timer, false, CLOCK_BOOTTIME },
		{ "clock_nanosleep", sleep_until, true, CLOCK_MONOTONIC },
		{ "clock_nanosleep", sleep_until, true, CLOCK_BOOTTIME },
		{ "futex", wait_on_futex, true, CLOCK_MONOTONIC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct text512 what = format_text("the lateness of a %s deadline on %s",
						  kinds[i].kind, clock_name(kinds[i].clock));
		struct deadline deadline = kinds[i];
		int tries = 0;

		deadline.offsets = *offsets;
		while (tries < ATTEMPTS && !attempt(trials, &deadline, what.text))
			tries++;
		if (tries == ATTEMPTS)
			report_unmeasured(trials, what.text, STARVED);
	}
}
