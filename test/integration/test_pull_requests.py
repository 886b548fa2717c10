"""A pull request has one baseline, says which, and is judged against its confirmed level."""

import json
import re

import pytest

from support.agent import agent, saved
from support.nights import date_of
from support.runs import key, result

A, B, C = key(c=8), key(c=16), key(c=32)
SHARED = {"conditions": {"other_users": "1"}}


def times(a=1.0, b=2.0, **fields):
    return [result(A, a, layer="a", **fields), result(B, b, layer="b")]


def commit(night):
    return f"{night:02x}" * 20


def pull(nights, results, base=None, night=20, **fields):
    build = {"label": f"pr-{night}", "date": date_of(night)} | ({"base": base} if base else {})
    return nights.document(night, results, build=build, **{"branch": "pr"} | fields)


@pytest.fixture
def main(nights):
    """Layer a takes 1 ms up to night 7, and 0.25 ms from night 8 to 11."""
    for night in range(12):
        build = {"label": f"night-{night}", "date": date_of(night), "commit": commit(night)}
        nights.send(night, times(a=1 if night < 8 else 0.25), build=build)
    return nights


@pytest.fixture
def gate(server, tmp_path):
    def submit(document, *flags, expect=0):
        return agent("submit", saved(tmp_path, document), "--server", server.url, *flags, expect=expect)

    return submit


@pytest.mark.parametrize(
    "fields",
    [{"base": "night-6"}, {"base": commit(6)[:7]}, {"base": date_of(6, 600)},
     {"base": "f" * 40, "base_date": date_of(6, 600)},
     {"base": "f" * 40, "base_ancestors": ["e" * 40, commit(6)[:12], commit(5)], "base_date": date_of(11)}],
)
def test_every_view_of_a_branch_uses_the_nearest_build_before_its_base(main, fields):
    answer = main.server.submit(pull(main, times(b=2.02), **fields))
    assert (answer["verdict"], answer["warnings"], "base_unknown" in answer) == ("pass", [], False)
    main.send(21, times(a=0.25))
    assert answer["baseline"] == main.run(answer)["baseline"] == {"build": "night-6", "compared": 2, "results": 2}
    assert main.listed("builds", branch="pr")[0]["suites"][0]["change"] == pytest.approx(0.02 / 3)
    for query in ({"head": answer["run"]}, {"target": main.target, "head": "pr-20"}):
        assert main.server.get("compare", **query)["base"]["build"]["label"] == "night-6"


def test_a_label_that_ran_for_weeks_is_compared_at_the_night_of_the_base(nights):
    for night in range(6):
        nights.send(night, times(a=1 if night < 4 else 5), label="pinned")
    answer = nights.server.submit(pull(nights, times(), base_date=date_of(2, 60)))
    assert nights.server.get("compare", head=answer["run"])["base_ms"] == pytest.approx(3)
    assert nights.listed("builds", branch="pr")[0]["suites"][0]["change"] == pytest.approx(0)


def test_a_restored_run_is_judged_and_shown_against_the_same_build(main):
    answer = main.server.submit(pull(main, times(a=0.25)))
    main.exclude(answer)
    main.send(12, times(a=0.25))
    assert main.exclude(answer, False)["baseline"]["build"] == "night-12"
    assert main.server.get("compare", head=answer["run"])["base"]["build"]["label"] == "night-12"


def test_a_suite_that_is_new_is_compared_by_its_problems(main):
    answer = main.server.submit(pull(main, [result(B, 8), result(C, 1)], "night-6", suite="new"))
    layers = main.server.get("compare", head=answer["run"])["layers"]
    assert answer["verdict"] == "fail"
    assert {layer["problem"]: layer["ratio"] for layer in layers} == {A: None, B: pytest.approx(4), C: None}


@pytest.mark.parametrize(
    "fields, cause",
    [({"base": "f" * 40}, "is no label or commit"), ({"base_ancestors": ["e" * 40]}, "None of base_ancestors")],
)
def test_an_unknown_base_is_warned_of_and_can_be_refused(main, gate, fields, cause):
    document = pull(main, times(a=0.25), **fields)
    said = gate(document).stdout
    assert "Verdict: pass, with an unknown base" in said
    assert re.search(f"Warning: .*{cause}.* judged against build night-11", said)
    assert "its base was never measured" in gate(document, "--require-baseline", expect=3).stderr
    gate(pull(main, times(), night=22, **fields), "--require-baseline", expect=3)


