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

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define OLDEST_KERNEL "6.1"

static wchar_t digest(const char *name)
{
	size_t length = name ? strlen(name) : 0;

	return length ? (wchar_t)(length << 16 | (__u8)name[0] << 8 | (__u8)name[length - 1]) : 0;
}

static const char *name_of(const struct btf *btf, __u32 id)
{
	return btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
}

/* libbpf's search by name decodes every type of the kernel, which takes milliseconds each time. */
__u32 features_next_named(struct features *features, const char *name, __u32 after)
{
	__u32 types = btf__type_cnt(features->btf);
	wchar_t *digests = features->digests;

	if (!digests) {
		digests = features->digests = xalloc(types * sizeof(*digests));
		for (__u32 id = 1; id < types; id++)
			digests[id] = digest(name_of(features->btf, id));
	}
	for (wchar_t *at = digests + after + 1;
	     (at = wmemchr(at, digest(name), digests + types - at)); at++)
		if (same_text(name_of(features->btf, at - digests), name))
			return at - digests;
	return 0;
}

static int find_type(struct features *features, const char *name, unsigned int kind)
{
	for (__u32 id = 0; (id = features_next_named(features, name, id));)
		if (btf_kind(btf__type_by_id(features->btf, id)) == kind)
			return (int)id;
	return -ENOENT;
}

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

	*features = (struct features){ .btf = own, .kernel_btf = own };
	if (!btf_path && !own && explain_old_kernel())
		return -ENOTSUP;
	if (!btf_path && !own)
		return fail(
			ENOENT,
			"this kernel has no BTF (" KERNEL_BTF
			"); boot one built with CONFIG_DEBUG_INFO_BTF=y, or pass --btf FILE with this kernel's types");
	if (!btf_path)
		return 0;
	btf__free(own);
	features->btf = btf__parse(btf_path, NULL);
	if (!features->btf || !features_has(features, "task_struct.mm")) {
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
	btf__free(features->btf);
	free(features->digests);
	*features = (struct features){ 0 };
}

static bool has_member(const struct btf *btf, int type_id, const char *name)
{
	const struct btf_type *type = type_id > 0 ? btf__type_by_id(btf, type_id) : NULL;

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;

		if (member->name_off ? same_text(btf__name_by_offset(btf, member->name_off), name)
				     : has_member(btf, member->type, name))
			return true;
	}
	return false;
}

bool features_has(struct features *features, const char *name)
{
	const char *dot = strchr(name, '.');
	char *type;
	bool found;

	if (!dot)
		return find_type(features, name, BTF_KIND_FUNC) > 0;
	type = xasprintf("%.*s", (int)(dot - name), name);
	found = has_member(features->btf, find_type(features, type, BTF_KIND_STRUCT), dot + 1);
	free(type);
	return found;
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
	int target = find_type(features, "do_adjtimex", BTF_KIND_FUNC), link;

	if (target < 0)
		return 0;
	link = attach_empty_program(BPF_TRACE_FENTRY, target);
	return link < 0 ? -link : close(link);
}

static bool ftrace_is_off(void)
{
	char *enabled = read_text("/proc/sys/kernel/ftrace_enabled");
	bool off = same_text(enabled, "0");

	free(enabled);
	return off;
}

static char *fentry_obstacle(struct features *features, const char *function)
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
	return features_has(features, function)
		       ? NULL
		       : xasprintf("the kernel has no %s() to attach to", function);
}

static char *tracepoint_obstacle(struct features *features, const char *tracepoint)
{
	char *type = xasprintf("btf_trace_%s", tracepoint);
	bool found = find_type(features, type, BTF_KIND_TYPEDEF) > 0;

	free(type);
	return found ? NULL : xasprintf("the kernel has no %s tracepoint", tracepoint);
}

static bool section_is(const char *section, const char *kind)
{
	return !strncmp(section, kind, strlen(kind));
}

char *features_obstacle(struct features *features, const char *section)
{
	const char *target = strchr(section, '/');

	if (!target)
		return NULL;
	if (section_is(section, "raw_tp/") || section_is(section, "tp_btf/"))
		return tracepoint_obstacle(features, target + 1);
	if (!features->kernel_btf)
		return xstrdup("fentry and iterators need the kernel's own BTF");
	if (section_is(section, "fentry/") || section_is(section, "fexit/"))
		return fentry_obstacle(features, target + 1);
	return NULL;
}
