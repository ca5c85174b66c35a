# SPDX-License-Identifier: GPL-2.0-only
"""A switch is explained, and advised on, in the same way for as long as it lasts."""

from commands.serve.harness import Server
from support import live
from support.kernels import one_kernel
from support.live import CLOCKSOURCE
from support.records import judge

RULES = ("clocksource-vdso", "clocksource-allowed")
UNIT = "/sys/fs/cgroup/tuning.service"


def switch(old, new, cause="sysfs"):
    change = {"type": "clock.source_change", "from": old, "to": new, "vdso": new == "tsc"}
    return change | {"cause": cause, "pid": 7, "comm": "tuned"}


@one_kernel
def test_serve_remembers_who_switched_after_the_window_has_passed(guest):
    policy = guest.share / "policy.yaml"
    policy.write_text(f"version: 1\nrules:\n  - rule: {RULES[1]}\n    allowed: [tsc]\n")
    live.restore_clocksource(guest)
    guest.afterwards(f"rmdir {UNIT}")
    server = Server(guest, f"--probe clock --window 300ms --policy {policy} --flight-dir flight")
    guest.run(f"""mkdir {UNIT}
        bash -ec 'echo $$ > {UNIT}/cgroup.procs; printf profile > /proc/self/comm
            /bin/echo hpet > {CLOCKSOURCE}; true'""")
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result="written") == 1)
    for _ in range(2):
        server.let_window_pass()
    served = [server.verdicts(rule)[0] for rule in RULES]
    server.signal("USR1")
    server.wait(lambda metrics: metrics.total("flight_recordings_total", result="written") == 2)
    first, later = (server.replay(name, f"--policy {policy}") for name in server.recordings())

    (change,) = first.of("clock.source_change")
    assert not later.of("clock.source_change")
    selected = (
        f"It was selected by echo (pid {change['pid']}, {change['exe']}, run by root from profile"
        f" (pid {change['parent_pid']}) in tuning.service) through sysfs."
    )
    for rule, now in zip(RULES, served, strict=True):
        then = first.verdict(rule, result="fail")
        assert then["remedy"].endswith(f"echo tsc > {CLOCKSOURCE}")
        for verdict in then, now, later.verdict(rule):
            assert selected in verdict["reason"]
            assert (verdict["key"], verdict["remedy"]) == (then["key"], then["remedy"])


def test_the_way_back_is_not_to_another_slow_clocksource():
    remedy = judge(switch("tsc", "hpet"), switch("hpet", "acpi_pm")).verdict(RULES[0])["remedy"]
    assert "tuned (pid 7)" in remedy and "echo tsc >" in remedy


def test_a_tsc_that_is_rejected_while_out_of_use_is_no_longer_advised(under):
    rejected = {"type": "clock.source_list", "available": "hpet acpi_pm"}
    rejected["tsc_rejection"] = "Marking TSC unstable due to TSC halts in idle"
    run = under("clocksource-allowed, allowed: [tsc]", switch("tsc", "hpet"), rejected)
    verdict = run.verdict(RULES[1], result="fail")
    assert "tuned (pid 7)" in verdict["reason"] and "deep idle states" in verdict["reason"]
    assert "echo" not in verdict["remedy"] and "max_cstate" in verdict["remedy"]
    remedy = judge(switch("tsc", "hpet"), rejected).verdict(RULES[0])["remedy"]
    assert remedy.startswith("Find out why tuned (pid 7) switched it. The kernel will not trust")


def test_an_unbound_tsc_is_not_advised_from_the_list_at_start():
    remedy = judge(switch("tsc", "hpet", "unbind")).verdict(RULES[0])["remedy"]
    assert remedy == "Find out why tuned (pid 7) unbound tsc. Only a reboot brings it back."
