# SPDX-License-Identifier: GPL-2.0-only
"""Who passes for an executable or a unit that a policy allows."""

import pytest
from guard.guarding import CLOCKTRY, PINS, RULE, in_cgroup
from support import daemons, time_daemons
from support.kernels import needs, smoke

pytestmark = needs("bpf_lsm")


@pytest.fixture(params=[pytest.param("/run/opt", marks=smoke), "/usr/local/opt"])
def keeper(request, guard):
    """An allowed program, on a tmpfs or on the guest's overlay. The policy has a link to it."""
    top = request.param
    guard.guest.afterwards(f"rm -r {top}")
    guard.run(
        f"mkdir -p '{top}/s bin'; cp {CLOCKTRY} '{top}/s bin/keeper'; ln -s 's bin' {top}/bin"
    )
    guard.load(f"steer_by: {top}/bin/keeper")
    return top


def test_an_executable_is_known_by_its_file_even_after_an_upgrade(guard, keeper):
    tries = f"""
        cd {keeper}
        bin/keeper tick
        # A sandbox has the same file at any path.
        touch elsewhere
        unshare --mount sh -c 'mount --bind bin/keeper elsewhere; ./elsewhere tick'

        # The same name is not the same file, nor is the same path in a container.
        cp bin/keeper keeper; ./keeper tick
        unshare --mount sh -c 'mount -t tmpfs none bin; cp keeper bin; bin/keeper tick'
        mkdir -p "image$PWD/s bin"; cp keeper "image$PWD/s bin"
        unshare --mount sh -c 'mount --bind "image$PWD/s bin" bin; bin/keeper tick'

        # As dpkg does it, while the old program runs.
        coproc bin/keeper read wait tick
        exec {{from}}<&${{COPROC[0]}}; read -r <&$from
        cp keeper bin/keeper.new; ln bin/keeper bin/keeper.tmp
        mv bin/keeper.new bin/keeper; rm bin/keeper.tmp
        readlink /proc/$COPROC_PID/exe | grep -q deleted
        echo >&${{COPROC[1]}}; cat <&$from
        bin/keeper tick"""
    assert guard.outcomes(tries) == ["ok", "ok", "denied", "denied", "denied", "ok", "ok"]
    assert guard.status()[0] == 0

    # An upgrade that points a link at another directory is not followed, but it is noticed.
    guard.run(f"cd {keeper}; cp -r 's bin' v2; ln -sfn v2 bin")
    status, state, _ = guard.status()
    assert (status, state["fault"], state["detail"]) == (1, "path_moved", f"{keeper}/bin/keeper")


@smoke
def test_a_unit_is_the_host_s_own_however_often_it_restarts(guard):
    guard.load("steer_by: [keeper.service, ptp@eth0.service]")
    places = [
        ("system.slice/keeper.service", "ok"),
        ("system.slice/keeper.service", "ok"),
        ("system.slice/keeper.service/worker", "ok"),
        ("system.slice/system-ptp.slice/ptp@eth0.service", "ok"),
        ("system.slice/system-ptp.slice/ptp@eth1.service", "denied"),
        ("system.slice/keeper.service2", "denied"),
        ("system.slice", "denied"),
        ("machine.slice/machine-a.scope/system.slice/keeper.service", "denied"),
        ("docker/abc/system.slice/keeper.service", "denied"),
        ("user.slice/user-0.slice/user@0.service/app.slice/keeper.service", "denied"),
    ]
    script = "".join(in_cgroup(cgroup, "clocktry tick") for cgroup, _ in places)
    assert guard.outcomes(script) == [outcome for _, outcome in places]


def test_a_name_that_could_never_match_is_refused(guard):
    units = "/run/systemd/system"
    guard.guest.afterwards("rm -r /run/systemd /run/script")
    guard.run(f"""
        mkdir -p {units}; touch {units}/keeper.service; ln -s keeper.service {units}/keeperd.service
        printf '#!/bin/sh\\n' >/run/script; chmod +x /run/script""")
    done = guard.load("step_by: [/run/none, /run, /run/script, keeperd.service]", check=False)
    assert done.returncode == 2
    for words in (
        "cannot find /run/none",
        "not an executable",
        "is a script",
        "write keeper.service",
    ):
        assert words in done.stderr
    guard.run(f"[ ! -e {PINS} ]")


def test_chronyd_keeps_time_under_a_guard(guard):
    """It forks and gives up root, steps away an error of 5 s, and then steers."""
    chronyd = time_daemons.chrony("usr/sbin/chronyd")
    guard.guest.afterwards(time_daemons.stop("*"))
    guard.load(f"step_by: {chronyd}, steer_by: {chronyd}, switch_by: []")
    settings = f"'server {time_daemons.SERVER} minpoll -2 maxpoll -2 iburst' 'makestep 1 3'"
    settings += " rtcsync 'cmdport 0' 'bindcmdaddress /'"
    run = guard.check(f"""
        {time_daemons.server(offset_ms=5000)}
        {chronyd} -u nobody {settings} "pidfile $PWD/chronyd.pid"
        until clocktry synchronised | grep -q ok; do sleep 0.2; done
        date -s '1 hour' || true
        {time_daemons.stop("chronyd", "server")}""")
    (step,) = run.of("clock.step")
    assert (step["exe"], step["user"]) == (str(chronyd), "nobody")
    assert step["delta_ns"] == pytest.approx(5e9, abs=0.5e9)
    assert run.of("clock.adjust", comm="chronyd")
    assert {denial["comm"] for denial in run.of("guard.denial")} == {"date"}
    assert run.verdict(RULE)["result"] == "pass"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "package", "program"),
    [
        ("timesyncd", "systemd-timesyncd", "lib/systemd/systemd-timesyncd"),
        ("ntpd", "ntpsec", "usr/sbin/ntpd"),
    ],
)
def test_other_daemons_step_and_steer_under_a_guard(guard, name, package, program):
    path = daemons.unpacked(package, program)
    guard.guest.afterwards(time_daemons.stop("*"))
    guard.load(f"step_by: {path}, steer_by: {path}")
    run = guard.check(f"""
        {time_daemons.server(offset_ms=500_000)}
        began=$EPOCHSECONDS
        {getattr(time_daemons, name)()}
        until [ $((EPOCHSECONDS - began)) -ge 500 ]; do sleep 0.2; done
        {time_daemons.stop(name, "server")}""")
    assert run.of("clock.step", exe=str(path)) and run.of("clock.adjust")
    assert not run.of("guard.denial")
