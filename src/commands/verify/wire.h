/* SPDX-License-Identifier: GPL-2.0-only */
/* A private receive queue: a veth pair between two network namespaces that nothing else is in. */
#ifndef COMMANDS_VERIFY_WIRE_H
#define COMMANDS_VERIFY_WIRE_H

#include <errno.h>

#include "host/netdev.h"

/* The error for a kernel that has no veth driver, and could not load one. */
#define NO_VETH ENOPKG

struct wire {
	int sender;
	int watched, unwatched; /* UDP sockets on the queue; only the first is in the epoll set */
	int epoll;		/* prefers busy polling, a packet at a time */
};

/*
 * Moves the calling process, which should end afterwards, into the receiving namespace.
 * Returns 0 or a negative errno: -ENOPROTOOPT if the kernel has no IRQ suspension.
 */
int wire_open(struct wire *wire, const struct napi_tuning *tuning);

int wire_send(const struct wire *wire, int socket, int packets);

/* Take the packets that have been delivered to a socket, without polling the queue. */
int wire_drain(int socket);

#endif
