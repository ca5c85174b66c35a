// SPDX-License-Identifier: GPL-2.0-only
#include "probes/embedded.h"

EMBED("bpf_typed", BPF_DIRECTORY "/typed.o");
EMBED("bpf_raw", BPF_DIRECTORY "/raw.o");
