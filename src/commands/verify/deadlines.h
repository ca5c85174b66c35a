/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_VERIFY_DEADLINES_H
#define COMMANDS_VERIFY_DEADLINES_H

#include "commands/verify/trials.h"
#include "host/timens.h"

/* Absolute deadlines of each kind, set inside a namespace with these offsets. */
void try_deadlines(struct trials *trials, const struct offsets *offsets);

#endif
