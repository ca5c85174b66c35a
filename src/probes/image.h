/* SPDX-License-Identifier: GPL-2.0-only */
/* Open the BPF object, find its programs and maps, and choose which of them are loaded. */
#ifndef PROBES_IMAGE_H
#define PROBES_IMAGE_H

#include <bpf/libbpf.h>

#include "probes/attach.h"

/* No program is yet set to load. btf_path may be NULL. */
struct bpf_object *open_image(bool typed, const char *btf_path);

/* These exit, with a message that gives the name, if the object has no such program or map. */
struct bpf_program *find_program(const struct bpf_object *object, const char *name);
struct bpf_map *find_map(const struct bpf_object *object, const char *name);

/* The program that is really attached: for a system call's handler, the dispatcher. */
struct bpf_program *program_to_attach(struct bpf_object *object, const struct hook *hook);

/* By its name: PROBE_*, or a section such as .data.PROBE or .bss.PROBE_*. NULL if shared. */
const struct probe *map_owner(const struct bpf_map *map);

/* Before loading: have a hook's programs loaded, and create no map for a probe that is off. */
void enable_hook(struct bpf_object *object, const struct hook *hook, struct config *config);
void omit_unused_maps(struct bpf_object *object, const struct attach_request *request);

/* After loading: give a hook's system calls to its program. */
int register_handler(struct bpf_object *object, const struct hook *hook);

/* Its messages are then shown only with SLOWPATH_DEBUG set. */
void silence_libbpf(void);

#endif
