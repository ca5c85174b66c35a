/* SPDX-License-Identifier: GPL-2.0-only */
/* What report and diff share: their options, and the way to their output. */
#ifndef CLI_DOCUMENT_H
#define CLI_DOCUMENT_H

#include "cli/options.h"
#include "views/diff/compare.h"
#include "views/page/page.h"

struct document {
	const char *formats; /* those of this command, split by spaces */
	const char *format_name, *output, *policy_path;
	bool json;
	struct thresholds thresholds;

	/* Results. */
	enum format format;
	struct policy *policy;
};

#define FORMAT_OPTION(names, help)                                         \
	{                                                                  \
		"format",	   0,                                      \
		"FORMAT",	   help,                                   \
		parse_text,	   offsetof(struct document, format_name), \
		.choices = (names)                                         \
	}

extern const struct option_spec document_option_specs[];

void print_measure_help(void);

/* Parse, and choose the format. Returns as parse_command_line(). */
int parse_document_options(struct command_line *line, struct document *document, int argc,
			   char **argv);
void free_document_options(struct document *document);

/* Load the policy and open the output. close_document() must follow, even if this fails. */
int open_document(const struct command_line *line, struct document *document);
int close_document(struct document *document, int error);

#endif
