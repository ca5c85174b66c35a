/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_CLOCK_BPF_H
#define BPF_CLOCK_BPF_H

#include "actor_details.bpf.h"
#include "arch.bpf.h"
#include "clock.h"

extern struct clock_data clock_data;

/* An event that names an actor is too large for the stack. See RESERVE_EVENT(). */
#define RESERVE(type, kind) RESERVE_EVENT(type, &clock_data.losses, "clock\0\0", kind)

static __always_inline void describe_actor(struct actor *actor, struct actor_details *details)
{
	describe_current(actor);
	describe_current_details(details);
}

#endif
