"""The agent as a CI gate: exit codes, reports, branches and the second look at suspects."""

import xml.etree.ElementTree as xml

import pytest

from support.agent import agent, saved
from support.miopen import MiopenBuild
from support.runs import key, result, run

CONV1, OTHER = key(c=3, size=224, f=7, stride=2), key()
HOSTILE = 'conv1 <b>&"|*x*'


@pytest.fixture
def night(server, target, tmp_path):
    def submit(number, *flags, expect, ms=5.0, conv1=None, **fields):
        results = [result(CONV1, ms, layer=HOSTILE) | (conv1 or {}), result(OTHER, 2, layer="other")]
        path = saved(tmp_path, run(target, number, results, **fields))
        return agent("submit", path, "--server", server.url, *flags, expect=expect).stdout

    for number in range(5):
        submit(number, expect=0)
    return submit


def test_a_regression_fails_its_first_night_only(server, target, night):
    first = night(5, ms=40, expect=1)
    (incident,) = server.get("incidents", target=target)["incidents"]
    assert incident["summary"] in first
    assert f"{server.url}/incidents/{incident['id']}" in first
    night(6, ms=40, expect=0)


def test_incidents_that_end_do_not_crowd_out_a_new_one(server, target, tmp_path):
    def results(slow):
        return [result(key(c=c), 50 if c in slow else 1) for c in range(1, 13)]

    for number in range(17):
        server.submit(run(target, number, results(range(1, number - 4))))
    assert len(server.get("incidents", target=target)["incidents"]) == 11
    told = agent("submit", saved(tmp_path, run(target, 17, results([12]))), "--server", server.url, expect=1).stdout
    (incident,) = server.get("incidents", target=target, state="open")["incidents"]
    assert told.split("Incident ")[1].startswith(f"{incident['id']} (open)")


def test_fail_on_open_fails_until_a_person_accepts(server, target, night):
    assert "Verdict: fail" in night(5, "--fail-on", "never", ms=40, expect=0)
    assert "still open slowdown" in night(6, "--fail-on", "open", ms=40, expect=1)
    (incident,) = server.get("incidents", target=target)["incidents"]
    assert server.request("PATCH", f"/api/v1/incidents/{incident['id']}", {"state": "accepted"}).status == 200
    night(7, "--fail-on", "open", ms=40, expect=0)


def test_fail_on_open_does_not_block_the_branch_that_brings_the_fix(night):
    night(5, ms=40, expect=1)
    night(6, "--fail-on", "open", ms=40, branch="other", expect=1)
    night(6, "--fail-on", "open", branch="fix", expect=0)


def test_a_known_wrong_result_fails_unless_only_new_ones_count(night):
    wrong = {"status": "wrong", "error": {"metric": "rel_l2", "value": 0.3}}
    night(5, "--fail-on", "new", conv1=wrong, expect=1)
    night(6, conv1=wrong, expect=1)
    night(7, "--fail-on", "new", conv1=wrong, expect=0)


def test_the_markdown_does_not_open_with_a_pass_where_the_gate_fails(night, tmp_path):
    report = tmp_path / "report.md"

    def first_line(number, *flags, **fields):
        night(number, "--markdown", report, *flags, **fields)
        return report.read_text().splitlines()[0]

    assert first_line(5, partial=True, expect=0) == "### Verdict: pass, with only some layers run"
    assert first_line(6, ms=40, expect=1) == "### Verdict: fail"
    assert first_line(7, "--fail-on", "open", ms=40, expect=1).startswith("The gate FAILS")
    unknown = {"branch": "topic", "build": {"label": "t", "date": "2026-09-09T02:00:00Z", "base": "none"}}
    assert first_line(8, "--require-baseline", ms=40, expect=3, **unknown).startswith("WARNING: --require-baseline")


def test_a_result_that_was_not_verified_fails_every_night(night):
    silent = {"status": "error", "time_ms": [], "detail": "not verified: the check compared 0 of 9 elements of w"}
    for number, flags in enumerate([(), (), (), ("--fail-on", "new")], 5):
        night(number, *flags, conv1=silent, expect=1)
    night(9, conv1=silent | {"detail": "the library refused"}, expect=0)


def test_a_spike_passes_the_gate_and_clears_in_one_line(night):
    assert "suspected slowdown" in night(5, ms=6, expect=0)
    cleared = night(6, expect=0)
    assert "1 suspicion cleared" in cleared
    assert "slowdown" not in cleared and "Incident" not in cleared


