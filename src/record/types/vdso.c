// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/vdso.h"

#include <inttypes.h>
#include <string.h>

#include "bpf/arch.h"
#include "util/text.h"
#include "util/units.h"

#define CALL_FIELDS(type)                                                           \
	PROCESS_FIELDS(type), FIELD(type, abi, KEY, "`x86_64` or `i386`"),          \
		FIELD(type, call, REQUIRED | KEY,                                   \
		      "`clock_gettime`, `gettimeofday`, `time` or `clock_getres`"), \
		FIELD(type, clock, REQUIRED | KEY, clock_help),                     \
		FIELD(type, reason, REQUIRED | KEY, reason_help)

#define CALLER_FIELD(type, member, flags, help) \
	FIELD_AS(#member, type, caller.member, flags, help, NULL)
#define CALLER_FIELDS(type)                                                                        \
	CALLER_FIELD(type, function, KEY, "the first function outside libc and the vDSO"),         \
		CALLER_FIELD(type, library, KEY,                                                   \
			     "the name of the program or library that holds it"),                  \
		CALLER_FIELD(type, path, 0, "that file's path, as the process sees it"),           \
		CALLER_FIELD(type, build_id, KEY, "that file's GNU build id"),                     \
		CALLER_FIELD(type, offset, KEY, "without a function: its address, for addr2line"), \
		CALLER_FIELD(type, via, 0,                                                         \
			     "what most often called that function, innermost first"),             \
		{ "guessed", offsetof(type, caller.guessed), FIELD_BOOLEAN, 0,                     \
		  "libc could not be unwound, so the stack was searched" }

static const char clock_help[] =
	"a name such as `CLOCK_MONOTONIC`, or for other ids `process_cputime`, `thread_cputime`, `device`, `auxiliary` or `invalid`";
static const char reason_help[] =
	"`clocksource`, `unsupported_clock`, `unstable_paravirt`, `bypass`, `no_vdso`, `vsyscall` or `unknown`";

static const struct field fields[] = {
	CALL_FIELDS(struct vdso_syscalls),
	COUNTER(struct vdso_syscalls, count, REQUIRED, "slowpath_clock_syscalls_total",
		"calls that entered the kernel"),
	COUNTER(struct vdso_syscalls, cost_ns, 0, "slowpath_clock_syscall_cpu_seconds_total",
		"their estimated CPU time: the count times the measured cost of a similar call, and at most what the process used"),
};

static const struct field caller_fields[] = {
	CALL_FIELDS(struct vdso_callers),
	CALLER_FIELDS(struct vdso_callers),
	FIELD(struct vdso_callers, count, REQUIRED | SUM, "its share of the calls, estimated"),
	FIELD(struct vdso_callers, samples, SUM, "the stack samples that the estimate is based on"),
};

static const struct field stack_fields[] = {
	CALL_FIELDS(struct vdso_stacks),
	FIELD(struct vdso_stacks, stack, KEY,
	      "frames, outermost first, joined by `;`; absent for calls that no sample covers"),
	FIELD(struct vdso_stacks, count, REQUIRED | SUM, "its share of the calls, estimated"),
};

static const struct field blocked_fields[] = {
	CALL_FIELDS(struct vdso_blocked),
	FIELD(struct vdso_blocked, outcome, REQUIRED | KEY,
	      "`process_killed`, `thread_killed`, `trapped` if a SIGSYS handler ran, or syscall user dispatch sent it to one, or `refused` if the call returned an error"),
	CALLER_FIELDS(struct vdso_blocked),
	COUNTER(struct vdso_blocked, count, REQUIRED, "slowpath_clock_syscalls_blocked_total",
		"calls that were stopped"),
};

bool could_be_served(const char *reason)
{
	return strcmp(reason, "unsupported_clock") != 0;
}

static const char *signal_of_calls(const struct record *record)
{
	return could_be_served(((const struct vdso_syscalls *)record)->reason)
		       ? "vdso.calls"
		       : SIGNAL_NEVER_SERVED;
}

struct text512 call_name(const struct vdso_syscalls *calls)
{
	bool names_clock = !strncmp(calls->call, "clock_", strlen("clock_"));
	bool foreign = calls->abi && strcmp(calls->abi, ABI_NATIVE_NAME) != 0;

	return format_text("%s(%s)%s%s", calls->call, names_clock ? calls->clock : "",
			   foreign ? " on " : "", foreign ? calls->abi : "");
}

struct text512 caller_name(const struct caller *caller)
{
	const char *library = caller->library ? caller->library : "an unknown file";
	struct text512 offset = { "" };

	if (caller->function)
		return format_text("%.300s in %s", caller->function, library);
	if (caller->offset.known)
		offset = format_text("+0x%" PRIx64, caller->offset.value);
	if (caller->build_id)
		return format_text("%s%s (build id %s)", library, offset.text, caller->build_id);
	return format_text("%s%s", library, offset.text);
}

void append_frame(char **stack, const char *name)
{
	append(stack, "%s", *stack ? ";" : "");
	for (const char *semicolon; (semicolon = strchr(name, ';')); name = semicolon + 1)
		append(stack, "%.*s\\x3b", (int)(semicolon - name), name);
	append(stack, "%s", name);
}

static void describe_caller(const struct caller *caller, FILE *out)
{
	if (caller->library)
		fprintf(out, " %sfrom %s", caller->guessed.value ? "probably " : "",
			caller_name(caller).text);
	if (caller->via)
		fprintf(out, " < %s", caller->via);
}

static void describe_callers(const struct record *record, FILE *out)
{
	const struct vdso_callers *calls = (const void *)record;

	fprintf(out, "%s: %s%s x %s", process_name(&calls->process).text,
		calls->samples.value == calls->count.value ? "" : "about ",
		show_count(calls->count.value).text, CALL_NAME(calls).text);
	describe_caller(&calls->caller, out);
}

static void describe_blocked(const struct record *record, FILE *out)
{
	const struct vdso_blocked *blocked = (const void *)record;

	/* Syscall user dispatch traps calls too. */
	fprintf(out, "%s: %s ", process_name(&blocked->process).text,
		strcmp(blocked->outcome, "trapped") ? "seccomp" : "SIGSYS");
	if (!strcmp(blocked->outcome, "process_killed"))
		fputs("killed it on", out);
	else if (!strcmp(blocked->outcome, "thread_killed"))
		fprintf(out, "killed %s on", show_counted(blocked->count.value, "thread").text);
	else
		fprintf(out, "%s %s x", blocked->outcome, show_count(blocked->count.value).text);
	fprintf(out, " %s, reason %s%s", CALL_NAME(blocked).text, blocked->reason,
		blocked->caller.library ? "," : "");
	describe_caller(&blocked->caller, out);
}

static void describe(const struct record *record, FILE *out)
{
	const struct vdso_syscalls *calls = (const void *)record;

	fprintf(out, "%s: %s x %s, reason %s", process_name(&calls->process).text,
		show_count(calls->count.value).text, call_name(calls).text, calls->reason);
	if (calls->cost_ns.known)
		fprintf(out, ", about %s of CPU", show_duration(calls->cost_ns.value).text);
}

const struct record_type vdso_syscalls_type = {
	.name = "vdso.syscalls",
	.help = "Clock calls that entered the kernel in an interval.",
	.probe = "vdso",
	.signal = "vdso.calls",
	.signal_of = signal_of_calls,
	RECORD_LAYOUT(struct vdso_syscalls, fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_TOTALS,
	.describe = describe,
};

const struct record_type vdso_callers_type = {
	.name = "vdso.callers",
	.help = "With --stacks: a function behind the calls of a vdso.syscalls record.",
	.probe = "vdso",
	.signal = "vdso.stacks",
	RECORD_LAYOUT(struct vdso_callers, caller_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_TOTALS,
	.describe = describe_callers,
};

const struct record_type vdso_stacks_type = {
	.name = "vdso.stacks",
	.help = "With --stacks: a whole stack behind those calls. The stacks' counts add up to the number of calls.",
	.probe = "vdso",
	.signal = "vdso.stacks",
	RECORD_LAYOUT(struct vdso_stacks, stack_fields),
	.scope = SCOPE_PROCESS,
};

const struct record_type vdso_blocked_type = {
	.name = "vdso.blocked",
	.help = "Clock system calls that seccomp answered with a kill, a trap or an error in an interval.",
	.probe = "vdso",
	.signal = "vdso.seccomp",
	RECORD_LAYOUT(struct vdso_blocked, blocked_fields),
	.scope = SCOPE_PROCESS,
	.summary = SUMMARY_TOTALS,
	.describe = describe_blocked,
	.labels = "comm workload call reason outcome",
};
