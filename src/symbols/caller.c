// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/caller.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "record/types/vdso.h"
#include "symbols/demangle.h"
#include "symbols/locate.h"
#include "util/text.h"

#define VIA_FRAMES 2

/* Each list ends with NULL. C's names are without their leading underscores. */
static const char *const c_wrappers[] = {
	"syscall", "clock_gettime*", "clock_getres*",	 "gettimeofday*",
	"time",	   "time64",	     "time_syscall",	 "timespec_get*",
	"clock",   "ftime",	     "dl_sysinfo_int80", NULL,
};
static const char *const go_wrappers[] = {
	"runtime.*", "runtime/internal/*",	 "internal/*", "time.*",
	"syscall.*", "*golang.org/x/sys/unix.*", NULL,
};
static const char *const other_wrappers[] = {
	"std::chrono::*::now", "std::time::*", "<std::time::*", "std::sys::*", "<std::sys::*", NULL,
};

static bool matches(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

/* Empty if it has no name. */
static struct text512 function_of(const struct place *place)
{
	const char *symbol =
		place->address_known ? function_at(&place->image->functions, place->address) : NULL;
	struct text512 name = { "" };

	if (symbol)
		demangle(symbol, name.text, sizeof(name.text));
	return name;
}

/* A library that has a clock_gettime() of its own, outside libc, is a caller like any other. */
static bool only_passes_it_on(const struct place *place)
{
	struct text512 name;

	if (place->kind != IN_FILE)
		return place->kind == IN_KERNEL_PAGE;
	name = function_of(place);
	return in_c_library(place) || matches(other_wrappers, name.text) ||
	       (place->image->is_go && matches(go_wrappers, name.text)) ||
	       (place->image->is_static && matches(c_wrappers, name.text + strspn(name.text, "_")));
}

/* If the runtime itself wanted the time, its innermost frame. */
static size_t caller_index(const struct backtrace *backtrace)
{
	size_t index = 0;

	while (index < backtrace->count && only_passes_it_on(&backtrace->frames[index]))
		index++;
	if (index < backtrace->count)
		return index;
	for (index = 0; index < backtrace->count; index++)
		if (backtrace->frames[index].kind != IN_KERNEL_PAGE)
			break;
	return index;
}

static struct text512 frame_name(const struct place *place)
{
	struct text512 name = function_of(place);

	if (name.text[0])
		return name;
	if (place->kind != IN_FILE)
		return format_text("%s", place->library);
	return format_text("%s+0x%" PRIx64, place->library, place->address);
}

static void name_caller(const struct place *place, struct call_site *site)
{
	struct text512 function = function_of(place);

	site->library = xstrdup(place->library);
	if (place->kind != IN_FILE)
		return;
	site->function = function.text[0] ? xstrdup(function.text) : NULL;
	site->path = path_from(&place->mapping->in_root);
	site->build_id = place->image->build_id.hex[0] ? xstrdup(place->image->build_id.hex) : NULL;
	site->offset = place->address;
	site->offset_known = place->address_known;
}

void name_call_site(const struct backtrace *backtrace, struct call_site *site)
{
	const struct place *frames = backtrace->frames;
	size_t caller = caller_index(backtrace);

	*site = (struct call_site){ .guessed = backtrace->guessed };
	if (caller == backtrace->count)
		return;
	name_caller(&frames[caller], site);
	for (size_t i = backtrace->count; i--;)
		if (!i || frames[i].kind == IN_FILE || frames[i].kind != frames[i - 1].kind)
			append_frame(&site->stack, frame_name(&frames[i]).text);
	for (size_t i = caller + 1;
	     i < backtrace->count && i <= caller + VIA_FRAMES && !in_c_library(&frames[i]); i++)
		append(&site->via, "%s%s", site->via ? " < " : "", frame_name(&frames[i]).text);
}

void free_call_site(struct call_site *site)
{
	free(site->stack);
	free(site->via);
	free(site->function);
	free(site->library);
	free(site->path);
	free(site->build_id);
}
