// SPDX-License-Identifier: GPL-2.0-only
#include "policy/entries.h"

#include <net/if.h>
#include <string.h>

#include "host/cgroups.h"
#include "rules/rule.h"
#include "util/text.h"

#define MAX_RULES 64
#define MAX_COUNT INT64_C(1000000000000)
#define MAX_DURATION_NS (NSEC_PER_SEC * 86400 * 36500)
#define MAX_QUEUE 65535

struct selector_members {
	const struct policy_key *comm, *cgroup, *interface, *queue, *unit, *container;
};

static struct selector_members expect_selector(struct members *members, unsigned int keys)
{
	static const struct policy_key absent;
	struct selector_members found = { &absent, &absent, &absent, &absent, &absent, &absent };

	if (keys & BY_PROCESS) {
		found.comm = expect_key(members, "comm");
		found.cgroup = expect_key(members, "cgroup");
		found.unit = expect_key(members, "unit");
		found.container = expect_key(members, "container");
	}
	if (keys & BY_QUEUE) {
		found.interface = expect_key(members, "interface");
		found.queue = expect_key(members, "queue");
	}
	return found;
}

static struct selector read_selector(const struct selector_members *members, struct hash_map *texts)
{
	struct selector selector = {
		.comm = read_text_value(members->comm, texts),
		.cgroup = read_text_value(members->cgroup, texts),
		.interface = read_text_value(members->interface, texts),
		.queue = read_count(members->queue, MAX_QUEUE),
		.unit = read_text_value(members->unit, texts),
		.container = read_text_value(members->container, texts),
	};

	if (selector.cgroup) {
		char *path = cgroup_normal_path(selector.cgroup);

		selector.cgroup = keep_text(texts, path);
		free(path);
	}
	if (selector.interface &&
	    (strlen(selector.interface) >= IFNAMSIZ || strpbrk(selector.interface, " /:")))
		policy_error(
			members->interface->document, node_line(members->interface->value),
			"interface: \"%.64s\" is not a device's name; give one, as ip link shows it",
			selector.interface);
	if (selector.queue.known && !members->interface->value)
		policy_error(members->queue->document, node_line(members->queue->value),
			     "queue needs an interface beside it");
	return selector;
}

static bool explain_misplaced(struct policy_document *document, int line, const char *key,
			      const char *owner)
{
	struct text512 owners = { "" };

	for (const struct rule *const *rule = rules; *rule; rule++)
		for (size_t i = 0; i < MAX_PARAMETERS; i++)
			if (same_text((*rule)->parameters[i].key, key))
				owners = format_text("%s%s%s", owners.text,
						     *owners.text ? ", " : "", (*rule)->name);
	if (*owners.text)
		return !policy_error(document, line, "%s has no key \"%s\"; that belongs to %s",
				     owner, key, owners.text);
	if (list_has("comm cgroup unit container", " ", key))
		return !policy_error(document, line,
				     "%s is not about any one process, so it takes no %s", owner,
				     key);
	if (!strcmp(key, "interface") || !strcmp(key, "queue"))
		return !policy_error(document, line,
				     "%s is not about the network, so it takes no %s", owner, key);
	return false;
}

static const struct rule *read_rule(struct policy_document *document, yaml_node_t *entry)
{
	struct policy_key member = peek_member(document, entry, "rule");
	const char *names[MAX_RULES + 1] = { 0 };
	struct num index;

	if (!member.value) {
		const yaml_node_pair_t *pair = entry->data.mapping.pairs.start;
		const yaml_node_t *key = pair < entry->data.mapping.pairs.top
						 ? document_node(document, pair->key)
						 : NULL;

		policy_error(
			document, node_line(entry),
			"this entry starts with \"%.64s\" and has no key rule; write it like \"- rule: vdso-fallbacks\"",
			key && key->type == YAML_SCALAR_NODE ? (char *)key->data.scalar.value : "");
		return NULL;
	}
	for (size_t i = 0; i < MAX_RULES && rules[i]; i++)
		names[i] = rules[i]->name;
	index = read_choice(&member, names);
	return index.known ? rules[index.value] : NULL;
}

static void read_argument(const struct policy_key *member, enum parameter_kind kind,
			  struct argument *argument, struct hash_map *texts)
{
	if (kind == PARAMETER_NAMES)
		argument->names = read_names(member, texts);
	else if (kind == PARAMETER_SHARE)
		argument->number = read_share(member);
	else if (kind == PARAMETER_DURATION)
		argument->number = read_duration(member, MAX_DURATION_NS);
	else
		argument->number = read_count(member, MAX_COUNT);
}

static enum severity read_severity(const struct policy_key *member)
{
	static const char *const words[] = { "fail", "warn", "off", NULL };
	const yaml_node_t *node = member->value;
	const char *text =
		node && node->type == YAML_SCALAR_NODE ? (char *)node->data.scalar.value : "";

