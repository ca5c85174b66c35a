// SPDX-License-Identifier: GPL-2.0-only
#include "commands/top/view.h"

#include <ctype.h>
#include <curses.h>
#include <stdlib.h>
#include <time.h>

#include "commands/top/cells.h"
#include "util/units.h"
#include "views/text.h"

#define MIN_COLUMNS 40
#define MIN_LINES 12
/* The title and the keys. */
#define FIXED_LINES 2
/* A gap and a heading. */
#define LINES_ABOVE_ROWS 2
#define MIN_TEXT_WIDTH 6

/* A pane with columns, or with NULL the events. */
struct screen_area {
	const struct pane *pane;
	int count, height; /* of rows: those that it has, and those that fit */
};

static struct text512 heading_of(const struct pane_column *column)
{
	struct text512 heading = format_text("%s", column->heading);

	for (char *at = heading.text; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return format_text("%s%s", heading.text, column->per_second ? "/s" : "");
}

/* Headings if row is NULL. Figures that would not fit whole are left out; text is cut. */
static void put_row(int line, const struct pane_column *columns, const struct pane_row *row)
{
	put_line(line, row ? A_NORMAL : A_REVERSE, "%s", "");
	attrset(row ? A_NORMAL : A_REVERSE);
	for (size_t i = 0, start = 0; i < MAX_PANE_COLUMNS && columns[i].heading;
	     start += abs(columns[i++].width) + 1) {
		int width = columns[i].width, needed = width > 0 ? width : MIN_TEXT_WIDTH;

		if ((int)start + needed >= COLS)
			break;
		move(line, (int)start);
		put_cell(width, row ? row->cells[i] : heading_of(&columns[i]).text);
	}
	attrset(A_NORMAL);
}

static struct text512 time_of_day(int64_t wall_ns)
{
	time_t seconds = wall_ns / NSEC_PER_SEC;
	struct text512 name;
	struct tm parts;

	strftime(name.text, sizeof(name.text), "%H:%M:%S", localtime_r(&seconds, &parts));
	return name;
}

/* An empty pane must not pass for a quiet host when nothing is watching. */
static void put_absence(const struct top_model *model, int line, const struct pane *pane)
{
	if (!pane->watched)
		put_line(line, A_BOLD,
			 "Not watched: the probe cannot attach; see slowpath doctor.");
	else
		put_line(line, A_DIM, "%s", model->span_ns ? pane->quiet.text : "Counting...");
}

/* Whether a pane's next row gives way to a note of how many are hidden. */
static bool overflows(int line, int shown, int height, int count)
{
	if (count <= height || height < 2 || shown < height - 1)
		return shown >= height;
	put_line(line + shown, A_DIM, "and %s more", show_count(count - shown).text);
	return true;
}

static void put_pane(const struct top_model *model, int line, const struct screen_area *area)
{
	int shown = 0;

	put_row(line++, area->pane->columns, NULL);
	if (!area->count)
		put_absence(model, line, area->pane);
	hash_map_for_each(struct pane_row, row, &area->pane->rows) {
		if (overflows(line, shown, area->height, area->count))
			break;
		put_row(line + shown++, area->pane->columns, row);
	}
}

static void put_events(const struct event_log *log, int line, int height, int count)
{
	put_line(line++, A_REVERSE, "RECENT EVENTS, the newest of each type");
	if (!count)
		put_line(line, A_DIM, "None.");
	for (int i = 0; i < count && i < height; i++) {
		const struct record *event = log->records[count - 1 - i];
		char *text = describe_record(event);

		put_line(line + i, A_NORMAL, "%s %s  %s", time_of_day(event->wall_ns).text,
			 event->type->name, text);
		free(text);
	}
}

static void put_title(const struct top_model *model, bool paused)
{
	int64_t count = model->status.lost;
	struct text512 lost = format_text("  LOST %s", show_counted(count, "event").text);

	put_line(0, A_BOLD, "slowpath top  %s%s%s  %s, Linux %s", time_of_day(model->wall_ns).text,
		 paused ? "  PAUSED" : "", count ? lost.text : "", model->header->host,
		 model->header->kernel);
}

static bool is_one_line(const struct pane *pane)
{
	return !pane->columns[0].heading;
}

static void put_one_line(const struct top_model *model, int line, const struct pane *pane)
{
	const struct pane_row *row = hash_map_next(&pane->rows, NULL);

	if (row)
		put_line(line, row->alarming ? A_STANDOUT : A_NORMAL, "%s", row->cells[0]);
	else
		put_absence(model, line, pane);
}

static void add_area(struct hash_map *areas, const struct pane *pane, size_t count)
{
	*(struct screen_area *)hash_map_append(areas, sizeof(struct screen_area)) =
		(struct screen_area){ pane, (int)count, 1 };
}

/* Returns the lines that the screen needs to give each area one row. */
static int list_areas(const struct top_model *model, struct hash_map *areas)
{
	int lines = FIXED_LINES;

	hash_map_for_each(struct pane, pane, &model->panes) {
		if (is_one_line(pane))
			lines++;
		else
			add_area(areas, pane, hash_map_size(&pane->rows));
	}
	add_area(areas, NULL, model->status.events.count);
	return lines + (int)hash_map_size(areas) * (LINES_ABOVE_ROWS + 1);
}

/* A line at a time to each area that has more to show. */
static void share_lines(struct hash_map *areas, int spare)
{
	for (int turn = 0; turn < LINES; turn++) {
		hash_map_for_each(struct screen_area, area, areas) {
			if (spare > 0 && area->height < area->count) {
				area->height++;
				spare--;
			}
		}
	}
	/* The first whose rows come and go takes what is left, so that those below it stay put. */
	hash_map_for_each(struct screen_area, area, areas) {
		if (area->pane && !(area->pane->shown_type && area->pane->shown_type->lasts)) {
			area->height += spare;
			break;
		}
	}
}

static void put_screen(const struct top_model *model, const struct hash_map *areas,
		       enum pane_order order, bool paused)
{
	static const char *const orders[PANE_ORDERS] = { "CPU", "rate", "total", "pid", "name" };
	int line = 1;

	put_title(model, paused);
	hash_map_for_each(struct pane, pane, &model->panes)
		if (is_one_line(pane))
			put_one_line(model, line++, pane);
	hash_map_for_each(struct screen_area, area, areas) {
		if (area->pane)
			put_pane(model, line + 1, area);
		else
			put_events(&model->status.events, line + 1, area->height, area->count);
		line += LINES_ABOVE_ROWS + area->height;
	}
	put_line(LINES - 1, A_DIM,
		 "q quit  space %s  sorted by %s: c CPU  r rate  t total  i pid  n name",
		 paused ? "resume" : "pause", orders[order]);
}

void draw_model(const struct top_model *model, enum pane_order order, bool paused)
{
	struct hash_map areas = { 0 };
	int used = list_areas(model, &areas), needed = used > MIN_LINES ? used : MIN_LINES;

	erase();
	if (COLS < MIN_COLUMNS || LINES < needed) {
		put_line(0, A_NORMAL, "Needs %dx%d; q quits", MIN_COLUMNS, needed);
	} else {
		share_lines(&areas, LINES - used);
		put_screen(model, &areas, order, paused);
	}
	refresh();
	hash_map_clear(&areas, NULL);
}
