// SPDX-License-Identifier: GPL-2.0-only
#include "views/digest/figures.h"

#include <json-c/json.h>

const struct figure figures[] = {
	{ "per_second", "peak rate", FIGURE_CALL_RATE, "vdso.calls" },
	{ "cpu_share_ppm", "share of a CPU", FIGURE_PPM },
	{ "blocked", "blocked calls", FIGURE_EVENTS },
	{ "slow_ns", "time without the vDSO", FIGURE_TIME },
	{ "delta_ns", "largest step", FIGURE_DURATION, "clock.setting" },
	{ "steps", "steps", FIGURE_EVENTS, "clock.setting" },
	{ "rate_ppb", "rate", FIGURE_PPB },
	{ "slew_ns", "slew", FIGURE_DURATION },
	{ "max_error_ns", "error bound", FIGURE_DURATION },
	{ "competing", "competing processes", FIGURE_AMOUNT },
	{ "offset_ns", "offset", FIGURE_DURATION },
	{ "monotonic_gap_ns", "monotonic gap", FIGURE_DURATION },
	{ "boottime_gap_ns", "boottime gap", FIGURE_DURATION },
	{ "monotonic_ns", "monotonic offset", FIGURE_DURATION },
	{ "boottime_ns", "boottime offset", FIGURE_DURATION },
	{ "wait_ns", "wait", FIGURE_DURATION },
	{ "queues", "queues in one set", FIGURE_AMOUNT },
	{ "drifted", "settings that drifted", FIGURE_AMOUNT },
	{ "collisions", "collisions", FIGURE_EVENTS, .measure = "collisions" },
	{ "trials_broken", "trials broken", FIGURE_AMOUNT },
};

void figures_add(struct num values[FIGURES], const struct verdict *verdict)
{
	for (size_t i = 0; i < FIGURES; i++) {
		struct json_object *member =
			json_object_object_get(verdict->evidence, figures[i].evidence);
		int64_t value = magnitude(json_object_get_int64(member));

		if (!json_object_is_type(member, json_type_int) &&
		    !json_object_is_type(member, json_type_double))
			continue;
		if (figures[i].kind == FIGURE_EVENTS || figures[i].kind == FIGURE_CALL_RATE)
			values[i] = NUM(add_clamped(values[i].value, value));
		else if (value >= values[i].value)
			values[i] = NUM(value);
	}
}