	if (!strcasecmp(text, "warning"))
		return SEVERITY_WARN;
	/* A YAML 1.1 program that rewrites the file takes off for a boolean. */
	if (!strcasecmp(text, "false"))
		return SEVERITY_OFF;
	return (enum severity)read_choice(member, words).value;
}

static void refuse_contradiction(struct policy_document *document, const struct policy *policy,
				 const struct policy_entry *entry)
{
	hash_map_for_each(struct policy_entry, other, &policy->entries)
		if (other->rule == entry->rule &&
		    (other->severity == SEVERITY_OFF) != (entry->severity == SEVERITY_OFF) &&
		    selector_within(&other->selector, &entry->selector) &&
		    selector_within(&entry->selector, &other->selector))
			policy_error(
				document, entry->line,
				"this entry and that on line %d have %s both on and off; keep one",
				other->line, entry->rule->name);
}

void read_rule_entry(struct policy_document *document, yaml_node_t *node, struct policy *policy)
{
	const struct rule *rule = read_rule(document, node);
	struct policy_key *severity, *arguments;
	struct selector_members selector;
	struct members members = { 0 };
	int errors = document->errors;
	struct policy_entry entry;

	if (!rule)
		return;
	expect_key(&members, "rule");
	severity = expect_key(&members, "severity");
	selector = expect_selector(&members, rule->selectors);
	arguments = members.list + members.count;
	for (size_t i = 0; i < MAX_PARAMETERS && rule->parameters[i].key; i++)
		expect_key(&members, rule->parameters[i].key);
	read_members(document, node, rule->name, &members, explain_misplaced);

	entry = built_in_entry(rule);
	entry.line = node_line(node);
	entry.severity = read_severity(severity);
	entry.selector = read_selector(&selector, &policy->texts);
	for (size_t i = 0; i < MAX_PARAMETERS; i++) {
		const struct parameter *parameter = &rule->parameters[i];

		if (arguments[i].value)
			read_argument(&arguments[i], parameter->kind, &entry.arguments[i],
				      &policy->texts);
		else if (parameter->required && entry.severity != SEVERITY_OFF &&
			 document->errors == errors)
			policy_error(document, entry.line, "%s needs the key %s: %s", rule->name,
				     parameter->key, parameter->help);
	}
	if (document->errors == errors)
		refuse_contradiction(document, policy, &entry);
	*(struct policy_entry *)hash_map_append(&policy->entries, sizeof(entry)) = entry;
}

static const struct tune_mode *read_mode(const struct policy_key *member)
{
	const char *names[MAX_KEYS + 1] = { 0 };
	struct num index;

	for (size_t i = 0; i < MAX_KEYS && tune_modes[i].name; i++)
		names[i] = tune_modes[i].name;
	index = read_choice(member, names);
	return index.known ? &tune_modes[index.value] : NULL;
}

static struct num read_tunable(const struct policy_key *member, const struct tunable_spec *spec)
{
	if (spec->kind == TUNABLE_SWITCH)
		return read_switch(member);
	return spec->kind == TUNABLE_DURATION ? read_duration(member, spec->max)
					      : read_count(member, spec->max);
}

static void validate_tuning(struct policy_document *document, int line, const struct tuning *tuning)
{
	bool sets_queue = false, sets_any = false;
	struct num values[TUNABLES];

	for (enum tunable i = 0; i < TUNABLES; i++) {
		values[i] = tuning_value(tuning, i);
		sets_any |= values[i].known;
		sets_queue |= values[i].known && i < FIRST_EPOLL_TUNABLE;
	}
	if (!sets_any)
		policy_error(document, line,
			     "this entry sets nothing; add a mode, such as \"mode: suspend\"");
	else if (sets_queue && !tuning->interface)
		policy_error(document, line,
			     "this entry needs the key interface, to say whose queues it sets");
	else if (tuning_flaw(values))
		policy_error(document, line, "these settings cannot work: %s", tuning_flaw(values));
}

void read_tuning(struct policy_document *document, yaml_node_t *entry, struct policy *policy)
{
	struct tuning *tuning = hash_map_append(&policy->tunings, sizeof(*tuning));
	struct members members = { 0 };
	struct selector_members keys = expect_selector(&members, BY_PROCESS | BY_QUEUE);
	struct policy_key *mode = expect_key(&members, "mode");
	int errors = document->errors;
	struct selector selector;

	for (enum tunable i = 0; i < TUNABLES; i++)
		expect_key(&members, tunables[i].key);
	read_members(document, entry, "a tune entry", &members, NULL);
	selector = read_selector(&keys, &policy->texts);
	*tuning = (struct tuning){ .interface = selector.interface,
				   .queue = selector.queue,
				   .processes = { .comm = selector.comm,
						  .cgroup = selector.cgroup,
						  .unit = selector.unit,
						  .container = selector.container },
				   .mode = read_mode(mode) };
	for (enum tunable i = 0; i < TUNABLES; i++)
		tuning->overrides[i] = read_tunable(mode + 1 + i, &tunables[i]);
	if (document->errors == errors)
		validate_tuning(document, node_line(entry), tuning);
}
