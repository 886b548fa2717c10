"""The MIOpen adapter's recurrent layers, on the double, which computes them in MIOpen's own layout."""

import pytest

from support.agent import agent
from support.miopen import MiopenBuild

LSTM = "rnn-wgrad-fp32-lstm-n3-t4-i5-h6-l2-d1-b1-listed4_2_1"


def algorithms(result):
    return {each["solver"]["id"]: each["status"] for each in [result, *result.get("candidates", [])]}


@pytest.mark.parametrize("dtype", ["fp32", "fp16"])
def test_every_cell_and_pass_is_right(tmp_path, dtype):
    outcome = MiopenBuild(tmp_path).run("rnn-smoke", "--dtype", dtype, "--batch", "3")
    assert (outcome.code, len(outcome.results)) == (0, 27), outcome.output
    assert {(result["status"], result["solver"]["name"]) for result in outcome.results} == {("ok", "miopenRNNdefault")}
    assert outcome.events[-1] == "released all"


def test_only_the_last_pass_is_repeated_and_its_gradients_do_not_pile_up(tmp_path):
    outcome = MiopenBuild(tmp_path).run(LSTM, sample_budget=0.02)
    assert outcome.result["status"] == "ok", outcome.output
    passes = [event.split()[2] for event in outcome.events if event.startswith("run ")]
    assert passes[:4] == ["forward", "data", "weights", "weights"]
    assert passes.count("forward") == passes.count("data") <= 2


@pytest.mark.parametrize(
    "release, problem, ids",
    [("new", LSTM, "012"), ("new", LSTM.replace("d1", "d2"), "01"), ("old", LSTM, "01")],
    ids=["one way", "both ways", "an old release"],
)
def test_all_solvers_are_the_algorithms_that_apply(tmp_path, release, problem, ids):
    outcome = MiopenBuild(tmp_path, release).run(problem, "--all-solvers")
    assert algorithms(outcome.result) == dict.fromkeys(ids, "ok"), outcome.output
    assert outcome.solvers_run == set(ids)


def test_an_algorithm_is_forced_by_name_unless_another_would_run_in_its_place(tmp_path):
    miopen = MiopenBuild(tmp_path)
    assert miopen.run(LSTM, "--solver", "miopenRNNroundedDynamic").solvers_run == {"2"}
    assert miopen.run(LSTM.replace("lstm", "gru"), "--solver", "2").result["status"] == "unsupported"


@pytest.mark.parametrize("dtype", ["bf16", "tf32"])
def test_a_type_that_miopen_lacks_is_unsupported(tmp_path, dtype):
    result = MiopenBuild(tmp_path).run(LSTM, "--dtype", dtype).result
    assert result["status"] == "unsupported" and f"no recurrent layers in {dtype}" in result["detail"]


def test_one_wrong_element_names_its_parameter_and_bisect_finds_its_build(tmp_path):
    builds = [MiopenBuild(tmp_path, loses_gradient=int(number >= 2)) for number in range(4)]
    outcome = builds[-1].run(LSTM)
    assert [output["name"] for output in outcome.result["outputs"] if output["status"] == "wrong"] == ["dbias_hh_l1"]
    assert "dbias_hh_l1" in outcome.output
    assert "MIOpenDriver rnn -n 3,2,1,1 -k 4 -W 5 -H 6 -l 2 -m lstm -r 0 -b 1 -F 0 -t 1 -w 1 -a 0" in outcome.output

    command = ["bisect", LSTM, *(build.library for build in builds), "--backend", "miopen", "--sample-budget", 0]
    shown = agent(*command, env=builds[0].environment(), expect=1).stdout
    assert f"Last good build: {builds[1].library}\nFirst bad build: {builds[2].library}\n" in shown
