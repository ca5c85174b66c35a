// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text512 path = input_path(data, size);

	if (RUN("check", "--validate", path.text) == EXIT_FINE)
		RUN("check", "--policy", path.text, "--input", "tests/record/format-1.jsonl");
	return 0;
}
