"""`run --control-library`, and how the server weighs a result's `control`."""

import itertools

import pytest

from support.agent import agent
from support.miopen import MiopenBuild
from support.nights import Nights, date_of
from support.runs import key, result

PROBLEM = key("wgrad", n=2, c=4, size=6, k=4, f=3)
LAYERS = [key("fwd", c=c) for c in range(1, 9)]


def paired(ratio, reach=1.01):
    return {"ratio": ratio, "interval": [ratio / reach, ratio * reach]}


def controlled(ms, base_ms, reach=1.01, problem=PROBLEM, **more):
    control = paired(ms / base_ms, reach) | {"base_ms": base_ms, "pairs": 8, "library": "/builds/good"} | more
    return result(problem, ms, control=control)


@pytest.mark.parametrize(
    "first_ms, by_history, ms, base_ms, reach, verdict, outcome, words",
    [
        (1.3, "suspect", 1.3, 1.0, 1.01, "fail", "library", "so it is the library"),
        (1.3, "suspect", 1.0, 0.8, 1.01, "fail", "library", "so it is the library"),
        (1.3, "suspect", 1.3, 1.3, 1.01, "pass", "machine", "the old build is as slow tonight, so it is the machine"),
        (3.0, "fail", 3.0, 3.0, 1.01, "pass", "machine", "so it is the machine"),
        (1.3, "suspect", 1.0, 1.0, 1.01, "pass", "noise", "so it is not the library"),
        (1.3, "suspect", 1.3, 1.3, 1.5, "suspect", "inconclusive", "was inconclusive"),
    ],
)
def test_the_control_decides_and_the_incident_says_so(
    nights, first_ms, by_history, ms, base_ms, reach, verdict, outcome, words
):
    nights.steady(6, [result(PROBLEM, 1.0)])
    first = nights.send(6, [result(PROBLEM, first_ms)])
    assert first["verdict"] == by_history
    nights.send(6, [controlled(ms, base_ms, reach)], minutes=1, partial=True)
    assert nights.run(first)["verdict"] == verdict
    listed = nights.incident()
    control = nights.server.get(f"incidents/{listed['id']}")["control"]
    assert words in listed["summary"]
    assert (control["outcome"], control["ratio"], control["base_ms"]) == (outcome, ms / base_ms, base_ms)


def test_a_control_from_before_a_speedup_clears_nothing_and_is_called_old(nights):
    for night in range(12):
        nights.send(night, [result(PROBLEM, 1.5 if night < 5 else 1.0)])
    first = nights.send(12, [result(PROBLEM, 1.5)])
    nights.send(12, [controlled(1.5, 1.5)], minutes=1, partial=True)
    assert nights.run(first)["verdict"] == "suspect"
    assert "so give a newer control" in nights.incident()["summary"]


def test_a_control_that_agrees_with_the_history_is_told_too(nights):
    nights.steady(6, [result(PROBLEM, 1.0)])
    assert nights.send(6, [result(PROBLEM, 3.0)])["verdict"] == "fail"
    nights.send(6, [controlled(3.0, 1.0)], minutes=1, partial=True)
    assert "so it is the library" in nights.incident()["summary"]


def test_any_order_of_arrival_ends_alike_and_an_exclusion_undoes_the_control(server, target):
    for number, order in enumerate(itertools.permutations(range(3))):
        nights = Nights(server, f"{target}-{number}")
        nights.steady(4, [result(PROBLEM, 1.0)])
        late = [
            nights.document(4, [result(PROBLEM, 3.0)]),
            nights.document(4, [controlled(3.0, 3.0)], minutes=1, partial=True),
            nights.document(5, [result(PROBLEM, 1.0)]),
        ]
        answers = {i: server.submit(late[i]) for i in order}
        assert [(f["state"], f["confidence"]) for f in nights.listed("findings")] == [("fixed", "suspected")]
    nights.exclude(answers[1])
    assert [(f["state"], f["confidence"]) for f in nights.listed("findings")] == [("fixed", "confirmed")]


@pytest.mark.parametrize(
    "control", [7, {"ratio": 1}, paired(1) | {"base_ms": "3"}, {"ratio": 1, "interval": [2, 3], "base_ms": 3}]
)
def test_a_malformed_control_counts_as_absent(nights, control):
    nights.steady(4, [result(PROBLEM, 1.0)])
    assert nights.send(4, [result(PROBLEM, 3.0, control=control)])["verdict"] == "fail"


@pytest.mark.parametrize("base_ms, verdict", [(1.0, "fail"), (1.04, "pass")])
def test_a_broad_slowdown_is_decided_by_the_control_of_its_step(nights, base_ms, verdict):
    nights.steady(8, [result(layer, 1.0) for layer in LAYERS])
    first = nights.send(8, [result(layer, 1.04) for layer in LAYERS])
    assert first["verdict"] == "suspect"
    step = paired(1.04 / base_ms, 1.003)
    nights.send(8, [controlled(1.04, base_ms, problem=layer, step=step) for layer in LAYERS], minutes=1)
    assert nights.run(first)["verdict"] == verdict
    assert ("so it is the library" if verdict == "fail" else "so it is not the library") in nights.incident()["summary"]


