"""The build is the unit of judgement: many suites, cards and runs, with dates as agents give them."""

import random

import pytest

from support.nights import date_of
from support.runs import key, result

A, B, C = key(c=8), key(c=16), key(c=32)


def told(answer):
    return answer["verdict"], [(f["kind"], f["problem"], f["state"]) for f in answer["findings"]]


@pytest.mark.parametrize("one_label", [True, False])
def test_ten_suites_with_one_solver_change_are_one_incident(nights, one_label):
    for night in range(3):
        gated = night == 2
        answers = [
            nights.send(night, [result(problem, 9 if gated else 1, "102" if gated else "110") for problem in own],
                        minutes=4 * i, suite=f"s{i}", label=None if one_label else f"{night}.{i}")
            for i in range(10) for own in [[key(c=100 + i), *[A] * one_label]]
        ]
        assert {answer["verdict"] for answer in answers} == {"fail" if gated else "pass"}
    incident = nights.incident()
    assert incident["first_bad"] == ("night-2" if one_label else "2.0")
    assert len(incident["suites"]) == 10
    assert len(nights.listed("builds")) == (3 if one_label else 30)


@pytest.mark.parametrize("status", ["wrong", "crashed"])
def test_a_correct_rerun_does_not_fix_a_fault_of_its_own_build(nights, status):
    nights.steady(2, [result(A, 1)])
    nights.send(2, [result(A, 1, status=status, error=0.5)])
    assert nights.send(2, [result(A, 1)], minutes=60)["verdict"] == "fail"
    assert nights.incident()["state"] == "open"
    nights.send(3, [result(A, 1)])
    assert nights.incident()["fixed_in"] == "night-3"


def test_a_retest_of_an_older_label_changes_nothing_at_the_head(nights):
    retest = nights.play("old-build-a")[6]
    assert (told(retest), retest["standing"]) == (("pass", []), 0)
    assert "retest of build n2" in retest["warnings"][0]
    incident = nights.incident()
    assert (incident["state"], incident["first_bad"]) == ("open", "n4")
    assert [build["label"] for build in nights.listed("builds")] == ["n8", "n5", "n4", "n3", "n2", "n1", "n0"]
    points = nights.server.get("history", target=nights.target, layer="l0")["points"]
    assert [point["build"] for point in points] == ["n0", "n1", "n2", "n2", "n3", "n4", "n5", "n8"]
    shown = nights.run(retest)
    assert (shown["retest"], shown["build"]["date"]) == (True, "2026-10-08T02:00:00Z")


def test_a_retest_is_evidence_about_its_build(nights):
    nights.steady(6, [result(A, 1)])
    answer = nights.send(7, [result(A, 1, status="wrong", error=0.5)], label="night-2")
    assert (answer["verdict"], "1 wrong or crashed result that" in answer["warnings"][1]) == ("pass", True)
    incident = nights.incident()
    assert (incident["first_bad"], incident["fixed_in"]) == ("night-2", "night-3")


def test_a_frozen_label_is_judged_night_by_night(nights):
    verdicts = [nights.send(n, [result(A, 5 if 6 <= n < 9 else 1)], label="6.4")["verdict"] for n in range(10)]
    assert verdicts == ["pass"] * 6 + ["fail"] + ["pass"] * 3
    incident = nights.incident()
    assert (incident["state"], incident["date"]) == ("fixed", date_of(6))


def test_a_rollback_becomes_the_head_on_its_third_night(nights):
    nights.steady(3, [result(A, 1)])
    nights.send(3, [result(A, 5)])
    states = []
    for night in range(4, 7):
        nights.send(night, [result(A, 1)], label="night-2")
        states.append(nights.incident()["state"])
    assert states == ["open", "open", "fixed"]


def test_a_run_from_the_future_is_ordered_by_its_arrival(nights):
    nights.steady(2, [result(A, 1)])
    future = nights.document(2, [result(A, 1)], build={"label": "typo", "date": "2062-01-01T00:00:00Z"})
    answer = nights.server.submit(future)
    assert "is in the future" in answer["warnings"][0]
    assert nights.server.request("POST", "/api/v1/runs", future).json == answer
    now = nights.run(answer)["received"]
    assert nights.listed("builds")[0]["date"] == now
    assert nights.send(3, [result(A, 9)], build={"label": "z", "date": now})["verdict"] == "fail"
    assert nights.incident()["state"] == "open"


