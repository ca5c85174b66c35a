// SPDX-License-Identifier: GPL-2.0-only
/* burdened COMMAND...: run it under seccomp filters that make each clock_gettime() very slow. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#define FILTERS 4

int main(int argc, char **argv)
{
	static struct sock_filter rules[BPF_MAXINSNS] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	for (int i = 3; i < BPF_MAXINSNS - 1; i++)
		rules[i] = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_DIV | BPF_K, 3);
	rules[BPF_MAXINSNS - 1] = rules[2];
	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	for (int i = 0; i < FILTERS; i++)
		MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			   &(struct sock_fprog){ BPF_MAXINSNS, rules }));
	return (int)MUST(execvp(argv[1], argv + 1));
}
