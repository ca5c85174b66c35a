// SPDX-License-Identifier: GPL-2.0-only
#include "probes/vdso/sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "probes/maps.h"
#include "symbols/caller.h"

#define RING_BYTES (4 << 20)
/* For each tier: 320 samples a second, after a burst. */
#define CREDIT_PER_REFILL 32
#define MAX_CREDIT 512
#define MAX_SAMPLES 65536
/* When samples were dropped, one stands for calls up to this multiple of its own ordinal. */
#define MAX_REACH 8

struct sampled_stack {
	struct call_site site;
	int64_t calls, samples;
};

struct sample_mark {
	int64_t ordinal;
	struct sampled_stack *stack;
};

/* One key's samples in one interval. */
struct profile {
	unsigned int epoch;
	struct hash_map stacks, marks;
};

struct sampler {
	struct probe_run *run;
	int ring_map;
	struct ring_buffer *ring;
	volatile struct sampling *sampling;
	volatile struct shared *shared;
	struct spaces spaces;
	struct hash_map profiles; /* by struct vdso_key */
	size_t samples;
};

static void take_sample(struct sampler *sampler, const struct stack_sample *sample)
{
	struct profile *profile = hash_map_get(&sampler->profiles, &sample->key,
					       sizeof(sample->key), sizeof(*profile), NULL);
	struct backtrace backtrace;
	struct sampled_stack *stack;
	struct call_site site;
	struct sample_mark *mark;
	bool fresh;

	profile->epoch = sample->key.process.epoch;
	unwind(&sampler->spaces, sample, &backtrace);
	name_call_site(&backtrace, &site);
	stack = hash_map_get_named(&profile->stacks, sizeof(*stack), &fresh, "%s;%s",
				   site.stack ? site.stack : "", site.library ? site.library : "");
	if (fresh)
		stack->site = site;
	else
		free_call_site(&site);
	mark = hash_map_get(&profile->marks, &sample->ordinal, sizeof(sample->ordinal),
			    sizeof(*mark), &fresh);
	*mark = (struct sample_mark){ (int64_t)sample->ordinal, stack };
	sampler->samples += fresh;
}

/* The credit, which is not topped up meanwhile, bounds how long a drain can last. */
static int take_message(void *context, void *message, size_t size)
{
	enum stack_message kind = *(enum stack_message *)message;
	struct sampler *sampler = context;

	if (kind == MESSAGE_VDSO)
		spaces_add_vdso(&sampler->spaces, message);
	else if (sampler->samples < MAX_SAMPLES && kind == MESSAGE_MAPPING)
		spaces_add_mapping(&sampler->spaces, message);
	else if (sampler->samples < MAX_SAMPLES)
		take_sample(sampler, message);
	return 0;
}

int sampler_open(struct probe_run *run, struct sampler **opened)
{
	struct sampler *sampler = xalloc(sizeof(*sampler));

	*opened = sampler;
	sampler->run = run;
	sampler->ring_map =
		bpf_map_create(BPF_MAP_TYPE_RINGBUF, "slowpath_stacks", 0, 0, RING_BYTES, NULL);
	if (sampler->ring_map < 0 ||
	    !(sampler->ring = ring_buffer__new(sampler->ring_map, take_message, sampler, NULL)) ||
	    !(sampler->sampling = map_section(run->bpf, ".data.vdso_stacks")) ||
	    !(sampler->shared = map_section(run->bpf, ".data.shared")) ||
	    bpf_map_update_elem(map_fd(run->bpf, "vdso_stack_ring"), &(__u32){ 0 },
				&sampler->ring_map, BPF_ANY))
		return fail(ENOMEM, "cannot set up the buffer for stacks: %s; run without --stacks",
			    strerror(errno));
	for (int tier = 0; tier < SAMPLE_TIERS; tier++)
		sampler->sampling->credit[tier] = MAX_CREDIT;
	return 0;
}

int sampler_fd(const struct sampler *sampler)
{
	return ring_buffer__epoll_fd(sampler->ring);
}

void sampler_drain(struct sampler *sampler)
{
	if (sampler)
		ring_buffer__consume(sampler->ring);
}

void sampler_refill(struct sampler *sampler)
{
	__u32 salt;

	for (int tier = 0; tier < SAMPLE_TIERS; tier++)
		if (sampler->sampling->credit[tier] <= MAX_CREDIT - CREDIT_PER_REFILL)
			__sync_fetch_and_add(&sampler->sampling->credit[tier], CREDIT_PER_REFILL);
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) == sizeof(salt))
		sampler->sampling->salt = salt;
}

