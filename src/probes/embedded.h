/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF programs, linked into one object for kernels with BTF and one for those without. */
#ifndef PROBES_EMBEDDED_H
#define PROBES_EMBEDDED_H

extern const char bpf_typed[], bpf_typed_end[], bpf_raw[], bpf_raw_end[];

#endif
