// SPDX-License-Identifier: GPL-2.0-only
/*
 * timeserver OFFSET_MS PPM JUMP_MS
 * An NTP server (RFC 5905) whose time does not follow the system's. It starts OFFSET_MS ahead of
 * CLOCK_REALTIME, gains PPM on CLOCK_MONOTONIC_RAW, and moves on by JUMP_MS at each SIGUSR1.
 * It prints a line once it listens.
 */
#include <endian.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "workload.h"

#define NSEC_PER_MSEC 1000000
#define SECONDS_FROM_1900_TO_1970 2208988800LL
#define NTP_PORT 123
#define VERSION_BITS 0x38
#define MODE_SERVER 4

struct ntp_packet {
	uint8_t leap_version_mode, stratum;
	int8_t poll, precision;
	uint32_t root_delay, root_dispersion;
	char reference_id[4];
	uint64_t reference_time, origin_time, receive_time, transmit_time;
};

static volatile sig_atomic_t jumps;

static void count_jump(int signal)
{
	jumps++;
}

static uint64_t ntp_time(int64_t ns)
{
	uint64_t seconds = ns / NSEC_PER_SEC + SECONDS_FROM_1900_TO_1970;

	return htobe64(seconds << 32 | ((uint64_t)(ns % NSEC_PER_SEC) << 32) / NSEC_PER_SEC);
}

static struct ntp_packet reply_to(const struct ntp_packet *request, int64_t ns)
{
	return (struct ntp_packet){
		.leap_version_mode = (request->leap_version_mode & VERSION_BITS) | MODE_SERVER,
		.stratum = 1,
		.poll = request->poll,
		.precision = -18,
		.reference_id = { 'L', 'A', 'B' },
		.reference_time = ntp_time(ns - NSEC_PER_SEC),
		.origin_time = request->transmit_time,
		.receive_time = ntp_time(ns),
		.transmit_time = ntp_time(ns),
	};
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(NTP_PORT) };
	int64_t began_ns = now_ns(CLOCK_MONOTONIC_RAW), start_ns = now_ns(CLOCK_REALTIME);
	int64_t ppm, jump_ns;
	struct utsname system;
	int server;

	if (argc != 4)
		errx(2, "usage: timeserver OFFSET_MS PPM JUMP_MS");
	if (uname(&system) || !is(system.nodename, "lab"))
		errx(2, "this serves a wrong time, so it runs only in a lab guest");
	start_ns += number(argv[1]) * NSEC_PER_MSEC;
	ppm = number(argv[2]);
	jump_ns = number(argv[3]) * NSEC_PER_MSEC;
	signal(SIGUSR1, count_jump);
	server = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	MUST(bind(server, (struct sockaddr *)&address, sizeof(address)));
	puts("listening");
	fclose(stdout);
	for (;;) {
		socklen_t length = sizeof(address);
		struct ntp_packet packet;
		int64_t elapsed_ns;

		if (recvfrom(server, &packet, sizeof(packet), 0, (struct sockaddr *)&address,
			     &length) != sizeof(packet))
			continue;
		elapsed_ns = now_ns(CLOCK_MONOTONIC_RAW) - began_ns;
		packet = reply_to(&packet, start_ns + elapsed_ns + elapsed_ns / 1000 * ppm / 1000 +
						   jumps * jump_ns);
		sendto(server, &packet, sizeof(packet), 0, (struct sockaddr *)&address, length);
	}
}
