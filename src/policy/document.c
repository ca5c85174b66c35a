// SPDX-License-Identifier: GPL-2.0-only
#include "policy/document.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define MAX_BYTES (1 << 20)
#define MAX_DEPTH 16
/* libyaml compares each anchor with all those before it. */
#define MAX_ANCHORS 1000
#define MAX_ERRORS 20

struct policy_text {
	unsigned char *bytes;
	size_t size;
};

bool policy_error(struct policy_document *document, int line, const char *format, ...)
{
	va_list args;
	char *message;

	if (++document->errors > MAX_ERRORS)
		return false;
	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	log_error("%s:%d: %s%s", document->path, line, message,
		  document->errors == MAX_ERRORS ? " (any further mistakes are not shown)" : "");
	free(message);
	return false;
}

static int read_source(const char *path, struct policy_text *source)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	FILE *file = fd < 0 ? NULL : must_have(fdopen(fd, "r"));
	int error = errno;

	if (file) {
		source->bytes = xalloc(MAX_BYTES + 2);
		source->size = fread(source->bytes, 1, MAX_BYTES + 1, file);
		error = ferror(file) ? errno : 0;
		fclose(file);
	}
	if (fd < 0 || error)
		return fail(EIO, "cannot read the policy %s: %s", path, strerror(error));
	if (source->size > MAX_BYTES)
		return fail(EFBIG, "%s is over 1 MiB, the limit for a policy", path);
	return 0;
}

/* Notepad's "ANSI" has µ where Latin-1 does. UTF-16, which libyaml reads, has NULs. */
static void recode_latin1(struct policy_text *source)
{
	char *repaired = repair_utf8((char *)source->bytes);
	unsigned char *utf8, *end;

	free(repaired);
	if (!repaired || memchr(source->bytes, 0, source->size))
		return;
	utf8 = xalloc(2 * source->size + 1);
	end = utf8;
	for (const unsigned char *byte = source->bytes; *byte; byte++) {
		/* Windows has punctuation below 0xa0, where YAML allows nothing. */
		if (*byte >= 0xa0)
			*end++ = 0xc0 | *byte >> 6;
		*end++ = *byte < 0x80 ? *byte : *byte < 0xa0 ? '?' : 0x80 | (*byte & 0x3f);
	}
	free(source->bytes);
	*source = (struct policy_text){ utf8, end - utf8 };
}

/* What is pasted from a web page is often indented with no-break spaces. */
static void make_spaces_plain(struct policy_text *source)
{
	unsigned char *end = source->bytes;

	if (memchr(source->bytes, 0, source->size))
		return;
	for (const unsigned char *byte = source->bytes; *byte; byte++) {
		bool no_break = byte[0] == 0xc2 && byte[1] == 0xa0;

		*end++ = no_break ? ' ' : *byte;
		byte += no_break;
	}
	*end = '\0';
	source->size = end - source->bytes;
}

static void start_parser(yaml_parser_t *parser, const struct policy_text *source)
{
	must_have(yaml_parser_initialize(parser) ? parser : NULL);
	yaml_parser_set_input_string(parser, source->bytes, source->size);
}

static bool report_syntax_error(struct policy_document *document, const yaml_parser_t *parser,
				const struct policy_text *source)
{
	const char *at = (const char *)source->bytes, *end = at + source->size, *hint = "";
	int line = (int)parser->problem_mark.line + 1;

	if (parser->error == YAML_READER_ERROR) {
		line = 1;
		for (size_t i = 0; i < parser->problem_offset && i < source->size; i++)
			line += at[i] == '\n';
		return policy_error(document, line, "this is not a text file: %s", parser->problem);
	}
	for (int i = 1; at && i < line; i++)
		at = (at = memchr(at, '\n', end - at)) ? at + 1 : NULL;
	if (at && at[strspn(at, " -")] == '\t')
		hint = "; indent with spaces, not tabs";
	else if (at && !strncmp(at, "```", 3))
		hint = "; remove the lines of backquotes";
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		return policy_error(document, line, "this is not YAML: %s, %s from line %zu%s",
				    parser->problem, parser->context, parser->context_mark.line + 1,
				    hint);
	return policy_error(document, line, "this is not YAML: %s%s",
			    parser->problem ? parser->problem : "out of memory", hint);
}

