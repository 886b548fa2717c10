"""Timing on a CPU that other processes want too."""

import os
import resource
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.runs import key
from support.solvers import faulty, measure_one

RIVALS = 3


def cpu_ms_of_ended_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


@pytest.fixture
def crowded_cpu():
    """Confines this process and its children to one CPU, which busy rivals share."""
    allowed = os.sched_getaffinity(0)
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, {min(allowed)})
        for _ in range(RIVALS):
            rival = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(rival.kill)
        yield


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="the kernel keeps no scheduler statistics")
def test_time_without_a_cpu_is_left_out_and_the_rivals_are_recorded(crowded_cpu):
    before_ms = cpu_ms_of_ended_children()
    result = measure_one(key("fwd", c=32, size=32, k=32, f=3, n=1), env=faulty("healthy"), sample_budget=0.5)
    # The rivals still run, so this is the agent and its worker. Elapsed time would be four times their CPU time.
    assert sum(result["time_ms"]) < 1.5 * (cpu_ms_of_ended_children() - before_ms)
    assert "CPUs busy" in result["conditions"]["other_users"]
