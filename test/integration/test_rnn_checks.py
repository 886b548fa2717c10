"""Recurrent layers in the worker: the reference, the tolerance, planted faults, and the real oneDNN."""

import random
import runpy

import pytest

from support.paths import BUILD, ROOT
from support.solvers import faulty, measure, measure_one

CELLS = ["lstm", "gru", "tanh", "relu"]
TYPES = ["fp32", "tf32", "fp16", "bf16"]
DIRECTIONS = ["fwd", "dgrad", "wgrad"]
PACKED = "n12-t16-i20-h32-l2-d2-b1-uniform2s1"


def planted(fault):
    return faulty() | {"FAULTY_RNN_FAULT": fault}


def wrong_outputs(result):
    return {output["name"]: output for output in result["outputs"] if output["status"] == "wrong"}


def suite_of(folder, keys):
    (folder / "layers").write_text("".join(key + "\n" for key in dict.fromkeys(keys)))
    return folder / "layers"


def random_shape(dice, vary):
    batch, steps = dice.choice([1, 2, 5, 17]), dice.choice([1, 2, 7, 40])
    sizes = f"i{dice.choice([1, 3, 16])}-h{dice.choice([1, 2, 5, 20])}-l{dice.choice([1, 2, 4])}"
    lengths = f"-skewed1s{dice.randrange(99)}" if vary and batch > 1 and steps > 1 and dice.random() < 0.6 else ""
    return f"{dice.choice(CELLS)}-n{batch}-t{steps}-{sizes}-d{dice.randint(1, 2)}-b{dice.randint(0, 1)}{lengths}"


@pytest.mark.parametrize("shape", [PACKED, "n3-t4-i70-h67-l3-d1-b0"])
@pytest.mark.parametrize("cell", CELLS)
def test_the_reference_agrees_with_pytorch_in_fp64(cell, shape):
    pytest.importorskip("torch")
    disagreement = runpy.run_path(str(ROOT / "test/gpu/rnn/against_pytorch.py"))["disagreement"]
    differences = disagreement(BUILD / "test/bin/rnn_reference_host", f"rnn-fwd-fp32-{cell}-{shape}")
    assert {"y", "hy", "dx", "dhx", "dweight_hh_l1"} <= set(differences)
    assert all(difference < 1e-13 for difference in differences.values()), differences


@pytest.mark.parametrize("dtype", TYPES)
def test_a_solver_that_rounds_at_every_turn_is_right(dtype, tmp_path):
    dice = random.Random(dtype)
    keys = [f"rnn-{DIRECTIONS[i % 3]}-{dtype}-{random_shape(dice, vary=True)}" for i in range(90)]
    results = measure(suite_of(tmp_path, keys), env=planted("healthy"))["results"]
    assert len(results) == len(set(keys))
    assert {result["status"] for result in results} == {"ok"}
    assert 0.1 < max(result["check"]["worst"] for result in results) < 0.8


@pytest.mark.parametrize("shape", ["gru-n8-t150-i1-h1-l8-d1-b1", "gru-n8-t100-i3-h3-l24-d1-b0-skewed1s3"])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_so_it_is_in_a_deep_narrow_stack_whose_errors_keep_their_sign(direction, shape):
    assert measure_one(f"rnn-{direction}-bf16-{shape}", env=planted("healthy"))["status"] == "ok"


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("cell", CELLS)
def test_terms_dropped_from_the_bias_reduction_show_in_the_biases_alone(cell, dtype):
    result = measure_one(f"rnn-wgrad-{dtype}-{cell}-{PACKED}", env=planted("drops_bias_terms"), expect=1)
    wrong = wrong_outputs(result)
    assert len(result["outputs"]) == 16
    assert wrong and all(name.startswith("dbias") for name in wrong)
    assert len(wrong) == 8 or (cell, dtype) == ("relu", "bf16")
    assert [output["scale"] for output in wrong.values()] == pytest.approx([0.7] * len(wrong), abs=0.04)
    assert f"the output is {result['diagnosis']['scale']:.2f} of the reference" in result["detail"]


def test_that_fault_spares_equal_lengths():
    assert measure_one("rnn-wgrad-fp32-lstm-n4-t6-i4-h4-l1-d1-b1", env=planted("drops_bias_terms"))["status"] == "ok"


@pytest.mark.parametrize(
    "fault, problem, output",
    [
        ("overwrites_gradients", "wgrad-fp32", "dweight_ih_l0"),
        ("tf32_products", "fwd-fp32", "y"),
        ("forgets_cell_state", "dgrad-bf16", "dcx"),
        ("reverses_padding", "fwd-bf16", "y"),
    ],
)
def test_other_faults_are_caught(fault, problem, output):
    assert output in wrong_outputs(measure_one(f"rnn-{problem}-lstm-{PACKED}", env=planted(fault), expect=1))


def test_onednn_is_right_in_every_cell_and_direction(tmp_path):
    dice = random.Random(1)
    keys = [f"rnn-{DIRECTIONS[i % 3]}-fp32-{random_shape(dice, vary=False)}" for i in range(90)]
    results = measure(suite_of(tmp_path, keys), "--all-solvers")["results"]
    assert len(results) == len(set(keys))
    for result in results:
        assert {each["status"] for each in [result, *result.get("candidates", [])]} == {"ok"}, result
        assert result["check"]["method"] == "full"
        assert result["error"]["value"] == max(output["error"] for output in result["outputs"])


@pytest.mark.parametrize("direction, first", [("fwd", "y"), ("dgrad", "dx"), ("wgrad", "dweight_ih_l0")])
def test_timing_a_pass_over_and_over_leaves_it_right(direction, first):
    result = measure_one(f"rnn-{direction}-fp32-lstm-n4-t6-i8-h16-l2-d2-b1", sample_budget=0.05)
    assert (result["status"], result["outputs"][0]["name"]) == ("ok", first)
    assert len(result["time_ms"]) > 2


def test_what_onednn_lacks_is_unsupported(tmp_path):
    keys = [f"rnn-fwd-fp32-lstm-{PACKED}", *(f"rnn-fwd-{dtype}-gru-n1-t1-i1-h1-l1-d1-b1" for dtype in ("tf32", "fp32"))]
    varying, tf32, _ = measure(suite_of(tmp_path, keys))["results"]
    assert (varying["status"], varying["detail"]) == ("unsupported", "oneDNN has no sequences of varying length")
    assert tf32["status"] == "unsupported"