def test_a_layer_in_four_suites_on_three_cards_opens_one_incident_which_stays(nights):
    rng, seen = random.Random(1), []
    for night in range(24):
        for i, offset in enumerate([1, 1.05, 0.96, 1]):
            ms = offset * rng.gauss(1, 0.003) * (1.08 if night >= 14 else 1)
            nights.send(night, [result(A, ms)], minutes=5 * i, suite=f"s{i}", card=f"card-{i % 3}")
        seen.append([(i["id"], i["state"], i["confidence"], i["first_bad"]) for i in nights.listed("incidents")])
    assert seen[:14] == [[]] * 14
    assert seen[14:] == [[(seen[14][0][0], "open", "confirmed", "night-14")]] * 10


def test_a_backfilled_run_does_not_fail_for_what_is_already_fixed(nights):
    for night in (0, 1, 5):
        nights.send(night, [result(A, 1)])
    late = nights.send(3, [result(A, 9)])
    assert (late["verdict"], nights.run(late)["verdict"], nights.incident()["state"]) == ("pass", "pass", "fixed")
    assert nights.send(4, [result(A, 1)])["verdict"] == "pass"


def test_a_verdict_follows_reruns_and_exclusions_and_a_repeat_gets_its_first_answer(nights):
    nights.steady(10, [result(A, 1), result(B, 1)])
    document = nights.document(10, [result(A, 1.12), result(B, 1)])
    first = nights.server.submit(document)
    other = nights.send(10, [result(B, 1)], minutes=5, suite="other")
    rerun = nights.send(10, [result(A, 1.12)], minutes=9, partial=True)

    def now():
        findings = nights.listed("findings", run=first["run"])
        return nights.run(first)["verdict"], nights.run(first)["standing"], [f["confidence"] for f in findings]

    assert (first["verdict"], now(), nights.run(other)["verdict"]) == ("suspect", ("fail", 1, ["confirmed"]), "pass")
    nights.exclude(rerun)
    assert now() == ("suspect", 0, ["suspected"])
    nights.send(10, [result(A, 1)], minutes=12, partial=True)
    assert now()[:2] == ("pass", 0)
    assert nights.server.request("POST", "/api/v1/runs", document).json == first


def test_a_branch_run_follows_its_reruns_too(nights):
    nights.steady(10, [result(A, 1)])
    first = nights.send(10, [result(A, 1.12)], branch="topic")
    rerun = nights.send(10, [result(A, 1.12)], minutes=5, partial=True, branch="topic")
    assert (first["verdict"], nights.run(first)["verdict"]) == ("suspect", "fail")
    assert first["baseline"] == {"build": "night-9", "compared": 1, "results": 1}
    (build,) = nights.listed("builds", branch="topic")
    assert (build["verdict"], build["standing"], build["suites"][0]["change"]) == ("fail", 1, pytest.approx(0.12))
    nights.exclude(rerun)
    assert [f["confidence"] for f in nights.listed("findings", run=first["run"])] == ["suspected"]


def test_a_branch_that_makes_a_fault_of_main_worse_fails(nights):
    nights.send(0, [result(A, 1, status="wrong", error=0.002)])
    assert nights.send(1, [result(A, 1, status="wrong", error=0.002)], branch="same")["verdict"] == "pass"
    assert nights.send(1, [result(A, 1, "156", status="wrong", error=None)], branch="worse")["verdict"] == "fail"


def test_a_branch_has_the_standing_of_its_base_less_what_it_fixes(nights):
    nights.steady(3, [result(A, 1)])
    nights.send(3, [result(A, 9)])

    def standing(branch, ms, **base):
        build = {"label": branch, "date": date_of(4), **base}
        answer = nights.send(4, [result(A, ms)], branch=branch, build=build)
        assert answer["standing"] == nights.run(answer)["standing"]
        return answer["standing"]

    assert [standing("same", 9), standing("fix", 1), standing("old", 1, base="night-1")] == [1, 0, 0]


