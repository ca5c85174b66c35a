/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For each type that the programs read, libbpf decodes every type of the kernel in search of those
 * with its name, which is half of the time to start. So it is given only those. It then searches
 * no module, which would take CAP_SYS_ADMIN, so the modules' types are given to it as well.
 */
#ifndef PROBES_TYPES_H
#define PROBES_TYPES_H

#include "probes/features.h"

/*
 * From the kernel, and the modules that features_module() has opened. Returns a descriptor of raw
 * BTF, or a negative errno. Pointers there point to void, and type ids are not the kernel's, so
 * programs cannot use bpf_core_type_id_kernel() or bpf_core_type_matches().
 */
int write_reduced_btf(struct features *features, const struct btf *programs);

#endif
