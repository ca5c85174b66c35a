// SPDX-License-Identifier: GPL-2.0-only
#include "record/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* What is replaced is bounded by the probes' own maps; what is restated piles up in between. */
#define MAX_RECORDS_TO_ADD_RESTATED 32768

/* The values of these fields, from the heap. Text goes with its length, as it can hold anything. */
static char *identity_of(const struct record *record, const char *names)
{
	char *identity = xalloc(1);

	for (size_t i = 0; i < record->type->field_count; i++) {
		const struct field *field = &record->type->fields[i];
		const char *const *text = field_in(record, field);
		const struct num *number = field_in(record, field);

		if (!list_has(names, " ", field->name))
			continue;
		if (field->kind == FIELD_TEXT && *text && **text)
			append(&identity, "%s=%zu:%s ", field->name, strlen(*text), *text);
		else if (field->kind != FIELD_TEXT && number->known)
			append(&identity, "%s=%" PRId64 " ", field->name, number->value);
	}
	return identity;
}

static struct record **slot_for(struct host_state *state, const struct record_type *type,
				const struct record *record)
{
	char *identity = identity_of(record, type->identity);
	struct record **slot = hash_map_get_named(&state->records, sizeof(void *), NULL, "%s %s",
						  type->name, identity);

	free(identity);
	return slot;
}

static void forget(struct host_state *state, struct record **slot)
{
	record_free(*slot);
	hash_map_remove(&state->records, slot);
}

static void amend(struct host_state *state, const struct record *change)
{
	const struct record_type *type = change->type->amends;
	struct record **slot = slot_for(state, type, change);
	struct record *amended = xalloc(type->size);

	if (*slot)
		memcpy(amended, *slot, type->size);
	*amended = (struct record){ type, change->time_ns, change->wall_ns };
	change->type->amend(amended, change);
	record_keep(slot, amended);
	free(amended);
}

void state_apply(struct host_state *state, const struct record *record)
{
	const struct record_type *type = record->type;
	struct record **slot;

	if (type->amends)
		amend(state, record);
	if (!type->lasts)
		return;
	slot = slot_for(state, type, record);
	if (record_number(record, "removed").value) {
		forget(state, slot);
	} else if (state->limit && hash_map_size(&state->records) > state->limit) {
		forget(state, slot);
		state->left_out++;
	} else if (type->lasts == UNTIL_REPLACED) {
		record_keep(slot, record);
	} else {
		/* To the end, so that the records of one scan stay together. */
		forget(state, slot);
		if (hash_map_size(&state->records) < MAX_RECORDS_TO_ADD_RESTATED)
			record_keep(slot_for(state, type, record), record);
	}
}

const void *state_follow(struct host_state *state, const struct record_type *type,
			 const struct record *record)
{
	struct record **slot;

	if (record->type != type && record->type->amends != type)
		return NULL;
	state_apply(state, record);
	slot = slot_for(state, type, record);
	if (*slot)
		return *slot;
	forget(state, slot);
	return NULL;
}

void state_expire(struct host_state *state, int64_t since_ns)
{
	hash_map_for_each(struct record *, slot, &state->records)
		if ((*slot)->type->lasts == UNTIL_RESTATED && (*slot)->time_ns < since_ns)
			forget(state, slot);
}

void state_release(struct host_state *state)
{
	hash_map_clear(&state->records, record_free_at);
}
