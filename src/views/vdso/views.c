// SPDX-License-Identifier: GPL-2.0-only
#include "views/vdso/views.h"

static const struct measure *const measures[] = { &call_measures[FALLBACKS],
						  &call_measures[UNSERVED], NULL };

const struct subject_views vdso_views = {
	.totals_size = sizeof(struct calls),
	.init = calls_init,
	.add = calls_add,
	.finish = calls_sort,
	.release = calls_release,
	.print_lanes = print_call_lanes,
	.print_sections = print_callers,
	.add_json = add_calls_json,
	.tracks = &vdso_tracks,
	.compare = compare_calls,
	.measures = measures,
	.signals = (const char *const[]){ "vdso.calls", NULL },
	.add_panes = add_caller_pane,
};
