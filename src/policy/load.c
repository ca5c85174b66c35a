// SPDX-License-Identifier: GPL-2.0-only
#include "policy/load.h"

#include <inttypes.h>
#include <string.h>

#include "policy/entries.h"
#include "policy/guard.h"
#include "probes/probe.h"
#include "record/listed_probes.h"
#include "rules/rule.h"
#include "util/text.h"

#define POLICY_VERSION 1
#define MAX_ENTRIES 1000

typedef void entry_reader(struct policy_document *document, yaml_node_t *entry,
			  struct policy *policy);

static void read_list(const struct policy_key *member, const char *example, entry_reader *read,
		      struct policy *policy)
{
	struct policy_document *document = member->document;
	const yaml_node_t *list = member->value;

	if (!list || node_is_empty(list))
		return;
	if (list->type != YAML_SEQUENCE_NODE) {
		policy_error(document, node_line(list),
			     "%s is a list; start each entry like \"- %s\"", member->key, example);
		return;
	}
	if (list->data.sequence.items.top - list->data.sequence.items.start > MAX_ENTRIES) {
		policy_error(document, node_line(list), "%s has over %d entries, the limit",
			     member->key, MAX_ENTRIES);
		return;
	}
	for (yaml_node_item_t *item = list->data.sequence.items.start;
	     item < list->data.sequence.items.top; item++) {
		yaml_node_t *entry = document_node(document, *item);

		if (entry->type == YAML_MAPPING_NODE)
			read(document, entry, policy);
		else
			policy_error(document, node_line(entry),
				     "an entry of %s has keys and values; write it like \"- %s\"",
				     member->key, example);
	}
}

static bool is_off(const struct policy_key *member)
{
	struct num on = read_switch(member);

	return on.known && !on.value;
}

/* A later version may have keys that this one would call misspelt. */
static bool is_readable(struct policy_document *document, yaml_node_t *root)
{
	struct policy_key member = peek_member(document, root, "version");
	struct num version = read_count(&member, INT32_MAX);

	if (version.known && version.value != POLICY_VERSION)
		return policy_error(document, node_line(member.value),
				    "this is a policy of version %" PRId64
				    ", and this slowpath reads version %d",
				    version.value, POLICY_VERSION);
	return true;
}

static void read_policy(struct policy_document *document, struct policy *policy)
{
	yaml_node_t *root = yaml_document_get_root_node(&document->yaml);
	struct members members = { 0 };
	const struct policy_key *version = expect_key(&members, "version");
	const struct policy_key *entries = expect_key(&members, "rules");
	const struct policy_key *tunings = expect_key(&members, "tune");
	const struct policy_key *guard = expect_key(&members, "guard");
	const struct policy_key *defaults = expect_key(&members, "defaults");
	const struct policy_key *promises = expect_key(&members, "promises");

	if (!root || root->type != YAML_MAPPING_NODE) {
		policy_error(document, node_line(root),
			     "%s; a policy starts with \"version: 1\", and then has \"rules:\"",
			     root ? "this is not a policy" : "the file is empty");
		return;
	}
	if (!is_readable(document, root))
		return;
	read_members(document, root, "a policy", &members, NULL);
	if (!version->value && !document->errors)
		policy_error(document, node_line(root),
			     "the key version is missing; start with \"version: 1\"");
	policy->without_defaults = is_off(defaults);
	policy->without_promises = is_off(promises);
	read_list(entries, "rule: vdso-fallbacks", read_rule_entry, policy);
	read_list(tunings, "interface: eth0", read_tuning, policy);
	read_guard(guard, policy);
	hash_map_for_each(struct policy_entry, entry, &policy->entries)
		if (entry->rule == &guard_in_force_rule && entry->severity != SEVERITY_OFF &&
		    !guard->value)
			policy_error(document, entry->line,
				     "guard-in-force needs a guard section to compare with");
	hash_map_for_each(struct policy_entry, entry, &policy->entries)
		if (entry->rule == &tune_drift_rule && entry->severity != SEVERITY_OFF &&
		    !hash_map_size(&policy->tunings))
			policy_error(document, entry->line,
				     "tune-drift needs a tune section to compare with");
}

struct policy *policy_load(const char *path)
{
	struct policy_document document;
	struct policy *policy;

	if (document_open(&document, path))
		return NULL;
	policy = xalloc(sizeof(*policy));
	policy->path = xstrdup(path);
	read_policy(&document, policy);
	document_close(&document);
	if (!document.errors)
		return policy;
	policy_free(policy);
	return NULL;
}

void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	hash_map_clear(&policy->entries, NULL);
	hash_map_clear(&policy->tunings, NULL);
	hash_map_clear(&policy->texts, NULL);
	free(policy->path);
	free(policy);
}

static bool needs(const struct policy *policy, const char *probe)
{
	hash_map_for_each(struct policy_entry, entry, &policy->entries)
		if (entry->severity != SEVERITY_OFF && entry->rule->signal &&
		    !strcmp(probe_of_signal(entry->rule->signal).text, probe))
			return true;
	return false;
}

char *policy_probes(const struct policy *policy)
{
	char *names = NULL;

	for (const struct probe *const *probe = probes; *probe; probe++)
		if ((*probe)->by_default || needs(policy, (*probe)->name))
			append(&names, "%s%s", names ? "," : "", (*probe)->name);
	return names;
}
