"""One cause is one incident, and its sentence says what broke, where and why."""

import random
import re

import pytest

from support.paging import every_page
from support.resnet50 import resnet50
from support.runs import key, result, run

ALL_DIRECTIONS = ("fwd", "dgrad", "wgrad")

# Good ms, bad ms and bad solver on an MI355X, after solver 110 was withdrawn above INT_MAX bytes.
GATED = {
    "conv1": (5.54, 2794.2, "102"),
    "layer1.0.conv3": (2.51, 27.09, "101"),
    "layer1.1.conv1": (2.52, 22.17, "101"),
    "layer2.0.conv1": (3.60, 22.04, "101"),
    "layer2.0.downsample.0": (3.72, 22.57, "102"),
}


@pytest.fixture
def rng():
    return random.Random(1)


def incidents(server, target, **query):
    return server.get("incidents", target=target, **query)["incidents"]


def only_incident(server, target):
    (listed,) = incidents(server, target)
    detail = server.get(f"incidents/{listed['id']}")
    assert detail.items() >= listed.items()
    return detail


def gate(closed):
    def measure(layer, direction):
        if layer not in GATED or direction != "wgrad":
            return 2.05, "110"
        good, bad, solver = GATED[layer]
        return (bad, solver) if closed else (good, "110")

    return measure


def build(night):
    return {
        "label": f"night-{night}",
        "date": f"2026-09-{night + 1:02}T02:00:00Z",
        "commit": f"c0ffee{night}",
        "repository": "https://git.test/rocm/libraries.git",
    }


@pytest.mark.parametrize("good_nights", [1, 12])
def test_a_gate_that_removes_the_fast_solver_is_one_incident(server, target, rng, good_nights):
    def night(number, closed):
        fields = {"build": build(number), "environment": {"library_version": f"3.5.{number}", "host": "ci-07"}}
        fp16 = resnet50(rng, gate(False), dtype="fp16", counted=False)
        assert server.submit(run(target, number, fp16, suite="fp16", **fields))["findings"] == []
        return server.submit(run(target, number, resnet50(rng, gate(closed), counted=False), **fields))

    for number in range(good_nights):
        assert night(number, False)["findings"] == []
    answer = night(good_nights, True)
    assert answer["verdict"] == "fail"
    assert {f["layer"]: (f["kind"], f["confidence"], f["after"]["solver"]["id"]) for f in answer["findings"]} == {
        layer: ("slowdown", "confirmed", solver) for layer, (_, _, solver) in GATED.items()
    }
    for number in range(good_nights + 1, good_nights + 4):
        assert night(number, True)["findings"] == []
    assert len(server.get("findings", target=target)["findings"]) == 5

    incident = only_incident(server, target)
    good, bad = good_nights - 1, good_nights
    assert re.fullmatch(
        rf"5 wgrad layers left solver 110 for solvers 101 and 102 in build night-{bad} and became 6\.\dx to 50\dx "
        r"slower, costing 2\.8\d s per step, nearly all of it \(97%\) in conv1; unlike the other 18 wgrad layers, "
        r"each has a tensor above 2\^31 bytes\.",
        incident["summary"],
    )
    assert incident["cost_ms"] == pytest.approx(2870, rel=0.005)
    assert incident["state"] == "open"
    assert (incident["last_good"], incident["first_bad"]) == (f"night-{good}", f"night-{bad}")
    why = incident["explanation"]
    assert why["commit_range"]["url"] == f"https://git.test/rocm/libraries/compare/c0ffee{good}...c0ffee{bad}"
    moves = [(move["from"]["id"], move["to"]["id"], move["layers"]) for move in why["solver_transitions"]]
    assert moves == [("110", "101", 3), ("110", "102", 2)]
    assert why["environment_changes"] == [{"name": "library_version", "before": f"3.5.{good}", "after": f"3.5.{bad}"}]
    assert why["traits"] == ["a tensor above 2^31 bytes"]
    worst = incident["findings"][0]
    assert (worst["layer"], worst["reproduce"]) == ("conv1", f"convwatch-agent run {worst['problem']}")
    assert "MIOpenDriver conv -n 1024 -c 3" in worst["driver_command"]

    assert {f["state"] for f in night(good_nights + 4, False)["findings"]} == {"fixed"}
    incident = only_incident(server, target)
    assert (incident["state"], incident["fixed_in"]) == ("fixed", f"night-{good_nights + 4}")


def two_nights(server, target, rng, measure, after=None, **fields):
    """Five steady nights in all directions, then one by `measure`, with a rerun."""
    for night in range(5):
        server.submit(run(target, night, resnet50(rng, gate(False), ALL_DIRECTIONS), **fields))
    for partial in (False, True):
        server.submit(run(target, 5, resnet50(rng, measure, ALL_DIRECTIONS), partial=partial, **(after or fields)))
    return only_incident(server, target)


