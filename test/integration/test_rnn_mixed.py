"""Recurrent layers beside convolutions: in one suite, one fuzzer and one report."""

import json
import re

import pytest

from support.agent import agent
from support.nights import Nights
from support.runs import result

PLAIN = "rnn-fwd-fp32-gru-n2-t3-i4-h4-l1-d1-b1"
PACKED = "rnn-fwd-fp32-lstm-n2-t3-i4-h4-l1-d1-b1-listed3_1"
FLAT = "conv-fwd-fp32-{}-n2-c4-i8x8-k4-f3x3-p0x0-s1x1-d1x1-g1"
VOLUME = "conv-fwd-fp32-ncdhw-n2-c4-i4x8x8-k4-f3x3x3-p0x0x0-s1x1x1-d1x1x1-g1"
NCHW, NHWC = FLAT.format("nchw"), FLAT.format("nhwc")
ONEDNN = ["--backend", "onednn"]


@pytest.mark.parametrize(
    "keys, name",
    [
        ([PLAIN, NHWC], "layers-fp32-nhwc-n2"),
        ([NHWC, PLAIN], "layers-fp32-nhwc-n2"),
        ([PLAIN, VOLUME], "layers-fp32-ncdhw-n2"),
        ([VOLUME, PLAIN, NCHW], "layers-fp32-nchw-n2"),
        ([NCHW, NHWC, PLAIN, NHWC.replace("-c4", "-c8")], "layers-fp32-n2"),
        ([PLAIN], "layers-fp32-n2"),
    ],
)
def test_the_convolutions_alone_name_a_suites_layout(keys, name):
    assert f"\n{name}: " in agent("list", "-", input="\n".join(keys)).stdout


def test_a_mixed_model_is_a_suite_in_each_layout(tmp_path):
    flags = ["--layout", "nchw,nhwc", "--sample-budget", 0, "--out", tmp_path / "runs"]
    done = agent("run", "-", *ONEDNN, *flags, input=f"{NCHW}\n{PLAIN}\n")
    assert "2 suites hold 3 distinct problems" in done.stderr
    runs = [json.loads(file.read_text()) for file in (tmp_path / "runs").iterdir()]
    assert {run["suite"]: [each["problem"] for each in run["results"]] for run in runs} == {
        "layers-fp32-nchw-n2": [NCHW, PLAIN],
        "layers-fp32-nhwc-n2": [NHWC, PLAIN],
    }


def test_a_column_that_says_packed_is_not_ignored():
    table = "name cell features hidden steps packed\na lstm 4 4 5 yes\n"
    assert "column 'packed' is not one of" in agent("list", "-", input=table, expect=2).stderr


def test_the_fuzzer_draws_int8_for_convolutions_alone():
    space = [*ONEDNN, "--operation", "conv,rnn", "--direction", "fwd", "--cases", 16, "--max-flops", 1e5]
    # With several threads, oneDNN 2.6 is now and then wrong on one of these cases.
    shown = agent("fuzz", *space, "--dtype", "int8", "--dtype", "fp32", env={"OMP_NUM_THREADS": "1"}).stdout
    assert set(re.findall(r"\] (\w+)-fwd-(\w+)", shown)) == {("conv", "int8"), ("conv", "fp32"), ("rnn", "fp32")}
    refused = agent("fuzz", *space, "--dtype", "int8", expect=2)
    assert "leaves no type for --operation rnn" in refused.stderr and refused.stdout == ""


def test_a_replay_that_lacks_memory_does_not_pass(tmp_path):
    huge = "rnn-fwd-fp32-lstm-n65536-t10000-i4096-h4096-l8-d2-b1"
    line = {"format": 1, "backend": "onednn", "seed": 1, "inputs": "uniform"}
    (tmp_path / "failures").write_text("".join(json.dumps(line | {"problem": p}) + "\n" for p in (huge, PLAIN)))
    assert f"{huge}: out_of_memory" in agent("fuzz", "--replay", tmp_path / "failures", expect=3).stdout


def test_ab_says_which_side_lacks_a_layer():
    flags = ["--base-deny-solver", "*", "--time-budget", 1]
    shown = agent("ab", "-", *ONEDNN, *flags, input=f"{PLAIN}\n{PACKED}\n", expect=3).stdout
    assert "1 layer unsupported in the base; 1 layer unsupported on both sides" in shown


def test_a_wrong_result_is_not_told_as_another_targets_loss_of_accuracy(server, target):
    loses, wrong = result(PACKED, 1, error=1e-3), result(PACKED, 1, error=0.3, status="wrong")
    for name, bad in {"a": wrong, "b": wrong, "c": loses, "d": loses}.items():
        nights = Nights(server, f"{target}.{name}")
        nights.steady(5, [result(PACKED, 1)])
        nights.send(5, [bad])
    incidents = [Nights(server, f"{target}.{name}").incident() for name in "abcd"]
    twins = [[twin["target"] for twin in each["twins"] if twin["target"].startswith(target)] for each in incidents]
    assert twins == [[f"{target}.{name}"] for name in "badc"]
    text = agent("report", "--server", server.url, "--target", f"{target}*", "--since", "2026-09-01").stdout
    assert "wrong result" in text and "accuracy" in text
