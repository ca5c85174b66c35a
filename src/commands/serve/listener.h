/* SPDX-License-Identifier: GPL-2.0-only */
/* The socket that serve listens on. */
#ifndef COMMANDS_SERVE_LISTENER_H
#define COMMANDS_SERVE_LISTENER_H

#include <netinet/in.h>

#include "record/types/process.h"

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* 127.0.0.1:9473, [::1]:9473, localhost:9473, or :9473 for every address. Reports nothing. */
int parse_endpoint(const char *text, union endpoint *endpoint);
struct text512 endpoint_name(const union endpoint *endpoint);

/*
 * A non-blocking descriptor, or a negative errno. A port of 0 is replaced by the kernel's choice.
 */
int listen_on(union endpoint *endpoint);

/* Tell systemd, if it is waiting, that the service has started. */
void notify_ready(void);

#endif
