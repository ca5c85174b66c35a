// SPDX-License-Identifier: GPL-2.0-only
/*
 * Find NAPI instances and epoll sets, busy or idle. Netlink would need a socket in each network
 * namespace, hence CAP_SYS_ADMIN, and has no NAPI commands before 6.8.
 */
#include "napi.bpf.h"
#include "napi_sockets.bpf.h"

#define MAX_LIST_STEPS (1 << 20)
#define MAX_QUEUES 1024
#define MAX_SETS_PER_SOCKET 4
#define S_IFMT 0170000
#define S_IFSOCK 0140000

static const struct napi_entry blank_entry;

struct queue_list {
	void *first;
};

static long number_queue(__u32 index, struct queue_list *queues)
{
	struct netdev_rx_queue *queue =
		queues->first + index * bpf_core_type_size(struct netdev_rx_queue);
	struct napi_struct *napi = BPF_CORE_READ(queue, napi);
	struct napi_entry *entry = napi ? find_entry(BPF_CORE_READ(napi, napi_id)) : NULL;

	if (entry && entry->identity.queue < 0)
		entry->identity.queue = index;
	return 0;
}

/* Only a queue points to its instance, so one pass over them serves all of a device's. */
__noinline int napi_number_queues(__u64 napi_address)
{
	struct net_device *dev = BPF_CORE_READ((struct napi_struct *)napi_address, dev);
	struct queue_list queues = { BPF_CORE_READ(dev, _rx) };
	__u32 count = BPF_CORE_READ(dev, real_num_rx_queues);

	if (bpf_core_field_exists(struct netdev_rx_queue, napi))
		bpf_loop(count < MAX_QUEUES ? count : MAX_QUEUES, number_queue, &queues, 0);
	return 0;
}

/* Returns whether the instance has an entry. */
__noinline int napi_refresh(__u64 napi_address)
{
	struct napi_struct *napi = (void *)napi_address;
	struct net_device *dev = BPF_CORE_READ(napi, dev);
	__u32 napi_id = BPF_CORE_READ(napi, napi_id);
	struct napi_entry *entry = find_entry(napi_id);

	/* Backlog and transmit-only instances have no id, and cannot be busy polled. */
	if (!napi_id)
		return 0;
	if (!entry) {
		bpf_map_update_elem(&napi_instances, &napi_id, &blank_entry, BPF_NOEXIST);
		entry = find_entry(napi_id);
		if (!entry) {
			__sync_fetch_and_add(&napi_data.losses.map_full, 1);
			return 0;
		}
		entry->identity.queue = -1;
	}
	entry->scan = napi_data.scan;
	BPF_CORE_READ_STR_INTO(&entry->identity.interface, dev, name);
	entry->identity.net_ns = BPF_CORE_READ(dev, nd_net.net, ns.inum);
	entry->identity.ifindex = BPF_CORE_READ(dev, ifindex);
	if (bpf_core_field_exists(napi->irq))
		entry->identity.irq = BPF_CORE_READ(napi, irq);
	read_config(&entry->config, napi, false);
	entry->identity.napi_id = napi_id;
	napi_data.watchdog_function = (__u64)BPF_CORE_READ(napi, timer.function);
	return 1;
}

__noinline int napi_learn(__u64 napi_address)
{
	return napi_refresh(napi_address) ? napi_number_queues(napi_address) : 0;
}

static __always_inline bool timer_is_queued(struct napi_struct *napi)
{
	struct hrtimer *timer = (void *)napi + bpf_core_field_offset(struct napi_struct, timer);
	struct hrtimer___state *older = (void *)timer;

	if (bpf_core_field_exists(timer->is_queued))
		return BPF_CORE_READ(timer, is_queued);
	return BPF_CORE_READ(older, state);
}

/* napi_disable() cancels the timer, and on a stock kernel no hook of ours sees that. */
static __always_inline void close_abandoned_episode(struct napi_struct *napi)
{
	struct napi_entry *entry = find_entry(BPF_CORE_READ(napi, napi_id));

	if (entry && entry->episode.began_ns && !timer_is_queued(napi) &&
	    bpf_ktime_get_ns() > entry->episode.deadline_ns + NSEC_PER_SEC)
		episode_end(&entry->episode, &entry->counts.episodes, entry->episode.deadline_ns,
			    ENDED_DISABLED);
}