def scaled(factor, directions=ALL_DIRECTIONS):
    usual = gate(False)
    return lambda layer, direction: (usual(layer, direction)[0] * (factor if direction in directions else 1), "110")


def test_the_gate_is_told_apart_among_three_directions(server, target, rng):
    incident = two_nights(server, target, rng, gate(True))
    assert incident["summary"].endswith("; unlike the other 18 wgrad layers, each has a tensor above 2^31 bytes.")
    assert incident["explanation"]["traits"] == ["a tensor above 2^31 bytes", "direction wgrad"]
    assert incident["cost_ms"] == pytest.approx(2964, rel=0.005)  # two of the layers are used more than once


def test_one_direction_slows_with_an_unchanged_solver(server, target, rng):
    incident = two_nights(server, target, rng, scaled(7.7, ["wgrad"]))
    assert re.fullmatch(
        r"All 23 wgrad layers became (about )?7\.7x slower in build night-5 with unchanged solver 110, "
        r"costing \d+ ms per step; the other directions are unaffected\.",
        incident["summary"],
    )
    assert incident["explanation"]["traits"] == ["direction wgrad"]


def test_a_shift_of_every_layer_points_at_the_machine(server, target, rng):
    before = {"environment": {"power_limit_w": "700", "library_version": "1"}}
    after = {"environment": {"power_limit_w": "500", "library_version": "2"}}
    summary = two_nights(server, target, rng, scaled(1.2), after, **before)["summary"]
    assert summary.startswith("All 69 layers became about 20% slower in build night-5 with unchanged solvers")
    assert summary.endswith("points at the machine, where power_limit_w went from 700 to 500.")


def test_a_slowdown_on_a_shared_device_waits_and_says_why(server, target):
    server.submit(run(target, 0, [result(key(), 1)]))
    crowded = [result(key(), 60, conditions={"other_users": "2 CPUs busy"})]
    verdicts = [server.submit(run(target, 1, crowded, partial=partial))["verdict"] for partial in (False, True)]
    assert verdicts == ["suspect", "suspect"]
    incident = only_incident(server, target)
    assert incident["confidence"] == "suspected"
    assert "other processes were using the device" in incident["summary"]
    assert server.submit(run(target, 2, [result(key(), 1)]))["verdict"] == "pass"
    assert incidents(server, target, state="open") == []


def test_incidents_are_ranked_by_time_lost_per_step(server, target):
    def night(number, *times):
        counts = (1, 30, 1)
        results = [result(key(c=8 + i), ms, count=counts[i]) for i, ms in enumerate(times)]
        server.submit(run(target, number, results))

    for number, times in enumerate([(10, 1, 1), (50, 1, 1), (50, 4, 1), (50, 4, 9)]):
        night(number, *times)
    ranked = every_page(server, "incidents", "incidents", target=target, limit=1)
    assert [round(incident["cost_ms"]) for incident in ranked] == [90, 40, 8]
    newest = every_page(server, "incidents", "incidents", target=target, order="date", limit=1)
    assert [incident["first_bad"] for incident in newest] == ["night-3", "night-2", "night-1"]


def test_creep_is_one_incident(server, target, rng):
    for night in range(45):
        ms = 1.01 ** max(0, night - 15) * rng.gauss(1, 0.002)
        server.submit(run(target, night, [result(key(), ms, layer="conv1")]))
    incident = only_incident(server, target)
    assert re.match(r"conv1 wgrad has crept to \d+% slower \(.*\) since build night-1[5-8],", incident["summary"])
    assert (incident["state"], incident["confidence"]) == ("open", "confirmed")


def test_slower_because_correct_is_said_to_be_that(server, target):
    problem = key(c=1024, k=1024, dtype="fp16")
    wrong = result(problem, 2, error=0.4, status="wrong", layer="n141", diagnosis={"boundary": "2^31 elements"})
    assert server.submit(run(target, 0, [wrong]))["verdict"] == "fail"
    assert only_incident(server, target)["summary"] == (
        "n141 wgrad gave a wrong result in build night-0 with solver 110: "
        "the errors begin where a tensor crosses 2^31 elements."
    )
    # The solver that stands in is wrong too.
    assert server.submit(run(target, 1, [wrong | {"solver": {"id": "156"}}]))["findings"] == []
    answer = server.submit(run(target, 2, [result(problem, 20, "101", layer="n141")]))
    assert answer["verdict"] == "pass"
    found = {finding["kind"]: finding for finding in answer["findings"]}
    assert (found.keys(), found["wrong_result"]["state"]) == ({"wrong_result", "corrected"}, "fixed")
    assert found["corrected"]["summary"] == (
        "n141 wgrad is 10x slower (2.00 ms to 20.0 ms) because it is now correct after moving from solver 156 to 101."
    )
    summary = only_incident(server, target)["summary"]
    assert summary.endswith("; fixed in build night-2, which is 10x slower because it is correct.")


