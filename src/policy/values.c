// SPDX-License-Identifier: GPL-2.0-only
#include "policy/values.h"

#include <errno.h>
#include <string.h>

#include "util/nearest.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_VALUE 4096
#define MAX_NAMES 64
#define ABSENT ((struct num){ 0 })

#define REFUSE(member, ...) \
	(policy_error((member)->document, node_line((member)->value), __VA_ARGS__), ABSENT)

struct value {
	char text[MAX_VALUE + 1];
};

static const char *key_text(const yaml_node_t *key)
{
	if (key->type != YAML_SCALAR_NODE ||
	    memchr(key->data.scalar.value, 0, key->data.scalar.length))
		return "?";
	return (const char *)key->data.scalar.value;
}

struct policy_key *expect_key(struct members *members, const char *key)
{
	members->list[members->count].key = key;
	return &members->list[members->count++];
}

static void refuse_key(struct policy_document *document, int line, const char *key,
		       const char *owner, const struct members *members)
{
	struct nearest nearest = { .typed = key };
	char *keys = NULL;

	for (size_t i = 0; i < members->count; i++) {
		nearest_offer(&nearest, members->list[i].key);
		append(&keys, "%s%s", i ? ", " : "", members->list[i].key);
	}
	if (!strcmp(key, "<<"))
		policy_error(document, line, "merge keys (<<) are not read; write the keys out");
	else
		policy_error(document, line,
			     "%s has no key \"%.64s\"; did you mean %s? It takes: %s", owner, key,
			     nearest.best, keys);
	free(keys);
}

void read_members(struct policy_document *document, yaml_node_t *mapping, const char *owner,
		  struct members *members, key_explainer *explain)
{
	int lines[MAX_KEYS] = { 0 };

	for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
	     pair < mapping->data.mapping.pairs.top &&
	     pair - mapping->data.mapping.pairs.start <= MAX_KEYS;
	     pair++) {
		yaml_node_t *key = document_node(document, pair->key);
		size_t i = 0;

		while (i < members->count && strcmp(members->list[i].key, key_text(key)) != 0)
			i++;
		if (i == members->count) {
			if (!explain || !explain(document, node_line(key), key_text(key), owner))
				refuse_key(document, node_line(key), key_text(key), owner, members);
		} else if (lines[i]) {
			policy_error(document, node_line(key),
				     "duplicate key %s, first given on line %d; keep one",
				     key_text(key), lines[i]);
		} else {
			lines[i] = node_line(key);
			members->list[i].document = document;
			members->list[i].value = document_node(document, pair->value);
		}
	}
}

struct policy_key peek_member(struct policy_document *document, yaml_node_t *mapping,
			      const char *key)
{
	for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
	     pair < mapping->data.mapping.pairs.top &&
	     pair - mapping->data.mapping.pairs.start <= MAX_KEYS;
	     pair++)
		if (!strcmp(key_text(document_node(document, pair->key)), key))
			return (struct policy_key){ document, key,
						    document_node(document, pair->value) };
	return (struct policy_key){ document, key };
}

/* Trimmed, and with the spaces that come from pasting made plain. */
static bool read_scalar(const struct policy_key *member, struct value *value)
{
	const yaml_node_t *node = member->value;
	uint32_t code_point;
	size_t length = 0;
	int size;

	if (!node)
		return false;
	if (node->type != YAML_SCALAR_NODE)
		return policy_error(member->document, node_line(node),
				    "%s takes one value, not a list or a mapping", member->key);
	if (node->data.scalar.length > MAX_VALUE ||
	    memchr(node->data.scalar.value, 0, node->data.scalar.length))
		return policy_error(member->document, node_line(node),
				    "the value of %s is over %d bytes long, or holds a NUL",
				    member->key, MAX_VALUE);
	for (const char *at = (char *)node->data.scalar.value;
	     *at && (size = utf8_decode(at, &code_point)); at += size) {
		if (code_point == 0xa0 || code_point == 0x2009 || code_point == 0x202f ||
		    code_point == '\n' || code_point == '\t' || code_point == ' ') {
			if (length)
				value->text[length++] = ' ';
			continue;
		}
		if (code_point >= 0x2018 && code_point <= 0x201e)
			return policy_error(
				member->document, node_line(node),
				"the value of %s has typographic quotes; use \" or none",
				member->key);
		memcpy(value->text + length, at, size);
		length += size;
	}
	while (length && value->text[length - 1] == ' ')
		length--;
	value->text[length] = '\0';
	if (!length || node_is_empty(node))
		return policy_error(member->document, node_line(node), "%s needs a value",
				    member->key);
	return true;
}

const char *keep_text(struct hash_map *texts, const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(hash_map_get(texts, text, size, size, NULL), text, size);
}

