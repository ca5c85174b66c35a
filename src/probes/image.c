// SPDX-License-Identifier: GPL-2.0-only
#include "probes/image.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/embedded.h"

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && getenv("SLOWPATH_DEBUG") ? vfprintf(stderr, format, args)
								 : 0;
}

void silence_libbpf(void)
{
	libbpf_set_print(print_libbpf);
}

/* Fatal, since a caller would take a map that is not there for one that is empty. */
__attribute__((noreturn)) static void exit_on_bad_build(struct text512 fault)
{
	log_divert(NULL);
	log_error("%s; this is a bug in slowpath", fault.text);
	exit(EXIT_CANNOT_RUN);
}

struct bpf_object *open_image(bool typed, const char *btf_path)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "slowpath",
		    .btf_custom_path = btf_path);
	const char *start = typed ? bpf_typed : bpf_raw, *end = typed ? bpf_typed_end : bpf_raw_end;
	struct bpf_program *program;
	struct bpf_object *object;

	object = bpf_object__open_mem(start, end - start, &options);
	if (!object && errno != ENOMEM)
		exit_on_bad_build(format_text(
			"libbpf cannot open the BPF programs (set SLOWPATH_DEBUG=1 to see why)"));
	must_have(object);
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, false);
	return object;
}

struct bpf_program *find_program(const struct bpf_object *object, const char *name)
{
	struct bpf_program *program = bpf_object__find_program_by_name(object, name);

	if (!program)
		exit_on_bad_build(format_text("there is no BPF program named %s", name));
	return program;
}

struct bpf_map *find_map(const struct bpf_object *object, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, name);

	if (!map)
		exit_on_bad_build(format_text("there is no BPF map named %s", name));
	return map;
}

static bool handles_entry(const struct bpf_program *program)
{
	return strstr(bpf_program__section_name(program), "/sys_enter");
}

struct bpf_program *program_to_attach(struct bpf_object *object, const struct hook *hook)
{
	struct bpf_program *program = find_program(object, hook->program);

	if (!hook->syscalls)
		return program;
	return find_program(object, handles_entry(program) ? "dispatch_enter" : "dispatch_exit");
}

void enable_hook(struct bpf_object *object, const struct hook *hook, struct config *config)
{
	struct bpf_program *program = find_program(object, hook->program);
	__u8 *handled = handles_entry(program) ? config->handled_on_entry : config->handled_on_exit;

	bpf_program__set_autoload(program, true);
	bpf_program__set_autoload(program_to_attach(object, hook), true);
	for (const unsigned short *number = hook->syscalls; number && *number; number++)
		handled[*number % COMPAT_BASE] = true;
}

const struct probe *map_owner(const struct bpf_map *map)
{
	const char *name = bpf_map__name(map);

	if (bpf_map__is_internal(map))
		name = strrchr(name, '.') + 1;
	for (const struct probe *const *probe = probes; *probe; probe++) {
		size_t length = strlen((*probe)->name);

		if (!strncmp(name, (*probe)->name, length) &&
		    (!name[length] || name[length] == '_'))
			return *probe;
	}
	return NULL;
}

/*
 * A program's relocations cannot say which maps it needs: those on clock_gettime() refer to two
 * probes' maps, and struct config decides which code is live. libbpf turns a reference to a map
 * that is left out into an invalid call, so the verifier proves that no live code has one.
 */
void omit_unused_maps(struct bpf_object *object, const struct attach_request *request)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, object) {
		const struct probe *owner = map_owner(map);
		bool used = !owner;

		for (size_t i = 0; i < request->run_count; i++)
			used |= request->runs[i].probe == owner;
		bpf_map__set_autocreate(map, used);
	}
	bpf_map__set_autocreate(find_map(object, ".bss.family"), request->config.pids[0]);
}

int register_handler(struct bpf_object *object, const struct hook *hook)
{
	struct bpf_program *program = find_program(object, hook->program);
	int handlers = bpf_map__fd(
		find_map(object, handles_entry(program) ? "enter_handlers" : "exit_handlers"));
	int fd = bpf_program__fd(program);
	struct bpf_prog_info info = { 0 };

	bpf_obj_get_info_by_fd(fd, &info, &(__u32){ sizeof(info) });
	for (const unsigned short *number = hook->syscalls; *number; number++) {
		__u32 key = *number, taken;

		/* Each call has one handler on entry and one on exit. */
		if (!bpf_map_lookup_elem(handlers, &key, &taken) && taken != info.id)
			return -EBUSY;
		if (bpf_map_update_elem(handlers, &key, &fd, BPF_ANY))
			return -errno;
	}
	return 0;
}
