# SPDX-License-Identifier: GPL-2.0-only
"""Platforms that the lab cannot boot, as fixture trees and made-up reports. No root needed."""

import pytest
from support.doctor import diagnose
from support.records import SECOND, judge, slowpath
from support.trees import INVARIANT, Tree

RULE = "clocksource-vdso"
PLATFORMS = {"kvm": "kvm-clock", "xen": "xen", "hyperv": "hyperv_clocksource_tsc_page"}
WATCHDOG = """\
[  812.1] clocksource: timekeeping watchdog on CPU3: Marking clocksource 'tsc' as unstable \
because the skew is too large:
[  812.2] tsc: Marking TSC unstable due to clocksource watchdog"""

each_platform = pytest.mark.parametrize(("hypervisor", "clock"), PLATFORMS.items())
each_tsc = pytest.mark.parametrize("stable", [True, False])


def guest_tree(root, clocksources, stable=True, **options):
    return Tree(root, clocksources, flags=f"hypervisor {INVARIANT if stable else ''}", **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"log": WATCHDOG}, 'as unstable because the skew is too large"'),
        ({"log": "[9e5] eth0: link up"}, "either a process unbound it, or the kernel rejected it"),
        ({"cmdline": "tsc=unstable"}, "tsc=unstable, and its message is no longer in the log"),
        ({"log": None}, "its log, which could not be read"),
        ({"log": "<12>[1.0] Marking TSC unstable due to a user"}, "no longer in the log"),
    ],
)
def test_v2_the_tsc_was_rejected_before_slowpath_started(tmp_path, options, words):
    report = Tree(tmp_path, "hpet acpi_pm", **options).report()
    verdict = report.verdict(RULE, result="fail", subject="hpet")
    assert words in verdict["reason"] and "not an application" in verdict["reason"]
    assert "echo tsc" not in verdict["remedy"]
    assert report.status == 1


@pytest.mark.parametrize(
    ("cmdline", "chosen_by", "words"),
    [
        ("quiet clocksource=hpet", "parameter", "Remove clocksource=hpet"),
        ("quiet -- clocksource=hpet", "sysfs", "tuning profile"),
    ],
)
def test_bare_metal_is_told_to_switch_back(tmp_path, cmdline, chosen_by, words):
    report = Tree(tmp_path, "tsc hpet", current="hpet", cmdline=cmdline).report()
    assert report.of("clock.source", chosen_by=chosen_by, virtual=False)
    remedy = report.verdict(RULE, result="fail")["remedy"]
    assert words in remedy and "To switch now: echo tsc >" in remedy


@each_platform
@each_tsc
def test_k2_a_guest_on_a_legacy_clock_is_sent_to_its_hypervisors(
    tmp_path, hypervisor, clock, stable
):
    report = guest_tree(tmp_path, f"{clock} tsc acpi_pm", stable, current="acpi_pm").report()
    assert report.of("clock.source", hypervisor=hypervisor, invariant_tsc=stable)
    remedy = report.verdict(RULE, result="fail")["remedy"]
    assert f"echo {clock} >" in remedy and "echo tsc" not in remedy


@each_platform
@each_tsc
def test_k2_a_guest_on_the_tsc_is_warned_unless_it_is_invariant(
    tmp_path, hypervisor, clock, stable
):
    verdict = guest_tree(tmp_path, f"tsc {clock}", stable).report().verdict(RULE, result="pass")
    assert (f"{clock} is the safe choice" in verdict["reason"]) == (not stable)


@each_platform
def test_k2_a_copy_cannot_show_whether_a_paravirtual_clock_is_fast(tmp_path, hypervisor, clock):
    report = guest_tree(tmp_path, f"{clock} tsc").report()
    assert "vdso" not in report.of("clock.source")[0]
    assert report.verdict(RULE)["result"] == "unknown"
    assert not report.of("host.read_cost") and report.header["kernel"] == "5.15.0-fixture"
    assert report.status == 3


@each_platform
@each_tsc
def test_k2_an_unstable_paravirtual_clock_never_gets_a_bare_use_tsc(hypervisor, clock, stable):
    source = {"type": "clock.source", "name": clock, "vdso": False, "available": f"{clock} tsc"}
    source |= {"virtual": True, "hypervisor": hypervisor, "invariant_tsc": stable}
    remedy = judge(source).verdict(RULE, result="fail")["remedy"]
    assert remedy.startswith({"kvm": "KVM", "xen": "Xen", "hyperv": "Hyper-V"}[hypervisor])
    if stable:
        assert "across migration and host suspend: echo tsc >" in remedy
    else:
        assert "Only if this guest never migrates and its host never suspends: echo tsc" in remedy


def test_k2_hyper_v_without_its_tsc_page(tmp_path):
    report = guest_tree(tmp_path, "hyperv_clocksource_msr acpi_pm", stable=False).report()
    assert "withdraws its TSC page" in report.verdict(RULE, result="fail")["remedy"]


@pytest.mark.parametrize(
    ("hypervisor", "words"),
    [("kvm", "modprobe ptp_kvm"), ("hyperv", "modprobe hv_utils"), ("xen", "needs NTP")],
)
def test_k8_a_guest_without_a_ptp_device_is_told_how_to_get_one(tmp_path, hypervisor, words):
    tree = guest_tree(tmp_path, f"tsc {PLATFORMS[hypervisor]}")
    tree.write("sys/class/ptp/ptp0/clock_name", "mlx5_ptp")
    assert not tree.report().of("host.ptp")
    assert words in tree.text()


