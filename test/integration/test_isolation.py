"""A solver that crashes, hangs or poisons its process costs one measurement."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.agent import agent
from support.paths import BIN
from support.runs import key
from support.solvers import faulty, measure, measure_one

POINTWISE = [key("fwd", c=4, size=6, k=k, n=1) for k in (4, 8)]
SPATIAL = key("fwd", c=4, size=6, k=4, f=3, n=1)


@pytest.fixture
def suite(tmp_path):
    """Only the middle problem is beyond the solver only_1x1."""
    path = tmp_path / "three.txt"
    path.write_text("\n".join([POINTWISE[0], SPATIAL, POINTWISE[1]]) + "\n")
    return path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@contextmanager
def hanging_agent(suite, tmp_path):
    """The agent and its worker's process id, while the second problem hangs."""
    marker = tmp_path / "hanging"
    (tmp_path / "tmp").mkdir()
    env = os.environ | faulty("only_1x1", "hangs") | {"FAULTY_HANG_FILE": marker, "TMPDIR": tmp_path / "tmp"}
    command = [BIN / "convwatch-agent", "run", suite, "--backend", "onednn", "--out", tmp_path / "run.json"]
    with subprocess.Popen(command, env=env, start_new_session=True) as process:
        try:
            wait_until(lambda: marker.exists() and marker.read_text().endswith("\n"))
            yield process, int(marker.read_text())
        finally:
            process.kill()


@pytest.mark.parametrize(
    "fault, status, cause",
    [
        ("crashes", "crashed", "died of signal 6 (Aborted) while running the solver"),
        ("exits", "crashed", "exited with code 0"),
        ("sticky", "error", "illegal memory access"),
    ],
)
def test_a_failure_costs_one_result(suite, fault, status, cause):
    first, failed, last = measure(suite, env=faulty("only_1x1", fault), expect=None)["results"]
    assert (first["status"], last["status"]) == ("ok", "ok")
    assert (failed["status"], failed["solver"]["id"]) == (status, fault)
    assert cause in failed["detail"]


def test_a_hang_costs_one_candidate():
    result = measure_one(SPATIAL, "--all-solvers", "--timeout", 3, env=faulty("hangs", "healthy"), expect=None)
    assert (result["status"], result["solver"]["id"]) == ("timeout", "hangs")
    assert [candidate["status"] for candidate in result["candidates"]] == ["ok"]


def test_each_bad_candidate_leaves_the_next_unharmed():
    expected = {
        "crashes": "crashed",
        "sticky": "error",
        "writes_past_end": "wrong",
        "greedy": "out_of_memory",
        "spoils_inputs": "wrong",
        "noisy": "ok",
    }
    env = faulty("healthy", "inapplicable", *expected)
    result = measure_one(SPATIAL, "--all-solvers", env=env, expect=None)
    assert result["status"] == "ok"
    assert {c["solver"]["id"]: c["status"] for c in result["candidates"]} == expected


def test_a_crash_carries_what_the_library_printed():
    detail = measure_one(SPATIAL, env=faulty("crashes"), expect=None)["detail"]
    assert "tile size is ?" in detail
    assert "assertion failed: tile < 64" in detail


def test_a_find_survives_a_crash_and_reports_it():
    result = measure_one(SPATIAL, "--select", "find", env=faulty("slow", "crashes", "healthy"), expect=None)
    assert (result["status"], result["solver"]["id"]) == ("ok", "healthy")
    assert [(c["solver"]["id"], c["status"]) for c in result["candidates"]] == [("crashes", "crashed")]


def test_a_workspace_that_does_not_fit_is_passed_over_with_the_reason():
    result = measure_one(SPATIAL, env=faulty("greedy", "healthy"))
    assert result["solver"]["id"] == "healthy"
    assert "needed for the workspace" in result["conditions"]["passed_over"]


def test_tensors_that_do_not_fit_are_found_before_allocating():
    result = measure_one(key("fwd", c=1024, size=1024, k=1024, n=2**20), env=faulty("healthy"), expect=None)
    assert result["status"] == "out_of_memory"
    assert "needed for the tensors" in result["detail"]


def test_ctrl_c_keeps_what_was_measured_and_leaves_nothing_behind(suite, tmp_path):
    with hanging_agent(suite, tmp_path) as (process, worker):
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(120) == 3
    run = json.loads((tmp_path / "run.json").read_text())
    assert run["partial"]
    assert [(r["problem"], r["status"]) for r in run["results"]] == [(POINTWISE[0], "ok")]
    assert is_gone(worker)
    assert not list((tmp_path / "tmp").iterdir())


def test_a_killed_agent_takes_its_worker_along(suite, tmp_path):
    with hanging_agent(suite, tmp_path) as (process, worker):
        process.kill()
        wait_until(lambda: is_gone(worker))


def test_without_a_worker_the_agent_says_what_it_tried(tmp_path):
    errors = agent("run", "smoke", env={"CONVWATCH_WORKER_DIR": str(tmp_path)}, expect=3).stderr
    for runtime in ("hip", "cuda", "host"):
        assert f"convwatch-worker-{runtime} is not in {tmp_path}" in errors
