/* SPDX-License-Identifier: GPL-2.0-only */
/* The BTF of a kernel module, or the reason why there is none. */
#ifndef PROBES_MODULES_H
#define PROBES_MODULES_H

#include "probes/btf_index.h"

#define BTF_DIRECTORY "/sys/kernel/btf"

struct kernel_module {
	const char *name;
	struct btf_index types; /* empty if the module is built in, or is unavailable */
	char *unavailable;	/* why it cannot be searched, or NULL */
};

/* vmlinux is the running kernel's own BTF, or NULL. It must outlive the module. */
void module_open(struct kernel_module *module, const char *name, struct btf *vmlinux);
void module_close(void *module);

/* Why no program can be attached by an id in the module's BTF, from the heap; or NULL. */
char *module_attach_obstacle(const struct kernel_module *module);

/* To find a target in one module, libbpf holds a descriptor for the BTF of each of these. */
size_t count_modules_with_btf(void);

#endif
