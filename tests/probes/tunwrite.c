// SPDX-License-Identifier: GPL-2.0-only
/* tunwrite tun|tap COUNT: make a device, and write that many empty packets to it. */
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
	struct ifreq device = { .ifr_flags = IFF_NO_PI | (is(argv[1], "tap") ? IFF_TAP : IFF_TUN) };
	int64_t count = number(argc == 3 ? argv[2] : NULL);
	int tun = (int)MUST(open("/dev/net/tun", O_RDWR));
	int control = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	const char packet[64] = { 0x45 }; /* tun takes the protocol from the IP version */

	MUST(ioctl(tun, TUNSETIFF, &device));
	device.ifr_flags = IFF_UP;
	MUST(ioctl(control, SIOCSIFFLAGS, &device));
	while (count-- > 0)
		MUST(write(tun, packet, sizeof(packet)));
	return 0;
}
