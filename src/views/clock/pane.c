// SPDX-License-Identifier: GPL-2.0-only
/* top's line for the clock: its source, its rate and whether it is synchronised. */
#include "views/pane.h"

#include "record/types/clocksource.h"
#include "record/types/sync.h"
#include "views/clock/views.h"

static void take(struct pane *pane, const struct record *record)
{
	state_follow(pane->state, &clock_source_type, record);
	if (record->type->lasts && same_text(record->type->views.topic, TOPIC_SYNCHRONISATION))
		state_apply(pane->state, record);
}

static const void *latest_of(const struct pane *pane, const struct record_type *type)
{
	const struct host_state *state = pane->state;

	hash_map_for_each(struct record *, record, &state->records)
		if ((*record)->type == type)
			return *record;
	return NULL;
}

static struct text512 show_source(const struct clock_source *source)
{
	if (!source->vdso.known)
		return format_text("Clocksource %s", source->name);
	return format_text("Clocksource %s: %s", source->name,
			   source->vdso.value ? "reads stay in the vDSO"
					      : "SLOW, every fine-grained read is a system call");
}

static struct text512 show_sync(const struct host_ntp *ntp, bool has_daemon)
{
	if (is_synchronised(ntp))
		return format_text("; within %s", show_duration(error_bound_ns(ntp)).text);
	if (!ntp || !has_daemon)
		return format_text("%s", "");
	return format_text("; %s", ntp->unfounded ? "error unknown" : "NOT SYNCHRONISED");
}

/* A wrong rate comes first, where a narrow screen still shows it. */
static void publish(struct pane *pane, int64_t span_ns)
{
	const struct clock_source *source = latest_of(pane, &clock_source_type);
	const struct clock_rate *rate = latest_of(pane, &clock_rate_type);
	struct text512 sync =
		show_sync(latest_of(pane, &host_ntp_type), latest_of(pane, &host_time_daemon_type));
	bool bent = rate && rate_exceeds(rate, USUAL_RATE_PPB);
	struct text512 line;

	if (!source)
		return;
	if (bent)
		line = format_text("Clock runs at %s%s%s%s. %s",
				   show_ppm(worst_rate_ppb(rate)).text,
				   rate->process.comm ? ", by " : "", rate->process.comm ?: "",
				   sync.text, show_source(source).text);
	else
		line = format_text("%s%s%s%s", show_source(source).text, rate ? "; rate " : "",
				   rate ? show_ppm(rate->rate_ppb.value).text : "", sync.text);
	add_pane_row(pane, &line, 1, (struct pane_sort_keys){ 0 })->alarming =
		bent || (source->vdso.known && !source->vdso.value);
}

void add_clock_pane(struct hash_map *panes, const struct header *header)
{
	static const struct pane_ops ops = { sizeof(struct host_state), take, publish,
					     release_clock_state };
	struct pane *pane = add_pane(panes, header, "clock.switches", &ops);

	if (!pane)
		return;
	pane->shown_type = &clock_source_type;
	pane->shown_topic = TOPIC_SYNCHRONISATION;
}
