"""What the answer to a POST says: on main, for reruns, for missing results and on branches."""

import pytest

from support.runs import key, result, run

A, B = key(c=8), key(c=16)


@pytest.fixture
def night(server, target):
    """Submits a night, and gives its verdict with (kind, problem, state, confidence) of each finding."""

    def submit(number, results, **fields):
        answer = server.submit(run(target, number, results, **fields))
        return answer["verdict"], [(f["kind"], f["problem"], f["state"], f["confidence"]) for f in answer["findings"]]

    return submit


def steady(night, count=10):
    for number in range(count):
        assert night(number, [result(A, 1 + number % 3 / 500), result(B, 1)]) == ("pass", [])


def test_a_regression_is_reported_when_raised_and_when_fixed(night):
    steady(night)
    slow = [result(A, 8), result(B, 1)]
    assert night(10, slow) == night(10, slow) == ("fail", [("slowdown", A, "open", "confirmed")])
    assert night(11, slow) == ("pass", [])
    assert night(12, [result(A, 1), result(B, 1)]) == ("pass", [("slowdown", A, "fixed", "confirmed")])


def test_a_rerun_confirms_or_clears_a_suspicion(server, target, night):
    steady(night)
    suspects = [("slowdown", problem, "open", "suspected") for problem in (A, B)]
    assert night(10, [result(A, 1.1), result(B, 1.1)]) == ("suspect", suspects)
    assert night(10, [result(B, 1)], partial=True) == ("pass", [("slowdown", B, "fixed", "suspected")])
    assert night(10, [result(A, 1.1)], partial=True) == ("fail", [("slowdown", A, "open", "confirmed")])
    findings = server.get("findings", target=target, state="open")["findings"]
    assert [finding["problem"] for finding in findings] == [A]


def test_only_a_complete_run_of_the_same_suite_can_miss_a_result(night):
    steady(night, 2)
    assert night(2, [result(A, 1)], partial=True) == ("pass", [])
    assert night(3, [result(A, 1)], suite="other") == ("pass", [])
    assert night(4, [result(A, 1)]) == ("fail", [("missing", B, "open", "confirmed")])
    assert night(5, [result(A, 1)]) == ("pass", [])
    assert night(5, [result(B, 1)], partial=True) == ("pass", [("missing", B, "fixed", "confirmed")])


def test_a_branch_is_judged_against_main_and_leaves_no_trace(server, target, night):
    steady(night)
    slow = [result(A, 8), result(B, 1)]
    for _ in range(2):
        assert night(10, slow, branch="topic") == ("fail", [("slowdown", A, "open", "confirmed")])
    assert server.get("findings", target=target)["findings"] == []
    assert server.get("incidents", target=target)["incidents"] == []
    assert night(10, slow) == ("fail", [("slowdown", A, "open", "confirmed")])


def test_a_branch_is_not_blamed_for_what_its_base_had(night):
    steady(night, 4)
    night(4, [result(A, 1), result(B, 1)], build={"label": "good", "date": "2026-09-05", "commit": "0123456789ab"})
    slow = [result(A, 8), result(B, 1)]
    night(5, slow)

    def branch(name, results, date="2026-10-01", **base):
        return night(0, results, branch=name, build={"label": name, "date": date, **base})

    blamed = ("fail", [("slowdown", A, "open", "confirmed")])
    assert branch("latest", slow) == branch("named", slow, base="night-5") == ("pass", [])
    assert branch("label", slow, base="good") == branch("commit", slow, base="0123456") == blamed
    assert branch("dated", slow, date="2026-09-05T12:00:00Z") == blamed
    assert branch("fix", [result(A, 1), result(B, 1)]) == ("pass", [("slowdown", A, "fixed", "confirmed")])


def test_a_rerun_on_a_branch_settles_its_suspicions(night):
    steady(night)
    assert night(10, [result(A, 1.1), result(B, 1.1)], branch="topic")[0] == "suspect"
    assert night(10, [result(A, 1.1), result(B, 1)], branch="topic", partial=True) == (
        "fail",
        [("slowdown", A, "open", "confirmed"), ("slowdown", B, "fixed", "suspected")],
    )


def test_a_wrong_result_fails_a_branch_that_has_no_main(night):
    verdict, findings = night(0, [result(A, 1, status="wrong", error=0.5)], branch="topic")
    assert (verdict, findings) == ("fail", [("wrong_result", A, "open", "confirmed")])
