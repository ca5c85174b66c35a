// SPDX-License-Identifier: GPL-2.0-only
/* An example of a probe, which only tests link. A real one is src/probes/NAME/NAME.c. */
#include "tun.h"

#include "probes/probe.h"
#include "records.h"

static const struct signal signals[] = {
	{
		.name = "writes",
		.without = "packets written to tun devices are not counted",
		.module = "tun",
		.needs = "tun_struct.flags",
		.sources = {
			{ BY_FENTRY, HOOKS(HOOK("tun_write")) },
			{ BY_TRACEPOINT, HOOKS(HOOK("tun_receive")),
			  .limit = "packets that the driver drops, or passes up later, are not counted" },
		},
	},
};

static void emit_count(struct probe_run *run, const void *counted, const struct count_value *value)
{
	const struct tun_key *key = counted;
	struct tun_writes writes = {
		.process = probe_process(run, &value->actor),
		.ifindex = NUM(key->ifindex),
		.mode = key->is_tap ? "tap" : "tun",
		.count = NUM(value->count),
	};

	probe_emit(run, &tun_writes_type, &writes.record);
}

static void flush(struct probe_run *run, bool last)
{
	probe_take_counts(run, "tun_counts", emit_count);
}

const struct probe tun_probe = {
	.name = "tun",
	.help = "packets that processes write to tun devices",
	SIGNALS(signals),
	.flush = flush,
};
