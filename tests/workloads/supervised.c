// SPDX-License-Identifier: GPL-2.0-only
/*
 * supervised HOW COUNT: a process named HOW makes COUNT direct clock calls, and one of getppid
 * beside each. Its supervisor:
 * watch     stops each call, and lets it run
 * cancel    gives each clock call the number -1
 * replace   turns it into getpid
 * emulate   runs it under PTRACE_SYSEMU
 * filtered  cancels it when a seccomp filter asks
 * both      does that, and stops each call too
 * hasty     does that, and asks for no stop as the call returns
 * deaf      cancels it, and ignores SIGCHLD
 * dispatch  is no tracer, but the process's own handler under syscall user dispatch
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static bool uses_seccomp(const char *how)
{
	return is(how, "filtered") || is(how, "both") || is(how, "hasty");
}

static void ask_tracer_about_the_clock(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(rules) / sizeof(rules[0]), rules };

	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void answer(int signal)
{
	selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

static void make_calls(int64_t count)
{
	struct timespec now;

	while (count--) {
		selector = SYSCALL_DISPATCH_FILTER_BLOCK;
		syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
		selector = SYSCALL_DISPATCH_FILTER_BLOCK;
		getppid();
	}
}

static void supervise(pid_t child, const char *how)
{
	enum __ptrace_request usual = is(how, "emulate")		      ? PTRACE_SYSEMU
				      : uses_seccomp(how) && !is(how, "both") ? PTRACE_CONT
									      : PTRACE_SYSCALL;
	enum __ptrace_request next = usual;
	int status;

	MUST(waitpid(child, &status, 0));
	MUST(ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL));
	for (;;) {
		struct user_regs_struct regs;
		bool asked;

		MUST(ptrace(next, child, 0, 0));
		MUST(waitpid(child, &status, 0));
		MUST(ptrace(PTRACE_GETREGS, child, 0, &regs));
		if (WSTOPSIG(status) != SIGTRAP)
			return;
		asked = status >> 16 == PTRACE_EVENT_SECCOMP;
		next = asked && !is(how, "hasty") ? PTRACE_SYSCALL : usual;
		if (regs.orig_rax != SYS_clock_gettime || is(how, "watch") || is(how, "emulate") ||
		    asked != uses_seccomp(how))
			continue;
		regs.orig_rax = is(how, "replace") ? SYS_getpid : -1;
		MUST(ptrace(PTRACE_SETREGS, child, 0, &regs));
	}
}

int main(int argc, char **argv)
{
	int64_t count = number(argc == 3 ? argv[2] : NULL);
	const char *how = argv[1];
	pid_t child;

	MUST(prctl(PR_SET_NAME, how));
	if (is(how, "dispatch")) {
		signal(SIGSYS, answer);
		MUST(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector));
		make_calls(count);
		return 0;
	}
	if (is(how, "deaf"))
		signal(SIGCHLD, SIG_IGN);
	child = (pid_t)MUST(fork());
	if (child) {
		supervise(child, how);
		MUST(kill(child, SIGKILL));
		MUST(waitpid(child, NULL, 0));
		return 0;
	}
	if (uses_seccomp(how))
		ask_tracer_about_the_clock();
	MUST(ptrace(PTRACE_TRACEME, 0, 0, 0));
	MUST(kill(getpid(), SIGSTOP));
	make_calls(count);
	/* The tracer lets no emulated call run, so it must be told of the end some other way. */
	__builtin_trap();
}
