// SPDX-License-Identifier: GPL-2.0-only
/* Count the packets that processes write to tun devices. A real probe's is bpf/NAME.bpf.c. */
#include "tun.h"

#include "bpf/counts.bpf.h"

#define IFF_TAP 0x0002
#define NETDEV_ALIGN 32

/* What vmlinux.h lacks. The suffix lets a second definition add fields to a type that it has. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct tun_struct {
	unsigned int flags;
	struct net_device *dev;
};

struct rtnl_link_ops {
	const char *kind;
};

struct net_device___tun {
	const struct rtnl_link_ops *rtnl_link_ops;
};

struct sk_buff___tun {
	struct net_device___tun *dev;
};
#pragma clang attribute pop

/* Their names make these the tun probe's, so they are created only when it is selected. */
struct count_data tun_data SEC(".data.tun");
COUNT_TABLE(struct tun_key) tun_counts SEC(".maps");

static __always_inline int count_write(struct tun_struct *tun)
{
	struct tun_key key = {
		.ifindex = BPF_CORE_READ(tun, dev, ifindex),
		.is_tap = !!(BPF_CORE_READ(tun, flags) & IFF_TAP),
	};

	count_event(&tun_data, &tun_counts, &key, shared.epoch);
	return 0;
}

SEC("fentry/tun_get_user")
int BPF_PROG(tun_write, struct tun_struct *tun)
{
	return count_write(tun);
}

/* The driver passes a packet up in its writer's context, and keeps its state after the device. */
TRACEPOINT("netif_receive_skb")
int BPF_PROG(tun_receive, struct sk_buff___tun *skb)
{
	struct net_device___tun *dev = BPF_CORE_READ(skb, dev);
	__u32 size = bpf_core_type_size(struct net_device);

	if (!KERNEL_STRING_IS(BPF_CORE_READ(dev, rtnl_link_ops, kind), "tun"))
		return 0;
	return count_write((void *)dev + ((size + NETDEV_ALIGN - 1) & -NETDEV_ALIGN));
}
