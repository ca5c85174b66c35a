/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a socket has no NAPI id. */
#ifndef BPF_NAPI_SOCKETS_BPF_H
#define BPF_NAPI_SOCKETS_BPF_H

#include "napi.bpf.h"

#include <bpf/bpf_endian.h>

#define AF_INET 2
#define AF_INET6 10
#define SOCK_STREAM 1
#define TCP_ESTABLISHED 1
#define TCP_LISTEN 10
#define LOOPBACK_NET 127

struct in6_addr___napi {
	__u32 words[4];
};

struct sock_common___napi {
	__u32 skc_daddr, skc_rcv_saddr;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr___napi skc_v6_daddr, skc_v6_rcv_saddr;
} __attribute__((preserve_access_index));

struct sock___napi {
	__u16 sk_type;
} __attribute__((preserve_access_index));

/* Bound to a loopback address, or connected to its own. An IPv4-mapped socket has both kinds. */
static __always_inline bool on_loopback(struct sock_common___napi *common)
{
	__u32 local = BPF_CORE_READ(common, skc_rcv_saddr);
	__u64 own[2] = {}, peer[2] = {};

	if (BPF_CORE_READ(common, skc_family) == AF_INET6 &&
	    bpf_core_field_exists(common->skc_v6_rcv_saddr)) {
		bpf_core_read(own, sizeof(own), &common->skc_v6_rcv_saddr);
		bpf_core_read(peer, sizeof(peer), &common->skc_v6_daddr);
		if (own[0] || bpf_be64_to_cpu(own[1]) >> 32 != 0xffff)
			return (!own[0] && bpf_be64_to_cpu(own[1]) == 1) ||
			       (own[0] && own[0] == peer[0] && own[1] == peer[1]);
	}
	return bpf_ntohl(local) >> 24 == LOOPBACK_NET ||
	       (local && local == BPF_CORE_READ(common, skc_daddr));
}

static __always_inline enum epoll_item_kind socket_without_queue(struct sock *sock)
{
	/* It is a sock's first member. */
	struct sock_common___napi *common = (void *)sock;
	unsigned short family = BPF_CORE_READ(common, skc_family);
	unsigned char state = BPF_CORE_READ(common, skc_state);
	struct sock___napi *typed = (void *)sock;

	if (family != AF_INET && family != AF_INET6)
		return SOCKET_NOT_INET;
	if (on_loopback(common))
		return state == TCP_LISTEN ? LISTENER_ON_LOOPBACK : SOCKET_ON_LOOPBACK;
	if (state == TCP_LISTEN)
		return LISTENER;
	return state == TCP_ESTABLISHED && BPF_CORE_READ(typed, sk_type) == SOCK_STREAM
		       ? SOCKET_WITHOUT_NAPI
		       : SOCKET_SILENT;
}

#endif
