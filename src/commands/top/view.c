// SPDX-License-Identifier: GPL-2.0-only
#include "commands/top/view.h"

#include <curses.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "commands/top/cells.h"
#include "record/listed_probes.h"
#include "util/units.h"
#include "views/text.h"

#define MIN_COLUMNS 40
#define MIN_LINES 12
/* The title, the clocksource and the keys; and for each pane a gap and a heading. */
#define FIXED_LINES (3 + 2 * PANES)
#define REST (-512)

enum {
	CALLERS,
	QUEUES,
	EVENTS,
	PANES
};

struct pane_column {
	const char *heading;
	int width; /* as for put_cell() */
};

static const struct pane_column caller_columns[] = {
	{ "PID", 7 },	 { "COMMAND", -15 }, { "CALLS/s", 10 },	      { "CPU", 6 },
	{ "TOTAL", 13 }, { "REASON", -17 },  { "BUSIEST CALL", -39 }, { "CGROUP", REST },
};

static const struct pane_column queue_columns[] = {
	{ "QUEUE", -14 }, { "PACKETS/s", 10 }, { "BUSY", 4 }, { "SOFT", 4 },
	{ "THRD", 4 },	  { "SUSP", 4 },       { "IDLE", 9 }, { "DEFERRAL", 9 },
	{ "TIMEOUT", 7 }, { "OTHER", 5 },      { "NAPI", 6 }, { "DEFER/GRO/SUSPEND", REST },
};

/* Headings if cells is NULL. Figures that would not fit whole are left out; text is cut. */
static void put_row(int line, const struct pane_column *columns, size_t count,
		    const struct text512 *cells)
{
	put_line(line, cells ? A_NORMAL : A_REVERSE, "%s", "");
	attrset(cells ? A_NORMAL : A_REVERSE);
	for (size_t i = 0, start = 0; i < count; start += abs(columns[i++].width) + 1) {
		int width = columns[i].width, needed = width > 0 ? width : 6;

		if ((int)start + needed >= COLS)
			break;
		move(line, (int)start);
		put_cell(width, cells ? cells[i].text : columns[i].heading);
	}
	attrset(A_NORMAL);
}

static struct text512 count_cell(struct num count)
{
	return format_text("%s", count.known ? show_count(count.value).text : "-");
}

static struct text512 rate_cell(const struct top_model *model, int64_t count)
{
	double rate = model->span_ns ? (double)count * NSEC_PER_SEC / (double)model->span_ns : 0;

	return count && rate < 0.5 ? format_text("<1")
				   : count_cell(NUM_IF(model->span_ns, rate + 0.5));
}

static struct text512 share_cell(struct num part, int64_t whole)
{
	if (!part.known || whole <= 0)
		return format_text("-");
	if (part.value && part.value * 100 < whole)
		return format_text("<1%%");
	return format_text("%" PRId64 "%%", part.value < whole ? part.value * 100 / whole : 100);
}

static struct text512 time_of_day(int64_t wall_ns)
{
	time_t seconds = wall_ns / NSEC_PER_SEC;
	struct text512 name;
	struct tm parts;

	strftime(name.text, sizeof(name.text), "%H:%M:%S", localtime_r(&seconds, &parts));
	return name;
}

static void put_caller(const struct top_model *model, int line, const struct caller_row *row)
{
	const struct process *process = &row->busiest->process;
	const struct text512 cells[ARRAY_SIZE(caller_columns)] = {
		format_text("%" PRId64, process->pid.value),
		format_text("%s", process->comm ? process->comm : ""),
		rate_cell(model, row->calls),
		row->cost_ns.known && model->span_ns
			? format_text("%.1f%%",
				      100 * (double)row->cost_ns.value / (double)model->span_ns)
			: format_text("-"),
		count_cell(NUM(row->total)),
		format_text("%s", row->busiest->reason),
		call_name(row->busiest),
		format_text("%s", process->cgroup ? process->cgroup : ""),
	};

	put_row(line, caller_columns, ARRAY_SIZE(cells), cells);
}

static void put_queue(const struct top_model *model, int line, const struct queue_row *row)
{
	static const struct napi_activity idle;
	const struct napi_activity *latest = row->latest ? row->latest : &idle;
	const struct napi_activity *totals = row->totals ? row->totals : &idle;
	const struct napi_settings *settings = row->settings;
	const struct queue *queue = &settings->queue;
	int64_t packets = activity_packets(latest);
	const struct text512 cells[ARRAY_SIZE(queue_columns)] = {
		queue->queue.known
			? format_text("%s:%" PRId64, queue->interface, queue->queue.value)
			: format_text("%s", queue->interface),
		rate_cell(model, packets),
		share_cell(latest->packets_busy_poll, packets),
		share_cell(latest->packets_softirq, packets),
		share_cell(latest->packets_thread, packets),
		share_cell(latest->suspended_ns, model->span_ns),
		count_cell(totals->resumes_idle),
		count_cell(totals->resumes_deferral),
		count_cell(totals->resumes_timeout),
		count_cell(NUM_IF(totals->resumes_close.known,
				  totals->resumes_close.value + totals->resumes_disabled.value)),
		format_text("%" PRId64, queue->napi_id.value),
		format_text("%" PRId64 " / %s / %s", settings->defer_hard_irqs.value,
			    show_duration(settings->gro_flush_timeout_ns.value).text,
			    settings->irq_suspend_timeout_ns.known
				    ? show_duration(settings->irq_suspend_timeout_ns.value).text
				    : "-"),
	};

	put_row(line, queue_columns, ARRAY_SIZE(cells), cells);
}