/* A position in each of three nested lists: namespaces, their devices, their instances. */
struct napi_walk {
	void *first_net, *net;
	void *dev_head, *dev;
	void *napi_head, *napi;
	bool done;
};

#define MEMBER_ADDRESS(pointer, type, member) \
	((void *)(pointer) + bpf_core_field_offset(type, member))

static __always_inline void *next_of(struct list_head *node)
{
	return BPF_CORE_READ(node, next);
}

static long take_step(__u32 index, struct napi_walk *walk)
{
	if (walk->napi && walk->napi != walk->napi_head) {
		struct napi_struct *napi = CONTAINER(walk->napi, struct napi_struct, dev_list);

		napi_refresh((__u64)napi);
		close_abandoned_episode(napi);
		walk->napi = next_of(walk->napi);
		if (walk->napi == walk->napi_head)
			napi_number_queues((__u64)napi);
	} else if (walk->dev && walk->dev != walk->dev_head) {
		struct net_device *dev = CONTAINER(walk->dev, struct net_device, dev_list);

		walk->napi_head = MEMBER_ADDRESS(dev, struct net_device, napi_list);
		walk->napi = next_of(walk->napi_head);
		walk->dev = next_of(walk->dev);
	} else if (walk->net && (!index || walk->net != walk->first_net)) {
		struct net *net = CONTAINER(walk->net, struct net, list);

		/* One node of the ring is its head, which lies in no namespace. */
		if (BPF_CORE_READ(net, loopback_dev, nd_net.net) == net) {
			walk->dev_head = MEMBER_ADDRESS(net, struct net, dev_base_head);
			walk->dev = next_of(walk->dev_head);
		}
		walk->net = next_of(walk->net);
	} else {
		walk->done = walk->net != NULL;
		return 1;
	}
	return 0;
}

/* Run by the loader, under rcu_read_lock(). Returns whether it got all the way round. */
SEC("raw_tp")
int napi_scan(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct napi_walk walk;

	/*
	 * A failed read zeroes it without the verifier knowing. Before 6.7 that follows only a
	 * loop's first turn, and would remove the branches for devices and instances as dead.
	 */
	bpf_probe_read_kernel(&walk, sizeof(walk), NULL);
	walk.first_net = MEMBER_ADDRESS(BPF_CORE_READ(task, nsproxy, net_ns), struct net, list);
	walk.net = walk.first_net;
	napi_data.scan++;
	bpf_loop(MAX_LIST_STEPS, take_step, &walk, 0);
	return walk.done;
}

SEC("iter/task_file")
int napi_epoll_scan(struct bpf_iter__task_file *ctx)
{
	struct epoll_scan_item found = {};
	struct task_struct *task = ctx->task;
	struct file *file = ctx->file;
	struct hlist_node *link;
	struct socket *socket;
	struct eventpoll *ep;

	if (!task || !file)
		return 0;
	if ((file->f_inode->i_mode & S_IFMT) != S_IFSOCK) {
		ep = file->f_inode->i_mode & S_IFMT ? NULL : epoll_of(file);
		if (!ep)
			return 0;
		found.set_id = (__u64)ep;
		found.set.fd = ctx->fd;
		read_epoll_params(&found.set, ep);
		describe_task(address_of(task), &found.set.actor);
		bpf_seq_write(ctx->meta->seq, &found, sizeof(found));
		return 0;
	}
	socket = BPF_CORE_READ(file, private_data);
	link = BPF_CORE_READ(file, f_ep, first);
	if (!link)
		return 0;
	found.napi_id = BPF_CORE_READ(socket, sk, sk_napi_id);
	found.what = find_entry(found.napi_id) ? SOCKET_ON_QUEUE
					       : socket_without_queue(BPF_CORE_READ(socket, sk));
	if (found.what == SOCKET_NOT_INET)
		return 0;
	for (int i = 0; link && i < MAX_SETS_PER_SOCKET; i++) {
		struct epitem *item = CONTAINER(link, struct epitem, fllink);

		found.set_id = (__u64)BPF_CORE_READ(item, ep);
		bpf_seq_write(ctx->meta->seq, &found, sizeof(found));
		link = BPF_CORE_READ(link, next);
	}
	return 0;
}
