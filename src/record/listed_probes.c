// SPDX-License-Identifier: GPL-2.0-only
#include "record/listed_probes.h"

#include <json-c/json.h>
#include <string.h>

static const char *text_member(struct json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name));
}

/* A recording may hold any JSON value where an object belongs. */
static const struct lh_entry *next_member(struct json_object *object, const struct lh_entry *after)
{
	if (after)
		return lh_entry_next(after);
	return json_object_is_type(object, json_type_object)
		       ? lh_table_head(json_object_get_object(object))
		       : NULL;
}

bool next_listed_probe(const struct header *header, struct listed_probe *probe)
{
	const struct lh_entry *next = next_member(header->probes, probe->position);

	if (!next)
		return false;
	*probe = (struct listed_probe){
		.name = lh_entry_k(next),
		.attach = text_member(lh_entry_v(next), "attach"),
		.optional = json_object_get_boolean(
			json_object_object_get(lh_entry_v(next), "optional")),
		.position = next,
	};
	return true;
}

bool next_listed_signal(const struct listed_probe *probe, struct listed_signal *signal)
{
	const struct lh_entry *next = next_member(
		json_object_object_get(lh_entry_v(probe->position), "signals"), signal->position);

	if (next)
		*signal = (struct listed_signal){ lh_entry_k(next),
						  json_object_get_string(lh_entry_v(next)), next };
	return next;
}

static const char *list_item(const struct listed_probe *probe, const char *name, size_t index)
{
	struct json_object *list = json_object_object_get(lh_entry_v(probe->position), name);

	if (!json_object_is_type(list, json_type_array) || index >= json_object_array_length(list))
		return NULL;
	return json_object_get_string(json_object_array_get_idx(list, index)) ?: "";
}

const char *listed_limit(const struct listed_probe *probe, size_t index)
{
	return list_item(probe, "limits", index);
}

const char *listed_refusal(const struct listed_probe *probe, size_t index)
{
	return list_item(probe, "refused", index);
}

bool header_lists_probe(const struct header *header, const char *probe)
{
	return json_object_object_get(header->probes, probe);
}

bool header_attached_probe(const struct header *header, const char *probe)
{
	struct json_object *description = json_object_object_get(header->probes, probe);

	return description && !same_text(text_member(description, "attach"), SIGNAL_MISSING);
}

struct text512 probe_of_signal(const char *signal)
{
	return format_text("%.*s", (int)strcspn(signal, "."), signal);
}

static const char *listed_mechanism(const struct header *header, const char *signal)
{
	struct json_object *probe =
		json_object_object_get(header->probes, probe_of_signal(signal).text);
	const char *dot = strchrnul(signal, '.');

	return text_member(json_object_object_get(probe, "signals"), dot + !!*dot);
}

const char *header_signal(const struct header *header, const char *signal)
{
	if (!header_lists_probe(header, probe_of_signal(signal).text))
		return NULL;
	return listed_mechanism(header, signal) ?: SIGNAL_MISSING;
}

bool header_lacks(const struct header *header, const char *signal)
{
	return same_text(listed_mechanism(header, signal), SIGNAL_MISSING);
}
