"""`history` and `compare` in the terminal."""

import json
import re

import pytest

from support.agent import agent, saved
from support.runs import key, result, run

CONV1, OTHER = key(c=3, size=224, f=7, stride=2), key()


def nightly(target, night, ms, solver="110"):
    results = [result(CONV1, ms, solver, layer="conv1"), result(OTHER, 2, layer="b", count=3)]
    return run(target, night, results)


@pytest.fixture
def nights(server, target):
    documents = [nightly(target, 0, 5), nightly(target, 1, 5.1), nightly(target, 2, 51, "102")]
    for document in documents:
        server.submit(document)
    return documents


@pytest.mark.parametrize("series", [[CONV1], ["--layer", "conv1", "--direction", "wgrad"]])
def test_history_shows_each_night_with_its_change_and_solver(server, target, nights, series):
    shown = agent("history", *series, "--target", target, "--server", server.url).stdout
    assert [line.split()[:6] for line in shown.splitlines() if "night-" in line][1:] == [
        ["2026-09-02", "night-1", "5.10", "ms", "+2.0%", "110"],
        ["2026-09-03", "night-2", "51.0", "ms", "10.0x", "102"],
    ]


def test_history_can_be_cut_to_the_newest(server, target, nights):
    shown = agent("history", CONV1, "--target", target, "--server", server.url, "--last", 2).stdout
    assert re.findall(r"night-\d", shown) == ["night-1", "night-2"]


def test_history_of_an_unknown_layer_is_an_error(server, target, nights):
    done = agent("history", "--layer", "conv9", "--target", target, "--server", server.url, expect=2)
    assert "conv9" in done.stderr


def test_files_runs_builds_and_targets_compare_alike(server, target, nights, tmp_path):
    server.submit(nightly(f"{target}-old", 0, 5))
    online = ["--server", server.url]
    ways = [
        [saved(tmp_path, nights[0]), saved(tmp_path, nights[2])],
        [nights[0]["id"], nights[2]["id"], *online],
        ["night-0", "night-2", "--target", target, *online],
        [f"{target}-old", target, "--targets", *online],
    ]
    for way in ways:
        comparison = json.loads(agent("compare", *way, "--format", "json").stdout)
        assert (comparison["base_ms"], comparison["head_ms"]) == pytest.approx((11, 57)), way
        worst = comparison["layers"][0]
        assert (worst["problem"], worst["ratio"]) == (CONV1, pytest.approx(10.2))
        assert comparison["solver_changed"] == 1
        assert re.search(r"conv1 wgrad .* 10\.20x .* 110 -> 102", agent("compare", *way).stdout)


def test_compare_fails_only_above_the_given_ratio(nights, tmp_path):
    files = [saved(tmp_path, nights[0]), saved(tmp_path, nights[2])]
    agent("compare", *files, "--fail-above", 11, expect=0)
    agent("compare", *files, "--fail-above", 10, expect=1)


def test_compare_names_an_unknown_run(server, nights):
    done = agent("compare", nights[0]["id"], "no-such-run", "--server", server.url, expect=2)
    assert "no-such-run" in done.stderr
