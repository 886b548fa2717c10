"""The GPU workers: what they say without a card, and planted faults on one. test/gpu has the faulty kernels."""

import json

import pytest

from support.agent import agent
from support.paths import BIN, BUILD

PLANTED = BUILD / "test" / "planted"
SMALL = "conv-fwd-fp16-nhwc-n2-c4-i64x64-k4-f1x1-p0x0-s1x1-d1x1-g1"
AT_LIMIT = "conv-fwd-fp16-nhwc-n128-c4-i2048x2048-k4-f1x1-p0x0-s1x1-d1x1-g1"  # 2^31 elements
ABOVE_LIMIT = AT_LIMIT.replace("n128", "n129")
FULL, SAMPLED = ("--verify-budget", 1000), ("--verify-budget", 0.001)
NO_CARDS = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}


@pytest.fixture(scope="module", params=[("cuda", "cudnn"), ("hip", "miopen")], ids=["cuda", "hip"])
def worker(request):
    runtime, backend = request.param
    if not (BIN / f"convwatch-worker-{runtime}").exists():
        pytest.skip(f"the {runtime} worker was not built")
    return runtime, backend


@pytest.fixture(scope="module")
def planted(worker, tmp_path_factory):
    """Runs a problem through the faulty library, and gives its result."""
    runtime, backend = worker
    out = tmp_path_factory.mktemp("planted") / "run.json"
    env = {"CONVWATCH_WORKER_DIR": str(PLANTED)}
    probe = agent("run", SMALL, "--backend", backend, env=env, expect=None)
    if f"no {runtime.upper()} device" in probe.stderr:
        pytest.skip(f"no {runtime.upper()} device")

    def run(problem, *options, expect):
        done = agent("run", problem, "--backend", backend, "--out", out, *options, env=env, expect=None)
        (result,) = json.loads(out.read_text())["results"]
        out.unlink()
        if result["status"] == "out_of_memory":
            pytest.skip("the card has less than 9 GB free")
        assert done.returncode == expect, done.stdout + done.stderr
        return result

    return run


def test_without_a_device_the_agent_exits_3_and_says_why(worker):
    runtime, backend = worker
    done = agent("run", "smoke", "--backend", backend, env=NO_CARDS, expect=3)
    assert f"no {runtime.upper()} device" in done.stderr


@pytest.mark.parametrize("budget, method", [(FULL, "full"), (SAMPLED, "sampled")])
def test_a_healthy_kernel_passes_above_2_to_the_31_elements(planted, budget, method):
    assert planted(ABOVE_LIMIT, *budget, expect=0)["check"]["method"] == method


def test_a_32_bit_offset_is_enough_up_to_the_limit(planted):
    assert planted(AT_LIMIT, "--solver", "wrapped_read", expect=0)["status"] == "ok"


@pytest.mark.parametrize("budget", [FULL, SAMPLED], ids=["full", "sampled"])
def test_a_wrapped_read_is_found_at_the_boundary(planted, budget):
    result = planted(ABOVE_LIMIT, "--solver", "wrapped_read", *budget, expect=1)
    assert result["status"] == "wrong"
    assert result["diagnosis"]["first_bad_index"] == 2**31
    assert "2^31 elements" in result["diagnosis"]["boundary"]


@pytest.mark.parametrize("budget", [FULL, SAMPLED], ids=["full", "sampled"])
def test_a_wrapped_write_leaves_the_last_image_unwritten(planted, budget):
    result = planted(ABOVE_LIMIT, "--solver", "wrapped_write", *budget, expect=1)
    assert result["diagnosis"]["unwritten"] == 4 * 2048 * 2048


def test_an_overrun_a_sticky_error_and_a_hang_cost_one_result_each(planted):
    result = planted(SMALL, "--all-solvers", "--timeout", 3, expect=0)
    statuses = {each["solver"]["id"]: each["status"] for each in [result, *result["candidates"]]}
    assert statuses == {
        "healthy": "ok",
        "overrun": "wrong",
        "wild_write": "error",
        "stall": "timeout",
        "wrapped_read": "ok",
        "wrapped_write": "ok",
    }
