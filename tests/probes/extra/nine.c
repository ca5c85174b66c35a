// SPDX-License-Identifier: GPL-2.0-only
/* A probe with nine signals, each of which meets a module in a different way. */
#include "nine.h"

#include "probes/probe.h"

#define TYPED { BY_TRACEPOINT, HOOKS(HOOK("nine_typed")) }
#define NOWHERE { BY_FENTRY, HOOKS(HOOK("nine_nowhere")) }

static const struct signal signals[] = {
	{ "typed", .module = "9pnet", .sources = { TYPED } },
	{ "raw", .module = "9pnet", .sources = { { BY_TRACEPOINT, HOOKS(HOOK("nine_raw")) } } },
	{ "field", .module = "9pnet", .needs = "p9_client.msize", .sources = { { BY_POLLING } } },
	{ "no_field", .module = "9pnet", .needs = "p9_client.none", .sources = { { BY_POLLING } } },
	{ "function", .module = "9pnet", .needs = "p9_client_create",
	  .sources = { { BY_POLLING } } },
	{ "no_function", .module = "9pnet", .sources = { NOWHERE } },
	{ "unnamed_module", .needs = "p9_client.msize", .sources = { { BY_POLLING } } },
	{ "fallback", .module = "first", .sources = { NOWHERE, { BY_POLLING } } },
	{ "late_fallback", .module = "second",
	  .sources = { { BY_TRACEPOINT, HOOKS(HOOK("nine_unloadable")) }, NOWHERE } },
};

struct nine_mkdirs {
	struct record record;
	struct num typed, raw;
};

static const struct field mkdirs_fields[] = {
	FIELD(struct nine_mkdirs, typed, 0, "seen by the typed tracepoint"),
	FIELD(struct nine_mkdirs, raw, 0, "seen by the raw one"),
};

static const struct record_type nine_mkdirs_type = {
	.name = "nine.mkdirs",
	.probe = "nine",
	RECORD_LAYOUT(struct nine_mkdirs, mkdirs_fields),
};

static void flush(struct probe_run *run, bool last)
{
	const struct nine_data *data = run->data;
	struct nine_mkdirs mkdirs = { .typed = NUM(data->typed_mkdirs),
				      .raw = NUM(data->raw_mkdirs) };

	if (last)
		probe_emit(run, &nine_mkdirs_type, &mkdirs.record);
}

const struct probe nine_probe = {
	.name = "nine",
	.help = "directories made over 9p",
	SIGNALS(signals),
	.flush = flush,
};
