/* SPDX-License-Identifier: GPL-2.0-only */
/* Standard output sent to a file that takes the place of an older one only once it is whole. */
#ifndef VIEWS_PAGE_DESTINATION_H
#define VIEWS_PAGE_DESTINATION_H

/* A NULL path leaves standard output as it is. Returns 0 or a negative errno. */
int open_destination(const char *path);

/* Given an error, keeps the older file. Returns that error, or one of its own, or 0. */
int close_destination(int error);

#endif
