// SPDX-License-Identifier: GPL-2.0-only
#include "cli/run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/cgroups.h"
#include "host/recording/reader.h"
#include "probes/probe.h"
#include "record/filter.h"
#include "util/text.h"
#include "util/units.h"
#include "views/stdout.h"

#define AT(member) offsetof(struct run_options, member)

typedef int word_parser(const char *word, void *value);

static int parse_list(const struct option_spec *spec, const char *text, void *value,
		      word_parser *parse)
{
	char *copy = xstrdup(text), *rest = copy;
	int error = text[strspn(text, ", ")] ? 0
					     : fail(EINVAL, "--%s needs a value; write --%s %s",
						    spec->name, spec->name, spec->argument);

	for (char *word; !error && (word = strsep(&rest, ", "));)
		error = *word ? parse(word, value) : 0;
	free(copy);
	return error;
}

static int parse_probe(const char *word, void *value)
{
	char **chosen = value, *names = NULL;
	int error;

	for (const struct probe *const *probe = probes; *probe; probe++)
		append(&names, "%s%s", names ? ", " : "", (*probe)->name);
	error = list_has(names, ", ", word)
			? 0
			: fail(EINVAL, "there is no probe \"%s\"; choose from %s", word, names);
	free(names);
	append(chosen, "%s%s", *chosen ? "," : "", word);
	return error;
}

static int parse_probes(const struct option_spec *spec, const char *text, void *value)
{
	return parse_list(spec, text, value, parse_probe);
}

static int parse_pid(const char *word, void *value)
{
	struct scope *scope = value;

	if (scope->pid_count == MAX_SCOPE_PIDS)
		return fail(E2BIG,
			    "--pid takes at most %d processes; use --comm or --cgroup for more",
			    MAX_SCOPE_PIDS);
	if (parse_integer(word, 1, INT32_MAX, &scope->pids[scope->pid_count++]))
		return fail(
			EINVAL,
			"--pid %s is not a process id; give a positive number, or use --comm NAME",
			word);
	return 0;
}

int parse_pids(const struct option_spec *spec, const char *text, void *value)
{
	return parse_list(spec, text, value, parse_pid);
}

static int parse_cgroup(const struct option_spec *spec, const char *text, void *value)
{
	*(char **)value = cgroup_normal_path(text);
	return 0;
}

static int parse_attach(const struct option_spec *spec, const char *text, void *forbid_fentry)
{
	*(bool *)forbid_fentry = !strcmp(text, "tracepoint");
	if (!*(bool *)forbid_fentry && strcmp(text, "auto") != 0)
		return fail(EINVAL, "--attach %s is not a mode; give auto or tracepoint", text);
	return 0;
}

const struct option_spec scope_option_specs[] = {
	{ "probe", 0, "LIST", "probes to use, comma-separated (default: those marked below)",
	  parse_probes, AT(probes), .repeatable = true },
	{ "pid", 0, "LIST", "only these processes and their descendants", parse_pids,
	  AT(session.scope), .repeatable = true },
	{ "comm", 0, "NAME", "only processes with this name", parse_text, AT(session.scope.comm) },
	{ "cgroup", 0, "PATH", "only processes in or below this cgroup (v2)", parse_cgroup,
	  AT(cgroup) },
	{ "unit", 0, "NAME", "only processes of this systemd unit", parse_text,
	  AT(session.scope.unit) },
	{ "container", 0, "NAME", "only processes of the container with this name or id",
	  parse_text, AT(session.scope.container) },
	{ "interface", 0, "NAME", "only this network device, in any namespace", parse_text,
	  AT(session.scope.interface) },
	{ "duration", 0, "TIME", "stop after this long, such as 10s", parse_period,
	  AT(session.duration_ns), true },
	{ "interval", 0, "TIME", "how often to report counts (default: 1s, or 5s in serve)",
	  parse_period, AT(session.interval_ns), true },
	{ "transitions", 0, NULL, "report each IRQ suspension and resumption", parse_flag,
	  AT(session.transitions), true },
	{ "stacks", 0, NULL, "name the functions behind clock system calls", parse_flag,
	  AT(session.stacks), true },
	{ 0 },
};

