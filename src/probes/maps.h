/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the loaded object's maps and running its programs, by name. */
#ifndef PROBES_MAPS_H
#define PROBES_MAPS_H

#include "probes/attach.h"

int map_fd(const struct attachment *bpf, const char *name);

/* A data section, shared with the programs; or NULL. */
void *map_section(const struct attachment *bpf, const char *name);
void unmap_section(const struct attachment *bpf, const char *name, void *address);

/* Return true to have the entry deleted. */
typedef bool map_callback(void *context, const void *key, const void *value);

int map_for_each(const struct attachment *bpf, const char *name, map_callback *visit,
		 void *context);
int map_clear(const struct attachment *bpf, const char *name);

/* Run a program that attaches nowhere. Returns its result or a negative errno. */
int run_program(const struct attachment *bpf, const char *name);

/* Run an iterator that writes items of one size. */
int run_iterator(const struct attachment *bpf, const char *name, size_t item_size,
		 void (*visit)(void *context, const void *item), void *context);

/* Run one that only fills in maps. */
int run_silent_iterator(const struct attachment *bpf, const char *name);

/* An iterator visits only the tasks of its reader's pid namespace. */
bool iterators_see_every_task(void);

/* NULL if it was not loaded. */
struct attached_program *program_named(const struct attachment *bpf, const char *name);

#endif
