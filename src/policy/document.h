/* SPDX-License-Identifier: GPL-2.0-only */
/* A policy file as a tree of YAML nodes, and messages that point into it. */
#ifndef POLICY_DOCUMENT_H
#define POLICY_DOCUMENT_H

#include <yaml.h>

#include "util/base.h"

struct policy_document {
	const char *path;
	yaml_document_t yaml;
	int errors;
};

/* Returns 0 or a negative errno, already reported. */
int document_open(struct policy_document *document, const char *path);
void document_close(struct policy_document *document);

yaml_node_t *document_node(struct policy_document *document, int index);

static inline int node_line(const yaml_node_t *node)
{
	return node ? (int)node->start_mark.line + 1 : 1;
}

/* Whether nothing was written, as after "rules:". */
bool node_is_empty(const yaml_node_t *node);

/* Report a mistake as "FILE:LINE: ...", and count it. Returns false. */
PRINTF(3, 4) bool policy_error(struct policy_document *document, int line, const char *format, ...);

#endif