def test_an_old_regression_stands_and_the_answer_names_its_baseline(nights):
    first = nights.send(0, [result(A, 1)])
    assert (first["baseline"], len(first["warnings"])) == ({"build": None, "compared": 0, "results": 1}, 1)
    nights.send(1, [result(A, 1, status="wrong", error=0.5), result(B, 1)])
    again = nights.send(2, [result(A, 1, status="wrong", error=0.5), result(B, 1), result(C, 1)])
    assert (again["verdict"], again["standing"], again["warnings"]) == ("pass", 1, [])
    assert again["baseline"] == nights.run(again)["baseline"] == {"build": "night-1", "compared": 2, "results": 3}
    assert [run["standing"] for run in nights.listed("runs")] == [1, 1, 0]
    nights.send(-1, [result(A, 1)])
    assert nights.run(first)["baseline"] == {"build": "night--1", "compared": 1, "results": 1}


def test_nightlies_on_a_branch_without_main_are_told_that_nothing_was_judged(nights):
    assert all("No time was judged" in answer["warnings"][0] for answer in nights.play("branch-a"))


def test_builds_merge_shards_and_reruns_and_compare_like_with_like(nights):
    nights.send(0, [result(A, 1, count=2), result(B, 2), result(C, 4, status="wrong", error=0.5)])
    nights.send(1, [result(A, 1.01, count=2), result(B, 2)], partial=True)
    (suite,) = nights.listed("builds")[0]["suites"]
    assert (suite["complete"], suite["step_ms"]) == (False, pytest.approx(4.02))
    nights.send(1, [result(C, 4)], minutes=7, partial=True)
    nights.send(1, [result(A, 1.03, count=2)], minutes=9, partial=True)
    new, old = nights.listed("builds", limit=1)
    (suite,) = new["suites"]
    assert (suite["complete"], suite["step_ms"], suite["change"]) == (True, pytest.approx(8.04), pytest.approx(0.01))
    assert (old["verdict"], old["suites"][0]["failed"], old["suites"][0]["change"]) == ("fail", 1, None)


def test_costs_are_for_each_suite_and_follow_a_partial_fix(nights):
    def night(number, a, b, count=3):
        nights.send(number, [result(A, a, layer="conv1"), result(B, b)], suite="small")
        nights.send(number, [result(A, a, layer="conv1", count=count)], minutes=5, suite="large")
        return {row["suite"]: round(row["cost_ms"], 1) for i in nights.listed("incidents") for row in i["suites"]}

    night(0, 5.5, 1), night(1, 5.5, 1)
    assert night(2, 2794, 9) == {"large": 8365.5, "small": 2796.5}
    assert nights.incident()["cost_ms"] == pytest.approx(8365.5)
    assert "costing 8.37 s per step of large (the most of 2 suites)" in nights.incident()["summary"]
    assert night(3, 11, 1) == {"large": 16.5, "small": 5.5}
    assert nights.incident()["summary"] == (
        "conv1 wgrad has been slower since build night-2, and is now 2.0x slower (5.50 ms to 11.0 ms) with solver "
        "110, costing 16.5 ms per step of large (the most of 2 suites); 1 more has recovered."
    )
    (finding,) = nights.listed("findings", state="open", kind="slowdown")
    assert (finding["after"]["time_ms"], finding["first"]["time_ms"], finding["ratio"]) == (11, 2794, 2)
    assert night(4, 11, 1, count=10) == {"large": 55, "small": 5.5}
    assert [len(nights.listed("incidents", **query)) for query in (
        {"suite": "small"}, {"suite": "none"}, {"since": date_of(2)}, {"since": date_of(3)}, {"branch": "main"},
        {"branch": "topic"})] == [1, 0, 1, 0, 1, 0]
    assert night(5, 5.5, 1) == {"large": 0, "small": 0}


