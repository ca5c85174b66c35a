// SPDX-License-Identifier: GPL-2.0-only
/* Every record type, in the order of the manual and of summaries. */
#include "record/types/bench.h"
#include "record/types/clock.h"
#include "record/types/clocksource.h"
#include "record/types/guard.h"
#include "record/types/host.h"
#include "record/types/names.h"
#include "record/types/napi.h"
#include "record/types/promise.h"
#include "record/types/run.h"
#include "record/types/stamps.h"
#include "record/types/sync.h"
#include "record/types/timens.h"
#include "record/types/tune.h"
#include "record/types/vdso.h"

const struct record_type *const record_types[] = {
	&header_type,
	&filter_match_type,
	/* One row for each probe. */
	VDSO_RECORD_TYPES,
	&process_seen_type,
	CLOCKSOURCE_RECORD_TYPES,
	CLOCK_RECORD_TYPES,
	SYNC_RECORD_TYPES,
	TIMENS_RECORD_TYPES,
	NAPI_RECORD_TYPES,
	STAMP_RECORD_TYPES,
	GUARD_RECORD_TYPES,
	PROMISE_RECORD_TYPES,
	BENCH_RECORD_TYPES,
	TUNE_RECORD_TYPES,
	/* What doctor adds. */
	HOST_RECORD_TYPES,
	/* These close an interval or a run. */
	&late_interval_type,
	&loss_type,
	&verdict_type,
	&end_type,
	NULL,
};
