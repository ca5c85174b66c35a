# SPDX-License-Identifier: GPL-2.0-only
"""Verdicts over the window, policies, and flight recordings."""

import pytest
from commands.serve.harness import Server, reads, until
from support.kernels import native, native_only, one_kernel
from support.live import CLOCKSOURCE, restore_clock, restore_clocksource

RULE = "vdso-fallbacks"
UNPRIVILEGED = (
    "setpriv --reuid 65534 --regid 65534 --clear-groups --bounding-set -all,+bpf,+perfmon"
    " --inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon"
)


def saved(server, count):
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result="written") == count)
    return server.recordings()


@native_only
def test_a_failure_is_shown_recorded_and_then_leaves_the_window(guest):
    guest.run("cp /bin/sleep flood; ./flood 600 &>/dev/null & echo $! >idle")
    guest.afterwards("kill $(cat idle); rm flood")
    server = Server(guest, "--probe vdso,clock --comm flood --window 1s --flight-dir flight")
    server.wait_for_result(RULE, "pass")
    for failures in (1, 2):
        guest.run(reads("flood", 50_000))
        server.wait(lambda m, n=failures: m.total("rule_failures_total", rule=RULE) == n)
        server.wait_for_result(RULE, "pass")
        names = saved(server, failures)
    assert [name.split("-", 3)[1::2] for name in names] == [
        [serial, f"{RULE}.jsonl.zst"] for serial in ("000001", "000002")
    ]
    assert guest.run(f"cd {server.home}; stat -c %a flight flight/*").stdout == "700\n600\n600\n"

    replayed = server.replay(names[1])
    verdict = replayed.verdict(RULE)
    assert (replayed.status, verdict["result"]) == (1, "fail")
    subject = f"{verdict['subject']} [--comm flood]"
    line = f"{RULE} fails for {subject}: {verdict['reason']} Fix: {verdict['remedy']}\n"
    assert line in server.log()
    assert f"{RULE} passes" in server.log()
    # The clocksource was reported long before this window began.
    assert replayed.verdict("clocksource-vdso")["result"] != "unknown"


@native_only
def test_a_signal_saves_the_latest_counts_within_the_cap(guest):
    options = "--probe vdso --comm saved --window 1h --flight-dir flight --flight-max-size 16K"
    server = Server(guest, options, interval="1h")
    assert server.metrics().results(RULE) == ["unknown"]
    guest.run(f"""cd {server.home}; echo mine >victim; echo mine >flight/notes
        ln -s ../victim flight/.flight-partial.zst
        echo rare >flight/flight-000007-20260101T000000Z-clock-steps.jsonl.zst
        {reads("saved", 50)}""")
    for count in range(1, 7):
        server.signal("USR1")
        *names, notes = saved(server, count)
    # Each takes a block, and the only recording of another cause outlasts newer ones.
    assert [name.split("-")[1] for name in names] == ["000007", "000011", "000012", "000013"]
    assert guest.run(f"cd {server.home}; cat victim flight/{notes}").stdout == "mine\nmine\n"
    replayed = server.replay(names[-1])
    counted = replayed.total("vdso.syscalls", "count")
    assert 0 < counted <= 50 <= counted + replayed.end["lost"]


@native_only
def test_a_full_disk_costs_only_the_recording(guest):
    fill = "mkdir d; mount -t tmpfs -o size=4k,mode=700 d d; echo >d/a"
    mounted = f"unshare -m sh -ec '{fill}; exec \"$@\"' -"
    server = Server(guest, "--probe vdso --comm saved --flight-dir d", mounted)
    server.signal("USR1")
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result="failed") == 1)
    assert "No space left on device" in server.log()
    assert guest.run(f"ls -A /proc/{server.pid}/cwd/d").stdout == "a\n"
    assert server.stop() == 0


