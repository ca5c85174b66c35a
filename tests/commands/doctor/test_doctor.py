# SPDX-License-Identifier: GPL-2.0-only
"""doctor on real kernels, with and without privileges."""

from support import live
from support.doctor import examine
from support.kernels import native, one_kernel, smoke
from support.live import CLOCKSOURCE

NO_CAPABILITIES = "setpriv --bounding-set -all"


@native
def test_doctor_describes_this_host(guest):
    report = examine(guest)
    (source,) = report.of("clock.source")
    assert source["name"] == guest.run(f"cat {CLOCKSOURCE}").stdout.strip()
    (cost,) = report.of("host.read_cost")
    assert cost["read_ns"] > 0 and cost["emulated"] == (source.get("hypervisor") == "qemu")
    assert report.of("host.ntp") and report.of("host.processes")[0]["examined"] > 1
    assert {"vdso", "clock", "timens", "napi"} <= set(report.header["probes"])
    if not guest.is_native:
        assert {r["interface"] for r in report.of("napi.settings")} == {"eth0", "eth1"}
        assert report.verdict("fully-examined", subject="host")["result"] == "pass"
        assert report.status == 0


@smoke
@native
def test_without_privileges_doctor_gives_what_it_can_and_says_what_it_left_out(guest):
    report = examine(guest, NO_CAPABILITIES)
    assert report.stderr == ""
    assert report.of("clock.source") and report.of("host.read_cost") and report.of("host.ntp")
    assert {probe["attach"] for probe in report.header["probes"].values()} == {"missing"}
    assert "CAP_BPF" in report.verdict("fully-examined", result="unknown")["reason"]
    assert report.verdict("timens-consistent")["result"] == "unknown"
    if not guest.is_native:
        # Netlink gives each queue's settings where it has suspension; else sysfs, the device's.
        assert report.of(
            "napi.settings" if guest.has("irq_suspension") else "host.device", interface="eth0"
        )
        assert "the kernel log: reading it needs CAP_SYSLOG" in report.shown
        assert report.status == 3


@one_kernel
def test_a_slow_clocksource_is_found_even_without_privileges(guest):
    live.restore_clocksource(guest)
    guest.run(f"echo hpet > {CLOCKSOURCE}")
    report = examine(guest, NO_CAPABILITIES)
    assert "by a write to sysfs" in report.verdict("clocksource-vdso", result="fail")["reason"]
    assert report.of("verdict")[0]["result"] == "fail" and report.status == 1


@one_kernel
def test_doctor_says_why_no_probe_can_attach(guest):
    hidden = "unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf; exec \"$@\"' sh"
    report = examine(guest, hidden)
    assert "this kernel has no BTF" in report.verdict("fully-examined", result="unknown")["reason"]
    assert report.verdict("clocksource-vdso")["result"] == "pass"
    assert report.status == 3
