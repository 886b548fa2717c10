"""The host worker with the real oneDNN."""

import hashlib
import re
import shutil
from pathlib import Path

import pytest

from support.agent import agent
from support.runs import key
from support.solvers import measure, measure_one

LAYER = key("wgrad", c=16, size=14, k=16, f=3, n=2)


def has_avx512():
    return {"avx512f", "avx512bw", "avx512vl", "avx512dq"} <= set(Path("/proc/cpuinfo").read_text().split())


def must_run(dtype, problem):
    """oneDNN has int8 for the ordinary forward pass, which is also the dgrad of a transposed layer."""
    transposed = problem.split("-")[-1].startswith("t")
    return dtype != "int8" or problem.startswith("conv-dgrad" if transposed else "conv-fwd")


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("dtype", ["fp32", "bf16", "int8"])
def test_every_solver_of_the_smoke_suite_is_right(dtype, layout):
    results = measure("smoke", "--dtype", dtype, "--layout", layout, "--batch", 1, "--all-solvers")["results"]
    if dtype == "bf16" and not has_avx512() and {result["status"] for result in results} == {"unsupported"}:
        pytest.skip("oneDNN has no bf16 on a CPU without AVX-512")
    assert any(must_run(dtype, result["problem"]) for result in results)
    for result in results:
        if not must_run(dtype, result["problem"]):
            assert result["status"] == "unsupported", result
            continue
        assert {m["status"] for m in [result, *result.get("candidates", [])]} == {"ok"}, result
        assert (result["check"]["method"], result["check"]["share"]) == ("full", 1)
        assert result["error"]["value"] <= {"fp32": 1e-5, "bf16": 4e-3, "int8": 0}[dtype]


@pytest.mark.parametrize("direction", ["fwd", "dgrad", "wgrad"])
@pytest.mark.parametrize(
    "shape",
    [
        "nchw-n2-c8-i5x7-k12-f3x3-p1x1-s2x2-d1x1-g2-t1x0",
        "ndhwc-n1-c8-i4x6x5-k8-f3x1x2-p1x0x0-s1x2x1-d1x1x2-g1",
        "nhwc-n2-c16-i9x9-k16-f3x3-p1x1-s1x1-d1x1-g16",
    ],
)
def test_transposed_3d_and_grouped_problems_run(direction, shape):
    assert measure_one(f"conv-{direction}-fp32-{shape}")["status"] == "ok"


def test_denying_the_pick_gives_the_next_implementation():
    picked = measure_one(LAYER, "--all-solvers")
    fallback = measure_one(LAYER, "--deny-solver", picked["solver"]["id"])
    assert fallback["solver"] == picked["candidates"][0]["solver"]
    assert measure_one(LAYER, "--solver", "ref:any")["solver"]["id"] == "ref:any"


def test_a_denial_that_matches_nothing_is_warned_of():
    pick = measure_one(LAYER)["solver"]["id"]
    denials = [f"--deny-solver={glob}" for glob in (pick, f"fwd/{pick}", "misspelt*")]
    said = agent("run", LAYER, "--backend", "onednn", "--sample-budget", 0, *denials).stderr
    assert re.findall(r"--deny-solver: .(.*). matched no solver", said) == [f"fwd/{pick}", "misspelt*"]


def test_what_the_cpu_lacks_is_unsupported():
    result = measure_one(LAYER.replace("fp32", "tf32"), expect=None)
    assert (result["status"], result["detail"]) == ("unsupported", "CPUs have no tf32 arithmetic")


def test_samples_are_kept():
    assert 3 <= len(measure_one(LAYER, sample_budget=2)["time_ms"]) <= 100


def test_the_environment_names_the_library_that_was_loaded_and_no_secret(tmp_path):
    system = measure(LAYER)["environment"]
    (tmp_path / "lib").mkdir()
    copy = Path(shutil.copy(system["library_path"], tmp_path / "lib" / "libdnnl.so"))
    variables = {"OMP_NUM_THREADS": "1", "ONEDNN_CI_TOKEN": "hunter2", "DATABASE": "hunter2"}
    environment = measure(LAYER, "--library", tmp_path, env=variables)["environment"]
    assert environment["library_path"] == str(copy.resolve())
    assert environment["library_sha256"] == hashlib.sha256(copy.read_bytes()).hexdigest()
    assert environment["env.OMP_NUM_THREADS"] == environment["library_threads"] == "1"
    assert environment["device_id"] == system["device_id"]
    assert "hunter2" not in str(environment)


def test_a_library_that_cannot_be_loaded_is_never_replaced_by_the_systems(tmp_path):
    (tmp_path / "libdnnl.so.2").write_text("not a library")
    done = agent("run", LAYER, "--backend", "onednn", "--library", "libdnnl.so.2", cwd=tmp_path, expect=3)
    assert "cannot load" in done.stderr


def test_a_folder_that_lost_its_links_is_loaded_unless_it_holds_two_versions(tmp_path):
    system = measure(LAYER)["environment"]["library_path"]
    copy = Path(shutil.copy(system, tmp_path / "libdnnl.so.2.6.3"))
    (tmp_path / "libdnnl.so.2.6").symlink_to(copy)
    (tmp_path / "libdnnl.so.2.6.3.debug").touch()
    assert measure(LAYER, "--library", tmp_path)["environment"]["library_path"] == str(copy.resolve())
    (tmp_path / "libdnnl.so.3.13").touch()
    said = agent("run", LAYER, "--backend", "onednn", "--library", tmp_path, expect=3).stderr
    assert "name one of" in said and "libdnnl.so.2.6.3" in said and "libdnnl.so.3.13" in said


def test_a_library_that_was_copied_in_part_is_named(tmp_path):
    cut = tmp_path / "libdnnl.so"
    with open(measure(LAYER)["environment"]["library_path"], "rb") as whole:
        cut.write_bytes(whole.read(2**20))
    assert str(cut) in agent("run", LAYER, "--backend", "onednn", "--library", cut, expect=3).stderr
