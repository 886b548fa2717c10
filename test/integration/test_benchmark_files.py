"""Google Benchmark's JSON from old versions, careless suites and crashed programs."""

import json

import pytest

from support.agent import agent
from support.paths import ROOT

SAMPLES = ROOT / "test" / "fuzz" / "seeds" / "google_benchmark"


def load(text, *flags):
    done = agent("import", "-", "--target", "t", *flags, input=text)
    document = json.loads(done.stdout)
    return {result["problem"][6:]: result["time_ms"] for result in document["results"]}, document, done.stderr


def benchmarks(*entries, date="2026-03-02T02:00:00+00:00"):
    return json.dumps({"context": {"date": date}, "benchmarks": entries}, indent=2)


def entry(ms, name="a", **fields):
    return {"name": name, "real_time": ms, "time_unit": "ms", **fields}


@pytest.mark.parametrize(
    "date, day",
    [
        ("2019-10-06 04:01:32", "06"),
        ("2019-10-06T04:01:32", "06"),
        ("2019/10/06-04:01:32", "06"),
        ("Sun Oct  6 04:01:32 2019", "06"),
        ("10/26/19 04:01:32", "26"),
        ("26/10/2019 04:01:32", "26"),
        ("06.10.2019 04:01:32", "06"),
    ],
)
def test_a_date_without_a_zone_is_in_utc(date, day):
    _, document, said = load(benchmarks(entry(1), date=date))
    assert document["build"]["date"] == f"2019-10-{day}T04:01:32Z"
    assert "--build-date" not in said


@pytest.mark.parametrize("date", ["10/06/19 04:01:32", "06/10/2019 04:01:32", "2019-10-06 04:01:32 CST", "today"])
def test_an_ambiguous_date_asks_for_the_flag(date):
    assert f"'{date}' is ambiguous" in (said := load(benchmarks(entry(1), date=date))[2]) and "--build-date" in said
    assert "ambiguous" not in load(benchmarks(entry(1), date=date), "--build-date", "2019-10-06")[2]


def test_benchmarks_of_one_name_stay_apart():
    results, _, said = load((SAMPLES / "dup.json").read_text())
    assert results == {"BM_conv/64/label:fp16": [0.012], "BM_conv/64/label:fp32": [0.95]}
    assert "share a name" in said
    for first, second in (
        ({"family_index": 0}, {"family_index": 1}),
        ({"family_index": 0, "per_family_instance_index": 0}, {"family_index": 0, "per_family_instance_index": 1}),
        ({"family_index": 0, "label": "1.5 TF"}, {"family_index": 1, "label": "0.2 TF"}),
        ({"repetition_index": 0}, {"repetition_index": 0}),
        ({}, {"label": "fast"}),
    ):
        assert load(benchmarks(entry(1, **first), entry(9, **second)))[0] == {"a": [1], "a/copy:2": [9]}
    unusable = benchmarks(entry(0, family_index=0), entry(9, family_index=1))
    assert load(unusable)[0] == {"a/copy:2": [9]}
    old = benchmarks(entry(1), entry(1.5), entry(1.25, "a_mean"), entry(9), entry(10), entry(9.5, "a_mean"))
    assert load(old)[0] == {"a": [1, 1.5], "a/copy:2": [9, 10]}


def test_interleaved_repetitions_find_their_benchmark():
    entries = [entry(ms + i / 4, family_index=ms, repetition_index=i, label=f"{i}") for i in (0, 1) for ms in (1, 9)]
    assert load(benchmarks(*entries))[0] == {"a": [1, 1.25], "a/copy:2": [9, 9.25]}


@pytest.mark.parametrize(
    "tail",
    ["", "\n", "\0" * 50, "Segmentation fault (core dumped)\n", "\n*** Aborted ***\n  @ main::{lambda()#1}\n"]
    + [",\n", ',\n    {\n      "name": "BM_c', ',\n    {\n      "name": "BM_c",\n      "real_time": 1'],
)
def test_a_file_that_a_crash_cut_short_is_a_partial_run(tail):
    results, document, said = load((SAMPLES / "crash.json").read_text() + tail)
    assert (results, document["partial"]) == ({"BM_a": [0.012], "BM_b": [0.013]}, True)
    assert "cut short" in said


def test_a_cut_anywhere_keeps_the_entries_before_it():
    text = json.dumps({"benchmarks": [entry(1), entry(25, "b")]})
    for end in range(text.index("}") + 1, len(text)):
        assert load(text[:end])[0] == {"a": [1]} | ({"b": [25]} if text[:end].count("}") == 2 else {}), end


def test_what_the_benchmarks_print_does_not_spoil_the_file():
    text = benchmarks(entry(1), entry(2, "b")).replace("    },\n", "    }MIOpen: tuning\n[INFO] done\n,\n")
    results, document, said = load(text)
    assert (results, document["partial"]) == ({"a": [1], "b": [2]}, False)
    assert "MIOpen: tuning" in said


def test_two_documents_in_one_file_are_refused():
    assert "a second document" in agent("import", "-", input=benchmarks(entry(1)) * 2, expect=2).stderr
