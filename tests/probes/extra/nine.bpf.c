// SPDX-License-Identifier: GPL-2.0-only
/* Count mkdir requests at a tracepoint of 9pnet, which every guest has loaded. */
#include "nine.h"

#include "bpf/common.bpf.h"

#define P9_TMKDIR 72

struct nine_data nine_data SEC(".data.nine");

TRACEPOINT("9p_client_req")
int BPF_PROG(nine_typed, void *client, __s8 type)
{
	__sync_fetch_and_add(&nine_data.typed_mkdirs, type == P9_TMKDIR);
	return 0;
}

SEC("raw_tp/9p_client_req")
int BPF_PROG(nine_raw, void *client, __s8 type)
{
	__sync_fetch_and_add(&nine_data.raw_mkdirs, type == P9_TMKDIR);
	return 0;
}

SEC("fentry/p9_no_such_function")
int nine_nowhere(void *ctx)
{
	return 0;
}

/* The verifier refuses a read past the tracepoint's arguments. */
TRACEPOINT("sched_process_fork")
int nine_unloadable(__u64 *ctx)
{
	nine_data.raw_mkdirs = ctx[11];
	return 0;
}
