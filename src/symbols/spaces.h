/* SPDX-License-Identifier: GPL-2.0-only */
/* The sampled processes' address spaces, and the files behind them. */
#ifndef SYMBOLS_SPACES_H
#define SYMBOLS_SPACES_H

#include "bpf/stacks.h"
#include "symbols/image.h"
#include "util/hash_map.h"

/* Starts zeroed. */
struct spaces {
	struct hash_map processes; /* by struct count_key */
	struct hash_map files;
	struct image vdso[2]; /* by whether it is the 32-bit one */
	size_t regions;	      /* of all processes */
	size_t bytes;	      /* of all files */
	int64_t interval;
};

/* What lies at an address. It is good until the spaces next change. */
struct place {
	enum {
		IN_FILE,
		IN_KERNEL_PAGE, /* the vDSO or the vsyscall page */
		IN_ANONYMOUS_MEMORY,
	} kind;
	const char *library; /* without its directory */
	const struct code_mapping *mapping;
	const struct image *image;
	uint64_t address; /* in the image; the file offset if its headers are unknown */
	bool address_known;
};

void spaces_add_mapping(struct spaces *spaces, const struct code_mapping *mapping);
void spaces_add_vdso(struct spaces *spaces, const struct vdso_copy *copy);

/* Call before looking up a sample's addresses. */
void spaces_prepare(struct spaces *spaces, const struct stack_sample *sample);

/* Returns false if there is no code there. Reads the file on first use. */
bool spaces_find(struct spaces *spaces, const struct stack_sample *sample, uint64_t address,
		 struct place *place);

/* Forget the processes of other epochs than this, and files that have gone unused. */
void spaces_end_interval(struct spaces *spaces, unsigned int epoch);
void spaces_release(struct spaces *spaces);

#endif
