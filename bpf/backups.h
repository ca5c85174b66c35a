/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_BACKUPS_H
#define BPF_BACKUPS_H

/* Keys of the map "made_up": programs whose skipped runs another program can make up for. */
enum tally {
	NO_TALLY,
	TALLY_GETTIME,
	TALLY_TIMEOFDAY,
	TALLY_GETTIME32,
	TALLY_GETTIME32_TIME64,
	TALLY_SYS_ENTER,
	TALLY_SYS_EXIT,
	TALLIES
};

#endif