static int by_ordinal(const void *left, const void *right)
{
	const struct sample_mark *a = left, *b = right;

	return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static int busiest_first(const void *left, const void *right)
{
	const struct sampled_stack *a = left, *b = right;

	return (a->calls < b->calls) - (a->calls > b->calls);
}

/* Each sample stands for the calls from its own to the next one's. */
static void share_out(struct profile *profile, int64_t count)
{
	hash_map_sort(&profile->marks, by_ordinal);
	hash_map_for_each(struct sample_mark, mark, &profile->marks) {
		const struct sample_mark *next = hash_map_next(&profile->marks, mark);
		int64_t end = next ? next->ordinal : count + 1;

		if (end > mark->ordinal * MAX_REACH)
			end = mark->ordinal * MAX_REACH;
		mark->stack->calls += end - mark->ordinal;
		mark->stack->samples++;
	}
	hash_map_sort(&profile->stacks, busiest_first);
}

static struct caller caller_at(const struct call_site *site)
{
	return (struct caller){
		.function = site->function,
		.library = site->library,
		.path = site->path,
		.build_id = site->build_id,
		.offset = NUM_IF(site->offset_known && !site->function, site->offset),
		.via = site->via,
		.guessed = NUM_IF(site->guessed, true),
	};
}

static void add_to_caller(struct hash_map *callers, const struct vdso_syscalls *calls,
			  const struct sampled_stack *stack)
{
	struct caller caller = caller_at(&stack->site);
	struct vdso_callers *total;
	bool fresh;

	total = hash_map_get_named(callers, sizeof(*total), &fresh, "%s",
				   caller_name(&caller).text);
	if (fresh)
		*total = (struct vdso_callers){ CALL_OF(calls), .caller = caller };
	total->count = NUM(total->count.value + stack->calls);
	total->samples = NUM(total->samples.value + stack->samples);
}

static void emit_stack(struct probe_run *run, const struct vdso_syscalls *calls, const char *stack,
		       int64_t count)
{
	struct vdso_stacks record = { CALL_OF(calls), .stack = stack, .count = NUM(count) };

	probe_emit(run, &vdso_stacks_type, &record.record);
}

void sampler_report(struct sampler *sampler, const struct vdso_key *key,
		    const struct vdso_syscalls *calls)
{
	struct profile *profile, nothing = { 0 };
	int64_t unknown = calls->count.value;
	struct hash_map callers = { 0 };

	if (!sampler)
		return;
	profile = hash_map_find(&sampler->profiles, key, sizeof(*key));
	profile = profile ? profile : &nothing;
	share_out(profile, calls->count.value);
	hash_map_for_each(struct sampled_stack, stack, &profile->stacks) {
		if (!stack->site.stack || !stack->calls)
			continue;
		unknown -= stack->calls;
		add_to_caller(&callers, calls, stack);
		emit_stack(sampler->run, calls, stack->site.stack, stack->calls);
	}
	if (unknown > 0)
		emit_stack(sampler->run, calls, NULL, unknown);
	hash_map_for_each(struct vdso_callers, caller, &callers)
		probe_emit(sampler->run, &vdso_callers_type, &caller->record);
	hash_map_clear(&callers, NULL);
}

void sampler_first_caller(struct sampler *sampler, const struct vdso_key *key,
			  struct caller *caller)
{
	struct profile *profile =
		sampler ? hash_map_find(&sampler->profiles, key, sizeof(*key)) : NULL;
	const struct sampled_stack *stack = profile ? hash_map_next(&profile->stacks, NULL) : NULL;

	if (stack)
		*caller = caller_at(&stack->site);
}

static void release_stack(void *stack)
{
	free_call_site(&((struct sampled_stack *)stack)->site);
}

static void release_profile(void *value)
{
	struct profile *profile = value;

	hash_map_clear(&profile->stacks, release_stack);
	hash_map_clear(&profile->marks, NULL);
}

static bool is_of_closed_epoch(void *context, const void *key, const void *value)
{
	return ((const struct count_key *)key)->epoch != ((struct sampler *)context)->shared->epoch;
}

void sampler_end_interval(struct sampler *sampler)
{
	if (!sampler)
		return;
	hash_map_for_each(struct profile, profile, &sampler->profiles) {
		if (profile->epoch != sampler->shared->epoch) {
			sampler->samples -= hash_map_size(&profile->marks);
			release_profile(profile);
			hash_map_remove(&sampler->profiles, profile);
		}
	}
	spaces_end_interval(&sampler->spaces, sampler->shared->epoch);
	probe_fail(sampler->run,
		   map_for_each(sampler->run->bpf, "vdso_stacked", is_of_closed_epoch, sampler));
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	hash_map_clear(&sampler->profiles, release_profile);
	spaces_release(&sampler->spaces);
	unmap_section(sampler->run->bpf, ".data.vdso_stacks", (void *)sampler->sampling);
	unmap_section(sampler->run->bpf, ".data.shared", (void *)sampler->shared);
	ring_buffer__free(sampler->ring);
	if (sampler->ring_map >= 0)
		close(sampler->ring_map);
	free(sampler);
}
