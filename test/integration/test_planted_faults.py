"""Each fault is a real computation with one mistake in it; the healthy twin of each must pass."""

import os
import subprocess

import pytest

from support.agent import agent
from support.paths import BIN
from support.runs import key
from support.solvers import faulty, measure_one

TYPES = ["fp32", "fp16", "bf16"]
DIRECTIONS = ["fwd", "dgrad", "wgrad"]
DEEP_BF16 = "conv-wgrad-bf16-ndhwc-n8-c16-i16x16x16-k1-f1x1x1-p0x0x0-s1x1x1-d1x1x1-g1"


def small(direction="fwd", dtype="fp32"):
    return key(direction, c=16, size=10, k=16, f=3, n=2, dtype=dtype)


def caught(fault, problem, *flags):
    assert measure_one(problem, *flags, env=faulty("healthy"))["status"] == "ok"
    result = measure_one(problem, *flags, env=faulty(fault), expect=1)
    assert (result["status"], result["solver"]["id"]) == ("wrong", fault)
    assert result["time_ms"]
    return result


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("direction", DIRECTIONS)
class TestInEveryTypeAndDirection:
    def test_padding_rows_that_add_data(self, direction, dtype):
        problem = f"conv-{direction}-{dtype}-nhwc-n1-c8-i136x16-k8-f3x3-p1x1-s1x1-d1x1-g1"
        assert caught("padding_adds_data", problem)["error"]["value"] == pytest.approx(0.07, abs=0.015)

    def test_dropped_terms(self, direction, dtype):
        result = caught("drops_terms", small(direction, dtype))
        scale = result["diagnosis"]["scale"]
        assert scale == pytest.approx(0.7, abs=0.04)
        assert f"the output is {scale:.2f} of the reference" in result["detail"]

    def test_one_wrong_element(self, direction, dtype):
        result = caught("one_wrong_element", small(direction, dtype))
        assert result["diagnosis"]["first_bad_index"] == 1234
        assert result["detail"].startswith("1 of ")
        assert "of the reference" not in result["detail"]


@pytest.mark.parametrize("dtype", [*TYPES, "int8"])
def test_an_unwritten_tile(dtype):
    result = caught("unwritten_tile", small(dtype=dtype))
    assert (result["diagnosis"]["unwritten"], result["diagnosis"]["first_bad_index"]) == (64, 192)
    assert "64 left unwritten" in result["detail"]


