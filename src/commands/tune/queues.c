// SPDX-License-Identifier: GPL-2.0-only
#include "commands/tune/queues.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "commands/tune/sysfs.h"
#include "host/netdev.h"
#include "util/text.h"

/* What a device has now. */
struct listing {
	struct device device;
	unsigned int flags;
	struct hash_map changes;
	struct num queue;	/* one to look for, */
	struct num its_napi_id; /* which may share its instance with others */
};

static int ask_device(unsigned long question, struct ifreq *request)
{
	int any = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int error = any < 0 || ioctl(any, question, request) ? -errno : 0;

	if (any >= 0)
		close(any);
	if (error && error != -ENODEV)
		return fail(-error, "cannot ask about network interfaces: %s", strerror(-error));
	return error;
}

int device_find(int64_t netns_inode, const char *name, struct device *device)
{
	struct ifreq request = { 0 };
	int error;

	/* The kernel would cut a long name short, and drop what follows a colon. */
	if (strlen(name) >= IF_NAMESIZE || strchr(name, ':'))
		return -ENODEV;
	error = netns_enter((struct netns){ .inode = netns_inode });
	if (error)
		return error;
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	error = ask_device(SIOCGIFINDEX, &request);
	*device = (struct device){ netns_current(), request.ifr_ifindex };
	memcpy(device->name, request.ifr_name, IF_NAMESIZE);
	netns_leave();
	return error;
}

static void note_instance(void *context, const struct napi_description *napi)
{
	struct listing *listing = context;

	if (napi->ifindex == listing->device.ifindex)
		change_for(&listing->changes,
			   &(struct target){ TARGET_QUEUE, listing->device, napi->id, NO_QUEUE },
			   (struct values){ { napi->tuning.defer_hard_irqs,
					      (int64_t)napi->tuning.gro_flush_timeout_ns,
					      (int64_t)napi->tuning.irq_suspend_timeout_ns } });
}

static void note_queue(void *context, uint32_t queue, uint32_t napi_id)
{
	struct listing *listing = context;
	struct target_key key =
		target_key(&(struct target){ TARGET_QUEUE, listing->device, napi_id });
	struct setting_change *change = hash_map_find(&listing->changes, &key, sizeof(key));

	if (change && change->target.queue == NO_QUEUE)
		change->target.queue = queue;
	if (listing->queue.known && listing->queue.value == queue)
		listing->its_napi_id = NUM(napi_id);
}

static int by_queue(const void *a, const void *b)
{
	const struct target *first = a, *second = b;

	if (first->queue != second->queue)
		return first->queue < second->queue ? -1 : 1;
	return first->napi_id < second->napi_id ? -1 : 1;
}

static int list_here(struct listing *listing)
{
	struct ifreq request = { .ifr_ifindex = (int)listing->device.ifindex };
	int error = ask_device(SIOCGIFNAME, &request);
	struct values values;

	if (error || (error = ask_device(SIOCGIFFLAGS, &request)))
		return error;
	memcpy(listing->device.name, request.ifr_name, IF_NAMESIZE);
	listing->flags = request.ifr_flags;
	if (listing->flags & IFF_LOOPBACK)
		return 0;
	if (!netdev_has_suspension()) {
		error = sysfs_read_deferral(&listing->device, &values);
		if (!error)
			change_for(&listing->changes,
				   &(struct target){ TARGET_DEVICE, listing->device, 0, NO_QUEUE },
				   values);
		return error;
	}
	error = netdev_describe_napis(note_instance, listing);
	if (error >= 0)
		error = netdev_list_queues((int)listing->device.ifindex, note_queue, listing);
	hash_map_sort(&listing->changes, by_queue);
	if (error && error != -ENODEV)
		return fail(-error, "cannot list the queues of %s: %s", listing->device.name,
			    strerror(-error));
	return error;
}

static int list(struct listing *listing)
{
	int error = netns_enter(listing->device.ns);

	if (!error) {
		error = list_here(listing);
		netns_leave();
	}
	return error;
}

static int explain_no_instances(const struct listing *listing)
{
	const char *name = listing->device.name;

	if (listing->flags & IFF_LOOPBACK)
		return fail(ENXIO, "%s is loopback, which has no interrupts to tune", name);
	if (!(listing->flags & IFF_UP))
		return fail(ENETDOWN,
			    "%s is down, so its queues cannot be reached; bring it up first", name);
	return fail(
		ENXIO,
		"%s has no NAPI instance; name the device below it, or if it is a veth run: ethtool -K %s gro on",
		name, name);
}

