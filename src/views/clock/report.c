// SPDX-License-Identifier: GPL-2.0-only
/* The timeline's lanes for the clocksource, the rate and steps, and their figures in JSON. */
#include <json-c/json.h>
#include <math.h>

#include "record/json.h"
#include "util/text.h"
#include "views/clock/views.h"
#include "views/timeline.h"

static void name_sources(const struct timeline *timeline)
{
	const struct clock_history *clock = &timeline->digest->clock;
	int64_t count = clock->periods < SOURCES_KEPT ? clock->periods : SOURCES_KEPT - 1;

	for (int64_t i = 0; i < count; i++) {
		double from = timeline_x(timeline, clock->first[i].from_ns);
		double to = i + 1 < clock->periods
				    ? timeline_x(timeline, clock->first[i + 1].from_ns)
				    : PLOT_WIDTH;

		printf("<b style=\"left:%.1f%%;width:%.1f%%%s\">", 100 * from / PLOT_WIDTH,
		       100 * fmax(to - from, 0) / PLOT_WIDTH, i ? ";border-left:2px solid" : "");
		print_markup(stdout, clock->first[i].name.text);
		fputs("</b>", stdout);
	}
}

/* In HTML the names are on the lane itself. */
static struct text512 describe_sources(const struct timeline *timeline, double slow_ns)
{
	const struct digest *digest = timeline->digest;

	if (slow_ns)
		return format_text("no vDSO %s of the time",
				   show_percent(slow_ns / (double)digest->duration_ns).text);
	return timeline->page->format == FORMAT_HTML ? (struct text512){ "" }
						     : digest_clocksource(digest);
}

static struct text512 describe_steps(const struct timeline *timeline, double steps)
{
	if (!steps)
		return format_text("none");
	return format_text("%s, by up to %s", show_counted(llround(steps), "step").text,
			   show_elapsed(timeline->digest->clock.largest_step_ns).text);
}

static struct text512 describe_rate(const struct timeline *timeline, double bent_ns)
{
	const struct clock_history *clock = &timeline->digest->clock;

	return format_text("up to %s%s%s", show_ppm(clock->worst_rate_ppb.value).text,
			   *clock->worst_setter.text ? ", by " : "", clock->worst_setter.text);
}

void add_clock_json(struct json_object *report, const struct digest *digest)
{
	const struct clock_history *clock = &digest->clock;
	struct json_object *object;

	if (!clock->worst_rate_ppb.known && !clock->synchronised.known)
		return;
	object = must_have(json_object_new_object());
	json_object_object_add(report, "clock", object);
	json_add_number(object, "rate_ppb", clock->worst_rate_ppb);
	json_add_text(object, "set_by",
		      *clock->worst_setter.text ? clock->worst_setter.text : NULL);
	json_add_number(object, "max_error_ns", clock->worst_error_ns);
	if (clock->synchronised.known)
		json_add_flag(object, "synchronized", clock->synchronised.value);
}

void print_clock_lanes(struct timeline *timeline)
{
	const struct clock_history *clock = &timeline->digest->clock;

	if (clock->periods)
		print_lane(timeline,
			   (struct lane){ "Clocksource", SHARE_OF_TIME, LANE_LOW, &clock->slow_ns,
					  1, "bad", .detail = describe_sources,
					  .overlay = name_sources });
	if (clock->worst_rate_ppb.known)
		print_lane(timeline,
			   (struct lane){ "Clock rate", SHARE_OF_TIME, LANE_LOW, &clock->bent_ns, 1,
					  "bad", .detail = describe_rate });
	if (digest_saw(timeline->digest, "clock.setting"))
		print_lane(timeline, (struct lane){ "Clock steps", MARKS, LANE_LOW, &clock->steps,
						    1, .detail = describe_steps });
}
