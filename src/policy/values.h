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
struct policy_key {
	struct policy_document *document;
	const char *key;
	yaml_node_t *value;
};

struct members {
	struct policy_key list[MAX_KEYS];
	size_t count;
};

struct policy_key *expect_key(struct members *members, const char *key);

/* Say more about a key that is not expected; or return false. */
typedef bool key_explainer(struct policy_document *document, int line, const char *key,
			   const char *owner);

/* Fill in the values, and refuse other keys and repeated ones. explain may be NULL. */
void read_members(struct policy_document *document, yaml_node_t *mapping, const char *owner,
		  struct members *members, key_explainer *explain);

/* One member, before it is known what else to expect. */
struct policy_key peek_member(struct policy_document *document, yaml_node_t *mapping,
			      const char *key);

/* Each of these gives an absent value for a member that is not there. Text is kept in `texts`. */
const char *read_text_value(const struct policy_key *member, struct hash_map *texts);
const char *read_names(const struct policy_key *member,
		       struct hash_map *texts); /* as struct argument */
struct num read_count(const struct policy_key *member, int64_t high);
struct num read_duration(const struct policy_key *member, int64_t high_ns);
struct num read_share(const struct policy_key *member);
struct num read_switch(const struct policy_key *member);

/* The index of one of the words, which end with NULL. */
struct num read_choice(const struct policy_key *member, const char *const *words);

const char *keep_text(struct hash_map *texts, const char *text);

#endif
