# SPDX-License-Identifier: GPL-2.0-only
import pytest
from support import made


@pytest.fixture
def run(tmp_path):
    return made.Files(tmp_path)


@pytest.fixture
def incident(run):
    """The HPET from the fourth second to the sixth, a step at 8.5 s, and one busy queue."""
    slow = [0, 0, 0, 0, 50_000, 50_000, 0, 0, 0, 0]
    return run(
        made.switch(4, "hpet"),
        made.switch(6, "tsc", "hpet"),
        made.calls("api", slow, reason="clocksource"),
        made.caller("api", "log_line", 100_000),
        made.step(8.5),
        made.queue([0.9] * 5 + [0.5] * 5, timeouts=10),
    )


@pytest.fixture
def hostile(run):
    """Every name that a recording can hold is one that a page or a terminal might act on."""
    records = []
    for i, name in enumerate(made.HOSTILE):
        records += made.calls(name, 5000, pid=i + 1, cgroup=name) + made.caller(name, name, 9)
        records += made.step(i, name) + made.switch(i + 1, name)
        records += made.queue(0.9, interface=name, napi_id=i + 1)
    text = " ".join(made.HOSTILE)
    path = run(records, header={"host": text, "kernel": text, "command": text})
    return path.rename(path.with_name("<b>&\x1b[2J.jsonl"))
