"""Without --backend, the CPU never stands in for a GPU unannounced, or under the GPU's name."""

import pytest

from support.agent import agent
from support.miopen import DOUBLES, MiopenBuild
from support.paths import BIN
from support.runs import key, result

TINY = key("wgrad", n=1, c=8, size=6, k=8, f=3)


@pytest.fixture
def workers(tmp_path):
    """A folder of workers that holds only the CPU's."""
    folder = tmp_path / "workers"
    folder.mkdir()
    (folder / "convwatch-worker-host").symlink_to(BIN / "convwatch-worker-host")
    return folder


def run(workers, *flags, expect=0, **variables):
    variables["CONVWATCH_WORKER_DIR"] = str(workers)
    return agent("run", TINY, "--sample-budget", 0.01, *flags, expect=expect, env=variables)


@pytest.mark.parametrize(
    "flags, told", [([], True), (["--target", "miopen-box"], True), (["--backend", "onednn"], False),
                    (["--target", "epyc.onednn.heuristic"], False)],
)
def test_falling_back_to_the_cpu_is_told(workers, flags, told):
    assert ("this measures the CPU" in run(workers, *flags).stderr) == told


@pytest.mark.parametrize("target, backend", [("mi210.miopen.heuristic", "miopen"), ("h100.cudnn", "cudnn")])
def test_a_target_that_names_a_library_takes_no_other(workers, target, backend):
    assert f"{backend}: convwatch-worker" in run(workers, "--target", target, expect=3).stderr


def test_a_suspect_is_not_measured_again_on_the_cpu(workers, nights, tmp_path):
    miopen = MiopenBuild(tmp_path, pace_us=300_000)
    solver = miopen.run(TINY).result["solver"]["id"]
    for night in range(8):
        nights.send(night, [result(TINY, 240, solver=solver)])
    once = workers / "convwatch-worker-hip"
    once.write_text(f'#!/bin/sh\nrm "$0"\nexec "{DOUBLES}/miopen_worker/{once.name}"\n')
    once.chmod(0o755)
    online = "--server", nights.server.url, "--target", nights.target
    done = run(workers, *online, expect=3, ROCM_PATH=str(miopen.folder))
    assert "measuring 1 suspect again" in done.stderr and "miopen: convwatch-worker-hip is not in" in done.stderr
