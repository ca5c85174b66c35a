// SPDX-License-Identifier: GPL-2.0-only
#include "host/clocksource.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "host/arch.h"
#include "host/files.h"

char *current_clocksource(void)
{
	return read_text(CLOCKSOURCE_DIRECTORY "/current_clocksource");
}

char *available_clocksources(void)
{
	return read_text(CLOCKSOURCE_DIRECTORY "/available_clocksource");
}

int deny_clock_calls(void)
{
	struct sock_filter deny[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_getres, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettimeofday, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOTRECOVERABLE),
	};
	struct sock_fprog program = { ARRAY_SIZE(deny), deny };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
			       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
		       ? -errno
		       : 0;
}

struct vdso_read_test {
	int clock;
	struct num served;
};

static void *read_with_syscall_denied(void *argument)
{
	struct vdso_read_test *trial = argument;
	struct timespec now;

	if (!deny_clock_calls())
		trial->served = NUM(!clock_gettime(trial->clock, &now));
	return NULL;
}

struct num read_stays_in_vdso(int clock)
{
	struct vdso_read_test trial = { .clock = clock };
	pthread_t thread;

	if (getauxval(AT_SYSINFO_EHDR) &&
	    !pthread_create(&thread, NULL, read_with_syscall_denied, &trial))
		pthread_join(thread, NULL);
	return trial.served;
}

bool clocksource_is_current(const char *name)
{
	char *current = current_clocksource();
	bool same = same_text(current, name);

	free(current);
	return same;
}

struct num vdso_can_read(const char *name)
{
	struct num measured;

	if (clocksource_is_counter(name))
		return NUM(true);
	if (!clocksource_is_paravirtual(name))
		return NUM(false);
	if (!clocksource_is_current(name))
		return (struct num){ 0 };
	measured = read_stays_in_vdso(CLOCK_MONOTONIC);
	return clocksource_is_current(name) ? measured : (struct num){ 0 };
}