const char *read_text_value(const struct policy_key *member, struct hash_map *texts)
{
	struct value value;

	return read_scalar(member, &value) ? keep_text(texts, value.text) : NULL;
}

const char *read_names(const struct policy_key *member, struct hash_map *texts)
{
	const yaml_node_t *node = member->value;
	char *names = xstrdup(""), *rest, *name;
	struct value value;
	const char *kept;

	if (node && node->type == YAML_SEQUENCE_NODE) {
		const yaml_node_item_t *item = node->data.sequence.items.start;

		if (node->data.sequence.items.top - item > MAX_NAMES)
			policy_error(member->document, node_line(node), "%s takes at most %d names",
				     member->key, MAX_NAMES);
		else
			for (; item < node->data.sequence.items.top; item++)
				if (read_scalar(
					    &(struct policy_key){
						    member->document, member->key,
						    document_node(member->document, *item) },
					    &value))
					append(&names, "%.64s\n", value.text);
	} else if (read_scalar(member, &value)) {
		for (rest = value.text; (name = strsep(&rest, ", "));)
			if (*name)
				append(&names, "%.64s\n", name);
	}
	kept = node ? keep_text(texts, names) : NULL;
	free(names);
	return kept;
}

struct num read_count(const struct policy_key *member, int64_t high)
{
	struct value value;
	int64_t count;
	int error;

	if (!read_scalar(member, &value))
		return ABSENT;
	error = parse_count(value.text, high, &count);
	if (error == -ERANGE)
		return REFUSE(member, "%s: %.64s is out of range; give 0 to %s", member->key,
			      value.text, show_count(high).text);
	if (error)
		return REFUSE(member, "%s: %.64s is not a whole number; write it like 1000",
			      member->key, value.text);
	return NUM(count);
}

static struct num refuse_duration(const struct policy_key *member, const char *text)
{
	static const char *const units[] = { "ms", "s", "us", "ns", "min", "h" };
	int digits = (int)strspn(text, "0123456789.");
	struct nearest nearest = { .typed = text + digits + strspn(text + digits, " ") };

	if (digits && digits < 32 && !*nearest.typed)
		return REFUSE(member, "%s: %s has no unit; write it like %sus, %sms or %ss",
			      member->key, text, text, text, text);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		nearest_offer(&nearest, units[i]);
	if (digits && !strpbrk(nearest.typed, "0123456789"))
		return REFUSE(
			member,
			"%s: there is no unit \"%.64s\"; did you mean %s? Choose from: ns, us, ms, s, min, h",
			member->key, nearest.typed, nearest.best);
	return REFUSE(member, "%s: %.64s is not a time; write it like 50us, 20ms or 1.5s",
		      member->key, text);
}

struct num read_duration(const struct policy_key *member, int64_t high_ns)
{
	struct value value;
	int64_t ns = 0;
	int error;

	if (!read_scalar(member, &value))
		return ABSENT;
	error = strcmp(value.text, "0") ? parse_duration(value.text, &ns) : 0;
	if (error == -ERANGE || ns > high_ns || *value.text == '-')
		return REFUSE(member, "%s: %.64s is out of range; give 0 to %s", member->key,
			      value.text, show_duration(high_ns).text);
	return error ? refuse_duration(member, value.text) : NUM(ns);
}

struct num read_share(const struct policy_key *member)
{
	struct value value;
	int64_t share;
	int error;

	if (!read_scalar(member, &value))
		return ABSENT;
	error = parse_share(value.text, &share);
	if (error)
		return REFUSE(
			member, "%s: %.64s is %s; give 0 to 1, or 0%% to 100%%, like 0.8 or 80%%",
			member->key, value.text, error == -ERANGE ? "out of range" : "not a share");
	return NUM(share);
}

struct num read_switch(const struct policy_key *member)
{
	struct value value;
	bool on;

	if (!read_scalar(member, &value))
		return ABSENT;
	return parse_switch(value.text, &on)
		       ? read_choice(member, (const char *[]){ "off", "on", NULL })
		       : NUM(on);
}

struct num read_choice(const struct policy_key *member, const char *const *words)
{
	struct value value;
	struct nearest nearest = { .typed = value.text };
	char *choices = NULL;
	size_t count = 0;

	if (!read_scalar(member, &value))
		return ABSENT;
	for (; words[count]; count++) {
		if (!strcasecmp(words[count], value.text))
			return NUM(count);
		nearest_offer(&nearest, words[count]);
	}
	for (size_t i = 0; i < count && count <= 8; i++)
		append(&choices, "%s%s", i ? ", " : "Choose from: ", words[i]);
	policy_error(member->document, node_line(member->value),
		     "unknown %s \"%.64s\"; did you mean %s? %s", member->key, value.text,
		     nearest.best, choices ? choices : "slowpath check --list-rules has them all");
	free(choices);
	return ABSENT;
}
