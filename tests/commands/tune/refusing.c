// SPDX-License-Identifier: GPL-2.0-only
/*
 * refusing fail|kill COMMAND...
 * Run a command whose first EPIOCSPARAMS fails, or kills it on the spot.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/workloads/workload.h"
#include "host/epoll.h"

int main(int argc, char **argv)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, EPOLL_SET_BUSY_POLL, 0, 1),
		BPF_STMT(BPF_RET | BPF_K,
			 is(argv[1], "kill") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EIO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (argc < 3)
		errx(2, "usage: refusing fail|kill COMMAND...");
	MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		   &(struct sock_fprog){ sizeof(filter) / sizeof(*filter), filter }));
	return MUST(execvp(argv[2], argv + 2));
}
