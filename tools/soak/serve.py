# SPDX-License-Identifier: GPL-2.0-only
"""Measure `slowpath serve`: its cost when idle, or its memory under churn and bad clients."""

import argparse
import contextlib
import itertools
import os
import random
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n"
MALFORMED = [
    b"\x16\x03\x01\x02\x00" + bytes(range(256)),
    b"GET /" + b"a" * 40000,
    b"GET /metrics HTTP/1.1\r\n" + b"A: b\r\n" * 4000,
    b"GET /metrics HTTP/9.9\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nContent-Length: -5\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + b"0" * 40000,
    b"POST /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
    b"GET /../../%00%ff HTTP/1.1\r\n\r\n",
    REQUEST * 1000,
]
STEADY = 'slowpath_clock_syscalls_total{comm="soak-steady",'


class Crowd:
    """Loopback clients that stay silent, drip a request, never read the answer, or talk rubbish."""

    def __init__(self, port: int, size: int) -> None:
        self.port, self.size = port, size
        self.clients: dict[int, socket.socket] = {}
        self.connections = 0

    def connect(self, index: int) -> socket.socket:
        client = socket.socket()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        client.settimeout(30)
        client.connect(("127.0.0.1", self.port))
        client.setblocking(False)
        self.connections += 1
        rubbish = MALFORMED[index // 4 % len(MALFORMED)]
        with contextlib.suppress(OSError):
            client.send([b"", b"GET /metrics HTTP/1.1\r\nA: ", REQUEST, rubbish][index % 4])
        return client

    def stir(self) -> None:
        """Replace those that the server has closed, and let the slow ones send a byte."""
        established = b"\x01"
        for index in range(self.size):
            client = self.clients.get(index)
            if not client or client.getsockopt(socket.SOL_TCP, socket.TCP_INFO, 1) != established:
                if client:
                    client.close()
                self.clients[index] = self.connect(index)
            elif index % 4 == 1:
                with contextlib.suppress(OSError):
                    client.send(b"a")

    def close(self) -> None:
        for client in self.clients.values():
            client.close()


def scrape(port: int) -> dict[str, float]:
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().split("\n")
    pairs = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
    return {series: float(value) for series, value in pairs}


def total(samples: dict[str, float], prefix: str) -> float:
    return sum(value for series, value in samples.items() if series.startswith(prefix))


@contextlib.contextmanager
def serving(work: Path, *options: str) -> Iterator[tuple[int, int]]:
    """Gives the pid and the port."""
    log = work / "log"
    with log.open("w") as file:
        command = ["slowpath", "serve", "--listen", "127.0.0.1:0", *options]
        server = subprocess.Popen(command, stderr=file)
    try:
        while not (found := re.search(r"serving http://.*:(\d+)/", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield server.pid, int(found[1])
    finally:
        server.terminate()
        if server.wait():
            print(f"serve exited with {server.returncode}:\n{log.read_text()[-2000:]}")


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def idle(work: Path, seconds: float) -> bool:
    with serving(work) as (pid, port):
        began, before = time.monotonic(), cpu_seconds(pid)
        while time.monotonic() - began < seconds:
            time.sleep(15)
            samples = scrape(port)
        share = (cpu_seconds(pid) - before) / (time.monotonic() - began)
    memory = samples["slowpath_resident_memory_bytes"] / 2**20
    print(f"{share:.3%} of a core and {memory:.1f} MiB, with a scrape every 15 s")
    return share < 0.001


def churn(second: int, names: random.Random) -> None:
    """A second's worth of processes, time namespaces and NAPI instances that come and go."""

    def reads(name: str, count: int) -> list[str]:
        return ["clockreads", "name", name, "syscall", "clock_gettime", "1", str(count)]

    jobs = [reads("soak-steady", 100)]
    jobs += [reads(f"soak-{names.getrandbits(32):x}", 5) for _ in range(20)]
    jobs.append(["shifted", str(second), "0", "fork", *reads("soak-shifted", 5)])
    if second % 5 == 0:
        load = "napiset veth0 100 50000 20000000 && udpload peer bursts 1 burst 20"
        jobs.append(["with-veth", "sh", "-c", load])
    if second % 400 == 20:
        jobs.append(reads("soak-burst", 400_000))
    for job in jobs:
        subprocess.run(job, check=True, timeout=60)


def soak(work: Path, seconds: float) -> bool:
    policy, flights = work / "policy.yaml", work / "flights"
    policy.write_text("version: 1\nrules:\n  - rule: vdso-fallbacks\n    max_per_second: 1000\n")
    options = ["--policy", str(policy), "--flight-dir", str(flights), "--flight-max-size", "2M"]
    names, previous = random.Random(1), dict[str, float]()
    memory: dict[int, list[float]] = {}
    fell = slowest = descriptors = 0.0
    with serving(work, *options) as (pid, port), contextlib.closing(Crowd(port, 200)) as crowd:
        began = time.monotonic()
        for second in itertools.count():
            churn(second, names)
            crowd.stir()
            if second % 60 == 59:
                os.kill(pid, signal.SIGHUP if second // 60 % 3 else signal.SIGUSR1)
            if second % 5 == 0:
                asked = time.monotonic()
                samples = scrape(port)
                slowest = max(slowest, time.monotonic() - asked)
                fell += sum(samples.get(s, v) < v for s, v in previous.items() if "_total" in s)
                previous = samples
                descriptors = max(descriptors, len(os.listdir(f"/proc/{pid}/fd")))
                resident = samples["slowpath_resident_memory_bytes"] / 2**20
                memory.setdefault(min(int((asked - began) * 6 / seconds), 5), []).append(resident)
            if time.monotonic() - began >= seconds:
                break
            time.sleep(max(0, began + second + 1 - time.monotonic()))
        time.sleep(11)
        samples, cpu = scrape(port), cpu_seconds(pid)
    made, counted = 100 * (second + 1), total(samples, STEADY)
    lost = total(samples, "slowpath_events_lost_total")
    medians = [statistics.median(sixth) for sixth in memory.values()]
    disk = sum(file.stat().st_size for file in flights.iterdir())
    print("median resident MiB in each sixth:", ", ".join(f"{mib:.1f}" for mib in medians))
    print(f"peak {max(map(max, memory.values())):.1f} MiB, {descriptors:.0f} descriptors")
    print(f"{cpu / seconds:.1%} of a core; slowest scrape {slowest:.2f} s; {len(samples)} series")
    print(f"{crowd.connections} bad connections; {fell:.0f} counters fell")
    print(
        f"{counted:.0f} of one program's {made} calls counted; {lost:.0f} events lost on the host"
    )
    print(f"{total(samples, 'slowpath_flight_recordings'):.0f} recordings; {disk} bytes kept")
    # The window and the series fill during the first sixth.
    flat = medians[-1] <= medians[1] * 1.05
    return flat and not fell and counted <= made <= counted + lost and disk <= 2 << 20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("job", choices=["idle", "soak"])
    parser.add_argument("--minutes", type=float)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    os.environ["PATH"] = f"{build}:{build}/workloads:{os.environ['PATH']}"
    job, minutes = (idle, 2) if arguments.job == "idle" else (soak, 30)
    with tempfile.TemporaryDirectory(prefix="slowpath-serve-") as work:
        met = job(Path(work), 60 * (arguments.minutes or minutes))
    print("met" if met else "MISSED")
    return not met


if __name__ == "__main__":
    sys.exit(main())
