"""Runs problems through the agent, on oneDNN or on the library of planted faults (test/doubles/faulty)."""

import json
import tempfile
from pathlib import Path

from support.agent import agent
from support.paths import BUILD


def faulty(*solvers):
    """The variables that make the agent use these planted solvers, ranked in this order."""
    return {"CONVWATCH_WORKER_DIR": str(BUILD / "test" / "faulty"), "FAULTY_SOLVERS": ",".join(solvers)}


def measure(suite, *flags, env=None, expect=0, sample_budget=0):
    """The run document. By default each solver is launched once."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run.json"
        common = ["--backend", "onednn", "--sample-budget", sample_budget, "--out", out]
        agent("run", suite, *common, *flags, env=env, expect=expect)
        return json.loads(out.read_text())


def measure_one(key, *flags, **options):
    (result,) = measure(key, *flags, **options)["results"]
    return result
