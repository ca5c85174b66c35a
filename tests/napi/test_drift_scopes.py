# SPDX-License-Identifier: GPL-2.0-only
"""tune-drift, when a record does not say whether a tune entry covers it."""

import pytest
from support.records import made_up, replay
from support.samples import PREFERS

UNIT = {"cgroup": "/system.slice/cache.service", "unit": "cache.service"}
TUNED = PREFERS | UNIT | {"fd": 4, "busy_poll_usecs": 50}
DRIFTED = PREFERS | {"pid": 99, "comm": "worker", "fd": 5, "busy_poll_usecs": 0}


@pytest.mark.parametrize(
    ("scope", "place", "result"),
    [
        ("unit: cache.service", {}, "unknown"),
        ("cgroup: /system.slice", {}, "unknown"),
        ("unit: cache.service", UNIT, "fail"),
        ("unit: cache.service", {"cgroup": "/other"}, "pass"),
        (f"unit: cache.service, comm: {PREFERS['comm']}", {}, "pass"),
    ],
)
def test_a_set_without_a_cgroup_may_have_drifted(tmp_path, scope, place, result):
    policy = tmp_path / "policy.yaml"
    policy.write_text(f"version: 1\ntune:\n- {{{scope}, busy_poll_usecs: 50}}\n")
    text = made_up(TUNED, DRIFTED | place, signals={"napi.epoll_sets": "scan"})
    assert replay(text, "--policy", policy).verdict("tune-drift")["result"] == result
