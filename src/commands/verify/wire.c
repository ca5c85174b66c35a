// SPDX-License-Identifier: GPL-2.0-only
#include "commands/verify/wire.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netlink/route/link.h>
#include <netlink/route/link/veth.h>
#include <sched.h>
#include <sys/epoll.h>

#include "host/epoll.h"
#include "util/base.h"

#define RECEIVER "rx"
#define SENDER "tx"

/* No ARP and, below its least MTU, no IPv6: nothing but the trials' packets reaches the queue. */
static void describe_end(struct rtnl_link *link, const char *name)
{
	static const char shared_address[] = { 2, 0, 0, 0, 0, 1 };
	struct nl_addr *address =
		must_have(nl_addr_build(AF_LLC, shared_address, sizeof(shared_address)));

	rtnl_link_set_name(link, name);
	rtnl_link_set_addr(link, address);
	rtnl_link_set_mtu(link, 1200);
	rtnl_link_set_num_rx_queues(link, 1);
	rtnl_link_set_num_tx_queues(link, 1);
	nl_addr_put(address);
}

static int errno_of(int netlink_error)
{
	switch (-netlink_error) {
	case NLE_SUCCESS:
		return 0;
	case NLE_OPNOTSUPP:
		return -NO_VETH;
	case NLE_PERM:
	case NLE_NOACCESS:
		return -EPERM;
	case NLE_NOMEM:
		return -ENOMEM;
	default:
		return -EIO;
	}
}

static int create_pair(int sender_namespace)
{
	struct rtnl_link *link = must_have(rtnl_link_veth_alloc()),
			 *peer = rtnl_link_veth_get_peer(link);
	struct nl_sock *route = must_have(nl_socket_alloc());
	int error = nl_connect(route, NETLINK_ROUTE);

	describe_end(link, RECEIVER);
	describe_end(peer, SENDER);
	rtnl_link_set_ns_fd(peer, sender_namespace);
	if (!error)
		error = rtnl_link_add(route, link, NLM_F_CREATE | NLM_F_EXCL);
	nl_socket_free(route);
	return errno_of(error);
}

/* A socket stays in the namespace that it was made in, and so do its ioctls. */
static int configure(int socket, const char *name, const char *address,
		     struct ethtool_value offload)
{
	struct ifreq request = { .ifr_data = (void *)&offload };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (ioctl(socket, SIOCETHTOOL, &request))
		return -errno;
	*(struct sockaddr_in *)&request.ifr_addr =
		(struct sockaddr_in){ AF_INET, 0, { inet_addr(address) } };
	if (ioctl(socket, SIOCSIFADDR, &request))
		return -errno;
	request.ifr_flags = IFF_UP | IFF_NOARP;
	return ioctl(socket, SIOCSIFFLAGS, &request) ? -errno : 0;
}

static int open_receiver(void)
{
	struct sockaddr_in address = { AF_INET };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return fd;
	/* Whatever net.core.busy_read says, a read must not poll the queue. */
	setsockopt(fd, SOL_SOCKET, SO_BUSY_POLL, &(int){ 0 }, sizeof(int));
	return bind(fd, (void *)&address, sizeof(address)) ? -1 : fd;
}

static int tune(const struct wire *wire, const struct napi_tuning *tuning)
{
	struct ifreq request = { .ifr_name = RECEIVER };
	uint32_t id = 0;
	int result = ioctl(wire->watched, SIOCGIFINDEX, &request)
			     ? -errno
			     : netdev_list_napis(request.ifr_ifindex, &id, 1);

	if (result > 0)
		result = netdev_set_napi(id, tuning);
	else if (!result)
		return -ENODEV;
	return result == -EOPNOTSUPP ? -ENOPROTOOPT : result;
}

int wire_open(struct wire *wire, const struct napi_tuning *tuning)
{
	int sender_namespace, error;

	if (unshare(CLONE_NEWNET))
		return -errno;
	sender_namespace = open("/proc/self/ns/net", O_RDONLY);
	wire->sender = socket(AF_INET, SOCK_DGRAM, 0);
	if (sender_namespace < 0 || wire->sender < 0 || unshare(CLONE_NEWNET))
		return -errno;
	wire->watched = open_receiver();
	wire->unwatched = open_receiver();
	wire->epoll = epoll_create1(0);
	if (wire->watched < 0 || wire->unwatched < 0 || wire->epoll < 0)
		return -errno;
	/* One microsecond rather than none, which would leave it to net.core.busy_poll. */
	if (epoll_set_busy_poll(wire->epoll,
				(struct epoll_busy_poll){ .usecs = 1, .budget = 1, .prefer = 1 }))
		return errno == ENOTTY || errno == EINVAL || errno == EOPNOTSUPP ? -ENOPROTOOPT
										 : -errno;
	if (epoll_ctl(wire->epoll, EPOLL_CTL_ADD, wire->watched,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return -errno;
	/* veth uses NAPI only with GRO on at the receiver and TSO off at the sender. */
	error = create_pair(sender_namespace);
	if (!error)
		error = configure(wire->watched, RECEIVER, "192.0.2.1",
				  (struct ethtool_value){ ETHTOOL_SGRO, 1 });
	if (!error)
		error = configure(wire->sender, SENDER, "192.0.2.2",
				  (struct ethtool_value){ ETHTOOL_STSO, 0 });
	return error ? error : tune(wire, tuning);
}

int wire_send(const struct wire *wire, int socket, int packets)
{
	struct sockaddr_in address = { 0 };
	socklen_t size = sizeof(address);

	if (getsockname(socket, (void *)&address, &size))
		return -errno;
	address.sin_addr.s_addr = inet_addr("192.0.2.1");
	while (packets--)
		if (sendto(wire->sender, "", 1, 0, (void *)&address, sizeof(address)) < 0)
			return -errno;
	return 0;
}

int wire_drain(int socket)
{
	int packets = 0;
	char byte;

	while (recv(socket, &byte, 1, 0) > 0)
		packets++;
	return packets;
}
