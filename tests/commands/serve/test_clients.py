# SPDX-License-Identifier: GPL-2.0-only
import contextlib
import socket

import pytest
from commands.serve.harness import PATIENCE, Server, reads
from soak.serve import MALFORMED, REQUEST, Crowd
from support.kernels import native_only

pytestmark = native_only


def exchange(server, request):
    """All that the server sends before it closes the connection."""
    answer = b""
    address = ("127.0.0.1", server.port)
    with (
        socket.create_connection(address, PATIENCE) as client,
        contextlib.suppress(ConnectionError),
    ):
        client.sendall(request)
        while part := client.recv(65536):
            answer += part
    return answer


@pytest.mark.parametrize(
    ("option", "reached"),
    [("", "127.0.0.1"), ("--listen :9473", "127.0.0.1 127.0.0.2")],
)
def test_it_listens_on_one_loopback_address_unless_told(guest, option, reached):
    script = f"""
        ip link set lo up; log=$(mktemp)
        slowpath serve --probe clock --duration 1m {option} 2>$log &
        until grep -q serving $log; do kill -0 $!; sleep 0.02; done
        for address in 127.0.0.1 127.0.0.2; do
            if (: <>/dev/tcp/$address/9473) 2>/dev/null; then echo $address; fi
        done
        rm $log; kill $!; wait $!"""
    assert guest.run(f"unshare --net bash -ec '{script}'").stdout.split() == reached.split()


def test_only_the_pages_are_served(guest):
    server = Server(guest, "--probe clock")
    page = exchange(server, REQUEST.replace(b"/metrics", b"/metrics?a=b"))
    assert page.startswith(b"HTTP/1.1 200 ")
    assert b"Content-Type: text/plain; version=0.0.4" in page
    head = exchange(server, b"HEAD /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
    assert head.startswith(b"HTTP/1.0 200 ") and head.endswith(b"\r\n\r\n")
    assert b"keep-alive" not in head
    missing = exchange(server, b"GET /%3Cscript%3E HTTP/1.1\r\n\r\n")
    assert missing.startswith(b"HTTP/1.1 404 ") and b"script" not in missing
    assert exchange(server, b"DELETE /metrics HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 501 ")
    for rubbish in MALFORMED:
        answers = exchange(server, rubbish).count(b" 200 OK")
        assert answers <= rubbish.startswith(REQUEST), rubbish[:60]
    assert server.stop() == 0


@pytest.mark.parametrize(("size", "limit"), [(700, 512), (200, 16)])
def test_a_crowd_stops_neither_tracing_nor_a_scraper(guest, size, limit):
    """The second server has so few descriptors that the crowd could take them all."""
    before = "prlimit --nofile=400" if limit < 512 else ""
    server = Server(guest, "--probe vdso --comm crowded", before)
    descriptors = f"ls /proc/{server.pid}/fd | wc -l"
    at_rest = int(guest.run(descriptors).stdout)
    silent = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(size)]
    with contextlib.closing(Crowd(server.port, 200)) as crowd:
        for calls in (100, 200, 300):
            crowd.stir()
            guest.run(reads("crowded", 100))
            metrics = server.wait_for_calls("crowded", calls)
            assert int(guest.run(descriptors).stdout) <= at_rest + limit + 2
    assert metrics.total("http_clients_dropped_total") >= size - limit
    assert server.stop() == 0
    for client in silent:
        client.close()


@pytest.mark.slow
def test_a_client_that_drips_its_request_is_dropped(guest):
    server = Server(guest, "--probe clock")
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"GET /metrics HTTP/1.1\r\nA: ")

        def dropped(metrics):
            with contextlib.suppress(ConnectionError):
                client.send(b"a")
            return metrics.total("http_clients_dropped_total")

        server.wait(dropped)
