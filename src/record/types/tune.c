// SPDX-License-Identifier: GPL-2.0-only
#include "record/types/tune.h"

#include <inttypes.h>

#define VALUE_AS(name, member, kind, help) \
	{ name, offsetof(struct tune_setting, member), kind, 0, help }
#define VALUE(name, tunable, kind, help)             \
	VALUE_AS(name, values[tunable], kind, help), \
		VALUE_AS("old_" name, before[tunable], kind, "its value before")

static const struct field setting_fields[] = {
	FIELD(struct tune_setting, action, REQUIRED,
	      "`shown` (old values are those that `--undo` would restore), `planned`, `set`, `restored` or `unchanged`"),
	QUEUE_FIELDS(struct tune_setting, 0),
	FIELD_AS("pid", struct tune_setting, process.pid, KEY, "an epoll set's process", NULL),
	FIELD_AS("comm", struct tune_setting, process.comm, 0, "its name", NULL),
	FIELD(struct tune_setting, fd, KEY, "the set's descriptor in that process"),
	VALUE("defer_hard_irqs", TUNE_DEFER_HARD_IRQS, FIELD_INTEGER, "as in `napi.settings`"),
	VALUE("gro_flush_timeout_ns", TUNE_GRO_FLUSH_TIMEOUT, FIELD_INTEGER,
	      "as in `napi.settings`"),
	VALUE("irq_suspend_timeout_ns", TUNE_IRQ_SUSPEND_TIMEOUT, FIELD_INTEGER,
	      "as in `napi.settings`"),
	VALUE("busy_poll_usecs", TUNE_BUSY_POLL_USECS, FIELD_INTEGER, "as in `napi.epoll`"),
	VALUE("busy_poll_budget", TUNE_BUSY_POLL_BUDGET, FIELD_INTEGER, "as in `napi.epoll`"),
	VALUE("prefer_busy_poll", TUNE_PREFER_BUSY_POLL, FIELD_BOOLEAN, "as in `napi.epoll`"),
};

struct text512 tune_subject(const struct tune_setting *setting)
{
	if (setting->fd.known)
		return format_text("%s epoll fd %" PRId64, process_name(&setting->process).text,
				   setting->fd.value);
	if (setting->queue.napi_id.known)
		return queue_name(&setting->queue);
	return format_text("%s", setting->queue.interface ? setting->queue.interface : "?");
}

static void describe_setting(const struct record *record, FILE *out)
{
	const struct tune_setting *setting = (const void *)record;
	const char *separator = ": ";

	fputs(tune_subject(setting).text, out);
	for (enum tunable i = 0; i < TUNABLES; i++) {
		struct num now = setting->values[i], before = setting->before[i];
		struct text64 value = show_tunable(i, now.value),
			      old = show_tunable(i, before.value);

		if (!now.known)
			continue;
		fprintf(out, "%s%s ", separator, tunables[i].name);
		if (!before.known || before.value == now.value)
			fputs(value.text, out);
		else if (same_text(setting->action, "shown"))
			fprintf(out, "%s (was %s)", value.text, old.text);
		else
			fprintf(out, "%s -> %s", old.text, value.text);
		separator = ", ";
	}
}

const struct record_type tune_setting_type = {
	.name = "tune.setting",
	.help = "What `slowpath tune` found or did at a NAPI instance, at an epoll set, or at a whole device on a kernel without IRQ suspension.",
	RECORD_LAYOUT(struct tune_setting, setting_fields),
	.describe = describe_setting,
};
