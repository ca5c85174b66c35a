// SPDX-License-Identifier: GPL-2.0-only
#include "probes/attach.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bpf/arch.h"
#include "host/file_limit.h"
#include "probes/base.h"
#include "probes/features.h"
#include "probes/image.h"
#include "probes/types.h"
#include "util/text.h"

/* For the event loop, outputs, and the files in /proc that a run reads as it goes. */
#define RESERVED_DESCRIPTORS 32

/* One signal's progress through its sources. */
struct choice {
	struct text512 name;
	const struct signal *signal;
	struct signal_state *state;
	bool ruled_out[MAX_SOURCES];
};

struct plan {
	const struct attach_request *request;
	struct choice *choices;
	size_t count;
	size_t descriptors; /* that loading takes, apart from the programs' */
	bool kernel_btf, compat;
	int types; /* from write_reduced_btf(); negative to have libbpf search them all */
};

static struct bpf_object *open_object(const struct plan *plan)
{
	struct text512 types = format_text("/proc/self/fd/%d", plan->types);

	return open_image(plan->kernel_btf, plan->types < 0 ? plan->request->btf_path : types.text);
}

/* The hook after this one that applies to this kernel, or the first after NULL. */
static const struct hook *next_hook(const struct plan *plan, const struct source *source,
				    const struct hook *hook)
{
	if (!source || !source->hooks)
		return NULL;
	for (hook = hook ? hook + 1 : source->hooks; hook->program; hook++)
		if (!hook->compat || plan->compat)
			return hook;
	return NULL;
}

static void choose_next(struct choice *choice)
{
	choice->state->source = NULL;
	for (size_t i = 0; i < MAX_SOURCES && !choice->state->source && !choice->state->absent; i++)
		if (choice->signal->sources[i].mechanism && !choice->ruled_out[i])
			choice->state->source = &choice->signal->sources[i];
}

static void rule_out(struct choice *choice, const struct source *source, const char *why)
{
	char **refused = &choice->state->refused;

	choice->ruled_out[source - choice->signal->sources] = true;
	if (why && !(*refused && strstr(*refused, why)))
		append(refused, "%s%s", *refused ? "; " : "", why);
	choose_next(choice);
}

static void check_source(const struct plan *plan, struct features *features,
			 struct bpf_object *object, struct choice *choice,
			 const struct source *source)
{
	struct kernel_module *module = features_module(features, choice->signal->module);

	if ((source->mechanism == BY_FENTRY && !plan->request->allow_fentry) ||
	    (source->mechanism == BY_SERIES && !plan->kernel_btf)) {
		rule_out(choice, source, NULL);
		return;
	}
	if (source->usable && !source->usable()) {
		rule_out(choice, source, source->unusable);
		return;
	}
	for (const struct hook *hook = NULL; (hook = next_hook(plan, source, hook));) {
		char *obstacle = features_obstacle(
			features, module,
			bpf_program__section_name(find_program(object, hook->program)));

		/* Most kernels lack the series, which needs no remark. */
		if (obstacle)
			rule_out(choice, source, source->mechanism == BY_SERIES ? NULL : obstacle);
		free(obstacle);
		if (choice->state->source != source)
			return;
	}
}

static void check_signal(const struct plan *plan, struct features *features,
			 struct bpf_object *object, struct choice *choice)
{
	const struct signal *signal = choice->signal;
	struct kernel_module *module = features_module(features, signal->module);
	bool lacking = signal->needs && !features_has(features, module, signal->needs);
	const char *unavailable = module ? module->unavailable : NULL;

	/* A wrong name must show on every kernel, not only where its source is the best. */
	for (size_t i = 0; i < MAX_SOURCES; i++)
		for (const struct hook *hook = signal->sources[i].hooks; hook && hook->program;
		     hook++)
			find_program(object, hook->program);
	/* A module that cannot be searched may well have the feature. */
	choice->state->absent = lacking && !unavailable;
	choose_next(choice);
	for (const struct source *checked = NULL;
	     choice->state->source && choice->state->source != checked;) {
		checked = choice->state->source;
		if (lacking)
			rule_out(choice, checked, unavailable);
		else
			check_source(plan, features, object, choice, checked);
	}
}

