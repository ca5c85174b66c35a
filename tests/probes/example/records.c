// SPDX-License-Identifier: GPL-2.0-only
#include "records.h"

#include <inttypes.h>

static const struct field writes_fields[] = {
	PROCESS_FIELDS(struct tun_writes),
	FIELD(struct tun_writes, ifindex, KEY, "the device's index in its network namespace"),
	FIELD(struct tun_writes, mode, REQUIRED | KEY, "`tun` or `tap`"),
	COUNTER(struct tun_writes, count, REQUIRED, "slowpath_tun_writes_total", "packets written"),
};

static void describe_writes(const struct record *record, FILE *out)
{
	const struct tun_writes *writes = RECORD_AS(tun_writes, record);

	fprintf(out, "%s wrote %" PRId64 " packets to a %s device",
		process_name(&writes->process).text, writes->count.value, writes->mode);
}

const struct record_type tun_writes_type = {
	.name = "tun.writes",
	.help = "The packets that a process wrote to a tun device in one interval.",
	.probe = "tun",
	RECORD_LAYOUT(struct tun_writes, writes_fields),
	.describe = describe_writes,
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_TOTALS,
	.labels = "workload mode",
	.views = {
		.topic = "Tunnels",
		.title = "packets written to tun devices",
		.columns = { { "packets", "count" }, { "writer", "workload" }, { "mode", "mode" } },
		.measures = { { "tun-writes", "tun writes", "per_second",
				"packets a second that were written to tun devices", 0.2, "count" } },
		.signals = "tun.writes",
	},
};
