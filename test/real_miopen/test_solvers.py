"""The real agent and worker on the real library. No kernel runs, so the stand-in's clock decides each search:
GEMM is fastest, and the naive solvers 85 to 87 are slowest."""

import pytest

from support.runs import key

SPATIAL = key("fwd", n=2, c=32, size=28, k=32, f=3)
DILATED = "conv-fwd-fp32-nchw-n16-c16-i28x28-k32-f3x3-p2x2-s1x1-d2x2-g1"
GEMM, NAIVE = {"fwd": "91", "dgrad": "97", "wgrad": "102"}, {"fwd": "85", "dgrad": "86", "wgrad": "87"}
SMOKE = {
    "conv1": ["91", "97", "102"],
    "pointwise": ["88", "96", "101"],
    "spatial": ["91", "97", "102"],
    "grouped": ["91", "97", "102"],
    "depthwise": ["91", "97", "102"],
    "dilated": ["91", "97", "102"],
    "transposed": ["97", "91", "102"],
    "volume": ["91", "97", "102"],
}


def ran(result):
    """The solver's id. MIOpen took every call, and the silence of the kernels was not taken for success."""
    assert (result["status"], result["detail"][:34]) == ("error", "not verified: the check compared 0"), result
    assert "search" not in result["detail"]
    return result["solver"]["id"]


def picks(outcome):
    layers = {}
    for result in outcome.results:
        layers.setdefault(result["layer"], []).append(ran(result))
    return layers


def im2col_bytes(channels):
    return channels * 3 * 3 * 28 * 28 * 4


def test_the_default_picks_of_the_smoke_suite(machine):
    outcome = machine.run("smoke")
    # MIOpen asks for no workspace for a dilated layer, so an application does not get GEMM there.
    assert picks(outcome) == SMOKE | {"dilated": ["85", "86", "87"]}
    assert outcome.code == 1
    assert "24 results: 24 error" in outcome.output
    assert outcome.document["environment"]["library_version"] == "3.4.0"
    assert "no system find-db" in outcome.output


def test_immediate_mode_searches_nothing(machine):
    outcome = machine.run("smoke", "--select", "immediate")
    assert picks(outcome) == SMOKE
    assert not [event for event in outcome.events if "naive" in event]


def test_a_timed_find_takes_the_fastest_of_all(machine):
    outcome = machine.run("smoke", "--select", "find", "--layer", "pointwise", "--layer", "volume")
    # 25, which only a full search tries, takes one launch, and 101 takes one and a product.
    assert picks(outcome) == {"pointwise": ["88", "96", "25"], "volume": SMOKE["volume"]}


def test_all_solvers_of_a_plain_layer(machine):
    outcome = machine.run(SPATIAL, "--all-solvers")
    assert ran(outcome.result) == "91"
    assert {ran(other) for other in outcome.result["candidates"]} == {"11", "54", "64", "80", "81", "85"}
    assert f"allocate {im2col_bytes(32)}" in outcome.events


def test_all_solvers_of_a_dilated_layer_need_more_workspace_than_miopen_asks_for(machine):
    assert f"allocate {im2col_bytes(16)}" not in machine.run(DILATED).events
    outcome = machine.run(DILATED, "--all-solvers")
    assert f"allocate {im2col_bytes(16)}" in outcome.events
    assert ran(outcome.result) == "85"
    assert {ran(other) for other in outcome.result["candidates"]} == {"26", "54", "64", "80", "91"}


@pytest.mark.parametrize(
    "problem, solver, id, kernel",
    [
        (SPATIAL, "85", "85", "naive_conv"),
        (SPATIAL, "ConvOclDirectFwd", "11", "MIOpenConvUni"),
        (DILATED, "ConvHipImplicitGemmV4R1Fwd", "26", "implicit_gemm_v4r1"),
    ],
)
def test_a_forced_solver_is_the_one_that_runs(machine, problem, solver, id, kernel):
    outcome = machine.run(problem, "--solver", solver)
    assert ran(outcome.result) == id
    launches = [event for event in outcome.events if event.startswith("launch") and "cw_" not in event]
    assert kernel in launches[-1]


def test_a_forced_solver_that_does_not_apply_is_refused(machine):
    outcome = machine.run(SPATIAL, "--solver", "GemmFwd1x1_0_1")
    assert (outcome.code, outcome.result["status"]) == (3, "unsupported")


@pytest.mark.parametrize("direction", GEMM)
def test_denying_a_solver_picks_what_miopen_picks_without_it(machine, direction):
    problem = SPATIAL.replace("fwd", direction)
    denied = machine.run(problem, "--deny-solver", "Gemm*")
    withdrawn = machine.run(problem, MIOPEN_DEBUG_CONV_GEMM=0)
    assert ran(denied.result) == ran(withdrawn.result) != GEMM[direction]


@pytest.mark.parametrize("direction", NAIVE)
def test_lengths_of_1_do_not_confuse_the_layout(machine, direction):
    problem = f"conv-{direction}-fp16-ndhwc-n3-c9-i41x3x3-k9-f3x1x1-p0x0x0-s4x3x2-d1x1x1-g9"
    assert ran(machine.run(problem).result) == NAIVE[direction]


def test_miopen_has_a_solver_for_every_fuzzed_problem(machine):
    outcome = machine.agent("fuzz", "--cases", 200, "--seed", 1, "--max-bytes", 8 << 20, "--no-shrink")
    assert len(outcome.results) == 200
    assert len({ran(result) for result in outcome.results}) > 8


def test_a_candidate_that_fails_inside_find_is_not_blamed_on_a_later_launch(machine):
    outcome = machine.run(SPATIAL, STAND_IN_FAILS="naive")
    assert ran(outcome.result) == "91"
    after = outcome.events[max(i for i, event in enumerate(outcome.events) if event.startswith("failed")):]
    first_own = next(i for i, event in enumerate(after) if event.startswith("launch cw_"))
    # Before anything else runs, the device is idle and the error is gone.
    assert {"synchronize", "error read"} <= set(after[:first_own])


def test_miopens_kernels_go_to_the_builds_own_folder_in_the_users_cache(machine):
    cache = machine.folder / "kernels"
    ran(machine.run(SPATIAL, MIOPEN_CUSTOM_CACHE_DIR=cache).result)
    (folder,) = cache.iterdir()
    assert folder.name.startswith("build-")
    assert any(file.is_file() for file in folder.rglob("*"))