def test_a_branch_is_judged_against_main_and_leaves_it_alone(server, target, night):
    assert "confirmed slowdown" in night(5, ms=40, branch="try-gate", expect=1)
    night(5, branch="harmless", expect=0)
    night(6, "--fail-on", "open", expect=0)
    assert len(server.get("history", target=target, problem=CONV1)["points"]) == 6


def test_reports_name_the_failure_and_keep_names_as_text(night, tmp_path):
    night(5, "--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "report.md", ms=40, expect=1)
    suite = xml.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    (failed,) = [case for case in suite if case.find("failure") is not None]
    assert failed.get("name") == f"{HOSTILE} {CONV1}"
    assert failed.find("failure").get("type") == "slowdown"

    markdown = (tmp_path / "report.md").read_text()
    assert markdown.startswith("### Verdict: fail")
    assert r'| conv1 \<b\>\&"\|\*x\* wgrad | 1 | 40.0 ms |' in markdown
    assert "<b>" not in markdown


def test_a_suspect_is_measured_again_as_a_partial_run_of_the_same_build(server, target, tmp_path):
    # The solver waits 100 ms against a history of 75 ms: too little to be sure of from one run.
    problems = [key("wgrad", n=1, c=2, size=4, k=k) for k in (2, 3)]
    for number in range(8):
        server.submit(run(target, number, [result(problems[0], 75), result(problems[1], 300)]))
    suite = tmp_path / "two.layers"
    suite.write_text("batch = 1\nname c input k filter\na 2 4x4 2 1x1\nb 2 4x4 3 1x1\n")
    flags = ["--direction", "wgrad", "--target", target, "--suite-name", "test", "--build", "tonight"]

    night = MiopenBuild(tmp_path, pace_us=100_000).run(suite, *flags, "--server", server.url)
    assert "measuring 1 suspect again" in night.output
    runs = [each for each in server.get("runs", target=target)["runs"] if each["build"]["label"] == "tonight"]
    reruns = [server.get(f"runs/{each['id']}") for each in runs if each["id"] != night.document["id"]]
    assert reruns
    for rerun in reruns:
        assert rerun["partial"] and [each["problem"] for each in rerun["results"]] == problems[:1]
    # Times taken beside other users of the machine are too weak to confirm anything.
    disturbed = any(each["results"][0].get("conditions") for each in [night.document, *reruns])
    assert disturbed or (night.code == 1 and "confirmed slowdown" in night.output), night.output


def test_a_pass_says_what_still_stands_and_what_it_was_judged_against(night, tmp_path):
    night(5, ms=40, expect=1)
    shown = night(6, "--markdown", tmp_path / "report.md", ms=40, expect=0)
    for text in (shown, (tmp_path / "report.md").read_text()):
        assert "Verdict: pass, with 1 regression still open" in text
        assert "Baseline: build night-5; 2 of 2 results compared." in text


def test_a_first_run_warns_that_no_time_was_judged(server, target, tmp_path):
    shown = agent("submit", saved(tmp_path, run(target, 0, [result(OTHER, 2)])), "--server", server.url).stdout
    assert "Verdict: pass, with no time judged" in shown and "Warning: No time was judged" in shown


def test_a_correction_that_costs_time_is_only_a_note(server, target, tmp_path):
    server.submit(run(target, 0, [result(OTHER, 1, error=0.3, status="wrong")]))
    shown = agent("submit", saved(tmp_path, run(target, 1, [result(OTHER, 3)])), "--server", server.url).stdout
    assert "note corrected" in shown


def test_a_broad_slowdown_gates_its_own_suite(server, target, tmp_path):
    def submit(number, factor, *flags, suite="test", expect=None):
        channels = range(1, 31) if suite == "test" else range(31, 61)
        results = [result(key(k=k), factor * (1 + (k * 7 + number * 3) % 5 / 2000)) for k in channels]
        path = saved(tmp_path, run(target, number, results, suite=suite))
        return agent("submit", path, "--server", server.url, *flags, expect=expect)

    for number in range(12):
        submit(number, 1, expect=0)
    failed = next(number for number in range(12, 18) if submit(number, 1.03, "--junit", tmp_path / "j.xml").returncode)
    (case,) = xml.parse(tmp_path / "j.xml").findall("testsuite/testcase[failure]")
    assert (case.get("name"), case.find("failure").get("type")) == ("step time step:test", "broad_slowdown")
    assert "still open broad_slowdown" in submit(failed + 1, 1.03, "--fail-on", "open", expect=1).stdout
    submit(failed + 1, 1, "--fail-on", "open", suite="another", expect=0)
