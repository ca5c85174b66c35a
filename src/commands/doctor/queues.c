// SPDX-License-Identifier: GPL-2.0-only
/* NAPI settings without BPF: each queue's from netlink, or else each device's from sysfs. */
#include <net/if.h>
#include <stdlib.h>

#include "commands/doctor/scan.h"
#include "host/netdev.h"
#include "host/tree.h"
#include "record/types/napi.h"
#include "util/units.h"

static void report_queue(void *scan, const struct napi_description *napi)
{
	char name[IF_NAMESIZE];
	struct napi_settings settings = {
		.queue = { .interface = if_indextoname(napi->ifindex, name),
			   .napi_id = NUM(napi->id) },
		.ifindex = NUM(napi->ifindex),
		.defer_hard_irqs = NUM(napi->tuning.defer_hard_irqs),
		.gro_flush_timeout_ns = NUM(napi->tuning.gro_flush_timeout_ns),
		.irq_suspend_timeout_ns = NUM(napi->tuning.irq_suspend_timeout_ns),
	};

	if (settings.queue.interface)
		scan_emit(scan, &napi_settings_type, &settings.record);
}

static struct num device_setting(const struct host_scan *scan, const char *device, const char *file)
{
	char *text = tree_text(scan->root, "/sys/class/net/%s/%s", device, file);
	struct num setting = { 0 };

	setting.known = text && !parse_integer(text, 0, INT64_MAX, &setting.value);
	free(text);
	return setting;
}

static void report_device(void *scan, const char *name)
{
	struct host_device device = {
		.interface = name,
		.defer_hard_irqs = device_setting(scan, name, "napi_defer_hard_irqs"),
		.gro_flush_timeout_ns = device_setting(scan, name, "gro_flush_timeout"),
	};

	if (device.defer_hard_irqs.known && device.gro_flush_timeout_ns.known &&
	    !same_text(name, "lo"))
		scan_emit(scan, &host_device_type, &device.record);
}

void scan_queues(struct host_scan *scan)
{
	if (tree_is_live(scan->root) && netdev_describe_napis(report_queue, scan) > 0) {
		scan_omit(scan, "the queues of other network namespaces",
			  "they need the napi probe");
		return;
	}
	tree_list(scan->root, "/sys/class/net", report_device, scan);
	scan_omit(scan, "each queue's own settings", "they need the napi probe");
}
