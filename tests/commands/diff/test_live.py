# SPDX-License-Identifier: GPL-2.0-only
"""Real runs, compared."""

from support import live
from support.kernels import native_only, needs, one_kernel
from support.live import CLOCKSOURCE
from support.made import diff, output
from support.records import Recording

READS = "clockreads name app libc clock_gettime 1 30000"
# The server is far slower than the sender, so that it stays busy however the host schedules them.
LOAD = "udpload peer bursts 5 burst 120 gap_us 500 work_us 2000 pause_ms 100"


@one_kernel
def test_tsc_against_hpet(guest, tmp_path):
    def read_clocks(name):
        (tmp_path / name).write_text(live.check_lossless(guest, READS, "--probe vdso,clock").text)
        return tmp_path / name

    live.restore_clocksource(guest)
    tsc, again = read_clocks("tsc"), read_clocks("again")
    guest.run(f"echo hpet > {CLOCKSOURCE}")
    hpet = read_clocks("hpet")

    assert diff(tsc, again).status == diff(again, tsc).status == diff(hpet, tsc).status == 0
    worse = diff(tsc, hpet)
    assert worse.those("regression") >= {("clocksource", "host"), ("fallbacks", "app")}
    assert "the reason clocksource" in worse.change("fallbacks", "app")["note"]
    assert "no vDSO 100% of the time" in output("report", hpet)


@needs("irq_suspension")
@one_kernel
def test_suspension_against_deferral_only(guest, tmp_path):
    def serve(name, timeout_ns, prefer):
        trace = "slowpath trace --json --probe napi --interface eth0 --interval 200ms"
        done = guest.run(f"napiset eth0 1 20000000 {timeout_ns}; {trace} -- {LOAD} prefer {prefer}")
        assert Recording(done).end["exit_status"] == 0, done.stderr
        (tmp_path / name).write_text(done.stdout)
        return tmp_path / name

    guest.afterwards("napiset eth0 0 0 0")
    suspending, again = serve("suspending", 3 * 10**9, 1), serve("again", 3 * 10**9, 1)
    deferring = serve("deferring", 0, 0)

    both = {("suspension", "eth0"), ("busy-poll", "eth0")}
    same = diff(suspending, again)
    assert same.those("same") >= both and not same.those("regression")
    assert diff(suspending, deferring).those("regression") == both
    assert diff(deferring, suspending).those("improvement") == both


@native_only
def test_two_runs_of_verify_have_no_regression(guest, tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).write_text(guest.run("slowpath verify --json", check=False).stdout)
    result = diff(tmp_path / "old", tmp_path / "new")
    assert result.json["new"]["kind"] == "verify" and not result.those("regression")
    assert ("verdict", "timens-offset-applied") in result.those("same")
