// SPDX-License-Identifier: GPL-2.0-only
/* top's line for the clocksource. */
#include "views/pane.h"

#include "record/types/clocksource.h"
#include "views/clock/views.h"

static void take(struct pane *pane, const struct record *record)
{
	state_follow(pane->state, &clock_source_type, record);
}

static void show_source(struct pane *pane, const struct clock_source *source)
{
	struct text512 line = format_text("Clocksource %s", source->name);
	bool slow = source->vdso.known && !source->vdso.value;

	if (source->vdso.known)
		line = format_text("%s: %s", line.text,
				   slow ? "SLOW, every fine-grained read is a system call"
					: "reads stay in the vDSO");
	add_pane_row(pane, &line, 1, (struct pane_sort_keys){ 0 })->alarming = slow;
}

static void publish(struct pane *pane, int64_t span_ns)
{
	const struct host_state *state = pane->state;

	hash_map_for_each(struct clock_source *, source, &state->records)
		show_source(pane, *source);
}

void add_clocksource_pane(struct hash_map *panes, const struct header *header)
{
	static const struct pane_ops ops = { sizeof(struct host_state), take, publish,
					     release_clock_state };
	struct pane *pane = add_pane(panes, header, "clock.switches", &ops);

	if (pane)
		pane->shown_type = &clock_source_type;
}