struct shape {
	int depth, anchors, roots;
};

static bool validate_event(struct policy_document *document, const yaml_event_t *event,
			   struct shape *shape)
{
	int line = (int)event->start_mark.line + 1;
	bool is_root = !shape->depth;

	switch (event->type) {
	case YAML_MAPPING_START_EVENT:
		shape->anchors += !!event->data.mapping_start.anchor;
		shape->depth++;
		break;
	case YAML_SEQUENCE_START_EVENT:
		shape->anchors += !!event->data.sequence_start.anchor;
		shape->depth++;
		break;
	case YAML_SCALAR_EVENT:
		shape->anchors += !!event->data.scalar.anchor;
		is_root &= event->data.scalar.length > 0;
		break;
	case YAML_MAPPING_END_EVENT:
	case YAML_SEQUENCE_END_EVENT:
		shape->depth--;
		return true;
	default:
		return true;
	}
	if (is_root && shape->roots++)
		return policy_error(document, line,
				    "a second document starts here; a policy is one");
	if (shape->depth > MAX_DEPTH)
		return policy_error(document, line, "this is nested over %d deep, the limit",
				    MAX_DEPTH);
	if (shape->anchors > MAX_ANCHORS)
		return policy_error(document, line, "there are over %d anchors, the limit",
				    MAX_ANCHORS);
	return true;
}

/* Event by event, which stops at once where loading the whole would take quadratic time. */
static void validate_shape(struct policy_document *document, const struct policy_text *source)
{
	struct shape shape = { 0 };
	yaml_parser_t parser;
	yaml_event_t event;

	start_parser(&parser, source);
	for (bool more = true; more;) {
		if (!yaml_parser_parse(&parser, &event)) {
			report_syntax_error(document, &parser, source);
			break;
		}
		more = event.type != YAML_STREAM_END_EVENT &&
		       validate_event(document, &event, &shape);
		yaml_event_delete(&event);
	}
	yaml_parser_delete(&parser);
}

/* Passes over empty documents, as after a header that ends with "---". */
static void load(struct policy_document *document, const struct policy_text *source)
{
	yaml_parser_t parser;
	yaml_node_t *root;

	start_parser(&parser, source);
	for (;;) {
		if (!yaml_parser_load(&parser, &document->yaml)) {
			report_syntax_error(document, &parser, source);
			break;
		}
		root = yaml_document_get_root_node(&document->yaml);
		if (!root || !node_is_empty(root))
			break;
		yaml_document_delete(&document->yaml);
	}
	yaml_parser_delete(&parser);
}

int document_open(struct policy_document *document, const char *path)
{
	struct policy_text source = { 0 };
	int error = read_source(path, &source);

	*document = (struct policy_document){ .path = path };
	if (!error) {
		recode_latin1(&source);
		make_spaces_plain(&source);
		validate_shape(document, &source);
	}
	if (!error && !document->errors)
		load(document, &source);
	free(source.bytes);
	return error ? error : document->errors ? -EINVAL : 0;
}

void document_close(struct policy_document *document)
{
	yaml_document_delete(&document->yaml);
}

yaml_node_t *document_node(struct policy_document *document, int index)
{
	return yaml_document_get_node(&document->yaml, index);
}

bool node_is_empty(const yaml_node_t *node)
{
	return node->type == YAML_SCALAR_NODE &&
	       node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	       (!node->data.scalar.length ||
		list_has("~ null Null NULL", " ", (const char *)node->data.scalar.value));
}
