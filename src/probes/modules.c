// SPDX-License-Identifier: GPL-2.0-only
#include "probes/modules.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/base.h"

/* Only a loadable module has initstate. A built-in one has a directory if it has parameters. */
static char *explain_missing_btf(const char *name)
{
	if (!access(format_text("/sys/module/%s/initstate", name).text, F_OK))
		return xasprintf("the module %s has no BTF", name);
	if (!access(format_text("/sys/module/%s", name).text, F_OK))
		return NULL;
	return xasprintf("the module %s is not loaded", name);
}

/* From sysfs, which needs no capability. */
void module_open(struct kernel_module *module, const char *name, struct btf *vmlinux)
{
	struct text512 path = format_text(BTF_DIRECTORY "/%s", name);

	*module = (struct kernel_module){ .name = name };
	if (!vmlinux || access(path.text, F_OK)) {
		module->unavailable = explain_missing_btf(name);
		return;
	}
	module->types.btf = btf__parse_raw_split(path.text, vmlinux);
	if (!module->types.btf)
		module->unavailable = xasprintf("cannot read the BTF of the module %s: %s", name,
						strerror(errno));
}

void module_close(void *module)
{
	struct kernel_module *closed = module;

	btf_index_release(&closed->types);
	free(closed->unavailable);
}

/* Loading takes a descriptor of the BTF, and the only way to one is to walk the kernel's ids. */
char *module_attach_obstacle(const struct kernel_module *module)
{
	__u32 id;

	if (bpf_btf_get_next_id(0, &id) != -EPERM)
		return NULL;
	return xasprintf("attaching to the module %s needs CAP_SYS_ADMIN", module->name);
}

size_t count_modules_with_btf(void)
{
	DIR *directory = opendir(BTF_DIRECTORY);
	size_t count = 0;

	if (!directory)
		return 0;
	for (struct dirent *entry; (entry = readdir(directory));)
		count += entry->d_name[0] != '.' && strcmp(entry->d_name, "vmlinux") != 0;
	closedir(directory);
	return count;
}
