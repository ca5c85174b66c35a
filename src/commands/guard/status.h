/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_GUARD_STATUS_H
#define COMMANDS_GUARD_STATUS_H

#include "util/base.h"

/* Print the guard, and perhaps its latest denials. It is fine only if it enforces and works. */
enum exit_status show_guard(bool json, bool with_denials);

#endif
