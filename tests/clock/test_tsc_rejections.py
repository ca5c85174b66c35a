# SPDX-License-Identifier: GPL-2.0-only
"""Why the kernel gave up on the TSC, from each kernel's wording. No root needed."""

import random

import pytest
from support.records import MS, SECOND, judge
from support.trees import INVARIANT, Tree

RULE = "clocksource-vdso"
WATCHDOG = "clocksource: timekeeping watchdog on CPU1:"
PADDED = "clocksource:" + " " * 23
MARKED = "tsc: Marking TSC unstable due to "
GUEST = f"hypervisor {INVARIANT}"


def skew(wording, reference="hpet", reference_ns=500 * MS, tsc_ns=512 * MS, tsc="tsc"):
    """The lines of a failed check, from the format strings in Debian's kernels.

    The wordings are cycles (5.10), nsec (6.1), skewed (6.12 and 6.18) and interval (7.x).
    """
    if wording == "interval":
        lines = [
            f"clocksource: Marking clocksource {tsc} unstable due to frequency skew",
            f"clocksource: Watchdog    {reference:>20} interval: {reference_ns:16}ns",
            f"clocksource: Clocksource {tsc:>20} interval: {tsc_ns:16}ns",
        ]
        return [*lines, MARKED + "clocksource watchdog"]
    wd, cs = (
        ("", "") if wording == "cycles" else (f"wd_nsec: {reference_ns} ", f"cs_nsec: {tsc_ns} ")
    )
    lines = [
        f"{WATCHDOG} Marking clocksource '{tsc}' as unstable because the skew is too large:",
        f"{PADDED}'{reference}' {wd}wd_now: 5c1e07 wd_last: 4a0211 mask: ffffffff",
        f"{PADDED}'{tsc}' {cs}cs_now: 1f00a3c1 cs_last: 1e00a3c1 mask: ffffffffffffffff",
    ]
    if wording == "skewed":
        gap = tsc_ns - reference_ns
        lines.append(
            f"{PADDED}Clocksource '{tsc}' skewed {gap} ns ({gap // MS} ms) over watchdog"
            f" '{reference}' interval of {reference_ns} ns ({reference_ns // MS} ms)"
        )
    return [*lines, MARKED + "clocksource watchdog"]


OLD_DELAY = [f"{WATCHDOG} acpi_pm read-back delay of 1000000ns, attempt 4, marking unstable"]
NEW_DELAY = [
    f"{WATCHDOG} wd-tsc-wd excessive read-back delay of 1000000ns vs. limit of 125000ns,"
    " wd-wd read-back delay only 900ns, attempt 3, marking tsc unstable",
    MARKED + "clocksource watchdog",
]
WARP = [
    "TSC synchronization [CPU#0 -> CPU#1]:",
    "Measured 5012 cycles TSC warp between CPUs, turning off TSC clock.",
    MARKED + "check_tsc_sync_source failed",
]
CPUS_APART = [
    "clocksource: Marking clocksource tsc unstable due to inter CPU skew",
    "clocksource: CPU0         91000100 < CPU3         91000900 (cycles)",
]
AHEAD = "clocksource:         CPUs 2-3 ahead of CPU 0 for clocksource tsc."
HARMLESS = [
    "clocksource: Long readout interval, skipping watchdog check: cs_nsec: 77 wd_nsec: 88",
    f"{WATCHDOG} xen wd-wd read-back delay of 99ns",
    "clocksource: wd-tsc-wd read-back delay of 99ns, clock-skew test skipped!",
    "clocksource: Watchdog xen read timed out. Readout sequence took: 99ns",
    "tsc: Marking TSC async resets true due to UV BIOS",
    "usb 1-1: polling interval: 5",
]


def examine(root, lines, clocksources="hpet acpi_pm", prefix="[  812.100000] ", **options):
    log = "\n".join(prefix + line for line in lines)
    return Tree(root, clocksources, log=log, **options).report().verdict(RULE, result="fail")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (skew("cycles"), "skewed against hpet."),
        *((skew(k), "against hpet by 12 ms") for k in ("nsec", "skewed", "interval")),
        (OLD_DELAY, "no skew: it gave up because its reads of the TSC and acpi_pm were delayed"),
        (NEW_DELAY, "its reference clock were delayed, the last by 1 ms"),
    ],
)
def test_in_a_guest_the_watchdog_does_not_prove_the_tsc_bad(tmp_path, lines, words):
    verdict = examine(tmp_path, lines, flags=GUEST)
    assert words in verdict["reason"]
    assert "a host pause is the likely cause, so the TSC is not proven bad" in verdict["reason"]
    assert "boot with tsc=reliable. The risk is" in verdict["remedy"]
    assert "firmware" not in verdict["remedy"]


