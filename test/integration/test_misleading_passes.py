"""A pass is of the library, the base and the commit that were meant, or says what it leaves open."""

import json
from xml.etree import ElementTree

import pytest

from support.agent import agent
from support.nights import date_of
from support.runs import key, result
from support.server import wait_for

A, B = key(c=8), key(c=16)
TINY = key("fwd", n=1, c=8, size=6, k=8, f=3)
RELEASE = "release/7.1"


def times(a=1.0, b=2.0):
    return [result(A, a, layer="a"), result(B, b, layer="b")]


def track(nights, *globs):
    nights.patch(f"targets?target={nights.target}", {"tracked_branches": list(globs)})


def report(nights, *flags, expect=0):
    online = "--server", nights.server.url, "--target", nights.target
    return agent("report", *online, "--branch", "pr", "--check", *flags, expect=expect)


def push(nights, minutes, library, results, **fields):
    environment = {"library_sha256": library}
    return nights.send(7, results, minutes, "pr", branch="pr", environment=environment, **fields)["verdict"]


def test_a_date_between_a_fork_and_the_first_build_of_its_branch_gives_the_fork(nights):
    for night in range(8):
        nights.send(night, times(a=1 if night < 5 else 3))
    track(nights, "release/*")
    nights.send(9, times(), branch=RELEASE, build={"label": "r", "date": date_of(9), "base": "night-3"})
    for dated, build in ((7, "night-3"), (2, "night-2"), (9, "r")):
        answer = nights.send(10, times(a=3), branch=f"pr-{dated}", base_branch=RELEASE, base_date=date_of(dated, 60))
        assert (answer["verdict"], answer["baseline"]["build"]) == ("fail", build)
    assert nights.send(10, times(a=3), branch="pr", base_date=date_of(7, 60))["verdict"] == "pass"


def test_a_base_may_name_its_branch_as_git_does(nights):
    nights.steady(3, times())
    track(nights, "release/*")
    nights.send(4, times(a=3), label="r", branch=RELEASE)
    for base in (RELEASE, f"origin/{RELEASE}", f"refs/heads/{RELEASE}"):
        answer = nights.send(5, times(a=3), branch="pr", build={"label": base, "date": date_of(5), "base": base})
        assert (answer["verdict"], answer["baseline"]["build"], answer["warnings"]) == ("pass", "r", [])


def test_earlier_pushes_under_one_label_do_not_outvote_another_library(nights):
    nights.steady(6, times())
    assert [push(nights, minutes, "first", times()) for minutes in range(3)] == ["pass"] * 3
    assert push(nights, 10, "second", times(a=1.3)) == "suspect"
    assert push(nights, 10, "second", times(a=1.3)[:1], partial=True) == "fail"
    report(nights, expect=1)
    assert push(nights, 20, "third", times()) == "pass"
    report(nights)
    assert len(nights.listed("builds", branch="pr")) == 3


def test_shards_that_each_built_the_library_are_one_build(nights):
    nights.steady(3, times())
    for index, one in enumerate(times()):
        fields = {"shard": {"index": index, "count": 2}, "environment": {"library_sha256": str(index)}}
        nights.send(4, [one], index, branch="pr", partial=True, **fields)
    assert [build["complete"] for build in nights.listed("builds", branch="pr")] == [True]


def test_undoing_a_speedup_that_is_not_confirmed_is_warned_of(nights):
    nights.steady(8, times())
    nights.send(8, times(a=0.7))
    (warning,) = nights.send(9, times(), branch="undoes")["warnings"]
    assert "this run lacks it: a wgrad." in warning
    assert nights.send(9, times(a=0.72), branch="keeps")["warnings"] == []


def test_a_stray_run_that_makes_main_the_default_is_warned_of(nights):
    nights.steady(3, times(), branch="develop")
    track(nights, "develop")
    for night in (3, 4):
        stray = nights.send(night, times(a=9))
        assert "main replaces develop" in stray["warnings"][-1]
        nights.exclude(stray)
    assert nights.send(5, times(a=9), branch="pr")["verdict"] == "fail"
    nights.patch(f"targets?target={nights.target}", {"default_branch": "develop"})
    assert "replaces" not in str(nights.send(6, times())["warnings"])