@native_only
@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("mkdir d; ln -s d flight; chown -h 65534 flight", "another user's"),
        ("mkdir flight; chown 65534 flight", "another user's"),
        ("mkdir -m 1777 flight", "writable by nobody else"),
        ("mkdir flight; exec 9<flight; flock 9", "another slowpath serve"),
    ],
)
def test_an_unsafe_flight_directory_is_refused(guest, setup, message):
    serve = "slowpath serve --listen 127.0.0.1:0 --duration 10ms --flight-dir flight"
    done = guest.run(f"cd $(mktemp -d); trap 'rm -r $PWD' EXIT; {setup}; {serve}", check=False)
    assert done.returncode == 2
    assert message in done.stderr


@native_only
def test_sighup_reloads_the_policy_and_a_bad_file_keeps_the_old_one(guest):
    policy = guest.share / "policy.yaml"
    entry = f"version: 1\ndefaults: off\nrules:\n  - rule: {RULE}\n"
    policy.write_text(entry + "    max_per_second: 1000000000\n")
    server = Server(guest, f"--probe vdso --comm judged --policy {policy} --flight-dir flight")
    guest.run(reads("judged", 50_000))
    server.wait_for_calls("judged", 50_000)
    server.wait_for_result(RULE, "pass")

    policy.write_text(entry + "    max_per_second: 10\n    severity: warning\n")
    server.signal("HUP")
    metrics = server.wait_for_result(RULE, "fail", severity="warning")
    assert metrics.total("policy_last_reload_successful") == 1
    assert not metrics.results(RULE, severity="error")
    [name] = saved(server, 1)
    assert server.replay(name, f"--policy {policy}").verdict(RULE)["result"] == "fail"

    policy.write_text(entry + "    max_per_secnod: 1000000000\n")
    server.signal("HUP")
    metrics = server.wait(lambda metrics: not metrics.total("policy_last_reload_successful"))
    assert metrics.results(RULE, severity="warning") == ["fail"]
    until(lambda: "old policy stays" in server.log())
    assert "policy.yaml:5" in server.log()

    policy.write_text(entry + "    max_per_second: 1000000000\n")
    server.signal("HUP")
    assert server.wait_for_result(RULE, "pass").total("policy_last_reload_successful") == 1


@native_only
def test_an_entry_that_keeps_failing_does_not_hide_another(guest):
    policy = guest.share / "two.yaml"
    entries = (
        f"  - {{rule: {RULE}, comm: {name}, max_per_second: 1}}\n" for name in ("one", "two")
    )
    policy.write_text("version: 1\nrules:\n" + "".join(entries))
    server = Server(guest, f"--probe vdso --policy {policy} --flight-dir flight")
    for count, name in enumerate(("one", "two"), 1):
        guest.run(reads(name, 5000))
        saved(server, count)
        assert f"[policy line {count + 2}]: Its one process made" in server.log()

    policy.write_text("# Moves every entry.\n" + policy.read_text())
    server.signal("HUP")
    until(lambda: '"policy_line":5' in server.get("/verdicts"))
    assert server.log().count(f"{RULE} fails for") == 2


@native_only
def test_a_misconfigured_server_fails_for_as_long_as_it_runs(guest):
    """Its epoll set is reported once and never retracted, so the probe has to restate it."""
    rule = "irq-suspension-engaged"
    server = Server(guest, "--probe napi --window 1s")
    # The queue outlives the server.
    load = "udpload peer bursts 1 linger_ms 100000 & echo $! >load; exec sleep 100"
    guest.run(f"cd {server.home}; with-veth sh -c '{load}' &>/dev/null & echo $! >holder")
    guest.afterwards(f"kill $(cat {server.home}/holder)")
    pid = until(lambda: guest.run(f"cat {server.home}/load", check=False).stdout.strip())

    def blamed():
        verdicts = [v for v in server.verdicts(rule) if f"(pid {pid})" in v["reason"]]
        return [verdict["evidence"]["cause"] for verdict in verdicts if verdict["result"] == "fail"]

    until(blamed)
    for _ in range(2):
        server.let_window_pass()
        assert blamed() == ["no_suspend_timeout"]
    guest.run(f"kill {pid}")
    until(lambda: not blamed())


