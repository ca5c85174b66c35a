// SPDX-License-Identifier: GPL-2.0-only
#include "util/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/base.h"

static uint64_t unsigned_size(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

struct text64 show_count(int64_t count)
{
	struct text64 words = { "-" };
	char digits[24], *out = words.text + (count < 0);
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, unsigned_size(count));

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	*out = '\0';
	return words;
}

struct text64 show_counted(int64_t count, const char *singular)
{
	struct text64 words = show_count(count);
	size_t used = strlen(words.text);

	snprintf(words.text + used, sizeof(words.text) - used, " %s%s", singular,
		 count == 1 ? "" : "s");
	return words;
}

static void trim_fraction(char *number)
{
	char *end = number + strlen(number);

	if (!strchr(number, '.'))
		return;
	while (end[-1] == '0')
		*--end = '\0';
	if (end[-1] == '.')
		end[-1] = '\0';
}

struct text64 show_duration(int64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)unsigned_size(ns);
	unsigned int unit = 0;
	struct text64 words;
	char number[32];

	if (!ns)
		return (struct text64){ "0" };
	for (; value >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1000;
	snprintf(number, sizeof(number), "%.*f", value < 10 ? 2 : value < 100 ? 1 : 0, value);
	trim_fraction(number);
	snprintf(words.text, sizeof(words.text), "%s%s %s", ns < 0 ? "-" : "", number, units[unit]);
	return words;
}

struct text64 show_offset(int64_t ns)
{
	uint64_t size = unsigned_size(ns);
	struct text64 words;
	char number[32];

	snprintf(number, sizeof(number), "%" PRIu64 ".%09" PRIu64, size / NSEC_PER_SEC,
		 size % NSEC_PER_SEC);
	trim_fraction(number);
	snprintf(words.text, sizeof(words.text), "%s%s s", ns < 0 ? "-" : ns ? "+" : "", number);
	return words;
}

struct text64 show_share(int64_t part, int64_t whole)
{
	double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
	struct text64 words;

	if (part > 0 && percent < 1)
		return (struct text64){ "under 1%" };
	if (part < whole && percent > 99)
		return (struct text64){ "over 99%" };
	snprintf(words.text, sizeof(words.text), "%.0f%%", percent);
	return words;
}

struct text64 show_fraction(int64_t share)
{
	struct text64 words;

	snprintf(words.text, sizeof(words.text), "%g%%", 100.0 * (double)share / SHARE_WHOLE);
	return words;
}

struct text64 show_ppm(int64_t ppb)
{
	const char *sign = ppb < 0 ? "-" : "+";
	uint64_t size = unsigned_size(ppb);
	struct text64 words;

	if (size < 1000000)
		snprintf(words.text, sizeof(words.text), "%s%.3f ppm", sign, (double)size / 1000);
	else
		snprintf(words.text, sizeof(words.text), "%s%.32s ppm", sign,
			 show_count((int64_t)((size + 500) / 1000)).text);
	return words;
}

struct text64 show_figure(double value)
{
	struct text64 words;

	if (value >= 99.95 && value < 1e18)
		return show_count((int64_t)(value + 0.5));
	snprintf(words.text, sizeof(words.text), value < 1 ? "%.2g" : "%.3g", value);
	return words;
}

struct text64 show_elapsed(int64_t ns)
{
	static const struct {
		long long seconds;
		const char *name;
	} units[] = { { 86400, "d" }, { 3600, "h" }, { 60, "min" }, { 1, "s" } };
	long long seconds = ns / NSEC_PER_SEC, rest;
	struct text64 words;
	size_t i = 0;

	if (seconds < 60)
		return show_duration(ns);
	while (i < ARRAY_SIZE(units) - 2 && seconds < units[i].seconds)
		i++;
	rest = seconds % units[i].seconds / units[i + 1].seconds;
	if (rest)
		snprintf(words.text, sizeof(words.text), "%lld %s %lld %s",
			 seconds / units[i].seconds, units[i].name, rest, units[i + 1].name);
	else
		snprintf(words.text, sizeof(words.text), "%lld %s", seconds / units[i].seconds,
			 units[i].name);
	return words;
}

struct text64 show_percent(double share)
{
	return show_share(share < 1 ? (int64_t)(share * NSEC_PER_SEC) : NSEC_PER_SEC, NSEC_PER_SEC);
}

struct text64 short_name(const char *name)
{
	struct text64 words = { "?" };
	size_t length;

	if (!name)
		return words;
	length = strnlen(name, sizeof(words.text) - 1);
	while (length && (name[length] & 0xc0) == 0x80)
		length--;
	memcpy(words.text, name, length);
	words.text[length] = '\0';
	return words;
}
