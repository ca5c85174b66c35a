/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_TYPES_VDSO_H
#define RECORD_TYPES_VDSO_H

#include "record/types/process.h"

/* Each of these records starts with who called what, and why it reached the kernel. */
#define CALL_MEMBERS            \
	struct record record;   \
	struct process process; \
	const char *abi;        \
	const char *call;       \
	const char *clock;      \
	const char *reason

/* Initialises those members from another of these records. */
#define CALL_OF(other)                                                           \
	.process = (other)->process, .abi = (other)->abi, .call = (other)->call, \
	.clock = (other)->clock, .reason = (other)->reason

struct caller {
	const char *function;
	const char *library;
	const char *path;
	const char *build_id;
	struct num offset;
	const char *via;
	struct num guessed;
};

struct vdso_syscalls {
	CALL_MEMBERS;
	struct num count;
	struct num cost_ns;
};

struct vdso_callers {
	CALL_MEMBERS;
	struct caller caller;
	struct num count;
	struct num samples;
};

struct vdso_stacks {
	CALL_MEMBERS;
	const char *stack;
	struct num count;
};

struct vdso_blocked {
	CALL_MEMBERS;
	const char *outcome;
	struct caller caller;
	struct num count;
};

extern const struct record_type vdso_syscalls_type, vdso_callers_type, vdso_stacks_type,
	vdso_blocked_type;

#define VDSO_RECORD_TYPES \
	&vdso_syscalls_type, &vdso_callers_type, &vdso_stacks_type, &vdso_blocked_type

/* Whether the vDSO could have served a call that entered the kernel for this reason. */
bool could_be_served(const char *reason);

/* In a loss record: calls of which it is known that the vDSO could not have served them. */
#define SIGNAL_NEVER_SERVED "vdso.never_served"

/* "clock_gettime(CLOCK_MONOTONIC) on i386" */
struct text512 call_name(const struct vdso_syscalls *calls);

/* The same for any of these records. */
#define CALL_NAME(other) call_name(&(struct vdso_syscalls){ CALL_OF(other) })

/* "stamp in liblog.so", or "liblog.so+0x1139 (build id 5d1f...)" */
struct text512 caller_name(const struct caller *caller);

/* Add to a stack from the heap, which may start as NULL. A semicolon in the name is escaped. */
void append_frame(char **stack, const char *name);

#endif
