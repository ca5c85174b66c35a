// SPDX-License-Identifier: GPL-2.0-only
#include "commands/guard/object.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "commands/guard/names.h"
#include "probes/embedded.h"
#include "probes/features.h"
#include "probes/guard/pins.h"
#include "probes/image.h"

EMBED("bpf_guard", BPF_DIRECTORY "/guard.o");
extern const char bpf_guard[], bpf_guard_end[];

static int check_kernel(struct features *features)
{
	if (!features_has(features, NULL, "bpf_lsm_settime"))
		return fail(
			ENOTSUP,
			"this kernel has no BPF LSM, so it cannot enforce a guard; boot one built with CONFIG_BPF_LSM=y");
	/* Both came with the change that exempts LSM programs, which 6.1 got in a stable update. */
	if (features_has(features, NULL, "__bpf_prog_enter_recur") ||
	    features_has(features, NULL, "bpf_trampoline_enter"))
		return 0;
	return fail(
		ENOTSUP,
		"this kernel skips LSM programs on a busy CPU, so a guard would not hold; boot a current Linux 6.1, or a later one");
}

int require_guard_support(void)
{
	struct features features;
	int error;

	if (access(BTF_DIRECTORY "/vmlinux", R_OK))
		return fail(
			ENOTSUP,
			"this kernel has no BTF, which a guard needs; boot one built with CONFIG_DEBUG_INFO_BTF=y");
	error = features_open(&features, NULL);
	if (error)
		return error;
	error = check_kernel(&features);
	features_close(&features);
	if (!error && ftrace_is_off())
		return fail(
			ENOTSUP,
			"the sysctl kernel.ftrace_enabled is 0, which would silence the guard; set it to 1");
	return error;
}

int guard_object_map(const struct guard_object *object, const char *name)
{
	return bpf_map__fd(find_map(object->bpf, name));
}

/* Readers then follow one sequence of denials, however often the guard is replaced. */
static bool share_denials(struct bpf_object *bpf)
{
	int counts = open_pinned_map(GUARD_COUNTS_PIN, sizeof(__u64), true);
	int denials = open_pinned_map(GUARD_DENIALS_PIN, sizeof(struct guard_denial), true);
	bool shared = counts >= 0 && denials >= 0 &&
		      !bpf_map__reuse_fd(find_map(bpf, "guard_counts"), counts) &&
		      !bpf_map__reuse_fd(find_map(bpf, "guard_denials"), denials);

	if (counts >= 0)
		close(counts);
	if (denials >= 0)
		close(denials);
	return shared;
}

static int attach_program(const struct guard_object *object, const char *name,
			  struct bpf_link **link)
{
	*link = bpf_program__attach(find_program(object->bpf, name));
	if (*link)
		return 0;
	return fail(
		EIO,
		"the kernel will not attach the program %s: %s; a guard needs BPF trampolines, and so CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS=y",
		name, strerror(errno));
}

static int try_lsm(const struct guard_object *object)
{
	struct bpf_link *link;
	int error = attach_program(object, "guard_trial", &link);
	__u32 ran = false;

	if (error)
		return error;
	getpgid(getpid());
	bpf_map_lookup_elem(guard_object_map(object, ".data.trial"), &(__u32){ 0 }, &ran);
	bpf_link__destroy(link);
	if (ran)
		return 0;
	return fail(
		ENOTSUP,
		"the BPF LSM is off, so a guard would deny nothing; boot with lsm= set to the list in /sys/kernel/security/lsm, followed by \",bpf\"");
}

int guard_object_load(struct guard_object *object, const struct guard_config *config,
		      const struct hash_map *names)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "guard");
	int error;

	silence_libbpf();
	object->bpf =
		must_have(bpf_object__open_mem(bpf_guard, bpf_guard_end - bpf_guard, &options));
	/* The probes' ring buffer comes with the headers that the two objects share. */
	bpf_map__set_autocreate(find_map(object->bpf, "events"), false);
	bpf_map__set_max_entries(find_map(object->bpf, "guard_names"), hash_map_size(names) + 1);
	object->shares_denials = share_denials(object->bpf);
	error = bpf_map__set_initial_value(find_map(object->bpf, ".rodata.guard"), config,
					   sizeof(*config));
	if (!error)
		error = bpf_object__load(object->bpf);
	hash_map_for_each(struct name_entry, entry, names)
		if (!error)
			error = bpf_map_update_elem(guard_object_map(object, "guard_names"),
						    &entry->key, &entry->node, BPF_NOEXIST);
	if (!error)
		return try_lsm(object);
	if (explain_lockdown())
		return -EPERM;
	return fail(EIO,
		    "the kernel refuses the guard's programs: %s; set SLOWPATH_DEBUG=1 to see why",
		    strerror(-error));
}

static int attach_hook(struct guard_object *object, enum guard_hook hook)
{
	return attach_program(object, guard_hooks[hook], &object->links[hook]);
}

static int scan_descriptors(const struct guard_object *object)
{
	struct bpf_link *link;
	int error = attach_program(object, "guard_scan", &link), iterator;
	ssize_t size = -1;
	char byte;

	if (error)
		return error;
	iterator = bpf_iter_create(bpf_link__fd(link));
	/* The kernel pauses after a million files that gave no output. */
	while (iterator >= 0 && (size = read(iterator, &byte, 1)) < 0 && errno == EAGAIN)
		;
	if (size < 0)
		error = fail(EIO, "cannot list the open files: %s", strerror(errno));
	else if (size)
		error = fail(
			EMFILE,
			"the clocksource's files are open for writing over %d times; find by whom with fuser",
			MAX_GUARD_HOLDERS);
	if (iterator >= 0)
		close(iterator);
	bpf_link__destroy(link);
	return error;
}

/* In this order, a file is either denied or found, and cannot be closed unseen once it is found. */
static int guard_switches(struct guard_object *object)
{
	int error = attach_hook(object, HOOK_OPEN);

	if (!error)
		error = attach_hook(object, HOOK_CLOSE);
	if (!error)
		error = scan_descriptors(object);
	if (!error && bpf_map_get_next_key(guard_object_map(object, "guard_holders"), NULL,
					   &(__u64){ 0 }) == -ENOENT) {
		bpf_link__destroy(object->links[HOOK_CLOSE]);
		object->links[HOOK_CLOSE] = NULL;
	}
	return error;
}

int guard_object_attach(struct guard_object *object, const struct guard_config *config)
{
	int error = attach_hook(object, HOOK_FTRACE);

	if (!error && config->guarded & ACTION_BIT(GUARD_STEP))
		error = attach_hook(object, HOOK_SETTIME);
	if (!error && config->guarded & (ACTION_BIT(GUARD_STEP) | ACTION_BIT(GUARD_STEER)))
		error = attach_hook(object, HOOK_CAPABLE);
	if (!error && config->guarded & ACTION_BIT(GUARD_SWITCH))
		error = guard_switches(object);
	return error;
}

void guard_object_close(struct guard_object *object)
{
	for (enum guard_hook hook = 0; hook < GUARD_HOOKS; hook++)
		bpf_link__destroy(object->links[hook]);
	bpf_object__close(object->bpf);
}
