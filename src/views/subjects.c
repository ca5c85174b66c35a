// SPDX-License-Identifier: GPL-2.0-only
#include "views/subject.h"

extern const struct subject_views vdso_views, clock_views, napi_views, table_views;

const struct subject_views *const subject_views[] = {
	&vdso_views, &clock_views, &napi_views, &table_views, NULL,
};
