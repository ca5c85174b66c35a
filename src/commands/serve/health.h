/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics that no record gives: verdicts, and slowpath's own health and cost. */
#ifndef COMMANDS_SERVE_HEALTH_H
#define COMMANDS_SERVE_HEALTH_H

#include "commands/serve/server.h"

void print_health(const struct server *server, FILE *out);

/* Their rows in the manual. */
void print_health_reference(FILE *out);

#endif
