// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who else receives through a device. It goes by sockets' addresses: a socket tells its queue only
 * to a holder of its descriptor, and copying those would disturb their owners.
 */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <netlink/route/link.h>
#include <stdlib.h>
#include <string.h>

#include "commands/tune/tuner.h"
#include "host/tree.h"
#include "util/text.h"

#define NAMES_LISTED 5

struct neighbour_search {
	const struct device *device;
	struct hash_map addresses; /* as /proc/net writes them */
	struct hash_map sockets;   /* as /proc/PID/fd names them */
	int64_t pid;
	bool found;
};

/* In hexadecimal, as 32-bit words in the host's byte order. */
static void note_address(struct neighbour_search *search, const void *address, size_t size)
{
	char *text = NULL;

	for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
		uint32_t word;

		memcpy(&word, (const char *)address + at, sizeof(word));
		append(&text, "%08X", word);
	}
	hash_map_get_named(&search->addresses, 0, NULL, "%s", text);
	free(text);
}

static void note_addresses(struct neighbour_search *search)
{
	const char *name = search->device->name;
	struct ifaddrs *all = NULL;

	note_address(search, &in6addr_any, sizeof(struct in_addr));
	note_address(search, &in6addr_any, sizeof(in6addr_any));
	if (getifaddrs(&all))
		return;
	for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
		const void *address = one->ifa_addr;
		struct in6_addr mapped = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

		/* An alias is "eth0:1". */
		if (!address || strcspn(one->ifa_name, ":") != strlen(name) ||
		    strncmp(one->ifa_name, name, strlen(name)) != 0)
			continue;
		if (one->ifa_addr->sa_family == AF_INET6)
			note_address(search, &((const struct sockaddr_in6 *)address)->sin6_addr,
				     sizeof(mapped));
		if (one->ifa_addr->sa_family != AF_INET)
			continue;
		mapped.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
		note_address(search, &mapped.s6_addr32[3], sizeof(struct in_addr));
		note_address(search, &mapped, sizeof(mapped));
	}
	freeifaddrs(all);
}

static void note_sockets(struct neighbour_search *search, const char *protocol)
{
	FILE *list = tree_open("", "/proc/self/net/%s", protocol);
	char line[512], address[33], inode[21];

	if (!list)
		return;
	/*
	 * Slot, local address and port, remote, state, queues, timer, retries, uid, timeout, inode.
	 */
	while (fgets(line, sizeof(line), list))
		if (sscanf(line, "%*s %32[0-9A-F]:%*s %*s %*s %*s %*s %*s %*s %*s %20s", address,
			   inode) == 2 &&
		    hash_map_find(&search->addresses, address, strlen(address)))
			hash_map_get_named(&search->sockets, 0, NULL, "socket:[%s]", inode);
	fclose(list);
}

static void look_at_descriptor(void *context, const char *fd)
{
	struct neighbour_search *search = context;
	char *link =
		search->found ? NULL : tree_link("", "/proc/%" PRId64 "/fd/%s", search->pid, fd);

	search->found |= link && hash_map_find(&search->sockets, link, strlen(link));
	free(link);
}

static bool is_tuned(const struct tuner *tuner, const struct scanned_process *member)
{
	hash_map_for_each(struct job, job, &tuner->jobs)
		if (job_covers(tuner, job, member))
			return true;
	return false;
}

/* Names the first process of each name. */
static char *list_receivers(const struct tuner *tuner, struct neighbour_search *search)
{
	struct hash_map names = { 0 };
	char *list = NULL;

	hash_map_for_each(struct scanned_process, member, &tuner->scan.members) {
		const char *comm = member->stat.comm;

		if (!hash_map_size(&search->sockets) || hash_map_size(&names) > NAMES_LISTED ||
		    is_tuned(tuner, member) || hash_map_find(&names, comm, strlen(comm)))
			continue;
		search->pid = member->identity.pid;
		search->found = false;
		tree_list("", format_text("/proc/%" PRId64 "/fd", search->pid).text,
			  look_at_descriptor, search);
		if (!search->found)
			continue;
		hash_map_get(&names, comm, strlen(comm), 0, NULL);
		if (hash_map_size(&names) > NAMES_LISTED)
			append(&list, ", and more");
		else
			append(&list, "%s%s", list ? ", " : "",
			       process_name(&(struct process){ NUM(search->pid), .comm = comm })
				       .text);
	}
	hash_map_clear(&names, NULL);
	return list;
}

static bool passes_packets_on(const struct device *device)
{
	struct nl_sock *socket = must_have(nl_socket_alloc());
	struct rtnl_link *link = NULL;
	bool passes = !nl_connect(socket, NETLINK_ROUTE) &&
		      !rtnl_link_get_kernel(socket, (int)device->ifindex, NULL, &link) &&
		      rtnl_link_get_master(link);

	rtnl_link_put(link);
	nl_socket_free(socket);
	for (int version = 4; version <= 6; version += 2) {
		char *forwarding = tree_text("", "/proc/sys/net/ipv%d/conf/%s/forwarding", version,
					     device->name);

		passes |= same_text(forwarding, "1");
		free(forwarding);
	}
	return passes;
}

static void warn_of(const struct tuner *tuner, const struct device *device, int64_t wait_ns)
{
	static const char *const protocols[] = { "tcp", "tcp6", "udp", "udp6" };
	struct neighbour_search search = { .device = device };
	char *receivers;
	bool passes;

	if (netns_enter(device->ns))
		return;
	note_addresses(&search);
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
		note_sockets(&search, protocols[i]);
	passes = passes_packets_on(device);
	netns_leave();
	receivers = list_receivers(tuner, &search);
	if (receivers)
		log_warning(
			"other traffic on the tuned queues of %s can wait up to %s; these have sockets there: %s",
			device->name, show_duration(wait_ns).text, receivers);
	if (passes)
		log_warning(
			"%s forwards packets, or is part of a bridge or bond; that traffic too can wait up to %s",
			device->name, show_duration(wait_ns).text);
	free(receivers);
	hash_map_clear(&search.addresses, NULL);
	hash_map_clear(&search.sockets, NULL);
}

static int64_t longest_wait_ns(const struct values *queue)
{
	if (queue->of[TUNE_IRQ_SUSPEND_TIMEOUT])
		return queue->of[TUNE_IRQ_SUSPEND_TIMEOUT];
	return queue->of[TUNE_DEFER_HARD_IRQS] ? queue->of[TUNE_GRO_FLUSH_TIMEOUT] : 0;
}

void warn_of_neighbours(const struct tuner *tuner, const struct hash_map *changes)
{
	hash_map_for_each(struct job, job, &tuner->jobs) {
		bool repeated = false;
		int64_t wait_ns = 0;

		for (const struct job *later = job; (later = hash_map_next(&tuner->jobs, later));)
			repeated |= same_device(&later->device, &job->device);
		hash_map_for_each(struct setting_change, change, changes)
			if (change->target.kind != TARGET_SET &&
			    same_device(&change->target.device, &job->device) &&
			    longest_wait_ns(&change->to) > wait_ns)
				wait_ns = longest_wait_ns(&change->to);
		if (wait_ns && !repeated)
			warn_of(tuner, &job->device, wait_ns);
	}
}