/* Rule out what is sure to fail, since each attempt to load parses the kernel's BTF again. */
static int check_signals(struct plan *plan)
{
	struct features features;
	struct bpf_object *object;
	struct bpf_map *map;
	int error = features_open(&features, plan->request->btf_path);

	if (error)
		return error;
	plan->kernel_btf = features.vmlinux;
	plan->compat = features_has(&features, NULL, COMPAT_FUNCTION);
	object = open_object(plan);
	for (size_t i = 0; i < plan->count; i++)
		check_signal(plan, &features, object, &plan->choices[i]);
	plan->types = write_reduced_btf(&features, bpf_object__btf(object));
	plan->descriptors = features.hooks_module ? count_modules_with_btf() : 0;
	omit_unused_maps(object, plan->request);
	bpf_object__for_each_map(map, object)
		plan->descriptors += bpf_map__autocreate(map);
	bpf_object__close(object);
	features_close(&features);
	return 0;
}

/*
 * Checked beforehand, because libbpf takes a lack of descriptors for a lack of kernel features,
 * and a probe takes a file that it cannot open for a process that has gone.
 */
static int require_descriptors(const struct plan *plan)
{
	size_t count = plan->descriptors + RESERVED_DESCRIPTORS;

	for (size_t i = 0; i < plan->count; i++)
		for (const struct hook *hook = NULL;
		     (hook = next_hook(plan, plan->choices[i].state->source, hook));)
			count += 2; /* the program and its link */
	return require_free_descriptors(count);
}

/* Load the programs of `count` choices. Returns NULL with errno set on failure. */
static struct bpf_object *load(const struct plan *plan, const struct choice *choices, size_t count)
{
	struct bpf_object *object = open_object(plan);
	struct config config = plan->request->config;
	int error;

	for (size_t i = 0; i < count; i++) {
		const struct source *source = choices[i].state->source;

		config.shared_signals |= source ? source->shared_signal : 0;
		for (const struct hook *hook = NULL; (hook = next_hook(plan, source, hook));)
			enable_hook(object, hook, &config);
	}
	bpf_map__set_initial_value(find_map(object, ".rodata.config"), &config, sizeof(config));
	omit_unused_maps(object, plan->request);
	error = bpf_object__load(object);
	if (!error)
		return object;
	bpf_object__close(object);
	errno = -error;
	return NULL;
}

static void refuse(struct choice *choice, const char *what, const char *program, int error)
{
	char text[128], *why;

	libbpf_strerror(error, text, sizeof(text));
	why = xasprintf("%s %s: %s", what, program, text);
	rule_out(choice, choice->state->source, why);
	free(why);
}

/* libbpf loads an object whole or not at all, so load each source alone to see which fail. */
static int isolate_failure(struct plan *plan)
{
	struct bpf_object *object;
	bool found = false;
	int error = explain_lockdown();

	if (error)
		return error;
	object = load(plan, NULL, 0);
	error = object ? 0 : errno;
	if (error && error != EPERM && explain_old_kernel())
		return -ENOTSUP;
	if (error)
		return fail(
			EPERM,
			"the kernel refuses BPF here: %s; slowpath needs Linux 6.1 or later, and CAP_BPF and CAP_PERFMON outside any user namespace",
			strerror(error));
	bpf_object__close(object);
	for (struct choice *choice = plan->choices; choice < plan->choices + plan->count;
	     choice++) {
		if (!next_hook(plan, choice->state->source, NULL))
			continue;
		object = load(plan, choice, 1);
		if (!object)
			refuse(choice, "cannot load", choice->state->source->hooks->program, errno);
		found |= !object;
		bpf_object__close(object);
	}
	return found ? 0
		     : fail(ENOMEM,
			    "the BPF programs load one by one but not together; choose fewer with --probe");
}

