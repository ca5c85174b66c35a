// SPDX-License-Identifier: GPL-2.0-only
/* A recording, through every command that reads one. Its length chooses which. */
#include "fuzz.h"

#define POLICY "tests/policy/version-1.yaml"
#define OTHER "tests/record/format-1.jsonl"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = strdupa(input_path(data, size).text);
	const char *commands[][8] = {
		{ "check", "--input", path },
		{ "check", "--input", path, "--json", "--comm", "app" },
		{ "check", "--input", path, "--policy", POLICY, "--format", "junit" },
		{ "check", "--input", path, "--policy", POLICY, "--format", "tap" },
		{ "doctor", "--input", path },
		{ "report", path },
		{ "report", path, "--format", "html" },
		{ "report", path, "--format", "perfetto" },
		{ "report", path, OTHER, "--format", "html" },
		{ "diff", OTHER, path },
		{ "diff", path, OTHER, "--format", "html" },
		{ "diff", path, path, "--format", "markdown" },
	};

	run_command(commands[size % ARRAY_SIZE(commands)]);
	return 0;
}