def test_partial_sums_in_bf16_are_a_loss_although_they_pass(server, target):
    problem = "conv-wgrad-bf16-ndhwc-n8-c16-i16x16x16-k1-f1x1x1-p0x0x0-s1x1x1-d1x1x1-g1"
    server.submit(run(target, 0, [result(problem, 1, error=0.0017, layer="deep")]))
    assert server.submit(run(target, 1, [result(problem, 1, error=0.017, layer="deep")]))["verdict"] == "fail"
    incident = only_incident(server, target)
    assert (incident["kind"], incident["summary"]) == (
        "accuracy_loss",
        "deep wgrad still passes but lost accuracy in build night-1 with solver 110: "
        "the error grew from 0.0017 to 0.017.",
    )


def test_a_result_that_is_wrong_on_one_architecture_names_the_others(server, target):
    problem = f"bench:lstm-bias-{target}"
    good, bad, also = (f"{target}.{name}" for name in ("gfx942", "gfx1250", "gfx1251"))
    for each in (good, bad):
        server.submit(run(each, 0, [result(problem, 1, layer="bias")]))
    wrong = result(problem, 1, error=0.3, status="wrong", layer="bias", diagnosis={"bad_share": 1, "scale": 0.7})
    server.submit(run(bad, 1, [wrong]))
    assert only_incident(server, bad)["summary"] == (
        "bias gave a wrong result in build night-1 with solver 110: the output is scaled by 0.70; "
        f"the same problem passes on {good}."
    )
    server.submit(run(also, 1, [wrong]))
    assert only_incident(server, bad)["explanation"]["other_targets"] == [
        {"target": also, "affected": True, "incident": only_incident(server, also)["id"]},
        {"target": good, "affected": False},
    ]


def test_a_slowdown_says_which_targets_share_it(server, target):
    problem = f"bench:{target}"
    for name, times in {"a": (1, 8), "b": (1, 8), "c": (1, 1)}.items():
        for night, ms in enumerate(times):
            server.submit(run(f"{target}.{name}", night, [result(problem, ms)]))
    others = only_incident(server, f"{target}.a")["explanation"]["other_targets"]
    assert [(other["target"][-1], other["affected"]) for other in others] == [("b", True), ("c", False)]


def test_a_stale_pick_and_a_wrong_candidate_are_incidents(server, target):
    def night(number, ms, status="ok"):
        rival = {"solver": {"id": "156"}, "status": status, "time_ms": [ms]}
        return server.submit(run(target, number, [result(key(), 2, layer="conv1", candidates=[rival])]))["verdict"]

    assert [night(0, 1.97), night(1, 1.97), night(2, 1)] == ["pass", "pass", "fail"]
    incident = only_incident(server, target)
    assert incident["summary"] == (
        "The pick for conv1 wgrad became 2.0x slower than the best correct solver in build night-2 "
        "(solver 110 instead of solver 156), costing 1.00 ms per step."
    )
    assert incident["findings"][0]["reproduce"].endswith(" --all-solvers")
    assert night(3, 1, "wrong") == "fail"
    assert [incident["kind"] for incident in incidents(server, target, state="open")] == ["wrong_candidate"]


def test_causes_of_one_night_are_kept_apart(server, target):
    problems = [key(c=8 + i) for i in range(5)]
    server.submit(run(target, 0, [result(problem, 1, layer=f"l{i}") for i, problem in enumerate(problems)]))
    crashed = [{"problem": problem, "status": "crashed"} for problem in problems[:2]]
    server.submit(run(target, 1, [*crashed, result(problems[2], 9, layer="l2"), result(problems[3], 0.1, layer="l3")]))
    assert {incident["kind"]: incident["summary"].split(" in build")[0] for incident in incidents(server, target)} == {
        "failure": "2 wgrad layers crashed",
        "slowdown": "l2 wgrad became 9.0x slower (1.00 ms to 9.00 ms)",
        "missing": "l4 wgrad went missing",
    }
    (speedup,) = server.get("findings", target=target, kind="speedup")["findings"]
    assert speedup["incident"] is None


def test_layers_that_swap_solvers_are_not_said_to_leave_them(server, target):
    server.submit(run(target, 0, [result(key(c=1), 1, "107"), result(key(c=2), 1, "108")]))
    server.submit(run(target, 1, [result(key(c=1), 3, "108"), result(key(c=2), 3, "107")]))
    assert only_incident(server, target)["summary"].startswith("2 wgrad layers changed solver in build night-1 and")
