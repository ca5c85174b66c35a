# SPDX-License-Identifier: GPL-2.0-only

import json

from support import machines
from support.kernels import needs, one_kernel
from support.records import MS


@needs("irq_suspension")
@one_kernel
def test_new_sets_and_workers_are_found_within_200_ms(kernel):
    """Time in this guest is its count of instructions, so the host's load cannot stretch it."""
    with machines.start(kernel, icount=True) as machine:
        done = machine.run("""
            slowpath tune --interface eth0 --mode suspend -- epolls server >/dev/null &
            tell() { until [ -p $1.in ]; do sleep 0.01; done; echo $2 >$1.in; cat $1.out; }
            tell server 'set tuned'
            tell server 'set tuned'
            tell server 'close 3 set tuned fork worker 0'
            tell worker 'set tuned'
            tell worker 'fill 4000 set tuned exit'
            tell server exit; wait
        """)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(answers) == 6 and all(0 < answer["waited_ns"] < 200 * MS for answer in answers)