/* An empty pane must not pass for a quiet host when nothing is watching. */
static void put_absence(const struct top_model *model, int line, const char *signal,
			const char *quiet)
{
	const char *mechanism = header_signal(model->header, signal);

	if (!mechanism)
		put_line(line, A_DIM, "Not watched: the probe was not selected.");
	else if (same_text(mechanism, SIGNAL_MISSING))
		put_line(line, A_BOLD,
			 "Not watched: the probe cannot attach; see slowpath doctor.");
	else
		put_line(line, A_DIM, "%s", model->span_ns ? quiet : "Counting...");
}

/* Whether a pane's next row gives way to a note of how many are hidden. */
static bool overflows(int line, int shown, int height, int count)
{
	if (count <= height || height < 2 || shown < height - 1)
		return shown >= height;
	put_line(line + shown, A_DIM, "and %s more", show_count(count - shown).text);
	return true;
}

static void put_callers(const struct top_model *model, int line, int height, int count)
{
	int shown = 0;

	put_row(line++, caller_columns, ARRAY_SIZE(caller_columns), NULL);
	if (!count)
		put_absence(model, line, "vdso.calls", "No clock system calls.");
	hash_map_for_each(struct caller_row, row, &model->callers) {
		if (!row->busiest)
			continue;
		if (overflows(line, shown, height, count))
			break;
		put_caller(model, line + shown++, row);
	}
}

static void put_queues(const struct top_model *model, int line, int height, int count)
{
	int shown = 0;

	put_row(line++, queue_columns, ARRAY_SIZE(queue_columns), NULL);
	if (!count)
		put_absence(model, line, "napi.polls", "No NAPI instances.");
	hash_map_for_each(struct queue_row, row, &model->queues) {
		if (!row->settings)
			continue;
		if (overflows(line, shown, height, count))
			break;
		put_queue(model, line + shown++, row);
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

static void put_status(const struct top_model *model, bool paused)
{
	const struct model_status *status = &model->status;
	struct text512 lost = format_text("  LOST %s", show_counted(status->lost, "event").text);

	put_line(0, A_BOLD, "slowpath top  %s%s%s  %s, Linux %s", time_of_day(model->wall_ns).text,
		 paused ? "  PAUSED" : "", status->lost ? lost.text : "", model->header->host,
		 model->header->kernel);
	if (!*status->clocksource.text)
		put_absence(model, 1, "clock.switches", "");
	else if (!status->vdso.known)
		put_line(1, A_NORMAL, "Clocksource %s", status->clocksource.text);
	else
		put_line(1, status->vdso.value ? A_NORMAL : A_STANDOUT, "Clocksource %s: %s",
			 status->clocksource.text,
			 status->vdso.value ? "reads stay in the vDSO"
					    : "SLOW, every fine-grained read is a system call");
}

/* A line at a time to each pane that has more to show. */
static void share_lines(const int *counts, int *heights)
{
	int spare = LINES - FIXED_LINES - PANES;

	for (int pane = 0; pane < PANES; pane++)
		heights[pane] = 1;
	for (int turn = 0; spare > 0 && turn < PANES * LINES; turn++) {
		if (heights[turn % PANES] < counts[turn % PANES]) {
			heights[turn % PANES]++;
			spare--;
		}
	}
	/* The first pane takes what is left, so that the others stay put as processes come and go.
	 */
	heights[CALLERS] += spare;
}

void draw_model(const struct top_model *model, enum model_order order, bool paused)
{
	static const char *const orders[MODEL_ORDERS] = { "CPU", "rate", "total", "pid", "name" };
	const struct event_log *events = &model->status.events;
	int counts[PANES] = { 0 }, heights[PANES], line = 3;

	erase();
	if (COLS < MIN_COLUMNS || LINES < MIN_LINES) {
		put_line(0, A_NORMAL, "Needs %dx%d; q quits", MIN_COLUMNS, MIN_LINES);
		refresh();
		return;
	}
	hash_map_for_each(struct caller_row, row, &model->callers)
		counts[CALLERS] += !!row->busiest;
	hash_map_for_each(struct queue_row, row, &model->queues)
		counts[QUEUES] += !!row->settings;
	counts[EVENTS] = (int)events->count;
	share_lines(counts, heights);

	put_status(model, paused);
	put_callers(model, line, heights[CALLERS], counts[CALLERS]);
	line += heights[CALLERS] + 2;
	put_queues(model, line, heights[QUEUES], counts[QUEUES]);
	line += heights[QUEUES] + 2;
	put_events(events, line, heights[EVENTS], counts[EVENTS]);
	put_line(LINES - 1, A_DIM,
		 "q quit  space %s  sorted by %s: c CPU  r rate  t total  i pid  n name",
		 paused ? "resume" : "pause", orders[order]);
	refresh();
}
