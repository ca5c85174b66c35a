// SPDX-License-Identifier: GPL-2.0-only
/*
 * sandboxed kill|kill-thread|trap|handle|strict|errno|trace|deny|emulate
 *           libc|syscall|after-vsyscall|cpu|getppid
 * Forbids clock_gettime and getppid, says "ready", and makes one call for each byte of its input.
 * trace has no tracer. With deny and emulate, a supervisor answers with an error or a success.
 * after-vsyscall puts a call to the legacy vsyscall page, which is allowed, before each system
 * call.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#define VSYSCALL_TIME ((time_t (*)(time_t *))0xffffffffff600400)

static pid_t server;

static void ignore(int signal)
{
}

/* Returns the descriptor for a supervisor, if the action needs one. */
static int forbid(unsigned int action)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(rules) / sizeof(rules[0]), rules };

	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	if (action == SECCOMP_RET_USER_NOTIF)
		return (int)MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
					 SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
	return (int)MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void supervise(int listener, int error)
{
	if (MUST(fork()))
		return;
	MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	for (;;) {
		struct seccomp_notif call = { 0 };

		MUST(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call));
		MUST(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
			   &(struct seccomp_notif_resp){ .id = call.id, .error = -error }));
	}
}

static __attribute__((noinline)) void *serve(void *how)
{
	struct timespec now;
	char request;

	MUST(write(STDOUT_FILENO, "ready\n", strlen("ready\n")));
	while (read(STDIN_FILENO, &request, 1) == 1) {
		if (is(how, "after-vsyscall"))
			VSYSCALL_TIME(NULL);
		if (is(how, "getppid"))
			getppid();
		else if (is(how, "syscall") || is(how, "after-vsyscall"))
			syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
		else
			clock_gettime(is(how, "cpu") ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC,
				      &now);
		MUST(write(STDOUT_FILENO, "served\n", strlen("served\n")));
	}
	return NULL;
}

static void *serve_in_thread(void *how)
{
	server = gettid();
	return serve(how);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		errx(2, "expected an action and a way to call");
	MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }));
	MUST(prctl(PR_SET_NAME, argv[1]));
	if (is(argv[1], "handle"))
		signal(SIGSYS, ignore);
	if (is(argv[1], "strict"))
		MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	else if (is(argv[1], "kill"))
		forbid(SECCOMP_RET_KILL_PROCESS);
	else if (is(argv[1], "errno"))
		forbid(SECCOMP_RET_ERRNO | EPERM);
	else if (is(argv[1], "trace"))
		forbid(SECCOMP_RET_TRACE);
	else if (is(argv[1], "deny") || is(argv[1], "emulate"))
		supervise(forbid(SECCOMP_RET_USER_NOTIF), is(argv[1], "deny") ? EACCES : 0);
	else
		forbid(is(argv[1], "kill-thread") ? SECCOMP_RET_KILL_THREAD : SECCOMP_RET_TRAP);
	if (!is(argv[1], "kill-thread"))
		serve(argv[2]);
	else if (!pthread_create(&thread, NULL, serve_in_thread, argv[2]))
		pthread_join(thread, NULL);
	/* A join returns before the thread has finished exiting. */
	while (server && !tgkill(getpid(), server, 0))
		usleep(1000);
	return 0;
}
