/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF programs, linked into one object for kernels with BTF and one for those without. */
#ifndef PROBES_EMBEDDED_H
#define PROBES_EMBEDDED_H

/* Defines NAME and NAME_end around the bytes of a file. */
#define EMBED(name, file)                                     \
	__asm__(".pushsection .rodata\n"                      \
		".balign 8\n"                                 \
		".global " name ", " name "_end\n" name ":\n" \
		".incbin \"" file "\"\n" name "_end:\n"       \
		".popsection")

extern const char bpf_typed[], bpf_typed_end[], bpf_raw[], bpf_raw_end[];

#endif
