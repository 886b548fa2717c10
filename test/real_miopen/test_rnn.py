"""Recurrent layers on the real library, whose host code checks every descriptor and buffer. No kernel runs."""

import pytest

LSTM = "rnn-wgrad-fp32-lstm-n5-t40-i8-h16-l2-d1-b1-uniform3s1"


def ran(result):
    """The algorithm. MIOpen took every call, and the silence of the kernels was not taken for success."""
    assert (result["status"], result["detail"][:34]) == ("error", "not verified: the check compared 0"), result
    return result["solver"]["id"]


def algorithms(result):
    return "".join(sorted(ran(each) for each in [result, *result["candidates"]]))


# The number is the architecture's in a code object's ELF header.
@pytest.mark.parametrize(
    "architecture, number", [("gfx90a", 0x3F), ("gfx942", 0x4C), ("gfx950", 0x4F), ("gfx1100", 0x41)]
)
def test_our_reference_compiles_for_the_card(machine, architecture, number):
    features = "" if architecture == "gfx1100" else ":sramecc+:xnack-"
    outcome = machine.run(LSTM, STAND_IN_CARD=f"{architecture}{features} 104")
    assert ran(outcome.result) == "0"
    assert {event for event in outcome.events if event.startswith("code")} == {f"code for machine {number}"}
    assert {"launch cw_rnn_forward", "launch cw_rnn_backward", "launch cw_rnn_compare"} <= set(outcome.events)


def test_miopen_takes_every_call_of_the_smoke_suite_with_each_algorithm(machine):
    outcome = machine.run("rnn-smoke", "--all-solvers")
    assert len(outcome.results) == 27
    for result in outcome.results:
        assert algorithms(result) == ("012" if result["layer"] in ("lstm", "lstm-varying") else "01")


def test_each_algorithm_is_a_path_of_its_own(machine):
    def launches(id):
        outcome = machine.run(LSTM, "--solver", id)
        assert ran(outcome.result) == id
        return tuple(event for event in outcome.events if event.startswith("launch") and "cw_" not in event)

    assert len({launches(id) for id in "012"}) == 3


def test_miopen_takes_fuzzed_layers_in_both_types(machine):
    limits = ["--max-flops", 2e6, "--max-bytes", 1 << 20]
    outcome = machine.agent("fuzz", "--operation", "rnn", "--cases", 30, *limits, "--no-shrink")
    assert {ran(result) for result in outcome.results} == {"0"}
    assert {result["problem"].split("-")[2] for result in outcome.results} == {"fp32", "fp16"}


def test_this_release_has_no_bf16(machine):
    result = machine.run(LSTM, "--dtype", "bf16").result
    assert result["status"] == "unsupported" and "no recurrent layers in bf16" in result["detail"]