def test_times_without_a_baseline_are_warned_of_and_can_be_refused(main, gate):
    for document in (pull(main, times(a=27)) | {"target": main.target + "x"},
                     pull(main, [result(C, 27)], suite="other-batch"),
                     pull(main, times(), base_date="2020-01-01T00:00:00Z", night=22)):
        said = gate(document).stdout
        assert "pass, with no time judged" in said and "Warning: No time was judged" in said
        assert "Baseline: none; 0 of" in said
        assert "none of its results" in gate(document, "--require-baseline", "--fail-on", "never", expect=3).stderr
    one_more = pull(main, times(a=0.25) + [result(C, 1)], night=24)
    assert "only 2 of its 3 times" in gate(one_more, "--require-baseline", expect=3).stderr
    skipped = {"problem": C, "status": "unsupported"}
    gate(pull(main, times(a=0.25) + [skipped], night=26), "--require-baseline")
    gate(pull(main, times(a=5), night=28), "--require-baseline", expect=1)


@pytest.mark.parametrize("slower, verdict", [(1.9, "fail"), (1.4, "fail"), (1.12, "suspect"), (1, "pass")])
def test_a_suspicion_on_main_hides_nothing_and_is_not_blamed_on_the_branch(nights, slower, verdict):
    nights.steady(12, times())
    assert nights.send(12, times(a=1.12))["verdict"] == "suspect"
    nights.server.submit(pull(nights, times(a=slower)))
    reply = nights.server.request("POST", "/api/v1/runs?baseline=true", pull(nights, times(a=slower)))
    assert (reply.json["verdict"], reply.json["baseline_ms"]) == (verdict, pytest.approx([1, 2]))
    assert [finding["ratio"] for finding in reply.json["findings"]] == pytest.approx([slower] if slower > 1 else [])
    assert nights.incident()["confidence"] == "suspected"


def test_a_slowdown_on_a_shared_card_fails_only_with_fail_on_suspect(main, gate, tmp_path):
    document = pull(main, times(a=1.5, **SHARED), "night-6")
    assert "Verdict: suspect" in gate(document).stdout
    gate(document, "--fail-on", "suspect", "--junit", tmp_path / "junit.xml", expect=1)
    assert '<failure type="slowdown"' in (tmp_path / "junit.xml").read_text()
    gate(pull(main, times(a=0.5), "night-6", night=22), "--fail-on", "suspect")


def test_fail_on_open_looks_only_at_the_history_of_the_base(main, gate):
    main.patch(f"targets?target={main.target}", {"tracked_branches": ["release"]})
    assert main.send(12, times(a=0.25, b=9), branch="release")["verdict"] == "fail"
    gate(main.document(13, times(a=0.25)), "--fail-on", "open")
    gate(pull(main, times(a=0.25)), "--fail-on", "open")
    gate(main.document(13, times(a=0.25, b=9), branch="release"), "--fail-on", "open", expect=1)
    gate(pull(main, times(a=0.25, b=9), "release", night=22), "--fail-on", "open", expect=1)


def test_reports_give_the_baseline_and_the_ratio_beside_each_time(main, gate, tmp_path):
    files = "--markdown", tmp_path / "report.md", "--junit", tmp_path / "junit.xml"
    said = gate(pull(main, times(a=0.7, b=6), "night-6"), *files, expect=1).stdout
    assert "3.00 ms to 6.70 ms a step (2.233x). Over 5% slower: 1. Over 5% faster: 1." in said
    report = (tmp_path / "report.md").read_text()
    assert "| a wgrad | 1 | 700 us | 1.00 ms | 0.70x |" in report
    assert "| b wgrad | 1 | 6.00 ms | 2.00 ms | 3.00x |" in report
    assert "700 us (baseline 1.00 ms, 0.70x)" in (tmp_path / "junit.xml").read_text()


def test_run_sends_its_ancestry_and_prints_baselines(server, target, tmp_path):
    run = "run", "smoke", "--backend", "onednn", "--direction", "fwd", "--sample-budget", 0.01, "--target", target
    online = "--server", server.url, "--fail-on", "never", "--reruns", 0
    agent(*run, *online, "--commit", commit(1), "--build-date", date_of(0))
    ancestry = "--base", "f" * 40, "--base-ancestors", f"{'e' * 40}\n{commit(1)}\n", "--base-date", date_of(1)
    out = "--out", tmp_path / "run.json"
    said = agent(*run, *online, *out, "--branch", "pr", *ancestry, "--require-baseline").stdout
    assert re.search(r"time +baseline +ratio", said) and f"Baseline: build {commit(1)};" in said
    document = json.loads((tmp_path / "run.json").read_text())
    assert (document["base_ancestors"], document["base_date"]) == (["e" * 12, commit(1)[:12]], date_of(1))


@pytest.mark.parametrize(
    "flags, cause",
    [(["--base-date", "2026-09-01"], "--base-date needs a --branch"), (["--require-baseline"], "requires --server"),
     (["--branch", "pr", "--base-ancestors", "list.txt"], "'list.txt' is not a commit"),
     (["--branch", "pr", "--base-ancestors", " "], "names no commit")],
)
def test_flags_that_cannot_work_are_refused_before_measuring(flags, cause):
    assert cause in agent("run", "smoke", *flags, expect=2).stderr
