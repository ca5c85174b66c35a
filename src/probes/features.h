/* SPDX-License-Identifier: GPL-2.0-only */
/* What this kernel has, found through BTF and by trying, never by version number. */
#ifndef PROBES_FEATURES_H
#define PROBES_FEATURES_H

#include <linux/bpf.h>

#include "probes/modules.h"
#include "util/hash_map.h"

struct features {
	struct btf_index kernel; /* from --btf, or else the kernel's own */
	struct btf
		*vmlinux; /* the kernel's own, without which typed programs do not load; or NULL */
	struct hash_map modules; /* each struct kernel_module that was asked for, by name */
	bool hooks_module; /* some section's target was found in one, and may be attached to */
	bool fentry_tried;
	int fentry_error;
};

/* btf_path may be NULL. */
int features_open(struct features *features, const char *btf_path);
void features_close(struct features *features);

/* NULL if name is. The functions below search the kernel first, and then such a module. */
struct kernel_module *features_module(struct features *features, const char *name);

/* A "function" or a "struct.field". */
bool features_has(struct features *features, struct kernel_module *module, const char *name);

/* Why a program in this section cannot attach, from the heap; or NULL if it may. */
char *features_obstacle(struct features *features, struct kernel_module *module,
			const char *section);

/* Whether the sysctl silences fentry and LSM programs now. */
bool ftrace_is_off(void);

/* Once programs have failed to load: report a cause that holds for them all, or return 0. */
int explain_lockdown(void);
int explain_old_kernel(void);

/* target is a type's id in the kernel's BTF. Returns the link's descriptor or a negative errno. */
int attach_empty_program(enum bpf_attach_type type, int target);

#endif
