/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading NAPI instances and epoll sets, for the hooks and the scans alike. */
#ifndef BPF_NAPI_BPF_H
#define BPF_NAPI_BPF_H

#include "arch.bpf.h"
#include "napi.h"

#define NAPI_STATE_THREADED 8
#define NAPI_STATE_THREADED_BUSY_POLL 11

extern struct napi_data napi_data;

SPARSE_HASH(__u32, struct napi_entry, MAX_NAPIS) napi_instances __weak SEC(".maps");

/* Add an instance to the map if need be, and refresh its name and settings. */
extern int napi_learn(__u64 napi_address);

static __always_inline struct napi_entry *find_entry(__u32 napi_id)
{
	return bpf_map_lookup_elem(&napi_instances, &napi_id);
}

/* typed is a constant: whether the pointer came from a hook. */
#define FIELD(typed, pointer, field) \
	((typed) ? READ(pointer, field) : BPF_CORE_READ(pointer, field))

static __always_inline void read_config(struct napi_config *out, struct napi_struct *napi,
					bool typed)
{
	unsigned long state = FIELD(typed, napi, state);

	if (bpf_core_field_exists(napi->irq_suspend_timeout)) {
		out->gro_flush_timeout_ns = FIELD(typed, napi, gro_flush_timeout);
		out->irq_suspend_timeout_ns = FIELD(typed, napi, irq_suspend_timeout);
		out->defer_hard_irqs = FIELD(typed, napi, defer_hard_irqs);
	} else {
		struct net_device *dev = FIELD(typed, napi, dev);

		out->gro_flush_timeout_ns = FIELD(typed, dev, gro_flush_timeout);
		out->defer_hard_irqs = FIELD(typed, dev, napi_defer_hard_irqs);
	}
	out->threading = state & (1UL << NAPI_STATE_THREADED_BUSY_POLL)
				 ? NAPI_THREAD_BUSY_POLLS
				 : (state >> NAPI_STATE_THREADED) & 1;
}

/* The epoll set behind a file, or NULL. */
static __always_inline struct eventpoll *epoll_of(struct file *file)
{
	return KERNEL_STRING_IS(file_name(file), "[eventpoll]") ? BPF_CORE_READ(file, private_data)
								: NULL;
}

static __always_inline void read_epoll_params(struct epoll_set *set, struct eventpoll *ep)
{
	set->busy_poll_usecs = BPF_CORE_READ(ep, busy_poll_usecs);
	set->busy_poll_budget = BPF_CORE_READ(ep, busy_poll_budget);
	set->prefer_busy_poll = BPF_CORE_READ(ep, prefer_busy_poll);
	set->known = true;
}

#endif