@pytest.mark.parametrize("fault", ["writes_past_end", "writes_past_workspace"])
def test_a_write_past_the_end(fault):
    result = caught(fault, small())
    assert (result["diagnosis"]["guard_bytes"], result["diagnosis"]["bad_share"]) == (4, 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_read_past_the_end(dtype):
    detail = caught("reads_past_end", small(dtype=dtype))["detail"]
    assert ("1 NaN or infinite" if dtype == "fp16" else "a read out of bounds") in detail


def test_a_read_of_stale_workspace():
    result = caught("stale_workspace", small())
    assert "reads stale workspace" in result["detail"]
    assert "unwritten" not in result["detail"]


def test_a_solver_that_is_wrong_only_sometimes_is_not_blamed_on_the_workspace():
    detail = caught("races", small())["detail"]
    assert "suggests a race" in detail
    assert "workspace" not in detail


def test_the_last_timed_launch_is_checked_too():
    result = measure_one(small(), env=faulty("races_later"), sample_budget=0.01, expect=1)
    assert result["status"] == "wrong" and "the last timed launch" in result["detail"]
    assert measure_one(small(), env=faulty("healthy"), sample_budget=0.01)["status"] == "ok"


def test_a_solver_that_clears_its_input_does_not_fool_the_reference():
    result = caught("clears_input", small("dgrad"))
    assert "the output is 0.00 of the reference" in result["detail"]
    assert "overwrote an input" in result["detail"]


def test_a_right_output_does_not_excuse_a_spoilt_input():
    result = caught("spoils_inputs", key("fwd", c=16, size=64, k=1, n=1))
    assert result["detail"] == "the solver overwrote an input tensor"


@pytest.mark.parametrize("dtype, passes, fails", [("fp32", 1e-6, 1e-4), ("fp16", 5e-3, 0.03), ("bf16", 0.01, 0.06)])
def test_the_smallest_scale_error_that_is_caught(dtype, passes, fails):
    problem = key("wgrad", c=8, size=64, k=8, n=1, dtype=dtype)
    assert measure_one(problem, env=faulty(f"scales:{passes}"))["status"] == "ok"
    caught(f"scales:{fails}", problem)


def test_wrapped_offsets_are_wrong_from_the_wrap_on():
    # This solver's offsets have 16 bits; the GPU tests wrap at 2^31 elements.
    result = caught("wraps_offsets", key("fwd", c=4, size=64, k=4, n=5))
    assert result["diagnosis"]["first_bad_index"] == 2**16
    assert result["diagnosis"]["bad_share"] == pytest.approx(0.2, abs=0.001)


def test_tf32_arithmetic_is_wrong_for_strict_fp32_only():
    caught("tf32_products", small())
    assert measure_one(small(dtype="tf32"), env=faulty("tf32_products"))["status"] == "ok"


def test_partial_sums_kept_in_bf16_multiply_the_error():
    healthy = measure_one(DEEP_BF16, env=faulty("healthy"))
    split = measure_one(DEEP_BF16, env=faulty("bf16_partial_sums"), expect=None)
    assert healthy["status"] == "ok"
    assert split["error"]["value"] > 4 * healthy["error"]["value"]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_partial_sums_kept_in_bf16_raise_a_finding(server, target, seed):
    def night(day, solver, expect):
        naming = ["--target", target, "--build", day, "--build-date", f"2026-09-0{day}T02:00:00Z"]
        flags = ["--seed", seed, "--server", server.url, "--reruns", 0]
        return measure_one(DEEP_BF16, *naming, *flags, env=faulty(solver), expect=expect)

    for day in (1, 2, 3):
        night(day, "healthy", expect=None)
    night(4, "bf16_partial_sums", expect=1)
    findings = server.get("findings", target=target)["findings"]
    assert [f["first_bad"] for f in findings if f["kind"] in ("accuracy_loss", "wrong_result")] == ["4"]


def test_a_few_roundings_of_a_deep_bf16_sum_are_legitimate():
    # Errors such as 1.09 for 0.69, which a fixed 0.2 + 0.2|reference| refuses.
    result = measure_one(DEEP_BF16, env=faulty("shifts_one_element:0.4"))
    assert result["status"] == "ok"
    assert measure_one(DEEP_BF16, env=faulty("bf16_partial_sums:4"))["status"] == "ok"


def test_sparse_inputs_show_one_term_in_a_thousand_that_uniform_ones_drown():
    problem = key("fwd", c=4096, size=8, k=16, n=1, dtype="bf16")
    assert measure_one(problem, env=faulty("drops_ninth_channel"), expect=None)["error"]["value"] < 0.02
    assert caught("drops_ninth_channel", problem, "--inputs", "sparse")["diagnosis"]["bad_share"] > 0.01


@pytest.mark.parametrize("fault", ["drops_terms", "padding_adds_data", "unwritten_tile"])
def test_the_sampled_check_is_recorded_and_catches(fault):
    check = caught(fault, small(), "--verify-budget", 0)["check"]
    assert check["method"] == "sampled"
    assert 0 < check["share"] < 0.05


def test_the_printed_command_reproduces_the_diagnosis():
    env = faulty("healthy", "one_wrong_element")
    result = measure_one(small(), "--deny-solver", "healthy", "--seed", 5, env=env, expect=1)
    path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    again = subprocess.run(result["reproduce"], shell=True, env=os.environ | env | path, capture_output=True, text=True)
    assert again.returncode == 1
    assert result["detail"] in again.stdout


def test_a_find_picks_by_time_alone_and_the_check_still_catches_it():
    result = measure_one(small(), "--select", "find", env=faulty("inapplicable", "drops_terms"), expect=1)
    assert (result["status"], result["solver"]["id"]) == ("wrong", "drops_terms")


def test_a_wrong_solver_waiting_to_be_picked_is_named():
    env = faulty("healthy", "drops_terms")
    done = agent("run", small(), "--backend", "onednn", "--all-solvers", "--sample-budget", 0, env=env, expect=None)
    assert "drops_terms" in done.stdout
