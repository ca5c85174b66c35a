// SPDX-License-Identifier: GPL-2.0-only
/* Takes the place of src/probes/table.c in slowpath-extra. */
#include "probes/probe.h"

extern const struct probe vdso_probe, clock_probe, timens_probe, napi_probe, stamps_probe,
	tun_probe, nine_probe;

static const struct signal misnamed[] = {
	{ "second",
	  .sources = { { BY_POLLING }, { BY_TRACEPOINT, HOOKS(HOOK("no_such_program")) } } },
};

static const struct signal polled[] = { { "polled", .sources = { { BY_POLLING } } } };

static const struct probe bad_program_probe = { "badprog", "names a program wrongly",
						SIGNALS(misnamed) };
static const struct probe bad_map_probe = { "badmap", "has no data section", SIGNALS(polled) };

const struct probe *const probes[] = {
	&vdso_probe, &clock_probe, &timens_probe,      &napi_probe,    &stamps_probe,
	&tun_probe,  &nine_probe,  &bad_program_probe, &bad_map_probe, NULL,
};