def test_warnings_of_the_base_give_advice_that_fits(nights):
    nights.steady(2, times())
    track(nights, "release/*")
    for fields, words in (({"base_date": "2020-01-01T00:00:00Z"}, "before the first build"),
                          ({"base_branch": RELEASE}, "Its first nightly"), ({"base_branch": "x"}, "add x to")):
        (warning,) = nights.send(3, times(), branch="pr", **fields)["warnings"]
        assert words in warning


def test_what_a_control_leaves_of_a_slowdown_is_told_as_it_is(nights):
    def controlled(ratio):
        control = {"ratio": ratio, "interval": [ratio - 0.01, ratio + 0.01], "base_ms": 3 / ratio}
        return [result(A, 3, layer="a", control=control)]

    nights.steady(6, times())
    for branch, ratio in (("pr", 1), ("main", 1.1)):
        nights.send(6, times(a=3), branch=branch)
        nights.send(6, controlled(ratio), 1, branch=branch, partial=True)
    assert "slowdown, suspected and cleared" in report(nights).stdout
    assert "so it is the library, although in turns the loss is only 10%" in nights.incident()["summary"]


def test_compare_names_its_branches_and_what_its_threshold_did_not_check(nights):
    nights.send(0, times())
    nights.send(0, times(), suite="other")
    nights.send(0, times()[:1], 5, branch="pr")
    flags = "--head-branch", "pr", "--target", nights.target, "--server", nights.server.url, "--fail-above", 2
    done = agent("compare", "night-0", "night-0", *flags)
    assert f"Base {nights.target} night-0, head {nights.target} night-0 of pr" in done.stdout
    assert "did not check 1 suite that" in done.stderr and "did not check 1 problem that" in done.stderr


@pytest.mark.parametrize(
    "command, flag",
    [("ab smoke", "--head-library"), ("ab smoke", "--base-library"), ("bisect smoke", "--good-library"),
     ("report --branch pr --server URL", "--commit"), ("run smoke --require-baseline --server URL", "--library"),
     ("run smoke --fail-on open", "--server"), ("run smoke --branch pr --require-baseline --server URL", "--base"),
     ("run smoke --branch pr --require-baseline --server URL", "--base-branch"),
     ("run smoke --require-baseline --server URL", "--target")],
)
def test_a_gate_refuses_an_empty_value(server, command, flag):
    words = command.replace("URL", server.url).split()
    assert f"{flag}: the value is empty" in agent(*words, flag, "", expect=2).stderr


def test_elsewhere_an_empty_value_is_warned_of():
    flags = "--backend", "onednn", "--sample-budget", 0.01, "--branch", "pr", "--base", "", "--library", ""
    said = agent("run", TINY, *flags, "--server", "").stderr
    assert "--library is empty" in said and "--base is empty" in said and "--server is empty" in said


@pytest.mark.parametrize("glob, idle", [("misspelt*", True), ("jit*", False)])
def test_ab_warns_of_a_denial_that_changes_nothing(glob, idle):
    said = agent("ab", TINY, "--backend", "onednn", "--time-budget", 0, "--head-deny-solver", glob).stderr
    assert ("changed nothing" in said) == idle


@pytest.mark.parametrize("first, second, verdict, code", [(3, 1, "fail", 1), (1, 3, "pass", 0)])
def test_a_push_that_returns_to_an_earlier_library_is_the_newest(nights, first, second, verdict, code):
    nights.steady(6, times())
    verdicts = [push(nights, minutes, str(a), times(a)) for minutes, a in enumerate((first, second, first))]
    assert verdicts[-1] == verdict
    report(nights, expect=code)


def test_earlier_pushes_do_not_outvote_a_shard(nights):
    nights.steady(6, times())
    verdicts = [
        push(nights, 2 * number + index, str(a), [one], partial=True, shard={"index": index, "count": 2})
        for number, a in enumerate((1, 1, 3))
        for index, one in enumerate(times(a))
    ]
    assert verdicts == ["pass"] * 4 + ["fail", "pass"]
    assert [build["complete"] for build in nights.listed("builds", branch="pr")] == [True, True]
    report(nights, expect=1)


