// SPDX-License-Identifier: GPL-2.0-only
/* app (JOB COUNT | load LIBRARY | stay -)... */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "stamp.h"
#include "tests/workloads/workload.h"

static volatile long sink;

static FRAME void on_signal(int signal)
{
	sink = stamp_directly();
}

static FRAME void call_vsyscall_page(void)
{
#ifdef __x86_64__
	struct timeval now;

	sink = ((int (*)(struct timeval *, void *))0xffffffffff600000)(&now, NULL);
	sink = ((time_t (*)(time_t *))0xffffffffff600400)(NULL);
#endif
}

/* Pages that differ in their protection stay apart. */
static void add_mapping(int64_t serial)
{
	if (mmap(NULL, 1, serial % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
	    MAP_FAILED)
		err(1, "mmap");
}

static FRAME void call_plugin(const char *path)
{
#ifndef STATIC
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	sink = ((long (*)(void))dlsym(library, "stamp_privately"))();
#endif
}

static FRAME void handle_request(const char *job, int64_t serial)
{
	clockid_t own_clock;

	if (is(job, "direct"))
		sink = stamp_directly();
	else if (is(job, "private"))
		sink = stamp_privately();
	else if (is(job, "libc"))
		sink = stamp_through_libc(CLOCK_MONOTONIC);
	else if (is(job, "coarse"))
		sink = stamp_through_libc(CLOCK_MONOTONIC_COARSE) + time(NULL);
	else if (is(job, "cpu"))
		sink = stamp_through_libc(CLOCK_THREAD_CPUTIME_ID);
	else if (is(job, "cpu-by-id") && !pthread_getcpuclockid(pthread_self(), &own_clock))
		sink = stamp_through_libc(own_clock);
	else if (is(job, "mixed") && serial % 4)
		sink = stamp_directly();
	else if (is(job, "mixed"))
		on_signal(0);
	else if (is(job, "signal"))
		sink = raise(SIGUSR1);
	else if (is(job, "vsyscall"))
		call_vsyscall_page();
	else if (is(job, "mappings"))
		add_mapping(serial);
	else
		errx(2, "there is no job %s", job);
	sink++;
}

int main(int argc, char **argv)
{
	MUST(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL));
	for (char **job = argv + 1; job[0] && job[1]; job += 2) {
		if (is(job[0], "load"))
			call_plugin(job[1]);
		else if (is(job[0], "stay"))
			sink = read(STDIN_FILENO, &(char){ 0 }, 1);
		else
			for (int64_t serial = number(job[1]); serial > 0; serial--)
				handle_request(job[0], serial);
	}
	return 0;
}
