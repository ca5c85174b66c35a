# SPDX-License-Identifier: GPL-2.0-only
"""On a boot of its own, since interrupts do not move back to a CPU that returns."""

from support import live, machines
from support.kernels import one_kernel

from probes import loads

ONLINE = "/sys/devices/system/cpu/cpu1/online"


@one_kernel
def test_cpus_that_come_and_go(kernel):
    script = f"""
        echo 1 > {ONLINE}
        taskset -c 1 clockreads name late syscall time 0 20000
        taskset -c 0,1 clockreads name moved threads 2 syscall time 0 200000 & moved=$!
        while for state in 0 1 0; do echo $state > {ONLINE}; sleep 0.1; done
            kill -0 $moved 2>/dev/null
        do :; done
        wait $moved
    """
    with machines.start(kernel) as own:
        run = live.check(own, script, "--interval 100ms", before=f"echo 0 > {ONLINE};")
    made = {("late",): 20000, ("moved",): 400000}
    loads.assert_accounted_for(run, run.counts("vdso.syscalls", "comm"), made)
    assert not run.of("clock.step") and not run.of("napi.settings", removed=True)
    queue = {"queue": 0} if own.has("numbered_queues") else {}
    assert run.of("napi.settings", interface="eth0", **queue)
