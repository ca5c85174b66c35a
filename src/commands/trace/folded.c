// SPDX-License-Identifier: GPL-2.0-only
#include "commands/trace/folded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/types/vdso.h"
#include "util/text.h"
#include "util/units.h"
#include "views/stdout.h"
#include "views/text.h"

#define MAX_LINES 65536

struct folded_stack {
	char *frames;
	int64_t count;
};

static void add_stack(struct folded_output *output, const struct vdso_stacks *stack)
{
	const char *comm = stack->process.comm;
	struct folded_stack *line;
	char *frames = NULL;

	append_frame(&frames, comm && *comm ? comm : "[unnamed]");
	append(&frames, ";%s", stack->stack ? stack->stack : "[unknown]");
	append_frame(&frames, format_text("%s [%s]", CALL_NAME(stack).text, stack->reason).text);
	line = hash_map_find(&output->lines, frames, strlen(frames));
	if (!line && hash_map_size(&output->lines) < MAX_LINES) {
		line = hash_map_get(&output->lines, frames, strlen(frames), sizeof(*line), NULL);
		line->frames = xstrdup(frames);
	}
	if (line)
		line->count = add_clamped(line->count, stack->count.value);
	else
		output->left_out = add_clamped(output->left_out, stack->count.value);
	free(frames);
}

static int by_frames(const void *left, const void *right)
{
	return strcmp(((const struct folded_stack *)left)->frames,
		      ((const struct folded_stack *)right)->frames);
}

static void print_lines(struct folded_output *output, const struct end *end)
{
	hash_map_sort(&output->lines, by_frames);
	hash_map_for_each(struct folded_stack, line, &output->lines)
		print_line("%s %" PRId64, line->frames, line->count);
	if (output->left_out)
		print_line("[other stacks] %" PRId64, output->left_out);
	if (!hash_map_size(&output->lines))
		log_warning("no clock system calls were seen, so there are no stacks");
	if (end->lost.value)
		log_warning("%s lost, so the counts may be low",
			    show_counted(end->lost.value, "event").text);
	if (end->exit_status.value)
		log_warning("the command failed, with exit status %" PRId64,
			    end->exit_status.value);
}

static int take(struct sink *sink, const struct record *record)
{
	struct folded_output *output = container_of(sink, struct folded_output, sink);
	const struct vdso_stacks *stack = RECORD_AS(vdso_stacks, record);
	const struct end *end = RECORD_AS(end, record);

	if (stack)
		add_stack(output, stack);
	else if (end)
		print_lines(output, end);
	return 0;
}

void folded_output_init(struct folded_output *output)
{
	*output = (struct folded_output){ .sink = { take, flush_stdout } };
}

static void free_line(void *line)
{
	free(((struct folded_stack *)line)->frames);
}

void folded_output_release(struct folded_output *output)
{
	hash_map_clear(&output->lines, free_line);
}