static int attach_program(struct attachment *attachment, struct bpf_program *program,
			  const struct hook *hook, const char *signal)
{
	struct attached_program *attached = attachment->programs;

	while (attached < attachment->programs + attachment->program_count &&
	       attached->program != program)
		attached++;
	if (attached == attachment->programs + attachment->program_count) {
		struct bpf_link *link = NULL;

		/* A section with no target is a program that its probe runs by hand. */
		if (strchr(bpf_program__section_name(program), '/') &&
		    !(link = bpf_program__attach(program)))
			return -errno;
		attachment->programs = must_have(reallocarray(
			attachment->programs, attachment->program_count + 1, sizeof(*attached)));
		attached = &attachment->programs[attachment->program_count++];
		*attached = (struct attached_program){ .program = program, .link = link };
	}
	if (hook->miss_key)
		attached->miss_key = hook->miss_key;
	if (!hook->backup && !list_has(attached->signals, ",", signal))
		append(&attached->signals, "%s%s", attached->signals ? "," : "", signal);
	return 0;
}

/* Returns whether every chosen source attached. */
static bool attach_all(struct plan *plan, struct attachment *attachment)
{
	bool whole = true;

	for (struct choice *choice = plan->choices; choice < plan->choices + plan->count;
	     choice++) {
		for (const struct hook *hook = NULL;
		     (hook = next_hook(plan, choice->state->source, hook));) {
			struct bpf_program *program = program_to_attach(attachment->object, hook);
			int error = hook->syscalls ? register_handler(attachment->object, hook) : 0;

			if (!error)
				error = attach_program(attachment, program, hook,
						       choice->name.text);
			if (error) {
				refuse(choice, "cannot attach", bpf_program__section_name(program),
				       error);
				whole = false;
				break;
			}
		}
	}
	return whole;
}

static void list_choices(struct plan *plan)
{
	const struct attach_request *request = plan->request;

	plan->choices = xalloc(request->run_count * MAX_SIGNALS * sizeof(*plan->choices));
	for (struct probe_run *run = request->runs; run < request->runs + request->run_count;
	     run++) {
		for (size_t i = 0; i < run->probe->signal_count; i++) {
			struct choice *choice = &plan->choices[plan->count++];

			choice->signal = &run->probe->signals[i];
			choice->state = &run->signals[i];
			choice->name = format_text("%s.%s", run->probe->name, choice->signal->name);
		}
	}
}

static int require_some_program(const struct plan *plan, const struct attachment *attachment)
{
	for (size_t i = 0; i < attachment->program_count; i++)
		if (!is_base_program(&attachment->programs[i]))
			return 0;
	for (const struct choice *choice = plan->choices; choice < plan->choices + plan->count;
	     choice++)
		if (choice->state->refused && !is_base_signal(choice->name.text))
			return explain_old_kernel()
				       ?: fail(EPERM,
					       "no probe can attach (%s); set SLOWPATH_DEBUG=1 to see the kernel's reasons",
					       choice->state->refused);
	return 0;
}

/* One attempt. If it fails without an error, it has ruled out at least one source. */
static int try_sources(struct plan *plan, struct attachment *attachment)
{
	int error = check_signals(plan);

	if (!error)
		error = require_descriptors(plan);
	if (!error) {
		attachment->object = load(plan, plan->choices, plan->count);
		if (!attachment->object)
			error = isolate_failure(plan);
		else if (!attach_all(plan, attachment))
			detach(attachment);
	}
	if (plan->types >= 0)
		close(plan->types);
	plan->types = -1;
	return error;
}

int attach(const struct attach_request *request, struct attachment *attachment)
{
	struct plan plan = { .request = request, .types = -1 };
	int error;

	silence_libbpf();
	list_choices(&plan);
	error = require_free_descriptors(RESERVED_DESCRIPTORS);
	while (!error && !attachment->object)
		error = try_sources(&plan, attachment);
	if (!error)
		error = require_some_program(&plan, attachment);
	free(plan.choices);
	return error;
}

void detach(struct attachment *attachment)
{
	for (size_t i = 0; i < attachment->program_count; i++) {
		bpf_link__destroy(attachment->programs[i].link);
		free(attachment->programs[i].signals);
	}
	free(attachment->programs);
	bpf_object__close(attachment->object);
	*attachment = (struct attachment){ 0 };
}