const struct option_spec attach_option_specs[] = {
	{ "attach", 0, "MODE", "auto (default), or tracepoint to forbid fentry", parse_attach,
	  AT(session.forbid_fentry), true, .choices = "auto tracepoint" },
	{ "btf", 0, "FILE", "kernel types, for a kernel without its own BTF", parse_text,
	  AT(session.btf_path), true },
	{ 0 },
};

const struct option_spec output_option_specs[] = {
	{ "json", 0, NULL, "print records as JSON Lines", parse_flag, AT(json) },
	{ "output", 'o', "FILE", "also write a recording; .zst compresses it", parse_text,
	  AT(output) },
	{ 0 },
};

void print_probe_help(void)
{
	puts("\nProbes (* by default):");
	for (const struct probe *const *probe = probes; *probe; probe++)
		printf("  %c %-8s %s\n", (*probe)->by_default ? '*' : ' ', (*probe)->name,
		       (*probe)->help);
}

bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(strcmp(a, "-") ? a : "/dev/stdin", &first) && !stat(b, &second) &&
	       S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static int check_combination(const struct command_line *line, const struct run_options *options)
{
	if (options->input && line->command)
		return fail(
			EINVAL,
			"--input reads a recording, so it cannot run a command; drop one of them");
	if (options->input && line->live_option)
		return fail(
			EINVAL,
			"--%s is for live runs, and --input reads a recording; drop one of them",
			line->live_option);
	if (same_text(options->output, "-"))
		return fail(EINVAL,
			    "-o needs a file; use --json to write records to standard output");
	if (options->input && options->output && same_file(options->input, options->output))
		return fail(
			EINVAL,
			"-o would overwrite the recording that --input reads; name another file");
	if (options->folded && options->json)
		return fail(
			EINVAL,
			"--folded and --json both write to standard output; use -o FILE for the records");
	if (options->session.stacks && options->probes && !list_has(options->probes, ",", "vdso"))
		return fail(EINVAL, "--%s applies only to the vdso probe; add it to --probe",
			    options->folded ? "folded" : "stacks");
	if (options->session.scope.interface && options->probes &&
	    !list_has(options->probes, ",", "napi"))
		return fail(EINVAL,
			    "--interface applies only to the napi probe; add it to --probe");
	return 0;
}

int parse_run_options(struct command_line *line, struct run_options *options, int argc, char **argv)
{
	int result;

	if (!options->session.interval_ns)
		options->session.interval_ns = NSEC_PER_SEC;
	result = parse_command_line(line, argc, argv);
	options->session.kind = line->name;
	options->session.scope.probes = options->probes;
	options->session.scope.cgroup = options->cgroup;
	options->session.command = line->command;
	if (!result && options->json && options->format && strcmp(options->format, "json") != 0)
		result = fail(
			EINVAL,
			"--json and --format %s both write to standard output; use -o FILE for the records",
			options->format);
	options->json |= same_text(options->format, "json");
	options->session.command_stdout_to_stderr =
		options->json || options->folded ||
		(options->format && strcmp(options->format, "text") != 0);
	options->session.stacks |= options->folded;
	return result ? result : check_combination(line, options);
}

void free_run_options(struct run_options *options)
{
	free(options->probes);
	free(options->cgroup);
}

struct sink *open_outputs(struct outputs *outputs, const struct run_options *options,
			  struct sink *text)
{
	tee_init(&outputs->tee);
	writer_init(&outputs->writer, options->output);
	outputs->writer.all_or_nothing = options->input;
	if (options->output)
		tee_add(&outputs->tee, &outputs->writer.sink);
	tee_add(&outputs->tee, options->json ? &json_output : text);
	return &outputs->tee.sink;
}

int run_into(const struct run_options *options, struct sink *sink, struct outputs *outputs)
{
	const struct scope *scope = &options->session.scope;
	struct scope_filter filter;
	int error, close_error;

	scope_filter_init(&filter, scope, !options->input, sink);
	error = options->input ? read_recording(options->input, &filter.sink)
			       : run_session(&options->session, &filter.sink);
	scope_filter_release(&filter);
	close_error = writer_close(&outputs->writer);
	if (!error && scope->interface && !filter.interface_seen)
		return fail(
			ENODEV,
			"no interface %s with a NAPI instance was seen in this run; to list the interfaces, run without --interface and read the napi.settings records",
			scope->interface);
	return error ? error : close_error;
}
