# SPDX-License-Identifier: GPL-2.0-only
"""From a fresh clone to a running service. The one build serves every test here."""

import json
import os
import pwd
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support import ROOT, kernels, machines
from support.records import Recording

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


@pytest.fixture(scope="module")
def work(run):
    """A user without privileges has cloned the tree, built it, installed it and packaged it."""
    with tempfile.TemporaryDirectory(prefix="slowpath-install-") as directory:
        top = Path(directory)
        # A repository of the tree as it stands, so that what is not yet committed is tested too.
        origin = ["git", f"--git-dir={top}/origin", f"--work-tree={ROOT}"]
        run("git", "init", "--bare", top / "origin")
        run(*origin, "add", "--all", cwd=ROOT)
        run(*origin, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test")
        user = {"env": {"HOME": directory, "PATH": "/usr/bin:/bin"}}
        if not os.geteuid():
            nobody = pwd.getpwnam("nobody")
            run("chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", top)
            user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        clone = top / "clone"
        run("git", "clone", f"file://{top}/origin", clone, cwd=top, **user)

        # Without .git it is what a source tarball unpacks to.
        (clone / ".git").rename(top / "git")
        assert run("make", f"-j{os.cpu_count()}", cwd=clone, **user).stderr == ""
        (top / "git").rename(clone / ".git")

        run("make", "install", f"PREFIX={top}/prefix", "deb", cwd=clone, **user)
        assert run("git", "status", "--porcelain", cwd=clone, **user).stdout == ""
        (package,) = clone.glob("build/slowpath_*.deb")
        package.rename(top / "slowpath.deb")
        shutil.rmtree(clone)
        yield top


def test_lintian_has_no_error_or_warning(run, work):
    assert run("lintian", "--fail-on", "error,warning", work / "slowpath.deb").stdout == ""


@pytest.fixture(scope="module")
def host(work):
    """A guest that runs systemd, on which dpkg has installed the package."""
    with machines.start(kernels.suitable(["modules", "bpf_lsm"])[0]) as guest:
        guest.run(f"{ROOT}/tests/packaging/boot-systemd")
        # With an empty database, since reading the real one takes a guest minutes.
        guest.run(f"""
            # As systemd does outside a container, so that a sandbox gets later mounts.
            within mount --make-rshared /
            cp {work}/slowpath.deb /run
            mkdir /var/lib/dpkg/{{info,updates}}
            within dpkg --force-depends --install /run/slowpath.deb""")
        yield guest


def assert_it_checks_and_verifies(guest, program):
    away = f"unshare --mount sh -ec 'mount -t tmpfs none {ROOT}; cd /; exec \"$@\"' - {program}"
    policy = program.parents[1] / "share/doc/slowpath/examples/policies/database.yaml"
    guest.run(f"{away} check --validate --policy {policy}")
    checked = Recording(guest.run(f"{away} check --json --duration 100ms", check=False))
    assert checked.verdict("clock-steps")["result"] == "pass"
    verified = Recording(guest.run(f"{away} verify --json"))
    assert verified.verdict("timens-offset-applied")["result"] == "pass"


def test_installed_from_the_clone_it_checks_and_verifies(work):
    with machines.start(kernels.NATIVE) as machine:
        assert_it_checks_and_verifies(machine, work / "prefix/bin/slowpath")


def test_installed_from_the_package_it_checks_and_verifies(host):
    assert_it_checks_and_verifies(host, Path("/usr/bin/slowpath"))


def test_the_guard_s_service_holds_through_a_reload_and_an_upgrade(host):
    def tried():
        script = "clocktry clock_adjtime; within systemctl start keeper; cat /run/kept"
        return host.run(script).stdout.split()[1::2]

    def since():
        return json.loads(host.run("within slowpath guard --json").stdout.split("\n")[0])[
            "since_ns"
        ]

    host.run("""
        mkdir -p /etc/slowpath
        printf '%s\\n' [Service] Type=oneshot StandardOutput=truncate:/run/kept \\
            "ExecStart=$(command -v clocktry) clock_adjtime" >/run/systemd/system/keeper.service
        echo '{version: 1, guard: {step_by: keeper.service}}' >/etc/slowpath/policy.yaml
        within systemctl start slowpath-guard""")
    assert tried() == ["denied", "ok"]
    host.run("""
        echo '{version: 1, guard: {step_by: keeper}}' >/etc/slowpath/policy.yaml
        if within systemctl reload slowpath-guard; then false; fi""")
    assert tried() == ["denied", "ok"]
    host.run("""
        echo '{version: 1, guard: {step_by: []}}' >/etc/slowpath/policy.yaml
        within systemctl reload slowpath-guard""")
    assert tried() == ["denied", "denied"]

    # The upgrade loads new programs, and the guard's time in force goes on.
    pins = "within stat -c %i /run/slowpath-guard/current"
    before = since(), host.run(pins).stdout
    host.run("within dpkg --force-depends --install /run/slowpath.deb")
    assert since() == before[0] and host.run(pins).stdout != before[1]
    host.run("within systemctl stop slowpath-guard")
    assert tried() == ["ok", "ok"]


# `await TEST` waits for as long as the service lives. PID is the service's, as the guest sees it.
SERVICE = """
PID() { cat /sys/fs/cgroup/system.slice/slowpath.service/cgroup.procs | head -1; }
await() { until eval "$1"; do [ -n "$(PID)" ] || { cat /run/said >&2; false; }; sleep 0.2; done; }
scrape() { busybox wget -qO- http://127.0.0.1:9473/metrics 2>/dev/null; }
"""


@pytest.mark.thorough
def test_the_service_from_installing_to_purging(host):
    shown = host.run("within systemctl show -p ActiveState,UnitFileState slowpath").stdout
    assert shown.split() == ["ActiveState=inactive", "UnitFileState=disabled"]

    # Any system call that the filter refuses now kills, so none can fail unseen.
    started = host.run(f"""{SERVICE}
        mkdir -p /run/systemd/system/slowpath.service.d /etc/slowpath
        printf '%s\\n' [Service] SystemCallErrorNumber= Restart=no StandardError=append:/run/said \\
            >/run/systemd/system/slowpath.service.d/test.conf
        echo 'version: 1' >/etc/slowpath/policy.yaml
        echo 'SLOWPATH_OPTIONS="--interval 1s --window 4s --policy /etc/slowpath/policy.yaml"' \\
            >/etc/default/slowpath
        within sh -c 'systemctl enable --now slowpath && systemctl reload slowpath'
        await "scrape | grep -q 'clock-steps.*pass.* 1'"
        cat /proc/$(PID)/status""").stdout
    status = dict(re.findall(r"(\w+):\s+(\w+)", started))
    assert status["Uid"] != "0" and (int(status["CapPrm"], 16), status["Seccomp"]) == (0, "2")

    # A reload brings a rule that fails, and that writes a flight recording.
    flight = host.run(f"""{SERVICE}
        echo 'rules: [{{rule: clocksource-allowed, allowed: hpet}}]' >>/etc/slowpath/policy.yaml
        within systemctl reload slowpath
        await 'ls /var/lib/slowpath/flight/*clocksource-allowed*.zst' &>/dev/null
        slowpath check --json --input /var/lib/slowpath/flight/*clocksource-allowed*.zst || true""")
    unconfined = Recording(host.run("slowpath trace --json --duration 10ms"))
    assert Recording(flight).header["probes"] == unconfined.header["probes"]

    # The manual's drop-in lets it read the names that Docker keeps for root alone.
    status = host.run(f"""{SERVICE}
        echo DynamicUser=no >>/run/systemd/system/slowpath.service.d/test.conf
        id=$(printf 'c%.0s' {{1..64}})
        (umask 077; mkdir -p /var/lib/docker/containers/$id; cd $_
         echo '{{"Name": "/shop"}}' >config.v2.json)
        within sh -c 'systemctl daemon-reload && systemctl restart slowpath'
        mkdir -p /sys/fs/cgroup/docker/$id
        (echo $BASHPID >/sys/fs/cgroup/docker/$id/cgroup.procs; clockreads syscall time 0 30) >&2
        await "scrape | grep -qE 'workload=.(shop|cccc)'"
        scrape | grep -q 'workload="shop"'
        within systemctl kill --signal USR1 slowpath
        await 'ls /var/lib/slowpath/flight/*signal*.zst' &>/dev/null
        cat /proc/$(PID)/status""").stdout
    assert re.search(r"CapPrm:\s+0+\n", status)

    host.run(f"""{SERVICE}
        echo '{{version: 1, guard: {{step_by: []}}}}' | within slowpath guard --policy -
        clocktry clock_adjtime | grep denied
        await "scrape | grep -q 'guard_denials_total.*clocktry.* 1'"
        within dpkg --purge slowpath
        clocktry clock_adjtime | grep ok
        [ -z "$(PID)" ]
        dmesg | grep 'slowpath.service: Deactivated successfully'
        [ -z "$(find /etc/systemd/system /lib/systemd/system /usr/bin -name 'slowpath*')" ]""")
