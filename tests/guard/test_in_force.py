# SPDX-License-Identifier: GPL-2.0-only
"""Each way for a guard not to be in force, on a real kernel."""

from commands.serve.harness import Server
from guard.guarding import AS_NOBODY, FTRACE, NOBODY, PINS, RULE, Guard
from support import machines
from support.kernels import lacks, needs
from support.live import CLOCKSOURCE
from support.records import Recording


def doctor_says(guard):
    verdict = guard.doctor(f"--policy {guard.policy}").verdict(RULE)
    return verdict["result"], verdict["reason"]


def assert_refused(guard, words, before=""):
    done = guard.load(NOBODY, before=before, check=False)
    assert done.returncode == 2 and words in done.stderr
    guard.run(f"[ ! -e {PINS} ]")
    assert guard.outcomes("clocktry tick") == ["ok"]
    assert doctor_says(guard) == ("fail", "The guard is not in force: no guard is loaded.")


@lacks("bpf_lsm")
def test_a_kernel_without_the_lsm_is_refused(guard):
    assert_refused(guard, "CONFIG_BPF_LSM")


@needs("bpf_lsm")
def test_a_boot_without_the_lsm_is_refused(kernel):
    with machines.start(kernel, append=["lsm=yama"]) as guest:
        assert_refused(Guard(guest), "the BPF LSM is off")


@lacks("bpf_loop")
def test_an_old_kernel_is_refused(guard):
    assert_refused(guard, "boot a current Linux 6.1")


@needs("bpf_lsm")
def test_where_it_would_not_last_or_may_not_load_it_is_refused(guard):
    assert_refused(guard, "outside any sandbox", before="unshare --mount")
    assert_refused(guard, "CAP_SYS_ADMIN", before="setpriv --bounding-set -sys_admin")


@needs("bpf_lsm")
def test_a_host_without_a_guard_hears_nothing_of_one(guard):
    for command in "doctor", "check --duration 10ms --probe clock":
        run = Recording(guard.run(f"slowpath {command} --json", check=False))
        assert not run.of("guard.state") and not run.of("verdict", rule=RULE)
    assert guard.outcomes("clocktry tick") == ["ok"]


@needs("bpf_lsm", "ftrace_switch")
def test_ftrace_being_off_fails_however_briefly(guard):
    guard.load(NOBODY)
    blink = f"echo 0 >{FTRACE}; clocktry tick >tried; echo 1 >{FTRACE}"
    verdict = guard.check(blink, "--attach tracepoint --interval 1h").verdict(RULE)
    assert guard.run("cat tried").stdout == "tick ok\n"
    assert (verdict["result"], verdict["evidence"]["fault"]) == ("fail", "ftrace_off")
    assert guard.status()[0] == 0

    guard.run(f"echo 0 >{FTRACE}")
    assert guard.status()[0] == 1
    verdict = guard.doctor().verdict(RULE, result="fail")
    assert "ftrace_enabled is 0" in guard.load("step_by: []", check=False).stderr
    guard.run(verdict["remedy"].removeprefix("Run ").rstrip("."))
    assert guard.outcomes("clocktry tick") == ["denied"]


@needs("bpf_lsm")
def test_a_descriptor_from_before_is_reported_until_its_last_copy_is_closed(guard):
    guard.write(NOBODY)
    guard.guest.afterwards("kill $(cat heir) || true")
    loaded = guard.run(f"""
        exec 7>{CLOCKSOURCE}
        slowpath guard --policy {guard.policy} 7>&-
        sleep 600 &>/dev/null & echo $! >heir""")
    assert "current_clocksource open as descriptor 7" in loaded.stdout
    status, state, _ = guard.status(AS_NOBODY)
    assert (status, state["fault"]) == (1, "descriptor_open")
    assert doctor_says(guard)[0] == "fail"
    guard.run("kill $(cat heir); until slowpath guard; do sleep 0.1; done", timeout=30)
    assert doctor_says(guard)[0] == "pass"


@needs("bpf_lsm")
def test_a_removed_pin_fails_until_the_guard_is_loaded_again(guard):
    for pin in "current/guard_capable", "current/settings", "denials":
        guard.load(NOBODY)
        assert guard.status()[0] == 0
        guard.run(f"rm {PINS}/{pin}")
        status, state, _ = guard.status()
        assert (status, state["fault"], state["detail"]) == (1, "pin_missing", f"{PINS}/{pin}")
    assert guard.doctor().verdict(RULE)["result"] == "fail"


@needs("bpf_lsm")
def test_a_guard_that_cannot_be_seen_is_unknown_and_cannot_be_lifted(guard):
    guard.load(NOBODY)
    for hide in f"umount {PINS}", "mount -t tmpfs none /run":
        hidden = f"unshare --mount sh -ec '{hide}; exec \"$@\"' -"
        assert guard.status(hidden)[0] == 3
        assert guard.run(f"{hidden} slowpath guard --off", check=False).returncode == 2
        doctor = f"{hidden} setpriv --bounding-set -all slowpath doctor --json"
        run = Recording(guard.run(f"{doctor} --policy {guard.policy}", check=False))
        assert run.verdict(RULE)["result"] == "unknown"


@needs("bpf_lsm")
def test_a_reload_is_no_lapse_but_lifting_is(guard):
    guard.load(NOBODY)
    load = f"slowpath guard --policy {guard.policy}"
    assert guard.check(load).verdict(RULE)["result"] == "pass"
    run = guard.check(f"slowpath guard --off; {load}", "--interval 1h")
    assert run.verdict(RULE)["result"] in ("fail", "unknown")


@needs("bpf_lsm")
def test_serve_follows_a_guard_that_comes_after_it_gave_up_its_privileges(guard):
    guard.write(NOBODY)
    guard.run(f"cp {guard.policy} /run/guard.yaml")
    guard.guest.afterwards("rm /run/guard.yaml")
    capabilities = "--inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon"
    options = "--probe clock --window 500ms --policy /run/guard.yaml"
    server = Server(guard.guest, options, before=f"{AS_NOBODY} {capabilities}")
    assert "slowpath_guard" not in server.wait_for_result(RULE, "fail").text

    guard.load(NOBODY)
    guard.run("clocktry tick tick adjtimex")
    server.wait_for_result(RULE, "pass")
    metrics = server.wait(lambda metrics: metrics.total("guard_denials_total") == 3)
    assert metrics.total("guard_denials_total", comm="clocktry", action="steer") == 2
    assert metrics.of("guard_enforcing") == [({"mode": "enforce"}, 1)]

    guard.run("slowpath guard --off")
    assert server.wait_for_result(RULE, "fail").of("guard_enforcing") == [({"mode": "off"}, 0)]
