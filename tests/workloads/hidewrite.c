// SPDX-License-Identifier: GPL-2.0-only
/*
 * hidewrite FILE stat64|truncate|punch|ring_query|ring_write|mapped|unmapped|shared
 * Query a file and change it by a less common route, until the change leaves its timestamps as
 * they were. The last three map it, and query it while it is mapped, afterwards, or by descriptor.
 * stat64 needs the 32-bit build.
 */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#define TRIES 1000

static void *map_shared(int fd, size_t size, off_t offset)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	if (address == MAP_FAILED)
		err(1, "mmap");
	return address;
}

/* The ring has one entry, so the index array stays all zeroes. */
static void through_ring(struct io_uring_sqe request)
{
	static struct io_uring_params layout;
	static struct io_uring_sqe *entry;
	static char *rings;
	static int ring;

	if (!rings) {
		ring = MUST(syscall(SYS_io_uring_setup, 1, &layout));
		rings = map_shared(ring, layout.sq_off.array + sizeof(__u32), IORING_OFF_SQ_RING);
		entry = map_shared(ring, sizeof(*entry), IORING_OFF_SQES);
	}
	*entry = request;
	++*(__u32 *)(rings + layout.sq_off.tail);
	MUST(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	++*(__u32 *)(rings + layout.cq_off.head);
}

static long long query(const char *path, const char *route)
{
	struct statx status = { 0 };

#ifdef SYS_stat64
	if (is(route, "stat64")) {
		struct stat64 old;

		MUST(syscall(SYS_stat64, path, &old));
		return old.st_ctim.tv_sec * NSEC_PER_SEC + old.st_ctim.tv_nsec;
	}
#endif
	if (is(route, "ring_query"))
		through_ring((struct io_uring_sqe){ .opcode = IORING_OP_STATX,
						    .fd = AT_FDCWD,
						    .addr = (uintptr_t)path,
						    .len = STATX_BASIC_STATS,
						    .addr2 = (uintptr_t)&status });
	else
		MUST(statx(AT_FDCWD, path, 0, STATX_BASIC_STATS, &status));
	if (!status.stx_mask)
		errx(1, "%s was not queried", path);
	return status.stx_ctime.tv_sec * NSEC_PER_SEC + status.stx_ctime.tv_nsec;
}

static void change(int fd, const char *path, const char *route)
{
	if (is(route, "truncate"))
		close(MUST(open(path, O_WRONLY | O_TRUNC)));
	else if (is(route, "punch"))
		MUST(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1));
	else if (is(route, "ring_write"))
		through_ring((struct io_uring_sqe){
			.opcode = IORING_OP_WRITE, .fd = fd, .addr = (uintptr_t)"y", .len = 1 });
	else
		MUST(pwrite(fd, "y", 1, 0));
}

static void store_twice(int fd, const char *path, const char *route)
{
	volatile char *page = map_shared(fd, 1, 0);
	struct stat status;

	*page = 'y';
	if (is(route, "mapped"))
		query(path, route);
	if (is(route, "shared"))
		MUST(fstat(fd, &status));
	*page = 'z';
	munmap((void *)page, 1);
	query(path, route);
}

int main(int argc, char **argv)
{
	int fd = argc == 3 ? MUST(open(argv[1], O_CREAT | O_RDWR, 0600)) : -1;

	if (fd < 0)
		errx(2, "usage: hidewrite FILE ROUTE");
	MUST(pwrite(fd, "x", 1, 0));
	if (strstr(argv[2], "mapped") || is(argv[2], "shared")) {
		store_twice(fd, argv[1], argv[2]);
		return 0;
	}
	for (int i = 0; i < TRIES; i++) {
		long long before = query(argv[1], argv[2]);

		change(fd, argv[1], argv[2]);
		if (query(argv[1], argv[2]) == before)
			return 0;
		/* Once the clock has ticked, a write that refills the file is not itself hidden. */
		usleep(20000);
		MUST(pwrite(fd, "x", 1, 0));
	}
	errx(1, "every change showed");
}
