/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The keys of a YAML mapping, and their values as people type them. A reader that finds a mistake
 * complains, and gives an absent value.
 */
#ifndef POLICY_VALUES_H
#define POLICY_VALUES_H

#include "policy/document.h"
#include "record/record.h"
#include "util/hash_map.h"

#define MAX_KEYS 16

/* A key that a mapping may have, and its value if it does. */
struct member {
	struct document *document;
	const char *key;
	yaml_node_t *value;
};

struct members {
	struct member list[MAX_KEYS];
	size_t count;
};

struct member *expect_key(struct members *members, const char *key);

/* Say more about a key that is not expected; or return false. */
typedef bool key_explainer(struct document *document, int line, const char *key, const char *owner);

/* Fill in the values, and refuse other keys and repeated ones. explain may be NULL. */
void read_members(struct document *document, yaml_node_t *mapping, const char *owner,
		  struct members *members, key_explainer *explain);

/* One member, before it is known what else to expect. */
struct member peek_member(struct document *document, yaml_node_t *mapping, const char *key);

/* Each of these gives an absent value for a member that is not there. Text is kept in `texts`. */
const char *read_text_value(const struct member *member, struct table *texts);
const char *read_names(const struct member *member, struct table *texts); /* as struct argument */
struct num read_count(const struct member *member, int64_t high);
struct num read_duration(const struct member *member, int64_t high_ns);
struct num read_share(const struct member *member);
struct num read_switch(const struct member *member);

/* The index of one of the words, which end with NULL. */
struct num read_choice(const struct member *member, const char *const *words);

const char *keep_text(struct table *texts, const char *text);

#endif