@native_only
def test_a_policy_knows_of_a_quiet_process_for_as_long_as_it_runs(guest):
    policy = guest.share / "quiet.yaml"
    policy.write_text(f"version: 1\nrules:\n  - rule: {RULE}\n    comm: quiet\n")
    server = Server(guest, f"--probe vdso --policy {policy} --window 400ms")
    server.let_window_pass()
    assert server.metrics().results(RULE) == ["unknown"]
    script = f"cd {server.home}; cp $(command -v sleep) quiet; ./quiet 100 &>/dev/null & echo $!"
    pid = guest.run(script).stdout.strip()
    server.wait_for_result(RULE, "pass")
    server.let_window_pass()
    server.wait_for_result(RULE, "pass")
    guest.run(f"kill {pid}")
    until(
        lambda: "quiet" in (v := server.verdicts(RULE)[0])["subject"] and v["result"] == "unknown"
    )


@native_only
def test_a_namespace_is_counted_for_as_long_as_it_is_held(guest):
    server = Server(guest, "--probe timens --comm held --window 400ms")
    script = f"""cd {server.home}; cp $(command -v sleep) held
        shifted 5000 0 exec ./held 100 &>/dev/null & echo $!"""
    pid = guest.run(script).stdout.strip()
    server.wait(lambda metrics: metrics.total("time_namespaces") == 1)
    server.let_window_pass()
    assert server.metrics().total("time_namespaces") == 1
    guest.run(f"kill {pid}")
    server.wait(lambda metrics: metrics.of("time_namespaces") == [({}, 0)])


@native_only
def test_root_keeps_only_the_capabilities_that_it_still_needs(guest):
    read_search, ptrace = 1 << 2, 1 << 19
    nothing = dict.fromkeys(("Inh", "Prm", "Eff", "Bnd", "Amb"), 0)
    assert Server(guest, "--probe clock").capabilities() == nothing
    assert Server(guest, "--probe vdso --stacks").capabilities()["Prm"] == read_search | ptrace
    guest.run("echo 'version: 1' >private.yaml; chown 65534 private.yaml; chmod 600 private.yaml")
    server = Server(guest, f"--probe clock --policy {guest.share}/private.yaml")
    assert server.capabilities()["Prm"] == read_search
    server.signal("HUP")
    until(lambda: "note: reloaded" in server.log(), server.log)


@one_kernel
@native
def test_it_runs_as_nobody_on_two_capabilities_and_drops_them(guest):
    # The build may be under a directory that only its owner can enter.
    copy = "chown 65534 .; cp $(command -v slowpath) ."
    as_nobody = f"sh -c '{copy}; shift; exec {UNPRIVILEGED} ./slowpath \"$@\"' -"
    server = Server(guest, "--comm nobodys --window 2s --flight-dir flight", as_nobody, "200ms")
    assert guest.run(f"stat -c %u /proc/{server.pid}/task").stdout == "65534\n"
    capabilities = server.capabilities()
    assert [capabilities[name] for name in ("Prm", "Eff", "Amb")] == [0, 0, 0]
    guest.run(reads("nobodys", 500))
    metrics = server.wait_for_calls("nobodys", 500)
    assert {value for _, value in metrics.of("probe_attached")} == {1}
    server.signal("USR1")
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result="written"))
    if not guest.is_native:
        change_the_clocks(guest, server)
    server.let_window_pass()
    assert server.stop() == 0


def change_the_clocks(guest, server):
    restore_clocksource(guest)
    restore_clock(guest)
    guest.run(f"clockset clock_settime 1000000000; echo hpet > {CLOCKSOURCE}")
    metrics = server.wait(lambda metrics: metrics.of("clocksource_info", name="hpet"))
    assert metrics.of("clocksource_vdso") == [({"name": "hpet"}, 0)]
    assert metrics.total("clocksource_changes_total", to="hpet", cause="sysfs") == 1
    assert metrics.total("clock_steps_total", comm="clockset") == 1
    server.wait(lambda metrics: metrics.total("rule_failures_total", rule="clock-steps") == 1)
    # The step is an event and leaves the window; the clocksource is a state and stays.
    server.let_window_pass()
    assert server.wait_for_result("clock-steps", "pass").results("clocksource-vdso") == ["fail"]
    guest.run(f"echo tsc > {CLOCKSOURCE}")
    server.wait_for_result("clocksource-vdso", "pass")
