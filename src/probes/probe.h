/* SPDX-License-Identifier: GPL-2.0-only */
/* What a probe is, and what it can ask of the session that runs it. */
#ifndef PROBES_PROBE_H
#define PROBES_PROBE_H

#include "bpf/backups.h"
#include "bpf/actor_details.h"
#include "bpf/common.h"
#include "record/types/process.h"

/* Best first. A probe's weakest mechanism is the one its header names. */
enum mechanism {
	NO_SOURCE, /* ends a list */
	BY_SERIES, /* the patch series' tracepoints */
	BY_FENTRY,
	BY_TRACEPOINT,
	BY_KERNEL_LOG,
	BY_POLLING,
	BY_SCAN, /* a BPF program that the probe runs itself; says nothing about hooks */
};

/* A BPF program. Its section name says where it attaches. */
struct hook {
	const char *program;
	/* For sys_enter and sys_exit: the enum syscall numbers it handles, ending with 0. */
	const unsigned short *syscalls;
	bool compat; /* left out on kernels that run no 32-bit programs */
	bool backup; /* counts only what another missed, so skipping it loses nothing */
	enum recoverable_miss miss_key; /* its entry in the map recovered_misses */
};

#define HOOKS(...) ((const struct hook[]){ __VA_ARGS__, { 0 } })
#define HOOK(name) { .program = (name) }
#define COMPAT_HOOK(name) { .program = (name), .compat = true }
#define SYSCALLS(...) ((const unsigned short[]){ __VA_ARGS__, 0 })
#define SYSCALL_HOOK(name, ...) { .program = (name), .syscalls = SYSCALLS(__VA_ARGS__) }

/* One way to see a signal: all of its hooks, or none. */
struct source {
	enum mechanism mechanism;
	const struct hook *hooks;
	const char *limit; /* what is lost this way */
	bool (*usable)(void);
	const char *unusable;		  /* why not, if that is worth saying */
	enum shared_signal shared_signal; /* if other probes use its programs too */
};

#define MAX_SOURCES 5
#define MAX_SIGNALS 32

struct signal {
	const char *name;
	const char *without; /* what is lost if no source attaches */
	/* Searched for hooks' targets and types after the kernel. Named as in /sys/module. */
	const char *module;
	const char *needs;  /* a "function" or "struct.field" that kernels with the feature have */
	const char *absent; /* what to say on the others */
	bool minor;	    /* its source says nothing about how the probe attached */
	struct source sources[MAX_SOURCES];
};

/* For a struct probe. An array that a struct probe_run has no room for does not compile. */
#define SIGNALS(array)                                                                         \
	.signals = (array),                                                                    \
	.signal_count =                                                                        \
		ARRAY_SIZE(array) +                                                            \
		0 * sizeof(struct {                                                            \
			_Static_assert(ARRAY_SIZE(array) <= MAX_SIGNALS, "raise MAX_SIGNALS"); \
			char unused;                                                           \
		})

struct probe_run;

/* Every function may be NULL. */
struct probe {
	const char *name; /* events carry its first 8 characters, which must be unique */
	const char *help;
	bool by_default;
	const struct signal *signals; /* set by SIGNALS(), with the count */
	size_t signal_count;
	size_t state_size;
	/* Set the probe's own part of what the BPF programs are loaded with. */
	void (*configure)(const struct probe_run *run, struct config *config);
	void (*calibrate)(struct probe_run *run); /* before any program is attached */
	/* After attaching, before the header: may refuse to run, and emits nothing. */
	int (*prepare)(struct probe_run *run);
	void (*start)(struct probe_run *run); /* emit the state found */
	void (*event)(struct probe_run *run, const struct event_header *event);
	void (*flush)(struct probe_run *run, bool last); /* end an interval */
	void (*release)(struct probe_run *run);
};

extern const struct probe *const probes[]; /* ends with NULL */

struct signal_state {
	const struct source *source; /* NULL if missing or absent */
	bool absent;
	char *refused;
};

struct probe_run {
	const struct probe *probe;
	struct session *session;
	const struct session_options *options;
	struct attachment *bpf;
	struct signal_state signals[MAX_SIGNALS];
	void *state; /* state_size bytes, zeroed */
	void *data;  /* the BPF section ".data.NAME", which starts with a struct losses */
	struct losses reported;
	bool restating; /* this flush() is to report again what lasts UNTIL_RESTATED */
};

static inline enum mechanism probe_mechanism(const struct probe_run *run, size_t signal)
{
	return run->signals[signal].source ? run->signals[signal].source->mechanism : NO_SOURCE;
}

/* Emit a record, stamped with the time of the event being handled, or else the present. */
void probe_emit(struct probe_run *run, const struct record_type *type, struct record *record);

/* Report that at most this many events of these comma-separated signals went unseen. */
void probe_lose(struct probe_run *run, const char *signals, const char *cause, int64_t count);

/* The most events that the host's CPUs can cause in this time, for a loss that nothing counted. */
int64_t most_events_in(int64_t ns);

/* End the run if error, already reported, is negative. */
void probe_fail(struct probe_run *run, int error);

/* The text is good until the interval ends, and as long as the actor is. */
struct process probe_process(struct probe_run *run, const struct actor *actor);

/* The same with its executable, user and parent's name, for a record that has ACTOR_FIELDS. */
struct process probe_actor(struct probe_run *run, const struct actor *actor,
			   const struct actor_details *details);

/* The path of its cgroup: in v2, or if that is the root, in the deepest v1 hierarchy. Or NULL. */
const char *probe_placing_path(struct probe_run *run, const struct actor *actor);

/* Handle the events that are waiting. Not from within an event. */
void probe_drain_events(struct probe_run *run);

typedef void probe_callback(struct probe_run *run);

void probe_when_readable(struct probe_run *run, int fd, probe_callback *callback);

/* Once. A second request for the same callback while one is pending changes nothing. */
void probe_after(struct probe_run *run, int64_t delay_ns, probe_callback *callback);

typedef void count_callback(struct probe_run *run, const void *key,
			    const struct count_value *value);

/*
 * From flush(): visit and remove the finished interval's entries in a count table.
 * The probe's data section is a struct count_data.
 */
void probe_take_counts(struct probe_run *run, const char *map, count_callback *visit);

/* A name from a table indexed by a number that the kernel gave. */
#define NAME_FROM(names, index) \
	((size_t)(index) < ARRAY_SIZE(names) && (names)[index] ? (names)[index] : "unknown")

#endif
