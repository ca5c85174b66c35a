/* SPDX-License-Identifier: GPL-2.0-only */
/* A few read-only pages over HTTP, which no client can make costly. */
#ifndef COMMANDS_SERVE_HTTP_H
#define COMMANDS_SERVE_HTTP_H

#include <stdint.h>
#include <stdio.h>

struct event_base;
struct http;

struct http_page {
	const char *path, *content_type;
	void (*print)(void *context, FILE *out);
};

/* Takes over a listening socket. The pages end with one that has no path. */
struct http *http_open(struct event_base *loop, int fd, const struct http_page *pages,
		       void *context);
void http_close(struct http *http);

/* A page is printed when it is first asked for, and kept until this is called. */
void http_expire_pages(struct http *http);

/* Connections closed for being too slow, too long or too many. */
int64_t http_clients_dropped(const struct http *http);

#endif