@pytest.fixture
def tonight(nights, tmp_path):
    """Runs the agent after nights of 10 ms, which is what the double takes at a pace of 10,000."""
    for night in range(6):
        nights.send(night, [result(PROBLEM, 10, error=1e-5)], suite="s")

    def run(head, control, *flags, expect, night=6):
        head, control = MiopenBuild(tmp_path, **head), MiopenBuild(tmp_path, **control)
        return agent("run", PROBLEM, "--suite-name", "s", "--backend", "miopen", "--library", head.library,
                     "--control-library", control.library, "--server", nights.server.url, "--target", nights.target,
                     "--build", "tonight", "--build-date", date_of(night), "--sample-budget", 0.05, *flags,
                     env=head.environment(), expect=expect)  # fmt: skip

    return run


@pytest.mark.parametrize("branch", ["main", "pr-1"])
def test_the_agent_clears_a_slow_machine(nights, tonight, branch):
    done = tonight({"pace_us": 30_000}, {"pace_us": 30_000}, "--branch", branch, expect=0)
    assert "1 no slower" in done.stderr and "Verdict: pass" in done.stdout
    if branch == "main":
        assert "so it is the machine" in nights.incident()["summary"]
        assert "so it is the machine" in done.stdout


def test_the_agent_tells_a_loss_that_is_less_than_the_rise(tonight):
    done = tonight({"pace_us": 60_000}, {"pace_us": 42_000}, "--reruns", 0, expect=1)
    assert "1 slower" in done.stderr and "although in turns the loss is only" in done.stdout


def test_what_a_rerun_confirms_is_standing(tonight):
    done = tonight({"pace_us": 15_000}, {"pace_us": 10_000, "drop": 110}, expect=1)
    assert "Standing: 1 problem" in done.stdout


@pytest.mark.parametrize("branch", ["main", "pr-1"])
def test_the_agent_proves_a_suspect_without_a_rerun(tonight, branch):
    done = tonight({"pace_us": 15_000}, {"pace_us": 10_000}, "--branch", branch, "--reruns", 0, expect=1)
    assert "1 slower" in done.stderr
    assert branch != "main" or "so it is the library" in done.stdout


def test_the_agent_hears_that_the_control_took_a_confirmation_back(nights, tonight):
    assert nights.send(6, [result(PROBLEM, 14, error=1e-5)], suite="s")["verdict"] == "suspect"
    # Tonight's time confirms last night's suspicion, until two pairs, which cannot tell, leave it in doubt.
    done = tonight({"pace_us": 14_000}, {"pace_us": 14_000}, "--control-budget", 0, night=7, expect=0)
    assert "1 inconclusive" in done.stderr and "Verdict: suspect\n" in done.stdout
    assert "was inconclusive" in done.stdout and "confirmed" not in done.stdout
    assert {finding["confidence"] for finding in nights.listed("findings")} == {"suspected"}


def test_a_solver_that_tonights_flags_deny_stays_with_the_control(tonight):
    done = tonight({"pace_us": 10_000}, {"pace_us": 10_000}, "--deny-solver", 110, expect=1)
    assert "so it is the library" in done.stdout


def test_a_broken_control_clears_nothing(tonight):
    done = tonight({"pace_us": 30_000}, {"pace_us": 30_000, "drop": 110}, expect=1)
    assert "the control itself is wrong" in done.stderr


def test_a_missing_control_stops_the_night_before_it_measures(tmp_path):
    assert "there is no file" in agent("run", PROBLEM, "--control-library", tmp_path / "gone.so", expect=2).stderr


def test_the_agent_pairs_the_whole_suite_for_a_broad_slowdown(nights, tmp_path):
    suite = tmp_path / "model.layers"
    rows = "".join(f"l{c} 1 {c} 4x4 2 1x1\n" for c in range(1, 7))
    suite.write_text("batch = 1\nname count c input k filter\n" + rows)
    build = MiopenBuild(tmp_path, pace_us=10_000)
    flags = ["--target", nights.target]
    measured = build.run(suite, *flags, sample_budget=0.03).document
    # A step time is watched from 0.3 to 2 times min_change, which leaves room for a busy machine.
    reply = nights.server.request("POST", "/api/v1/thresholds", {"target": nights.target, "min_change": 0.5})
    assert reply.status == 201, reply.text
    for night in range(6):
        nights.send(night, [r | {"time_ms": [7.6]} for r in measured["results"]], suite=measured["suite"])
    done = build.run(suite, *flags, "--server", nights.server.url, "--build-date", date_of(6), "--control-library",
                     build.library, "--control-budget", "0", sample_budget=0.03)  # fmt: skip
    assert "measuring 18 layers against the last good build" in done.output and done.code == 0, done.output
    controls = [nights.server.get(f"incidents/{each['id']}")["control"] for each in nights.listed("incidents")]
    assert (f"step:{measured['suite']}", 2) in [(control["problem"], control["pairs"]) for control in controls]