@pytest.mark.parametrize(
    ("lines", "flags", "cause", "meaning", "advice"),
    [
        (WARP, INVARIANT, "out_of_step_at_boot", "5,012 cycles", "off and on"),
        (WARP, GUEST, "out_of_step_at_boot", "out of step", "move the guest"),
        (CPUS_APART, GUEST, "out_of_step", "out of step", "Do not force"),
        ([*skew("nsec"), AHEAD], GUEST, "out_of_step", "out of step", "Do not force"),
        (skew("skewed"), INVARIANT, "skew", "cannot tell which", "update the firmware"),
        (skew("nsec", tsc_ns=900 * SECOND), INVARIANT, "skew", "cannot tell which", "firmware"),
        (skew("nsec", "acpi_pm", 0, 3 * SECOND), INVARIANT, "skew", "stalled", "tsc=nowatchdog"),
        (skew("nsec", "refined-jiffies"), INVARIANT, "skew", "timer interrupts", "the HPET"),
        (skew("interval", tsc_ns=200 * MS), "", "skew", "likely culprit", "frequency scaling"),
        (OLD_DELAY, INVARIANT, "delayed_read", "not proven bad", "SMI"),
        ([MARKED + "TSC halts in idle"], "", "halts_in_idle", "deep idle", "max_cstate=1"),
        ([MARKED + "TSC halt in AMD C1E"], "", "halts_in_idle", "C1E", "Turn C1E off"),
        ([MARKED + "TSCs unsynchronized"], "hypervisor", "not_constant", "assumed", "+invtsc"),
        ([MARKED + "cpufreq changes on SMP"], "", "cpu_frequency", "its rate", "cpufreq.off=1"),
        ([MARKED + "running on Hyper-V"], "hypervisor", "hyperv", "never tested", "Move the"),
        ([MARKED + "boot parameter"], GUEST, "parameter", "never tested", "remove them"),
        ([MARKED + "UV BIOS"], GUEST, "unknown", "UV BIOS", "journalctl"),
    ],
)
def test_each_cause_has_its_own_remedy(tmp_path, lines, flags, cause, meaning, advice):
    verdict = examine(tmp_path, lines, flags=flags)
    assert verdict["evidence"]["tsc_cause"] == cause
    assert meaning in verdict["reason"] and advice in verdict["remedy"]
    assert "host pause" not in verdict["reason"] and "tsc=reliable" not in verdict["remedy"]


@pytest.mark.parametrize("parameter", ["tsc=reliable", "tsc=nowatchdog"])
@pytest.mark.parametrize("flags", [GUEST, INVARIANT])
def test_a_parameter_that_had_no_effect_is_not_advised_again(tmp_path, parameter, flags):
    lines = skew("cycles", "refined-jiffies", tsc="tsc-early")
    verdict = examine(tmp_path, lines, flags=flags, cmdline=f"ro {parameter}")
    assert f"{parameter}, which had no effect on tsc-early" in verdict["reason"]
    assert "tsc=" not in verdict["remedy"] and "5.4" in verdict["remedy"]


def test_a_rejected_tsc_that_is_still_listed_is_not_advised(tmp_path):
    assert "echo" not in examine(tmp_path, WARP, "hpet acpi_pm tsc")["remedy"]


def test_doctor_reads_a_rejection_that_fails_nothing(tmp_path):
    tree = Tree(tmp_path, "kvm-clock hpet", flags=GUEST, log="\n".join(skew("nsec", "kvm-clock")))
    assert "skewed against kvm-clock by 12 ms" in " ".join(tree.text().split())


def test_an_older_recording_is_read_from_its_one_line():
    line = "Marking clocksource 'tsc' as unstable because the skew is too large"
    source = {"type": "clock.source", "name": "tsc", "vdso": True, "virtual": True}
    change = {"type": "clock.source_change", "from": "tsc", "to": "hpet", "vdso": False}
    during = judge(source, change | {"cause": "watchdog", "detail": line}).verdict(RULE)
    before = judge(source | {"name": "hpet", "vdso": False, "tsc_rejection": line}).verdict(RULE)
    for verdict in during, before:
        assert "skewed against its reference clock. In a guest" in verdict["reason"]
    assert "tsc=reliable" in during["remedy"] and during["remedy"] == before["remedy"]


def test_the_first_rejection_is_read_from_any_log(tmp_path):
    """Whatever the wording, the prefix, the lines in between, and a later rejection."""
    rng = random.Random(1)
    for _ in range(60):
        wording = rng.choice(["nsec", "skewed", "interval"])
        reference = rng.choice(["hpet", "acpi_pm", "kvm-clock", "hyperv_clocksource_tsc_page"])
        reference_ms, tsc_ms = rng.sample(range(1, 1000), 2)
        lines = skew(wording, reference, reference_ms * MS, tsc_ms * MS) + skew(
            wording, "xen", 1, 2
        )
        for line in rng.choices(HARMLESS, k=8):
            lines.insert(rng.randrange(len(lines)), line)
        prefix = rng.choice(["", "[1.5] ", "<4>[ 9.000001] ", "Jan 02 03:04:05 db kernel: "])
        verdict = examine(tmp_path / str(rng.random()), lines, prefix=prefix)
        assert verdict["evidence"]["tsc_reference"] == reference
        assert f"by {abs(tsc_ms - reference_ms)} ms:" in verdict["reason"]
        assert f"counted {tsc_ms} ms and {reference} {reference_ms} ms." in verdict["reason"]


def test_a_damaged_log_still_gives_a_verdict(tmp_path):
    rng = random.Random(2)
    for _ in range(60):
        lines = []
        for line in rng.choice([skew("skewed"), skew("interval"), OLD_DELAY, NEW_DELAY, WARP]):
            at = rng.randrange(len(line))
            junk = rng.choice(["", "9" * 30, "-", "'", "\x1b[2J", "\udcff", "%s", "x" * 600])
            lines.append(line[:at] + junk + line[at + rng.choice([0, 1, 200]) :])
        assert examine(tmp_path / str(rng.random()), lines)["remedy"].endswith(".")
