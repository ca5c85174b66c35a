/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of time-sync that compares a guest with its hypervisor's PTP device. */
#ifndef RULES_CLOCK_HYPERVISOR_TIME_H
#define RULES_CLOCK_HYPERVISOR_TIME_H

#include "record/types/sync.h"
#include "rules/rule.h"

/* Both add to a finding that already has the result of the time daemon's own account. */
void check_ptp(struct finding *finding, const struct host_ptp *ptp, bool synchronised);
void advise_without_ptp(struct finding *finding, const char *hypervisor);

#endif
