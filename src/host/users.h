/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of the host's users. */
#ifndef HOST_USERS_H
#define HOST_USERS_H

#include <sys/types.h>

/* The name in the host's /etc/passwd, or NULL. It is never freed. For one thread only. */
const char *user_name(uid_t uid);

#endif
