/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples of user stacks, and what is needed to unwind them after their process has gone. */
#ifndef BPF_STACKS_H
#define BPF_STACKS_H

#include "arch.h"
#include "vdso.h"

#define STACK_CHUNK_BYTES 1024
#define MAX_STACK_BYTES (32 * STACK_CHUNK_BYTES)
#define MAX_FRAME_LINKS 48
#define MAX_VDSO_BYTES 32768
#define ELF_HEAD_BYTES 1024
#define MAX_PATH_BYTES 512
#define MAX_NAME_BYTES 256
/* A process with more is not walked in the kernel; the loader reads /proc instead. */
#define MAX_WALKED_MAPPINGS 2048

/* By the call's ordinal, so that a crowd of light callers cannot use up a heavy one's samples. */
#define SAMPLE_TIERS 5

/* The section ".data.vdso_stacks". */
struct sampling {
	__s64 credit[SAMPLE_TIERS]; /* in samples; the loader tops it up */
	__u32 salt;
	__u8 vdso_sent[2]; /* by whether it is the 32-bit one */
};

/* The first member of everything in the samples' ring buffer. */
enum stack_message {
	MESSAGE_SAMPLE,
	MESSAGE_MAPPING,
	MESSAGE_VDSO
};

/* One step along the frame pointers. */
struct frame_link {
	__u64 address;
	__u64 words[2]; /* found there: the next frame pointer and a return address */
};

struct stack_sample {
	enum stack_message kind;
	__u32 visible_pid; /* 0 if slowpath's pid namespace does not hold the process */
	struct vdso_key key;
	__u64 ordinal; /* among the key's calls, from 1 */
	__u64 registers[DWARF_REGISTERS];
	__u64 vdso, vdso_size;
	__u64 unwalked_pages; /* of code, if there were too many mappings to send; else 0 */
	__u32 word_size;
	__u32 link_count;
	/* Go calls the vDSO on another stack, which only these lead back from. */
	struct frame_link links[MAX_FRAME_LINKS];
	__u64 stack_start, stack_size;
	__u8 stack[];
};

struct file_identity {
	__u64 inode;
	__u64 size;
	__u32 device; /* in the kernel's own encoding */
	__u32 generation;
};

/* The names from a file upwards, each ending with a zero byte. */
struct reversed_path {
	__u32 length;
	__u32 whole;
	char names[MAX_PATH_BYTES + MAX_NAME_BYTES];
};

/* Executable memory. The file is zeroed if there is none. */
struct code_mapping {
	enum stack_message kind;
	__u32 on_fuse;
	struct count_key process;
	__u64 start, end, offset;
	struct file_identity file, root;
	struct reversed_path in_root, in_file_system;
	__u8 head[ELF_HEAD_BYTES]; /* the start of the file, or zeroes if that is not in memory */
};

struct vdso_copy {
	enum stack_message kind;
	__u32 word_size;
	__u64 size;
	__u8 image[MAX_VDSO_BYTES];
};

#endif
