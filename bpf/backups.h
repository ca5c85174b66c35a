/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_BACKUPS_H
#define BPF_BACKUPS_H

/* Keys of the map "recovered_misses": programs whose skipped runs a backup can recover. */
enum recoverable_miss {
	NOT_RECOVERABLE,
	MISSED_GETTIME,
	MISSED_TIMEOFDAY,
	MISSED_GETTIME32,
	MISSED_GETTIME32_TIME64,
	MISSED_SYS_ENTER,
	MISSED_SYS_EXIT,
	RECOVERABLE_MISSES
};

#endif
