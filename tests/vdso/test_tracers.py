# SPDX-License-Identifier: GPL-2.0-only
"""Clock calls that a tracer, or a handler under syscall user dispatch, answers."""

import pytest
from support import live
from support.kernels import native, native_only, one_kernel
from support.live import both_modes

ANSWERED = ("cancel", "replace", "emulate", "filtered", "both")


@one_kernel
@native
@both_modes
def test_each_call_is_counted_once_whoever_answers(guest, attach):
    made = {how: 40 + n for n, how in enumerate(("watch", *ANSWERED))}
    script = "; ".join(f"supervised {how} {count}" for how, count in made.items())
    run = live.check_lossless(
        guest, f"{script}; supervised dispatch 30", f"--attach {attach} --probe vdso"
    )
    assert run.counts("vdso.syscalls", "comm", "reason") == {
        (how, "bypass"): count for how, count in made.items()
    }
    assert run.counts("vdso.blocked", "comm", "outcome") == {("dispatch", "trapped"): 30}


@native_only
@pytest.mark.parametrize(
    ("how", "result"), [("cancel", "fail"), ("hasty", "unknown"), ("deaf", "unknown")]
)
def test_a_flood_that_a_tracer_answers_does_not_pass(guest, how, result):
    run = live.check(guest, f"supervised {how} 20000", "--probe vdso")
    verdict = run.verdict("vdso-fallbacks")
    assert verdict["result"] == result
    assert ("ptrace tracer" in verdict["reason"]) == (result == "unknown")