@pytest.mark.parametrize(("hypervisor", "name"), [("kvm", "KVM virtual PTP"), ("hyperv", "hyperv")])
@pytest.mark.parametrize("followed", [True, False])
def test_k8_whether_anything_follows_the_ptp_device(tmp_path, hypervisor, name, followed):
    tree = guest_tree(tmp_path, f"tsc {PLATFORMS[hypervisor]}")
    tree.write("sys/class/ptp/ptp1/clock_name", name)
    tree.process(40, "chronyd", files=["/dev/ptp1" if followed else "/dev/ptp10"])
    report = tree.report()
    (ptp,) = report.of("host.ptp", device="/dev/ptp1", followed=followed)
    assert "offset_ns" not in ptp
    verdict = report.verdict("time-sync")
    assert ("chronyd (pid 40) follows /dev/ptp1" in verdict["reason"]) == followed
    assert ("refclock PHC /dev/ptp1" in verdict.get("remedy", "")) == (not followed)


@pytest.mark.parametrize(
    ("offset", "error", "synchronized", "result", "words"),
    [
        (-3 * SECOND, 900, False, "fail", "3 s ahead of the hypervisor's, over the limit"),
        (40_000, 900, False, "pass", "40 us behind the hypervisor's, within the limit"),
        (2 * SECOND, 2 * SECOND, False, "pass", "2 s behind"),
        (3 * SECOND, 900, True, "pass", "is more likely to be the wrong one"),
    ],
)
def test_k8_the_offset_from_the_hypervisor(offset, error, synchronized, result, words):
    ptp = {"type": "host.ptp", "device": "/dev/ptp0", "name": "hyperv", "followed": False}
    report = diagnose(
        {"type": "host.ntp", "synchronized": synchronized, "max_error_ns": 1000},
        ptp | {"offset_ns": offset, "error_ns": error},
    )
    assert words in report.verdict("time-sync", result=result)["reason"]
    assert report.status == (result == "fail")


def test_a_ptp_device_among_others_goes_by_its_stable_name(tmp_path):
    tree = guest_tree(tmp_path, f"tsc {PLATFORMS['hyperv']}")
    tree.write("sys/class/ptp/ptp0/clock_name", "mlx5_ptp")
    tree.write("sys/class/ptp/ptp1/clock_name", "hyperv")
    assert "refclock PHC /dev/ptp_hyperv poll" in tree.report().verdict("time-sync")["remedy"]
    assert "/dev/ptp1" not in tree.text()


def test_vmclock_is_followed_as_tai(tmp_path):
    tree = guest_tree(tmp_path, "tsc kvm-clock")
    tree.write("sys/class/ptp/ptp0/clock_name", "vmclock0")
    remedy = tree.report().verdict("time-sync")["remedy"]
    assert '"refclock PHC /dev/ptp0 poll 3 dpoll -2 tai"' in remedy and "leapsectz" in remedy
    assert "modprobe" not in tree.text()


def test_an_ena_clock_that_chronyd_follows_is_recognised(tmp_path):
    tree = guest_tree(tmp_path, "tsc kvm-clock")
    tree.write("sys/class/ptp/ptp0/clock_name", "ena-ptp-05")
    tree.link("dev/ptp_ena", "ptp0")
    tree.process(40, "chronyd", files=["/dev/ptp0"])
    verdict = tree.report().verdict("time-sync")
    assert "chronyd (pid 40) follows /dev/ptp_ena" in verdict["reason"] and "remedy" not in verdict


def test_hostile_names_stay_inert_in_doctor(tmp_path):
    name = 'a"\x1b[2J\nFAIL\udcff'
    tree = Tree(tmp_path, "tsc")
    tree.process(7, name, time_ns=4026532001, offset=5, cgroup="/x\x1b]0;\u202e")
    tree.write("proc/sys/kernel/hostname", name)
    text = tree.text()
    assert r'a"\x1b[2J\x0aFAIL\xff (pid 7), in /x\x1b]0;\u202e' in text
    assert all(line.isprintable() and not line.startswith("FAIL") for line in text.split("\n"))
    assert tree.report().of("host.timens")[0]["comm"] == 'a"\x1b[2J\nFAIL\\xff'


def test_a_shifted_process_is_named_with_its_container(tmp_path):
    tree, container = Tree(tmp_path, "tsc"), "ab" * 32
    tree.process(7, "app", 4026532001, 5, f"/system.slice/docker-{container}.scope")
    tree.write("proc/7/status", "NSpid:\t7\t1")
    assert tree.report().of("host.timens", pid=7, ns_pid=1, container_id=container)


def test_hundreds_of_namespaces_fit_the_screen_and_all_are_in_the_json(tmp_path):
    tree = Tree(tmp_path, "tsc")
    for pid in range(2, 202):
        tree.process(pid, "job", time_ns=4026532000 + pid, offset=-pid)
    assert len(tree.report().of("host.timens")) == 200
    assert "and 161 more" in tree.text()


def test_a_directory_that_is_no_copy_of_a_host_is_refused(tmp_path):
    done = slowpath("doctor", "--root", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--root takes a directory" in done.stderr


def test_a_probe_that_cannot_attach_is_unknown():
    report = diagnose(signals={"vdso.calls": "missing"})
    verdict = report.verdict("fully-examined", result="unknown", subject="vdso probe")
    assert "No hook could be attached for calls" in verdict["reason"]
    assert (report.status, diagnose().status) == (3, 0)
