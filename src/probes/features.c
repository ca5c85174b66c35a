// SPDX-License-Identifier: GPL-2.0-only
#include "probes/features.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/files.h"
#include "util/base.h"

#define KERNEL_BTF BTF_DIRECTORY "/vmlinux"
#define OLDEST_KERNEL "6.1"

/* The version only explains a failure. An older kernel with enough backports is let try. */
int explain_old_kernel(void)
{
	struct utsname host;

	if (uname(&host) || strverscmp(host.release, OLDEST_KERNEL) >= 0)
		return 0;
	return fail(ENOTSUP,
		    "Linux %s is too old for the probes; boot Linux " OLDEST_KERNEL " or later",
		    host.release);
}

static bool loads(const struct bpf_insn *instructions, size_t count)
{
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "slowpath_try", "GPL",
				    instructions, count, NULL);

	return program >= 0 && !close(program);
}

/* Found by trying, since securityfs is seldom mounted in a container. */
int explain_lockdown(void)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X,
		  .dst_reg = BPF_REG_1,
		  .src_reg = BPF_REG_10 },
		{ .code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_2, .imm = 8 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_3 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read },
		/* These two alone are a program that reads nothing. */
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	if (loads(program, ARRAY_SIZE(program)) || !loads(program + ARRAY_SIZE(program) - 2, 2))
		return 0;
	return fail(
		EPERM,
		"the kernel is locked down (lockdown=confidentiality), so BPF may not read its memory; reboot with lockdown=integrity, which allows that");
}

int features_open(struct features *features, const char *btf_path)
{
	struct btf *own = btf__parse_raw(KERNEL_BTF);

	*features = (struct features){ .kernel.btf = own, .vmlinux = own };
	if (!btf_path && !own && explain_old_kernel())
		return -ENOTSUP;
	if (!btf_path && !own)
		return fail(
			ENOENT,
			"this kernel has no BTF (" KERNEL_BTF
			"); boot one built with CONFIG_DEBUG_INFO_BTF=y, or pass --btf FILE with this kernel's types");
	if (!btf_path)
		return 0;
	features->kernel.btf = btf__parse(btf_path, NULL);
	if (!btf_index_has(&features->kernel, "task_struct.mm")) {
		features_close(features);
		return fail(
			EINVAL,
			"cannot read kernel types from %s: %s; --btf takes raw BTF or a vmlinux with a .BTF section",
			btf_path, access(btf_path, R_OK) ? strerror(errno) : "it holds none");
	}
	return 0;
}

void features_close(struct features *features)
{
	hash_map_clear(&features->modules, module_close);
	if (features->vmlinux != features->kernel.btf)
		btf__free(features->vmlinux);
	btf_index_release(&features->kernel);
	*features = (struct features){ 0 };
}

struct kernel_module *features_module(struct features *features, const char *name)
{
	struct kernel_module *module;
	bool fresh;

	if (!name)
		return NULL;
	module = hash_map_get(&features->modules, name, strlen(name), sizeof(*module), &fresh);
	if (fresh)
		module_open(module, name, features->vmlinux);
	return module;
}

bool features_has(struct features *features, struct kernel_module *module, const char *name)
{
	return btf_index_has(&features->kernel, name) ||
	       (module && btf_index_has(&module->types, name));
}

int attach_empty_program(enum bpf_attach_type type, int target)
{
	static const struct bpf_insn nothing[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type);
	int program, link;

	options.attach_btf_id = target;
	program = bpf_prog_load(BPF_PROG_TYPE_TRACING, "slowpath_try", "GPL", nothing,
				ARRAY_SIZE(nothing), &options);
	if (program < 0)
		return program;
	link = bpf_raw_tracepoint_open(NULL, program);
	close(program);
	return link;
}

/* On a function that is seldom called. */
static int try_fentry(struct features *features)
{
	int target = (int)btf_index_find(&features->kernel, "do_adjtimex", BTF_KIND_FUNC), link;

	if (!target)
		return 0;
	link = attach_empty_program(BPF_TRACE_FENTRY, target);
	return link < 0 ? -link : close(link);
}

bool ftrace_is_off(void)
{
	char *enabled = read_text("/proc/sys/kernel/ftrace_enabled");
	bool off = same_text(enabled, "0");

	free(enabled);
	return off;
}

static char *fentry_obstacle(struct features *features)
{
	/* They would attach, and never run. */
	if (ftrace_is_off())
		return xstrdup("fentry does nothing while the sysctl kernel.ftrace_enabled is 0");
	if (!features->fentry_tried) {
		features->fentry_error = try_fentry(features);
		features->fentry_tried = true;
	}
	if (features->fentry_error)
		return xasprintf("the kernel refuses fentry (%s)",
				 strerror(features->fentry_error));
	return NULL;
}

/* What a program attaches to. */
struct attach_target {
	struct text512 type, description;
	unsigned int kind;
	bool by_name; /* so that attaching needs no BTF */
};

static char *target_obstacle(struct features *features, struct kernel_module *module,
			     const struct attach_target *target)
{
	char *obstacle;

	if (btf_index_find(&features->kernel, target->type.text, target->kind))
		return NULL;
	if (module && module->unavailable)
		return xstrdup(module->unavailable);
	if (!module || !btf_index_find(&module->types, target->type.text, target->kind))
		return xasprintf("the kernel has no %s", target->description.text);
	if (target->by_name)
		return NULL;
	obstacle = module_attach_obstacle(module);
	features->hooks_module |= !obstacle;
	return obstacle;
}

static bool section_is(const char *section, const char *kind)
{
	return !strncmp(section, kind, strlen(kind));
}

char *features_obstacle(struct features *features, struct kernel_module *module,
			const char *section)
{
	const char *slash = strchr(section, '/');
	struct attach_target target = { .by_name = section_is(section, "raw_tp/") };

	if (!slash)
		return NULL;
	if (target.by_name || section_is(section, "tp_btf/")) {
		target.type = format_text("btf_trace_%s", slash + 1);
		target.description = format_text("%s tracepoint", slash + 1);
		target.kind = BTF_KIND_TYPEDEF;
		return target_obstacle(features, module, &target);
	}
	if (!features->vmlinux)
		return xstrdup("fentry and iterators need the kernel's own BTF");
	if (!section_is(section, "fentry/") && !section_is(section, "fexit/"))
		return NULL;
	target.type = format_text("%s", slash + 1);
	target.description = format_text("%s() to attach to", slash + 1);
	target.kind = BTF_KIND_FUNC;
	return fentry_obstacle(features) ?: target_obstacle(features, module, &target);
}
