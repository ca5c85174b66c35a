/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tun probe's programs share with the loader. A real probe's is bpf/NAME.h. */
#ifndef EXAMPLE_TUN_H
#define EXAMPLE_TUN_H

#include "bpf/common.h"

struct tun_key {
	struct count_key process;
	__u32 ifindex;
	__u32 is_tap;
};

#endif
