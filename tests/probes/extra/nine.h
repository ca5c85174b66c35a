/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef EXTRA_NINE_H
#define EXTRA_NINE_H

#include "bpf/common.h"

struct nine_data {
	struct losses losses;
	__u64 typed_mkdirs, raw_mkdirs;
};

#endif
