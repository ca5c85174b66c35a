// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/units.h"

#define BACKLOG 1024
/* What the kernel may hold for a client that does not read. */
#define SEND_BUFFER_BYTES 65536

int parse_endpoint(const char *text, union endpoint *endpoint)
{
	const char *colon = strrchr(text, ':');
	struct text512 host;
	int64_t port;

	if (!colon || parse_integer(colon + 1, 0, UINT16_MAX, &port))
		return -EINVAL;
	if (colon == text || (*text == '[' && colon[-1] == ']')) {
		host = colon == text ? format_text("::")
				     : format_text("%.*s", (int)(colon - text) - 2, text + 1);
		endpoint->v6 = (struct sockaddr_in6){ AF_INET6, htons(port) };
		return inet_pton(AF_INET6, host.text, &endpoint->v6.sin6_addr) == 1 ? 0 : -EINVAL;
	}
	host = format_text("%.*s", (int)(colon - text), text);
	endpoint->v4 = (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	if (!strcmp(host.text, "localhost"))
		return 0;
	return inet_pton(AF_INET, host.text, &endpoint->v4.sin_addr) == 1 ? 0 : -EINVAL;
}

struct text512 endpoint_name(const union endpoint *endpoint)
{
	char host[INET6_ADDRSTRLEN];

	if (endpoint->any.sa_family == AF_INET)
		return format_text("%s:%d",
				   inet_ntop(AF_INET, &endpoint->v4.sin_addr, host, sizeof(host)),
				   ntohs(endpoint->v4.sin_port));
	return format_text("[%s]:%d",
			   inet_ntop(AF_INET6, &endpoint->v6.sin6_addr, host, sizeof(host)),
			   ntohs(endpoint->v6.sin6_port));
}

static int open_socket(union endpoint *endpoint)
{
	int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
	int fd = socket(endpoint->any.sa_family, type, 0);

	if (endpoint->any.sa_family != AF_INET6)
		return fd;
	/* Every address means IPv4's too, and only those on a kernel without IPv6. */
	if (fd >= 0)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	if (fd >= 0 || errno != EAFNOSUPPORT || !IN6_IS_ADDR_UNSPECIFIED(&endpoint->v6.sin6_addr))
		return fd;
	endpoint->v4 = (struct sockaddr_in){ AF_INET, endpoint->v6.sin6_port };
	return socket(AF_INET, type, 0);
}

int listen_on(union endpoint *endpoint)
{
	socklen_t size = sizeof(*endpoint);
	int fd = open_socket(endpoint), error;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int)) &&
	    !bind(fd, &endpoint->any, size) && !listen(fd, BACKLOG) &&
	    !getsockname(fd, &endpoint->any, &size))
		return fd;
	error = errno;
	if (fd >= 0)
		close(fd);
	return fail(error, "cannot listen on %s: %s; %s", endpoint_name(endpoint).text,
		    strerror(error),
		    error == EACCES	  ? "a port below 1024 needs CAP_NET_BIND_SERVICE"
		    : error == EADDRINUSE ? "stop what holds that port, or give --listen another"
					  : "give --listen one of this host's addresses");
}

void notify_ready(void)
{
	static const char ready[] = "READY=1";
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { AF_UNIX };
	size_t length = path ? strlen(path) : 0;
	int fd;

	if (!length || length > sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	/* An at sign stands for the NUL that starts an abstract name. */
	if (*path == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, ready, strlen(ready), 0, (void *)&address,
			     offsetof(struct sockaddr_un, sun_path) + length) < 0)
		log_warning("cannot tell the service manager at %s of the start: %s", path,
			    strerror(errno));
	if (fd >= 0)
		close(fd);
}