static int explain_no_match(const struct listing *listing, struct num napi_id)
{
	const struct setting_change *first = hash_map_next(&listing->changes, NULL);
	const char *name = listing->device.name;
	char *known = NULL;
	int error;

	hash_map_for_each(struct setting_change, change, &listing->changes)
		append(&known, "%s%s", known ? ", " : "", target_name(&change->target).text);
	if (first->target.kind == TARGET_DEVICE)
		error = fail(
			EOPNOTSUPP,
			"this kernel has no IRQ suspension, and keeps one setting for all the queues of %s; tune the whole device",
			name);
	else if (napi_id.known)
		error = fail(ENXIO, "%s has no NAPI instance %" PRId64 "; it has %s", name,
			     napi_id.value, known);
	else if (first->target.queue == NO_QUEUE)
		error = fail(ENXIO,
			     "the driver does not tell which NAPI instance is %s queue %" PRId64
			     "; use --napi-id to choose from %s",
			     name, listing->queue.value, known);
	else
		error = fail(ENXIO, "%s has no queue %" PRId64 "; it has %s", name,
			     listing->queue.value, known);
	free(known);
	return error;
}

/* Whatever its driver tells, a device with one instance has it on queue 0. */
static struct num instance_of_queue(const struct listing *listing)
{
	const struct setting_change *first = hash_map_next(&listing->changes, NULL);

	if (listing->its_napi_id.known || hash_map_size(&listing->changes) != 1 ||
	    listing->queue.value)
		return listing->its_napi_id;
	return NUM_IF(first->target.kind != TARGET_DEVICE, first->target.napi_id);
}

struct num queue_instance(const struct device *device, int64_t queue)
{
	struct listing listing = { .device = *device, .queue = NUM(queue) };
	struct num napi_id = list(&listing) ? (struct num){ 0 } : instance_of_queue(&listing);

	hash_map_clear(&listing.changes, NULL);
	return napi_id;
}

static int choose(const struct listing *listing, struct num napi_id, struct hash_map *changes)
{
	bool all = !napi_id.known && !listing->queue.known, any = false;
	struct num wanted = napi_id.known ? napi_id : instance_of_queue(listing);

	if (!hash_map_size(&listing->changes))
		return explain_no_instances(listing);
	hash_map_for_each(struct setting_change, change, &listing->changes) {
		if (!all && (change->target.kind == TARGET_DEVICE || !wanted.known ||
			     wanted.value != change->target.napi_id))
			continue;
		change_for(changes, &change->target, change->from);
		any = true;
	}
	return any ? 0 : explain_no_match(listing, napi_id);
}

int queues_find(const struct device *device, struct num queue, struct num napi_id,
		struct hash_map *changes)
{
	struct listing listing = { .device = *device, .queue = queue };
	int error = list(&listing);

	if (error == -ENODEV)
		error = fail(ENXIO, "%s has just gone", device->name);
	else if (!error)
		error = choose(&listing, napi_id, changes);
	hash_map_clear(&listing.changes, NULL);
	return error;
}

int queues_find_all(struct hash_map *changes)
{
	struct if_nameindex *all = if_nameindex();
	int error = all ? 0 : fail(EIO, "cannot list network interfaces: %s", strerror(errno));

	for (const struct if_nameindex *one = all; one && one->if_index && !error; one++) {
		struct listing listing = { .device = { netns_current(), one->if_index } };

		error = list_here(&listing);
		error = error == -ENODEV ? 0 : error;
		hash_map_for_each(struct setting_change, change, &listing.changes)
			change_for(changes, &change->target, change->from);
		hash_map_clear(&listing.changes, NULL);
	}
	if (all)
		if_freenameindex(all);
	return error;
}

/* A link bounce can give a queue's instance a new id, and leave it its settings. */
static const struct setting_change *successor(const struct listing *listing,
					      const struct target *target)
{
	struct target_key key = target_key(target);
	const struct setting_change *same = hash_map_find(&listing->changes, &key, sizeof(key));

	if (same || target->queue == NO_QUEUE)
		return same;
	hash_map_for_each(struct setting_change, change, &listing->changes)
		if (change->target.queue == target->queue)
			return change;
	return NULL;
}

int queue_read(struct target *target, struct values *values)
{
	struct listing listing = { .device = target->device };
	int error = list(&listing);
	const struct setting_change *found = error ? NULL : successor(&listing, target);

	if (found) {
		*target = found->target;
		*values = found->from;
	} else if (!error) {
		error = listing.flags & IFF_UP ? -ENODEV : explain_no_instances(&listing);
	}
	hash_map_clear(&listing.changes, NULL);
	return error;
}

int queue_write(const struct target *target, struct values values)
{
	int error = netns_enter(target->device.ns);

	if (error)
		return error;
	if (target->kind == TARGET_DEVICE)
		error = sysfs_write_deferral(&target->device, values);
	else
		error = netdev_set_napi(
			target->napi_id,
			&(struct napi_tuning){ values.of[TUNE_DEFER_HARD_IRQS],
					       values.of[TUNE_GRO_FLUSH_TIMEOUT],
					       values.of[TUNE_IRQ_SUSPEND_TIMEOUT] });
	netns_leave();
	if (!error || error == -ENOENT || error == -ENODEV)
		return error ? -ENODEV : 0;
	return fail(-error, "cannot change %s: %s%s", target_name(target).text, strerror(-error),
		    error == -EPERM || error == -EACCES
			    ? "; it needs CAP_NET_ADMIN on the host, so run slowpath with sudo"
			    : "");
}
