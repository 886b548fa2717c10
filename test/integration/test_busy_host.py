"""Timing on a CPU that other processes want too."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.runs import key
from support.solvers import faulty, measure_one

RIVALS = 3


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
    start = time.monotonic()
    result = measure_one(key("fwd", c=32, size=32, k=32, f=3, n=1), env=faulty("healthy"), sample_budget=0.5)
    elapsed_ms = 1000 * (time.monotonic() - start)
    # The launches are nearly all of the run, of which the worker had at most a quarter. The first is no sample.
    launches_ms = sum(result["time_ms"]) + statistics.median(result["time_ms"])
    assert launches_ms < elapsed_ms / 2
    assert "CPUs busy" in result["conditions"]["other_users"]
