// SPDX-License-Identifier: GPL-2.0-only
/*
 * hidewrite FILE ROUTE
 * Query a file and change it by a less common route, until the change leaves its timestamps as
 * they were: stat64 (in the 32-bit build), truncate, by_path, creat, punch, clone, ring_query,
 * ring_write or aio. same_size truncates it to the size that it has.
 *
 * Other routes map it, and query it: while it is mapped (mapped, or mapped_later through
 * mprotect), afterwards (unmapped), or by descriptor (shared). mapped_until_killed makes no query.
 */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <linux/io_uring.h>
#include <sys/ioctl.h>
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

static void through_aio(int fd)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PWRITE,
				.aio_fildes = fd,
				.aio_buf = (uintptr_t)"y",
				.aio_nbytes = 1 };
	static aio_context_t context;
	struct io_event done;

	if (!context)
		MUST(syscall(SYS_io_setup, 1, &context));
	MUST(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request }));
	MUST(syscall(SYS_io_getevents, context, 1, 1, &done, NULL));
}

static void clone_into(int fd)
{
	static int original;

	if (!original) {
		original = MUST(open(".", O_TMPFILE | O_RDWR, 0600));
		MUST(write(original, "y", 1));
	}
	MUST(ioctl(fd, FICLONE, original));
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
	else if (is(route, "by_path") || is(route, "same_size"))
		MUST(truncate(path, is(route, "same_size")));
	else if (is(route, "creat"))
		close(MUST(syscall(SYS_creat, path, 0600)));
	else if (is(route, "clone"))
		clone_into(fd);
	else if (is(route, "aio"))
		through_aio(fd);
	else if (is(route, "punch"))
		MUST(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1));
	else if (is(route, "ring_write"))
		through_ring((struct io_uring_sqe){
			.opcode = IORING_OP_WRITE, .fd = fd, .addr = (uintptr_t)"y", .len = 1 });
	else
		MUST(pwrite(fd, "y", 1, 0));
}

/* On tmpfs, a store to a page that has been read then takes no fault. */
static void *map_in_two_steps(int fd)
{
	volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED || *page != 'x')
		err(1, "mmap");
	MUST(mprotect((void *)page, 1, PROT_READ | PROT_WRITE));
	return (void *)page;
}

static void store_twice(int fd, const char *path, const char *route)
{
	volatile char *page =
		is(route, "mapped_later") ? map_in_two_steps(fd) : map_shared(fd, 1, 0);
	struct stat status;

	*page = 'y';
	if (is(route, "mapped_until_killed"))
		pause();
	if (is(route, "mapped") || is(route, "mapped_later"))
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
