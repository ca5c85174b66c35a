/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files at paths that the user names. Root may be working in a directory where others can plant
 * things, so only what belongs to root, to this user or to the one who ran sudo is trusted.
 */
#ifndef HOST_PRIVATE_H
#define HOST_PRIVATE_H

#include <stdbool.h>

/*
 * An empty file that only its owner can read, locked against other writers; or a trusted FIFO,
 * or a device. Another user's file, or one with a second name, is replaced rather than written.
 * Returns a descriptor, or a negative errno after a message.
 */
int open_private(const char *path);

/* A file that will take another's place. Starts zeroed. */
struct draft {
	char *name;	    /* that it will have; NULL if there is no draft */
	char temporary[32]; /* the one that it has, if any */
	int directory, fd;
	int old; /* the file that it replaces, locked; or -1 */
};

/*
 * As open_private(), but a regular file is written beside the path, which stays as it is until
 * draft_publish(). That returns -1 with errno set, or 0, which it also does if there is no draft.
 */
int open_private_draft(const char *path, struct draft *draft);
int draft_publish(struct draft *draft);
void draft_release(struct draft *draft);

/* As open(), but -EPERM if the file or a link on the way is not trusted. Writes no message. */
int open_trusted(const char *path, int flags);

/* The same for a directory, which if it is missing can be made, private to its owner. */
int open_trusted_directory(const char *path, bool create);

#endif
