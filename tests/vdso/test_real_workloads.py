# SPDX-License-Identifier: GPL-2.0-only
"""Software that nobody here wrote: ill when it is ill, and healthy when it is not."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ROOT
from support.daemons import unpacked
from support.kernels import native_only, one_kernel
from support.live import CLOCKSOURCE, check, restore_clocksource

RULE = "vdso-fallbacks"
JAVA = f"java -Xshare:auto {ROOT}/tests/vdso/ThreadTime.java"
NOBODY = 65534


class Postgres:
    """A cluster that listens on a socket in its own directory. The server refuses to be root."""

    def __init__(self, home):
        depends = subprocess.check_output(["apt-cache", "depends", "postgresql"], text=True)
        version = re.search(r"Depends: postgresql-(\d+)", depends)[1]
        shutil.copytree(unpacked(f"postgresql-{version}", "usr"), home / "usr", symlinks=True)
        self.home, self.programs = home, home / f"usr/lib/postgresql/{version}/bin"
        self.user = os.geteuid() or NOBODY
        os.chown(home, self.user, -1)
        initdb = [self.programs / "initdb", "--no-sync", "--no-locale", "-U", "postgres", "data"]
        subprocess.run(initdb, cwd=home, user=self.user, check=True, capture_output=True)
        (home / "select.sql").write_text(
            "select count(clock_timestamp()) from generate_series(1, 100)"
        )

    def around(self, bench):
        """A script that starts the server, runs pgbench with each of these options, and stops."""
        control = (
            f"setpriv --reuid {self.user} {self.programs}/pg_ctl -s -t 150 -D {self.home}/data"
        )
        settings = (
            f"-k {self.home} -c listen_addresses= -c fsync=off -c shared_buffers=16MB -c jit=off"
        )
        runs = (
            f"{self.programs}/pgbench -h {self.home} -U postgres {options} postgres"
            for options in bench
        )
        return f"""(cd {self.home}; {control} -o '{settings}' start
            trap '{control} -m immediate stop' EXIT; {"; ".join(runs)})"""


@pytest.fixture
def postgres():
    with tempfile.TemporaryDirectory(prefix="slowpath-postgres-") as home:
        yield Postgres(Path(home))


@one_kernel
def test_postgresql_on_the_hpet_is_one_failure(guest, postgres):
    """No backend makes 10,000 calls in all, so none is over the limit in any ten seconds."""
    restore_clocksource(guest)
    script = postgres.around([f"-n -c 20 -t 40 -f {postgres.home}/select.sql"])
    run = check(guest, script, "--probe vdso --comm postgres", f"echo hpet >{CLOCKSOURCE};")
    by_process = run.counts("vdso.syscalls", "pid")
    assert max(by_process.values()) < 10_000
    verdict = run.verdict(RULE)
    assert (verdict["result"], verdict["subject"]) == ("fail", "postgres")
    assert verdict["evidence"]["processes"] > 20
    assert 80_000 < verdict["evidence"]["clocksource"] <= sum(by_process.values())


@native_only
def test_a_jvm_that_reads_its_threads_cpu_time_gets_a_warning(guest):
    run = check(guest, f"{JAVA} cpu 3", "--probe vdso")
    verdict = run.verdict("clock-cpu")
    assert (verdict["result"], verdict["severity"], verdict["evidence"]["comm"]) == (
        "fail",
        "warning",
        "java",
    )
    assert verdict["evidence"]["cpu_share_ppm"] <= 10**6
    assert not run.of("verdict", rule=RULE, result="fail")


@native_only
def test_a_healthy_host_fails_nothing(guest, postgres):
    redis = f"{postgres.home}/redis"
    node = (
        "let n = 0; for (const end = Date.now() + 2000; Date.now() < end; ) n += performance.now()"
    )
    script = f"""
        {postgres.around(["-i -q", "-c 8 -T 2"])} & jobs=$!
        ln -s "$(command -v redis-check-rdb)" {redis}-server
        {redis}-server --port 0 --unixsocket {redis} --save '' & server=$!
        trap "kill $server" EXIT
        {JAVA} elapsed 1 & jobs+=" $!"
        node -e '{node}' & jobs+=" $!"
        gcc -O2 -D_GNU_SOURCE -I{ROOT}/src -I{ROOT} -c -o /dev/null \
            {ROOT}/src/rules/vdso/clock_calls.c
        until [ -S {redis} ]; do sleep 0.05; done
        redis-benchmark -q -s {redis} -n 20000 -t set,get
        for job in $jobs; do wait $job; done"""
    run = check(guest, script)
    names = {record["comm"] for record in run.of("process.seen")}
    assert {"postgres", "pgbench", "redis-server", "java", "node", "cc1"} <= names
    assert not run.of("verdict", result="fail")
    assert run.verdict(RULE)["result"] == "pass"
