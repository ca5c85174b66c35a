# SPDX-License-Identifier: GPL-2.0-only
"""Debian's memcached and nginx, as they come, under load on a guest's virtio NIC.

Suspension engages only while a server has work waiting. So that this does not hang on how the host
schedules the guest's two CPUs, each request costs the server far more than it costs the client.
"""

import pytest
from support import daemons
from support.kernels import needs, one_kernel
from support.records import Recording

pytestmark = needs("irq_suspension")

RULE = "irq-suspension-engaged"
POLICY = f"version: 1\nrules:\n  - {{rule: {RULE}, interface: eth0, min_busy_poll_share: 80%}}\n"
NGINX_CONF = """
user root;
pid /run/work/server.pid;
worker_processes 1;
events {}
http {
    access_log off;
    keepalive_requests 100000000;
    client_body_temp_path /run/work; proxy_temp_path /run/work; fastcgi_temp_path /run/work;
    uwsgi_temp_path /run/work; scgi_temp_path /run/work;
    server { listen 192.0.2.1:8080; WORK return 200 "the value"; }
}
""".replace("WORK", "set $work $request_uri$remote_addr$time_iso8601$msec;" * 100)


def memcached():
    """Gives how to start it, and what to ask it."""
    program = daemons.unpacked("memcached", "usr/bin/memcached")
    start = f"{program} -d -u root -l 192.0.2.1 -p 8080 -t 1 -N 1 -P $PWD/server.pid"
    return (
        start,
        rf"$'set k 0 0 9 noreply\r\nthe value\r\nget {'x ' * 250}k\r\n' $'the value\r\nEND\r\n'",
    )


def nginx():
    """The pid is the master's, and only its worker has an epoll set."""
    program = daemons.unpacked("nginx", "usr/sbin/nginx")
    start = f"{program} -e $PWD/nginx.log -c $PWD/nginx.conf"
    return start, r"$'GET / HTTP/1.1\r\nHost: lab\r\n\r\n' 'the value'"


def settings(guest):
    shown = Recording(guest.run("slowpath tune --json --interface eth0 --pid $(cat server.pid)"))
    return [record | {"time": 0, "time_ns": 0} for record in shown.of("tune.setting")]


def check(guest):
    """For 1,000 packets, however long those take."""
    script = """
        taskset -c 1 slowpath check --json --probe napi --policy policy.yaml -- sh -c '
            count=/sys/class/net/eth0/statistics/rx_packets; read -r first < $count
            until read -r now < $count; [ $now -gt $((first + 1000)) ]; do sleep 0.2; done'
    """
    run = Recording(guest.run(script, check=False))
    (verdict,) = (v for v in run.of("verdict", rule=RULE) if v["subject"].startswith("eth0"))
    print(verdict["reason"])
    return run.status, verdict["result"], run.total("napi.activity", "packets_busy_poll") > 0


@one_kernel
@pytest.mark.parametrize("server", [memcached, nginx])
def test_tune_makes_a_policy_pass_and_undo_loses_no_request(guest, server):
    start, exchange = server()
    guest.afterwards("""
        slowpath tune --undo
        [ -e load.status ] || kill $(cat load.pid) || true
        kill $(cat server.pid)
        while [ -e server.pid ]; do sleep 0.1; done
        rm -f load.*
    """)
    guest.run(f"""
        printf %s '{POLICY}' > policy.yaml; printf %s '{NGINX_CONF}' > nginx.conf
        taskset -c 0 {start}
        until [ -s server.pid ]; do sleep 0.1; done
        (ip netns exec peer taskset -c 1 asking 192.0.2.1 8080 {exchange} >load.out 2>&1 &
         echo $! >load.pid; status=0; wait $! || status=$?; echo $status >load.status) &
        until [ -s load.out ]; do sleep 0.1; done
    """)
    before = settings(guest)
    assert check(guest) == (1, "fail", False)

    # An emulated CPU on a busy host can take far longer than 20 ms over a batch.
    guest.run(
        "slowpath tune --interface eth0 --mode suspend --gro-flush-timeout 200us"
        " --irq-suspend-timeout 1s --pid $(cat server.pid)"
    )
    assert check(guest) == (0, "pass", True)

    guest.run("slowpath tune --undo")
    assert settings(guest) == before and any("fd" in record for record in before)

    done = guest.run(
        "kill $(cat load.pid); until [ -s load.status ]; do sleep 0.1; done; cat load.{status,out}"
    )
    status, _, sent, answered = done.stdout.split()
    assert status == "0" and int(sent) == int(answered) > 1000
