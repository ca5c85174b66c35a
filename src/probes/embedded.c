// SPDX-License-Identifier: GPL-2.0-only
#include "probes/embedded.h"

#define EMBED(name, file)                                     \
	__asm__(".pushsection .rodata\n"                      \
		".balign 8\n"                                 \
		".global " name ", " name "_end\n" name ":\n" \
		".incbin \"" file "\"\n" name "_end:\n"       \
		".popsection")

EMBED("bpf_typed", BPF_DIRECTORY "/typed.o");
EMBED("bpf_raw", BPF_DIRECTORY "/raw.o");