def test_the_last_shard_does_not_answer_for_the_layers_of_another(nights):
    nights.steady(6, times())
    first, last = (
        nights.send(7, [one], index, branch="pr", partial=True, shard={"index": index, "count": 2})
        for index, one in enumerate(times(a=3))
    )
    assert (first["verdict"], last["verdict"], last["findings"]) == ("fail", "pass", [])
    report(nights, expect=1)


def test_a_late_rerun_of_an_earlier_push_is_not_in_the_report(nights):
    nights.steady(6, times())
    assert push(nights, 0, "first", times(a=1.3)) == "suspect"
    assert push(nights, 1, "second", times()) == "pass"
    assert push(nights, 2, "first", times(a=1.3)[:1], partial=True) == "fail"
    assert "slowdown" not in report(nights).stdout


def test_a_shard_of_a_commit_may_be_built_and_run_again(nights):
    nights.steady(6, times())
    for minutes, index in enumerate((0, 1, 1)):
        build = {"label": "pr", "commit": "c0ffee12", "date": date_of(7, minutes)}
        shard = {"index": index, "count": 2}
        push(nights, minutes, str(minutes), [times()[index]], partial=True, shard=shard, build=build)
    assert "| 2 of 2 |" in report(nights).stdout


def test_a_suite_that_only_an_earlier_push_ran_is_not_checked(nights):
    nights.steady(6, times())
    nights.steady(6, times(), suite="other")
    push(nights, 0, "first", times())
    push(nights, 1, "first", times(), suite="other")
    push(nights, 2, "second", times())
    assert "measured only with an earlier library" in report(nights, expect=3).stdout


def test_a_retry_under_another_label_does_not_excuse_a_wrong_result(nights):
    nights.steady(6, times())
    for minutes, a in enumerate((result(A, 1, layer="a", status="wrong"), result(A, 1, layer="a"))):
        build = {"label": f"job-{minutes}", "commit": "c0ffee12", "date": date_of(7, minutes)}
        nights.send(7, [a, times()[1]], branch="pr", build=build)
    assert "wrong or crashed in an earlier run of this commit" in report(nights, expect=3).stdout


def test_a_pull_request_follows_the_exclusion_of_its_base_and_its_return(nights):
    nights.steady(6, times())
    base = nights.send(6, times(a=3))
    answer = nights.send(7, times(a=3), branch="pr")
    assert answer["verdict"] == "pass"
    for excluded, verdict, build in ((True, "fail", "night-5"), (False, "pass", "night-6")):
        nights.exclude(base, excluded)
        wait_for(lambda: nights.run(answer)["baseline"]["build"] == build)
        assert nights.run(answer)["verdict"] == verdict


def test_a_pull_request_gets_its_only_baseline_back(nights):
    base = nights.send(0, times())
    answer = nights.send(1, times(a=3), branch="pr")
    for excluded, verdict in ((True, "pass"), (False, "fail")):
        nights.exclude(base, excluded)
        wait_for(lambda: nights.run(answer)["verdict"] == verdict)
    assert nights.run(answer)["baseline"]["build"] == "night-0"


def test_a_rise_that_an_unfamiliar_card_may_explain_is_warned_of(nights):
    nights.steady(8, times(), card="nightly")
    answer = nights.send(9, times(a=1.07), branch="slower", card="other")
    (warning,) = answer["warnings"]
    assert answer["verdict"] == "pass" and "in 1 result, but on a card that no recent nightly has used" in warning
    assert nights.send(9, times(), branch="same", card="other")["warnings"] == []


def test_a_suspicion_of_the_base_does_not_excuse_another_solver(nights):
    nights.steady(8, times())
    assert nights.send(8, times(a=1.5))["verdict"] == "suspect"
    assert nights.send(9, [result(A, 1.6, layer="a", solver="102"), times()[1]], branch="pr")["verdict"] == "fail"


def test_junit_tells_a_required_baseline_that_is_lacking(nights, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(nights.document(0, times(), branch="pr")))
    flags = "--server", nights.server.url, "--require-baseline", "--junit", tmp_path / "junit.xml"
    agent("submit", tmp_path / "run.json", *flags, expect=3)
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert suite.get("errors") == "1" and "baseline" in suite.find("testcase/error").get("message")
