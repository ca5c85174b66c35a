// SPDX-License-Identifier: GPL-2.0-only
/* Every name in the probes' tables, against both builds of the BPF object. */
#include "unit.h"

#include <string.h>

#include "probes/base.h"
#include "probes/image.h"
#include "util/text.h"

/* Every run creates these, so a map that one probe uses must be named for it instead. */
#define SHARED_MAPS                                                                         \
	"events cgroup_names recovered_misses enter_handlers exit_handlers .rodata.config " \
	".data.shared .bss.family"

/* find_program() and find_map() end the test with the name that is wrong. */
static void check_hooks(struct bpf_object *object, const struct hook *hooks)
{
	for (const struct hook *hook = hooks; hook && hook->program; hook++) {
		find_program(object, hook->program);
		for (const unsigned short *number = hook->syscalls; number && *number; number++)
			assert_true(*number < MAX_SYSCALLS);
	}
}

static void check_signals(struct bpf_object *object, const struct probe *probe)
{
	assert_in_range(probe->signal_count, 1, MAX_SIGNALS);
	for (size_t i = 0; i < probe->signal_count; i++) {
		assert_non_null(probe->signals[i].name);
		for (size_t j = 0; j < MAX_SOURCES; j++)
			check_hooks(object, probe->signals[i].sources[j].hooks);
	}
}

static void hooks_name_programs(void **state)
{
	for (const struct probe *const *probe = probes; *probe; probe++)
		check_signals(*state, *probe);
	check_signals(*state, base_probe_for(&(struct session_options){ .scope.pid_count = 1 }));
}

static void each_probe_has_a_data_section(void **state)
{
	for (const struct probe *const *probe = probes; *probe; probe++) {
		struct bpf_map *map =
			find_map(*state, format_text(".data.%s", (*probe)->name).text);

		assert_true(bpf_map__value_size(map) >= sizeof(struct losses));
		assert_ptr_equal(map_owner(map), *probe);
	}
}

static bool holds_unplaced_variables(const struct bpf_map *map)
{
	const char *name = bpf_map__name(map), *section = strchr(name, '.');

	return section && (list_has(".bss .data .rodata", " ", section) ||
			   strstr(name, ".rodata.str") || strstr(name, ".rodata.cst"));
}

static void each_map_is_a_probes_or_shared(void **state)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, *state)
		if (!map_owner(map) && !holds_unplaced_variables(map) &&
		    !list_has(SHARED_MAPS, " ", bpf_map__name(map)))
			assert_string_equal(bpf_map__name(map),
					    "a name that begins with a probe's");
}

static void events_tell_the_probes_apart(void **state)
{
	for (const struct probe *const *probe = probes; *probe; probe++)
		for (const struct probe *const *other = probe + 1; *other; other++)
			assert_true(strncmp((*probe)->name, (*other)->name,
					    sizeof(((struct event_header *)NULL)->probe)));
}

static int open_typed(void **state)
{
	*state = open_image(true, NULL);
	return 0;
}

static int open_raw(void **state)
{
	*state = open_image(false, NULL);
	return 0;
}

static int close_object(void **state)
{
	bpf_object__close(*state);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hooks_name_programs),
		cmocka_unit_test(each_probe_has_a_data_section),
		cmocka_unit_test(each_map_is_a_probes_or_shared),
		cmocka_unit_test(events_tell_the_probes_apart),
	};

	return cmocka_run_group_tests(tests, open_typed, close_object) +
	       cmocka_run_group_tests(tests, open_raw, close_object);
}
