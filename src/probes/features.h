/* SPDX-License-Identifier: GPL-2.0-only */
/* What this kernel has, found through BTF and by trying, never by version number. */
#ifndef PROBES_FEATURES_H
#define PROBES_FEATURES_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <wchar.h>

struct features {
	struct btf *btf;
	wchar_t *digests; /* of each type's name, in a form that libc searches quickly */
	bool kernel_btf;  /* the kernel has its own, so typed programs load */
	bool fentry_tried;
	int fentry_error;
};

/* btf_path may be NULL. */
int features_open(struct features *features, const char *btf_path);
void features_close(struct features *features);

/* The id of the next type with a name, or 0. Begin after 0. */
__u32 features_next_named(struct features *features, const char *name, __u32 after);

/* A "function" or a "struct.field". */
bool features_has(struct features *features, const char *name);

/* Why a program in this section cannot attach, from the heap; or NULL if it may. */
char *features_obstacle(struct features *features, const char *section);

/* Once programs have failed to load: report a cause that holds for them all, or return 0. */
int explain_lockdown(void);
int explain_old_kernel(void);

/* target is a type's id in the kernel's BTF. Returns the link's descriptor or a negative errno. */
int attach_empty_program(enum bpf_attach_type type, int target);

#endif
