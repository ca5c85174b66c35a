// SPDX-License-Identifier: GPL-2.0-only
#include "policy/guard.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define UNIT_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:-_.\\@"

struct callers {
	const char *names[MAX_GUARD_CALLERS];
	size_t count;
};

static bool is_unit(const char *name)
{
	return (!fnmatch("?*.service", name, 0) || !fnmatch("?*.scope", name, 0)) &&
	       !name[strspn(name, UNIT_CHARACTERS)] && strlen(name) < GUARD_NAME_SIZE;
}

/* What is wrong with a name, or NULL. */
static const char *flaw_of(const char *name)
{
	if (strpbrk(name, "*?"))
		return "is a pattern; name each executable or unit";
	if (*name == '/' && (!fnmatch("*.service", name, 0) && !strchr(name, ' ')))
		return "is a unit's file; give the unit's name alone, like chrony.service";
	if (*name == '/')
		return strstr(name, " /") || strstr(name, " -") || !fnmatch("* *.service", name, 0)
			       ? "is not one path; leave out arguments, and put commas between names"
			       : NULL;
	if (!fnmatch("*@.service", name, 0))
		return "is a template; name an instance, like ptp4l@eth0.service";
	if (list_has("none nobody no false off", " ", name))
		return "is not a program; write [] to allow nobody";
	if (!is_unit(name))
		return "is neither an absolute path nor a unit, and any process can take a name; write it like /usr/sbin/chronyd or chrony.service";
	return NULL;
}

static void add_caller(const struct policy_key *member, const char *name, struct callers *callers)
{
	int line = node_line(member->value);

	for (size_t i = 0; i < callers->count; i++)
		if (!strcmp(callers->names[i], name))
			return;
	if (flaw_of(name))
		policy_error(member->document, line, "%s: \"%.200s\" %s", member->key, name,
			     flaw_of(name));
	else if (callers->count == MAX_GUARD_CALLERS)
		policy_error(member->document, line, "%s takes at most %d names", member->key,
			     MAX_GUARD_CALLERS);
	else
		callers->names[callers->count++] = name;
}

/* One value may hold several names, with commas between them. */
static void read_value(const struct policy_key *member, struct callers *callers,
		       struct hash_map *texts)
{
	const char *rest = read_text_value(member, texts);
	int errors = member->document->errors;

	if (rest && !rest[strspn(rest, ", ")])
		policy_error(member->document, node_line(member->value), "%s needs a name",
			     member->key);
	for (char *name; member->document->errors == errors && (name = next_caller(&rest));
	     free(name)) {
		char *start = name + strspn(name, " "), *end = start + strlen(start);

		while (end > start && end[-1] == ' ')
			*--end = '\0';
		if (*start)
			add_caller(member, keep_text(texts, start), callers);
	}
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *join(const struct policy_key *member, struct callers *callers,
			struct hash_map *texts)
{
	char *list = xstrdup("");
	const char *kept;

	qsort((void *)callers->names, callers->count, sizeof(*callers->names), by_text);
	for (size_t i = 0; i < callers->count; i++)
		append(&list, "%s%s", i ? "," : "", callers->names[i]);
	if (strlen(list) >= GUARD_LIST_SIZE)
		policy_error(member->document, node_line(member->value),
			     "the names of %s come to over %d bytes, the limit", member->key,
			     GUARD_LIST_SIZE - 1);
	kept = keep_text(texts, list);
	free(list);
	return kept;
}

static const char *read_callers(const struct policy_key *member, struct hash_map *texts)
{
	struct policy_document *document = member->document;
	const yaml_node_t *node = member->value;
	struct callers callers = { 0 };

	if (!node)
		return NULL;
	if (node->type == YAML_SEQUENCE_NODE)
		for (const yaml_node_item_t *item = node->data.sequence.items.start;
		     item < node->data.sequence.items.top; item++)
			read_value(&(struct policy_key){ document, member->key,
							 document_node(document, *item) },
				   &callers, texts);
	else if (node_is_empty(node))
		policy_error(
			document, node_line(node),
			"%s has no value; write [] to allow nobody, or leave the key out to allow anyone",
			member->key);
	else if (node->type == YAML_MAPPING_NODE)
		policy_error(document, node_line(node),
			     "%s is a list; write it like [/usr/sbin/chronyd, chrony.service]",
			     member->key);
	else
		read_value(member, &callers, texts);
	return join(member, &callers, texts);
}

void read_guard(const struct policy_key *section, struct policy *policy)
{
	struct members members = { 0 };
	yaml_node_t *node = section->value;

	if (!node)
		return;
	if (node->type != YAML_MAPPING_NODE ||
	    node->data.mapping.pairs.start == node->data.mapping.pairs.top) {
		policy_error(
			section->document, node_line(node),
			"guard needs step_by, steer_by or switch_by, indented below it, like \"step_by: [chrony.service]\"");
		return;
	}
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++)
		expect_key(&members, guard_actions[action].key);
	read_members(section->document, node, "guard", &members, NULL);
	for (enum guard_action action = 0; action < GUARD_ACTIONS; action++)
		policy->guard.callers[action] = read_callers(&members.list[action], &policy->texts);
}
