// SPDX-License-Identifier: GPL-2.0-only
/* Copy the registers and the top of the user stack, for the loader to unwind. */
#include "arch.bpf.h"
#include "stacks.bpf.h"

#define SHORT_STACK_BYTES (8 * STACK_CHUNK_BYTES)
/* Walking this many mappings costs about as much as a sample. */
#define MAPPINGS_PER_CREDIT 32

volatile struct sampling sampling SEC(".data.vdso_stacks");

/* How many pages of code a process had when its mappings were sent in this interval. */
SPARSE_HASH(struct count_key, __u64, 16384) vdso_stacked SEC(".maps");

static __always_inline volatile __s64 *credit_for(__u64 ordinal)
{
	if (ordinal < 16)
		return &sampling.credit[ordinal > 1];
	if (ordinal < 1024)
		return &sampling.credit[2];
	return ordinal < 65536 ? &sampling.credit[3] : &sampling.credit[4];
}

/* Returns whether the loader can know the mappings. They are sent again after a dlopen(). */
static __always_inline bool share_mappings(struct mm_struct *mm, struct count_key process,
					   volatile __s64 *credit)
{
	__u64 pages = BPF_CORE_READ(mm, exec_vm);
	__u64 *sent = bpf_map_lookup_elem(&vdso_stacked, &process);
	__u32 mappings = BPF_CORE_READ(mm, map_count);

	if (mappings > MAX_WALKED_MAPPINGS || (sent && *sent == pages))
		return true;
	__sync_fetch_and_sub(credit, mappings / MAPPINGS_PER_CREDIT);
	if (!send_mappings(&process))
		return false;
	bpf_map_update_elem(&vdso_stacked, &process, &pages, BPF_ANY);
	return true;
}

/* From the kernel's own copy: the loader has no 32-bit vDSO, and the process may not last. */
static __always_inline void share_vdso(const struct vdso_image *image, __u32 word_size)
{
	volatile __u8 *sent = word_size == 4 ? &sampling.vdso_sent[1] : &sampling.vdso_sent[0];
	struct vdso_copy *copy;
	__u64 size;

	if (*sent || !image)
		return;
	copy = reserve_message(MESSAGE_VDSO, sizeof(*copy));
	if (!copy)
		return;
	size = BPF_CORE_READ(image, size);
	if (size > MAX_VDSO_BYTES)
		size = MAX_VDSO_BYTES;
	copy->word_size = word_size;
	copy->size = size;
	bpf_probe_read_kernel(copy->image, size, BPF_CORE_READ(image, data));
	bpf_ringbuf_submit(copy, 0);
	*sent = true;
}

struct link_walk {
	struct stack_sample *sample;
	__u64 address;
};

static long follow_link(__u32 index, struct link_walk *walk)
{
	struct stack_sample *sample = walk->sample;
	struct frame_link *link;
	__u64 at = index;

	barrier_var(at);
	if (at >= MAX_FRAME_LINKS)
		return 1;
	link = &sample->links[at];
	link->address = walk->address;
	if (bpf_probe_read_user(link->words, sizeof(link->words), (void *)walk->address))
		return 1;
	sample->link_count = at + 1;
	walk->address = sample->word_size == 4 ? (__u32)link->words[0] : link->words[0];
	return 0;
}

__noinline int describe_sample(struct stack_sample *sample, __u64 regs_address)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct pt_regs *regs = (void *)regs_address;
	struct link_walk walk = { sample, BPF_CORE_READ(regs, bp) };

	if (!config.stacks || !sample)
		return 0;
	sample->visible_pid = visible_pid((__u64)task);
	sample->word_size = user_word_size(regs);
	copy_registers(regs, sample->registers);
	sample->vdso = (__u64)BPF_CORE_READ(mm, context.vdso);
	sample->vdso_size = BPF_CORE_READ(mm, context.vdso_image, size);
	sample->unwalked_pages =
		BPF_CORE_READ(mm, map_count) > MAX_WALKED_MAPPINGS ? BPF_CORE_READ(mm, exec_vm) : 0;
	sample->link_count = 0;
	bpf_loop(MAX_FRAME_LINKS, follow_link, &walk, 0);
	return 0;
}

/* In aligned chunks, so that a page that was never touched spoils no other. */
static __always_inline void send_sample(struct vdso_key *key, __u64 ordinal, __u64 regs_address,
					__u64 start, __u64 size, const __u64 capacity)
{
	struct stack_sample *sample = reserve_message(MESSAGE_SAMPLE, sizeof(*sample) + capacity);
	__u64 copied = 0;

	if (!sample)
		return;
	sample->key = *key;
	sample->ordinal = ordinal;
	describe_sample(sample, regs_address);
	for (; copied < capacity; copied += STACK_CHUNK_BYTES) {
		/* Merged into one, the two bounds are more than the 6.1 verifier can follow. */
		barrier_var(size);
		if (copied >= size)
			break;
		bpf_probe_read_user(sample->stack + copied, STACK_CHUNK_BYTES,
				    (void *)(start + copied));
	}
	sample->stack_start = start;
	sample->stack_size = copied;
	bpf_ringbuf_submit(sample, 0);
}

/* Before Linux 6.8 this is verified even if nothing calls it; the first test cuts that short. */
__noinline int sample_stack(__u64 regs_address, struct vdso_key *key, __u64 ordinal)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct pt_regs *regs = (void *)regs_address;
	__u64 start, end, arguments;
	volatile __s64 *credit;

	if (!config.stacks || !key || !mm)
		return 0;
	credit = credit_for(ordinal);
	if (*credit <= 0)
		return 0;
	__sync_fetch_and_sub(credit, 1);
	if (!share_mappings(mm, key->process, credit))
		return 0;
	share_vdso(BPF_CORE_READ(mm, context.vdso_image), user_word_size(regs));
	start = BPF_CORE_READ(regs, sp) & -(__u64)STACK_CHUNK_BYTES;
	end = mapping_end(start) ?: start + MAX_STACK_BYTES;
	arguments = BPF_CORE_READ(mm, start_stack);
	if (arguments > start && arguments < end)
		end = arguments;
	if (end - start <= SHORT_STACK_BYTES)
		send_sample(key, ordinal, regs_address, start, end - start, SHORT_STACK_BYTES);
	else
		send_sample(key, ordinal, regs_address, start, end - start, MAX_STACK_BYTES);
	return 0;
}
