"""A run in Google Benchmark's JSON format."""

import json
import statistics

import pytest

from support.agent import agent
from support.runs import key
from support.solvers import faulty, measure


def test_a_run_is_written_with_its_medians_and_imports_again(tmp_path):
    written = tmp_path / "benchmark.json"
    flags = ("--direction", "fwd", "--benchmark-json", written, "--build", 'night "7"')
    run = measure("smoke", *flags, sample_budget=0.01)
    report = json.loads(written.read_text())
    medians = [statistics.median(result["time_ms"]) for result in run["results"]]
    assert [entry["name"] for entry in report["benchmarks"]] == [result["problem"] for result in run["results"]]
    assert [entry["real_time"] / 1000 for entry in report["benchmarks"]] == pytest.approx(medians, rel=1e-9)
    assert {entry["time_unit"] for entry in report["benchmarks"]} == {"us"}
    first = run["results"][0]
    assert report["benchmarks"][0]["label"] == f"{first['layer']}, solver {first['solver']['id']}"
    assert (report["context"]["build"], report["context"]["results_not_ok"]) == ('night "7"', "0")

    imported = json.loads(agent("import", written, "--target", "t", "--out", "-").stdout)
    assert [result["time_ms"][0] for result in imported["results"]] == pytest.approx(medians, rel=1e-9)
    again = json.loads(agent("show", written, "--benchmark-json").stdout)
    assert [entry["name"] for entry in again["benchmarks"]] == [result["problem"] for result in run["results"]]


def test_a_wrong_result_has_no_time_to_compare_and_is_counted(tmp_path):
    out = tmp_path / "run.json"
    flags = ("--backend", "onednn", "--sample-budget", 0, "--out", out, "--benchmark-json", "-")
    ran = agent("run", key(n=1, c=8, size=8, k=8), *flags, env=faulty("drops_terms"), expect=1)
    for done in (ran, agent("show", out, "--benchmark-json")):
        report = json.loads(done.stdout)
        assert (report["benchmarks"], report["context"]["results_not_ok"]) == ([], "1")
