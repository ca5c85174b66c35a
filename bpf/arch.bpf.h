/* SPDX-License-Identifier: GPL-2.0-only */
/* x86: registers, the 32-bit emulation, and where a system call came from. */
#ifndef BPF_ARCH_BPF_H
#define BPF_ARCH_BPF_H

#include "arch.h"
#include "common.bpf.h"

#define TS_COMPAT 0x0002
#define SYSCALL_WORK_SYSCALL_EMU 0x8
#define USER32_CS 0x23
#define USER_CS 0x33
#define USER_DS 0x2b
#define PAGE_SHIFT 12

/* The argument of the emulate_vsyscall tracepoint. */
#define VSYSCALL_GETTIMEOFDAY 0
#define VSYSCALL_TIME 1

#define FENTRY_NATIVE(call) SEC("fentry/__x64_sys_" call)
#define FENTRY_COMPAT(call) SEC("fentry/__ia32_" call)

/* struct stat as a native process has it. This is ABI. */
struct user_stat {
	__u64 dev, ino, nlink;
	__u32 mode, uid, gid, padding;
	__u64 rdev, size, blksize, blocks;
	__s64 atime, atime_nsec, mtime, mtime_nsec, ctime, ctime_nsec;
};

/* The current system call, in the numbering of enum syscall. */
struct call {
	struct pt_regs *regs;
	long number;
	bool compat;
};

static __always_inline bool in_compat_syscall(void)
{
	struct task_struct *task = current_task();

	return READ(task, thread_info.status) & TS_COMPAT;
}

/* Under PTRACE_SYSEMU the kernel runs none of the task's calls. */
static __always_inline bool calls_are_emulated(struct task_struct *task)
{
	return READ(task, thread_info.syscall_work) & SYSCALL_WORK_SYSCALL_EMU;
}

static __always_inline struct call call_from(struct pt_regs *regs)
{
	bool compat = in_compat_syscall();
	/* The kernel ignores the upper half. */
	long number = (int)READ(regs, orig_ax) & ~X32_SYSCALL_BIT;

	return (struct call){ regs, compat ? number + COMPAT_BASE : number, compat };
}

#ifdef WITHOUT_KERNEL_BTF
/* They lie at the top of the kernel stack, which KASAN doubles and FRED pads. */
static __always_inline struct pt_regs *current_regs(void)
{
	struct task_struct *task = current_task();
	char *base = BPF_CORE_READ(task, stack) - bpf_core_type_size(struct pt_regs);

	for (int i = 0; i < 4; i++) {
		struct pt_regs *regs = (void *)(base + (i & 2 ? 32768 : 16384) - (i & 1 ? 16 : 0));
		__u16 code = BPF_CORE_READ(regs, cs), stack = BPF_CORE_READ(regs, ss);

		if ((code == USER_CS || code == USER32_CS) && stack == USER_DS)
			return regs;
	}
	return NULL;
}
#else
#define current_regs() ((struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf()))
#endif

static __always_inline struct call current_call(void)
{
	return call_from(current_regs());
}

/* The barrier stops clang from merging both loads into one with a computed address. */
#define CALL_ARG(call, native_reg, compat_reg)                   \
	({                                                       \
		struct pt_regs *regs_ = (call)->regs;            \
		__u64 value_;                                    \
		if ((call)->compat) {                            \
			value_ = (__u32)READ(regs_, compat_reg); \
			barrier_var(value_);                     \
		} else {                                         \
			value_ = READ(regs_, native_reg);        \
		}                                                \
		value_;                                          \
	})
#define CALL_ARG1(call) CALL_ARG(call, di, bx)
#define CALL_ARG2(call) CALL_ARG(call, si, cx)
#define CALL_ARG3(call) CALL_ARG(call, dx, dx)
#define CALL_ARG4(call) CALL_ARG(call, r10, si)
#define CALL_ARG5(call) CALL_ARG(call, r8, di)
#define CALL_ARG6(call) CALL_ARG(call, r9, bp)

static __always_inline bool takes_time32(const struct call *call)
{
	return call->compat && call->number < SYS32_FIRST_TIME64;
}

/* By the code segment, since a 64-bit program can make 32-bit system calls. */
static __always_inline int user_word_size(struct pt_regs *regs)
{
	return (__u16)BPF_CORE_READ(regs, cs) == USER32_CS ? 4 : 8;
}

/* In DWARF's order. */
static __always_inline void copy_registers(struct pt_regs *regs, __u64 to[DWARF_REGISTERS])
{
	bool narrow = user_word_size(regs) == 4;

#define COPY(name, native, compat) \
	bpf_core_read(narrow ? &to[compat] : &to[native], sizeof(*to), &regs->name)
	COPY(ax, 0, 0);
	COPY(dx, 1, 2);
	COPY(cx, 2, 1);
	COPY(bx, 3, 3);
	COPY(si, 4, 6);
	COPY(di, 5, 7);
	COPY(bp, DWARF_FP(8), DWARF_FP(4));
	COPY(sp, DWARF_SP(8), DWARF_SP(4));
	COPY(ip, DWARF_IP(8), DWARF_IP(4));
#undef COPY
	if (narrow)
		return;
	to[8] = BPF_CORE_READ(regs, r8);
	to[9] = BPF_CORE_READ(regs, r9);
	to[10] = BPF_CORE_READ(regs, r10);
	to[11] = BPF_CORE_READ(regs, r11);
	to[12] = BPF_CORE_READ(regs, r12);
	to[13] = BPF_CORE_READ(regs, r13);
	to[14] = BPF_CORE_READ(regs, r14);
	to[15] = BPF_CORE_READ(regs, r15);
}

/*
 * The code that asked for this system call, or 0 if that cannot be read. 32-bit programs enter
 * the kernel through the vDSO's __kernel_vsyscall even for direct calls, so its caller counts:
 * three registers lie above the return address at the landing pad, and none before it.
 */
static __always_inline __u64 call_site(const struct call *call, __u64 vdso,
				       const struct vdso_image *image)
{
	struct pt_regs *regs = call->regs;
	__u64 ip = READ(regs, ip), pad;
	__u32 caller = 0;

	if (!call->compat || !vdso)
		return ip;
	pad = vdso + READ(image, sym_int80_landing_pad);
	if (ip > pad || ip < vdso + READ(image, sym___kernel_vsyscall))
		return ip;
	bpf_probe_read_user(&caller, sizeof(caller),
			    (void *)(READ(regs, sp) + (ip == pad ? 12 : 0)));
	return caller;
}

#endif
