// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "host/cgroups.h"
#include "symbols/demangle.h"
#include "symbols/image.h"
#include "util/text.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_ID "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"

static void expect(char *found, const char *wanted)
{
	assert_string_equal(found ? found : "none", wanted);
	free(found);
}

static void cgroups_name_their_unit_and_container(void **state)
{
	static const char *const cases[][3] = {
		{ "/", "none", "none" },
		{ "/system.slice/chrony.service", "chrony.service", "none" },
		{ "/system.slice/docker-" ID ".scope/init.scope", "docker-" ID ".scope", ID },
		{ "/docker/" ID "/docker/" OTHER_ID, "none", ID },
		{ "/docker/" ID "/system.slice/cron.service", "none", ID },
		{ "/kubepods.slice/kubepods-pod12_ab.slice/cri-containerd-" ID ".scope",
		  "cri-containerd-" ID ".scope", ID },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope",
		  "none" },
		{ "/user.slice/user-7.slice/user@7.service/app.slice/a.service", "a.service",
		  "none" },
		{ "/lxc.payload.web/init.scope", "none", "web" },
		{ "/machine.slice/systemd-nspawn@db.service/payload", "systemd-nspawn@db.service",
		  "db" },
		{ "/machine.slice/machine-libpod_pod_" OTHER_ID ".slice/libpod-" ID ".scope",
		  "libpod-" ID ".scope", ID },
		{ "/libpod_parent/" OTHER_ID "/libpod-" ID, "none", ID },
		{ "/jobs/" ID "0", "none", "none" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect(cgroup_unit(cases[i][0]), cases[i][1]);
		expect(cgroup_container(cases[i][0]), cases[i][2]);
	}
}

static void names_are_demangled(void **state)
{
	static const char *const cases[][2] = {
		{ "_ZNSt6chrono3_V212steady_clock3nowEv", "std::chrono::_V2::steady_clock::now" },
		{ "_ZN3std4time7Instant3now17h0123456789abcdefE", "std::time::Instant::now" },
		{ "main.(*Server).stamp", "main.(*Server).stamp" },
		{ "_ZN3cut", "_ZN3cut" },
	};
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		demangle(cases[i][0], name, sizeof(name));
		assert_string_equal(name, cases[i][1]);
	}
}

/* Each template argument is a pair of the one before it. */
static void a_name_that_doubles_thirty_times_is_cut(void **state)
{
	char *symbol = xstrdup("_Z1fI1pI1aS1_E"), name[64];

	for (const char *digit = "23456789ABCDEFGHIJKLMNOPQRSTUV"; *digit; digit++)
		append(&symbol, "S0_IS%c_S%c_E", *digit, *digit);
	append(&symbol, "Evv");
	demangle(symbol, name, sizeof(name));
	assert_int_equal(strlen(name), sizeof(name) - 1);
	assert_memory_equal(name, "f<p<a, a>, p<p<a, a>", strlen("f<p<a, a>, p<p<a, a>"));
	free(symbol);
}

/* Damage goes to both ends of the file, where the headers are. */
static void damaged_files_give_names_from_within_their_tables(void **state)
{
	int own = open("/proc/self/exe", O_RDONLY), copy = memfd_create("image", 0), named = 0;
	uint64_t seed = 1;
	off_t size;

	if (own < 0 || copy < 0)
		abort();
	size = lseek(own, 0, SEEK_END);
	for (int round = 0; round < 300; round++) {
		struct image image = { 0 };

		lseek(copy, 0, SEEK_SET);
		assert_int_equal(sendfile(copy, own, &(off_t){ 0 }, size), size);
		for (int i = 0; i < round % 40; i++) {
			uint64_t value = next_random(&seed);
			off_t at = (off_t)(next_random(&seed) % 2560);

			assert_int_equal(pwrite(copy, &value, 1, i % 4 ? size - 1 - at : at), 1);
		}
		image_from_file(&image, copy, -1, NULL);
		for (size_t i = 0; i < image.functions.count; i++)
			assert_true(image.functions.sorted[i].name < image.functions.names_size);
		for (uint64_t address = 0; address < (uint64_t)size; address += 16)
			if (same_text(function_at(&image.functions, address), "main")) {
				named++;
				break;
			}
		image_release(&image);
	}
	assert_in_range(named, 8, 299);
	close(own);
	close(copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cgroups_name_their_unit_and_container),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(a_name_that_doubles_thirty_times_is_cut),
		cmocka_unit_test(damaged_files_give_names_from_within_their_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