def test_a_sentence_follows_a_change_of_the_wrong_solver(nights):
    nights.send(0, [result(A, 1, status="wrong", error=0.4, layer="a")])
    nights.send(1, [result(A, 1, "156", status="wrong", error=0.6, layer="a", diagnosis={"scale": 0.5})])
    incident = nights.server.get(f"incidents/{nights.incident()['id']}")
    assert incident["summary"].startswith(
        "a wgrad has given a wrong result since build night-0, now with solver 156: the output is scaled by 0.50")
    assert incident["findings"][0]["reproduce"].endswith("--solver 156")


def test_layers_are_counted_once(nights):
    nights.play("count-a")
    assert all(incident["summary"].startswith("All 4 fwd layers") for incident in nights.listed("incidents"))
    assert nights.listed("incidents")


def test_a_pick_that_is_slow_from_its_first_night_is_a_finding(nights):
    nights.play("slow-pick-a")
    assert [(f["kind"], f["confidence"]) for f in nights.listed("findings")] == [("slow_pick", "confirmed")]


@pytest.mark.parametrize("newest, passes", [("ok", True), ("crashed", False), ("unsupported", False)])
def test_another_target_passes_only_if_its_newest_result_is_right(nights, newest, passes):
    problem, other = f"bench:{nights.target}", f"{nights.target}-other"
    for night, status in enumerate(["ok", newest]):
        nights.server.submit(nights.document(night, [result(problem, 1, status=status)]) | {"target": other})
    nights.send(1, [result(problem, 1, status="wrong", error=0.5)])
    assert (f"passes on {other}" in nights.incident()["summary"]) == passes


@pytest.mark.parametrize("library, offered", [("miopen", True), ("cudnn", False), ("oneDNN", False)])
def test_commands_go_by_the_library_and_are_one_line(server, nights, library, offered):
    nights.target += ".cudnn" if offered else ".miopen"
    nights.send(0, [result(A, 1, status="wrong", reproduce="true\nrm x")], environment={"library": library})
    (finding,) = server.get(f"incidents/{nights.incident()['id']}")["findings"]
    assert ("driver_command" in finding, finding["reproduce"]) == (offered, f"convwatch-agent run {A} --solver 110")


def test_a_broad_slowdown_is_one_incident_on_changing_cards(nights):
    rng = random.Random(2)
    problems = [key(c=8 + i) for i in range(20)]
    cards = [{problem: rng.gauss(1, 0.02) * offset for problem in problems} for offset in (1, 1.03, 0.98)]

    def night(number, factor):
        answers = []
        for i, own in enumerate([problems[:14], problems[6:]]):
            card = rng.randrange(3)
            results = [result(p, cards[card][p] * factor * rng.gauss(1, 0.003)) for p in own]
            answers.append(nights.send(number, results, minutes=5 * i, suite=f"s{i}", card=f"card-{card}"))
        return answers

    for number in range(18):
        assert [answer["findings"] for answer in night(number, 1)] == [[], []]
    first = [night(number, 1.03) for number in range(18, 21)][0]
    assert [nights.run(answer)["verdict"] for answer in first] == ["fail", "fail"]
    incident = nights.incident()
    assert (incident["kind"], incident["confidence"], incident["first_bad"]) == (
        "broad_slowdown", "confirmed", "night-18")
    assert [row["cost_ms"] for row in incident["suites"]] == [pytest.approx(0.42, rel=0.2)] * 2
    assert "and 1 other suite became" in incident["summary"] and "3% slower in build night-18" in incident["summary"]
    assert len(nights.server.get("history", target=nights.target, problem="step:s0")["points"]) == 21
    assert nights.server.get(f"incidents/{incident['id']}", facts="true")["problems"]["step:s0"]["operation"] == "step"
    for number in range(21, 25):
        night(number, 1)
    assert nights.incident()["state"] == "fixed"


def test_a_key_of_an_unknown_operation_is_tracked_as_it_is(nights):
    problem = "attention-fwd-fp16-h8"
    nights.steady(2, [result(problem, 1)])
    assert told(nights.send(2, [result(problem, 9)])) == ("fail", [("slowdown", problem, "open")])
    facts = nights.server.get("findings", target=nights.target, facts="true")["problems"]
    assert facts == {problem: {"operation": "attention", "label": problem, "direction": "fwd"}}
