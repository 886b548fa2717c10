"""`compare` of two builds leaves no suite out, and the agent and the API agree."""

import json
import re

import pytest

from support.agent import agent, saved
from support.runs import key, result

A, B, C = key(c=8), key(c=16), key(c=32)


def compare(nights, *flags, expect=0):
    online = "--target", nights.target, "--server", nights.server.url
    return agent("compare", "night-0", "night-1", *online, *flags, expect=expect)


def from_api(nights, **query):
    return nights.server.get("compare", target=nights.target, base="night-0", head="night-1", **query)


def test_a_slowdown_in_any_suite_fails(nights):
    for night, ms in enumerate([1, 10]):
        nights.send(night, [result(A, ms, layer="x", count=2), result(B, 1)], suite="first")
        nights.send(night, [result(B, 1, layer="y"), result(C, 3)], 5, suite="second")
    nights.send(0, [result(C, 3)], 9, suite="dropped")
    nights.send(1, [result(C, 6)], 9, suite="added")

    answer = from_api(nights)
    suites = answer["suites"]
    assert [(s["suite"], s["base_ms"], s["head_ms"], bool(s["base_run"]), bool(s["head_run"])) for s in suites] == [
        ("added", 3, 6, False, True), ("dropped", None, None, True, False),
        ("first", 3, 21, True, True), ("second", 4, 4, True, True)]
    assert [(layer["suite"], layer["ratio"]) for layer in answer["layers"][:2]] == [("first", 10), ("added", 2)]
    assert (answer["base_ms"], answer["head_ms"], len(answer["layers"])) == (10, 31, 5)

    said = compare(nights, "--fail-above", 5, expect=1).stdout
    assert re.search(r"first +x wgrad +1\.00 ms +10\.0 ms +10\.00x", said)
    assert re.search(r"first +3\.00 ms +21\.0 ms +7\.000x", said)
    assert "Suites that only the base has: dropped." in said
    compare(nights, "--fail-above", 5, "--suite", "second")
    for_scripts = json.loads(compare(nights, "--format", "json").stdout)
    assert [s["suite"] for s in for_scripts["suites"]] == ["added", "first", "second"]
    newest = nights.server.get("compare", base_target=nights.target, head=answer["suites"][2]["head_run"])
    assert [suite["suite"] for suite in newest["suites"]] == ["first"]


def test_shards_and_reruns_are_merged_and_a_wrong_result_is_not_outvoted(nights):
    nights.send(0, [result(A, 1, layer="a", count=3), result(B, 1)])
    for minutes, part in enumerate([[result(A, 9, count=3)], [result(A, 2, count=3)], [result(A, 1, count=3)],
                                    [result(B, 1, status="wrong")], [result(B, 1)]]):
        nights.send(1, part, minutes, partial=True)
    layers = {layer["problem"]: layer for layer in from_api(nights)["layers"]}
    assert (layers[A]["ratio"], layers[A]["delta_ms"], layers[B]["change"]) == (2, 3, "broken")


@pytest.mark.parametrize("side", ["base", "head"])
def test_a_build_that_lacks_a_shard_passes_no_limit(nights, side):
    def send(night, index):
        nights.send(night, [result([A, B][index], 1)], index, partial=True, shard={"index": index, "count": 2})

    lacking = ["base", "head"].index(side)
    for night, index in [(0, 0), (1, 0), (1 - lacking, 1)]:
        send(night, index)
    (suite,) = from_api(nights)["suites"]
    assert {name: value for name, value in suite.items() if "shards" in name} == {f"{side}_missing_shards": ["1/2"]}
    assert f"Shards that the {side} lacks: 1/2." in compare(nights, "--fail-above", 2, expect=3).stdout
    send(lacking, 1)
    compare(nights, "--fail-above", 2)


def test_a_share_is_the_same_in_the_api_and_in_both_forms_of_the_agent(nights):
    nights.send(0, [result(A, 1, layer="a"), result(B, 2, layer="b")])
    nights.send(1, [result(A, 4, layer="a"), result(B, 1, layer="b")])
    for answer in (from_api(nights), json.loads(compare(nights, "--format", "json").stdout)):
        assert [layer["share"] for layer in answer["layers"]] == pytest.approx([0.75, -0.25])
    assert re.findall(r"(-?[\d.]+%)  110", compare(nights).stdout) == ["75.0%", "-25.0%"]


def test_other_kernels_are_told_only_under_the_same_solver(nights, tmp_path):
    documents = []
    for night, (registers, solver) in enumerate([(128, "1"), (168, "2")]):
        kernels = {"kernels": [{"name": "gemm", "registers": registers}]}
        results = [result(A, 1 + night, layer="a", **kernels), result(B, 1, solver, **kernels)]
        documents.append(nights.document(night, results))
        nights.server.submit(documents[-1])
    change = "gemm uses 168 registers instead of 128"
    assert [layer.get("kernel_change") for layer in from_api(nights)["layers"]] == [change, None]
    assert f"a wgrad: {change}" in compare(nights).stdout
    from_files = json.loads(agent("compare", *(saved(tmp_path, d) for d in documents), "--format", "json").stdout)
    assert [layer.get("kernel_change") for layer in from_files["layers"]] == [change, None]


def test_a_threshold_does_not_pass_when_nothing_was_compared(nights):
    nights.send(0, [result(A, 1)])
    nights.send(1, [result(B, 27)])
    assert "nothing was checked" in compare(nights, "--fail-above", 2, expect=3).stderr


def test_builds_of_one_label_are_told_apart_by_branch(nights):
    nights.send(0, [result(A, 1)])
    nights.patch(f"targets?target={nights.target}", {"tracked_branches": ["release"]})
    nights.send(1, [result(A, 1)])
    nights.send(1, [result(A, 4)], 5, branch="release")
    compare(nights, "--fail-above", 2)
    compare(nights, "--fail-above", 2, "--head-branch", "release", expect=1)
    across = nights.server.get("compare", target=nights.target, base_branch="main", head_branch="release")
    assert across["layers"][0]["ratio"] == 4
