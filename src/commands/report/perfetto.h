/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_REPORT_PERFETTO_H
#define COMMANDS_REPORT_PERFETTO_H

#include "rules/policy.h"

/* Stream a recording to standard output as a Perfetto trace. Returns 0 or a negative errno. */
int write_perfetto(const char *path, const struct policy *policy);

#endif
