# SPDX-License-Identifier: GPL-2.0-only
"""What each kernel of the lab has, and the markers by which a test says where it can run.

No other file of the tests names a kernel. tests/tools/test_features.py holds the table against
what each kernel shows once it has booted.
"""

import pytest


def in_btf(name):
    return f"grep -qaF {name} /sys/kernel/btf/vmlinux"


FTRACE = "/proc/sys/kernel/ftrace_enabled"

# Each feature, with a script that succeeds on a kernel that has it.
FEATURES = {
    "bpf_loop": in_btf("BPF_FUNC_loop"),
    "bpf_lsm": in_btf("bpf_lsm_settime"),
    "cgroup_bpf": in_btf("cgroup_bpf_prog_query"),
    "epoll_busy_poll": in_btf("epoll_params"),
    "exec_joins_timens": """[ "$(unshare --time readlink /proc/self/ns/time)" != \
        "$(readlink /proc/self/ns/time)" ]""",
    "fault_switches": "[ -d /sys/module/slowpath_fault ]",
    # The sysctl can silence fentry programs. Only a write shows that, so only a guest is asked.
    "ftrace_switch": f"echo 0 > {FTRACE} && echo 1 > {FTRACE}",
    "io_uring": in_btf("io_ring_ctx"),
    "irq_suspension": in_btf("irq_suspend_timeout"),
    "lockdown": in_btf("lockdown_is_locked_down"),
    # A distribution's drivers and filesystems, which can be loaded and unloaded.
    "modules": "[ -e /proc/modules ] && [ -e /lib/modules/$(uname -r)/modules.dep ]",
    "multigrain_stamps": in_btf("ktime_get_coarse_real_ts64_mg"),
    "ns_last_pid": "[ -e /proc/sys/kernel/ns_last_pid ]",
    # The virtio driver says which NAPI instance serves which queue.
    "numbered_queues": """slowpath tune --json --interface eth0 | grep -q '"queue":'""",
    # A task can be preempted inside a tracepoint's program, and others then skip that program.
    # Only a race would show that, so this looks for the RCU rework that came with it.
    "preemptible_tracepoints": "grep -qaP '\\0rcu_tasks_trace_srcu_struct' /sys/kernel/btf/vmlinux",
    "series": in_btf("btf_trace_clock_syscall_enter"),
    "vsyscall_page": "grep -qF '[vsyscall]' /proc/self/maps",
    "x32": in_btf("x32_sys_call"),
}
GUESTS_ONLY = {"ftrace_switch", "numbered_queues"}

DEBIAN = "bpf_lsm cgroup_bpf io_uring lockdown modules ns_last_pid"
SINCE_6_12 = "bpf_loop epoll_busy_poll exec_joins_timens"
SINCE_6_18 = f"{SINCE_6_12} irq_suspension multigrain_stamps numbered_queues"

# Oldest first.
KERNELS = {
    name: frozenset(features.split())
    for name, features in {
        "5.10": f"{DEBIAN} ftrace_switch",
        "6.1": f"{DEBIAN} bpf_loop ftrace_switch x32",
        "6.12": f"{DEBIAN} {SINCE_6_12} ftrace_switch x32",
        "6.18": f"{DEBIAN} {SINCE_6_18} ftrace_switch x32",
        "7.x": f"{DEBIAN} {SINCE_6_18} preemptible_tracepoints x32",
        "patched": f"{SINCE_6_12} fault_switches ftrace_switch irq_suspension series vsyscall_page",
    }.items()
}
PATCHED = "patched"
NEWEST = "7.x"
# slowpath cannot run without this, so a test needs it unless it asks for its lack.
BASELINE = "bpf_loop"
NATIVE = "native"


def known(features):
    assert features and set(features) <= FEATURES.keys(), f"not among the features: {features}"
    return features


def needs(*features):
    return pytest.mark.needs(*known(features))


def lacks(*features):
    return pytest.mark.lacks(*known(features))


# pyproject.toml says what each means.
native = pytest.mark.native
native_only = pytest.mark.native_only
smoke = pytest.mark.smoke
one_kernel = pytest.mark.one_kernel
oldest_kernel = pytest.mark.oldest_kernel


def suitable(needed=(), lacked=()):
    """The kernels that have all of the first features and none of the second, oldest first."""
    needed = {*needed, *({BASELINE} - set(lacked))}
    return [name for name, has in KERNELS.items() if has >= needed and has.isdisjoint(lacked)]


def for_ci(names, markers, attach=None):
    """Those of a test's suitable kernels on which `make test` runs it. There is always one."""
    if "smoke" in markers:
        return names
    stock = [name for name in names if name != PATCHED]
    patched = [name for name in names if name == PATCHED]
    if "one_kernel" in markers and attach == "tracepoint":
        # The series' hooks are tracepoints too, so this mode needs a kernel without them as well.
        return stock[:1] + patched
    if "one_kernel" in markers and patched:
        return patched
    if "oldest_kernel" in markers or NEWEST not in stock:
        return stock[:1] + patched
    return [NEWEST, *patched]
