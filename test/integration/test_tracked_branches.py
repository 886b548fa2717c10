"""A tracked branch has a history of its own, which begins with what it inherits from its fork."""

import os
import random
from datetime import datetime, timedelta, timezone

import pytest

from support.nights import Nights, date_of
from support.postgres import sql
from support.receiver import Receiver
from support.runs import key, result
from support.server import Server, wait_for

A, B = key(c=8), key(c=16)
RELEASE = "release/7.1"
SEEDS = range(int(os.environ.get("CONVWATCH_ARRIVAL_SEEDS", 2)))


def times(a=1.0, b=2.0, solver="110", **fields):
    return [result(A, a, solver, layer="a", **fields), result(B, b, layer="b")]


class Branches(Nights):
    def track(self, *globs, **more):
        return self.patch(f"targets?target={self.target}", {"tracked_branches": list(globs), **more})

    def on(self, branch, night, results, base=None, **fields):
        build = {"label": f"{branch}-{night}", "date": date_of(night, 60)} | ({"base": base} if base else {})
        return self.send(night, results, branch=branch, build=build, **fields)

    def blamed(self, **query):
        return sorted((each["branch"], each["first_bad"], each["state"]) for each in self.listed("incidents", **query))

    def points(self, **query):
        answer = self.server.get("history", target=self.target, problem=A, **query)
        return [point["build"] for point in answer["points"]]


@pytest.fixture
def nights(server, target):
    return Branches(server, target)


@pytest.fixture
def forked(nights):
    """Six steady nights of main, and releases are tracked."""
    nights.steady(6, times())
    nights.track("release/*")
    return nights


def test_nightlies_on_develop_say_how_to_be_judged_and_are_once_it_is_tracked(nights):
    for answer in nights.play("branch-a"):
        assert (answer["verdict"], answer["baseline"]["compared"]) == ("pass", 0)
        assert "add develop to the target's tracked_branches" in answer["warnings"][0]
    assert nights.blamed() == []

    assert nights.track("develop") == {
        "name": nights.target, "suites": ["s"], "tracked_branches": ["develop"], "branches": ["develop"],
        "default_branch": "develop",
    }
    assert nights.blamed() == nights.blamed(branch="develop") == [("develop", "n4", "open")]
    assert nights.blamed(branch="main") == []
    assert nights.incident()["cost_ms"] == pytest.approx(4, abs=0.01)
    runs = nights.listed("runs", branch="develop")
    assert [(r["verdict"], r["standing"], r["baseline"]["build"]) for r in runs[:3]] == [
        ("pass", 1, "n4"), ("fail", 1, "n3"), ("pass", 0, "n2")]


def test_a_target_that_has_only_develop_shows_it_in_every_view(nights):
    nights.on("develop", 0, times())
    nights.track("develop")
    nights.on("develop", 1, times())
    assert nights.on("develop", 2, times(a=3))["verdict"] == "fail"
    get, target, labels = nights.server.get, nights.target, [f"develop-{n}" for n in range(3)]

    assert nights.points() == labels
    assert get("history", target=target, problem=A, baseline="true")["baseline_ms"] == pytest.approx(1)
    assert [build["label"] for build in nights.listed("builds")] == labels[::-1]
    (head,) = get("night", target=target)["suites"]
    assert (head["branch"], head["label"], head["verdict"]) == ("develop", "develop-2", "fail")
    assert head["change"] == pytest.approx(2 / 3)
    assert [night["build"] for night in get("overview", target=target)["suites"][0]["trend"]] == labels
    assert get("heatmap", target=target, suite="test", baseline="true")["rows"][0]["time_ms"] == [1, 1, 3]
    assert get("search", target=target, problem=A)["series"][0]["latest"]["time_ms"] == 3
    assert get("compare", target=target)["base"]["build"]["label"] == "develop-1"
    assert get("night", target=target, branch="main")["suites"] == []
    assert nights.on("topic", 3, times(a=3))["baseline"] == {
        "build": "develop-2", "branch": "develop", "compared": 2, "results": 2}


def test_the_default_branch_can_be_chosen_over_a_main_that_has_stopped(forked):
    forked.track("develop")
    forked.on("develop", 7, times(a=0.5))
    assert forked.on("topic", 8, times())["verdict"] == "pass"
    assert forked.track("develop", default_branch="develop")["default_branch"] == "develop"
    assert forked.points() == ["develop-7"]
    assert forked.on("topic", 9, times())["baseline"]["build"] == "develop-7"
    assert forked.track("develop", default_branch=None)["default_branch"] == "main"


def test_a_release_that_gains_and_loses_it_again_fails(forked):
    for night in range(6, 11):
        assert forked.on(RELEASE, night, times(a=0.7))["verdict"] == "pass"
        forked.send(night, times())
    forked.on(RELEASE, 11, times())
    assert forked.on(RELEASE, 12, times())["verdict"] == "fail"
    assert forked.blamed() == [(RELEASE, f"{RELEASE}-11", "open")]
    assert forked.send(12, times())["standing"] == 0
    assert forked.listed("findings", branch="main") == []
    assert {finding["kind"] for finding in forked.listed("findings", branch=RELEASE)} == {"speedup", "slowdown"}
    assert forked.points() == [f"night-{n}" for n in [*range(11), 12]]
    own = [f"{RELEASE}-{n}" for n in range(6, 13)]
    assert forked.points(branch=RELEASE) == own
    assert forked.points(branch=RELEASE, inherited="true") == [f"night-{n}" for n in range(7)] + own


def test_a_release_is_judged_from_its_fork_on_its_first_night(forked):
    for night in (6, 7):
        forked.send(night, times(a=3))
    answer = forked.on(RELEASE, 8, times(b=20), base="night-5")
    assert (answer["verdict"], answer["standing"], answer["baseline"]["build"]) == ("fail", 1, "night-5")
    assert [finding["problem"] for finding in answer["findings"]] == [B]
    assert forked.listed("builds", branch=RELEASE)[0]["suites"][0]["change"] == pytest.approx(6)
    assert forked.incident(branch=RELEASE)["last_good"] == "night-5"


def test_a_release_may_begin_on_the_very_date_of_its_fork(forked):
    first = forked.send(6, times(a=3), branch=RELEASE, build={"label": "a", "date": date_of(6), "base": "night-6"})
    assert first["verdict"] == "fail"
    forked.send(6, times(a=3))
    assert forked.blamed() == [("main", "night-6", "open"), (RELEASE, "night-6", "open")]
    assert (forked.run(first)["verdict"], forked.run(first)["baseline"]["build"]) == ("pass", "night-6")
    assert forked.listed("builds", branch=RELEASE)[0]["suites"][0]["change"] == 0


def test_a_fork_that_had_to_be_guessed_is_warned_of_on_the_first_night(forked):
    answer = forked.on(RELEASE, 7, times(), base="f" * 40)
    assert answer["base_unknown"] and "so the run was judged against build night-5" in answer["warnings"][0]
    assert forked.on(RELEASE, 8, times(), base="f" * 40)["warnings"] == []


def test_what_a_release_inherits_stands_there_after_main_has_fixed_it_but_is_announced_once(target):
    with Receiver() as hook, Server("--webhook", hook.url) as server:
        nights = Branches(server, target)
        nights.steady(3, times())
        nights.track("release/*")
        bad = nights.send(3, times(status="wrong"))
        answer = nights.on(RELEASE, 4, times(status="wrong"), base="night-3")
        assert (answer["verdict"], answer["standing"], answer["findings"]) == ("pass", 1, [])
        assert nights.send(5, times())["standing"] == 0
        assert nights.on(RELEASE, 6, times(status="wrong"))["standing"] == 1
        assert nights.blamed() == [("main", "night-3", "fixed"), (RELEASE, "night-3", "open")]
        assert nights.run(bad)["standing"] == 0

        nights.on(RELEASE, 7, times(b=20, status="wrong"))
        (own,) = [each for each in nights.listed("incidents", branch=RELEASE) if each["kind"] == "slowdown"]
        wait_for(lambda: own["id"] in [message["incident"] for message in hook.messages])
        assert [m["branch"] for m in hook.messages if m["incident"] == own["id"]] == [RELEASE]
        told = {message["incident"] for message in hook.messages}
        assert told <= {nights.incident(branch="main")["id"], own["id"]}


def test_a_ruling_from_before_the_fork_holds_and_later_ones_stay_on_their_branch(forked):
    forked.send(6, times(a=3))
    forked.rule("accepted")
    assert forked.on(RELEASE, 7, times(a=3))["standing"] == 0
    assert forked.blamed(branch=RELEASE) == [(RELEASE, "night-6", "accepted")]
    forked.send(8, times(a=3, b=9))
    forked.on(RELEASE, 8, times(a=3, b=9))
    forked.rule("accepted", forked.incident(branch=RELEASE, state="open"))
    assert forked.blamed(state="open") == [("main", "night-8", "open")]


def test_a_tracked_branch_is_the_base_of_a_pull_request(forked):
    for night in range(6, 10):
        forked.on(RELEASE, night, times(a=0.25))
    forked.send(10, times())
    for number, fields in enumerate([{"base": f"{RELEASE}-9"}, {"base": RELEASE}, {"base_branch": RELEASE}]):
        answer = forked.on(f"pr-{number}", 11, times(), **fields)
        assert (answer["verdict"], answer["warnings"]) == ("fail", [])
        assert answer["baseline"] == {"build": f"{RELEASE}-9", "branch": RELEASE, "compared": 2, "results": 2}
        assert forked.server.get("compare", head=answer["run"])["base"]["build"]["label"] == f"{RELEASE}-9"
    assert [finding["problem"] for finding in forked.listed("findings", branch="pr-0")] == [A]
    assert forked.on("pr-main", 11, times())["verdict"] == "pass"
    answer = forked.on("pr-lost", 11, times(), base_branch="release/8")
    assert answer["base_unknown"] and "base_branch release/8 has no history" in answer["warnings"][0]


def test_untracking_loses_nothing_and_tracking_again_takes_in_the_rest(forked):
    forked.on(RELEASE, 6, times(a=3))
    incident = forked.rule("acknowledged")
    assert forked.track()["branches"] == ["main", RELEASE]
    answer = forked.on(RELEASE, 7, times())
    assert (forked.run(answer)["tracked"], answer["baseline"]["build"]) == (False, "night-5")
    assert forked.blamed() == [(RELEASE, f"{RELEASE}-6", "acknowledged")]
    forked.track("release/*")
    assert (forked.incident()["id"], forked.incident()["fixed_in"]) == (incident["id"], f"{RELEASE}-7")


def test_exclusions_and_thresholds_reach_a_branch(forked):
    bad = forked.send(6, times(a=3))
    first = forked.on(RELEASE, 7, times(a=3))
    forked.exclude(bad)
    assert forked.blamed() == [(RELEASE, f"{RELEASE}-7", "open")]
    forked.exclude(first)
    assert forked.blamed() == []
    forked.exclude(first, False)
    assert forked.blamed() == [(RELEASE, f"{RELEASE}-7", "open")]
    reply = forked.server.request("POST", "/api/v1/thresholds", {"target": forked.target, "min_change": 5})
    assert reply.status == 201
    forked.wait_for_reanalysis()
    assert forked.blamed() == []


def test_a_branch_has_its_own_late_nightly_until_it_is_retired_or_untracked(target):
    with Server("--check-interval", "1") as server:
        nights = Branches(server, target)
        for branch, ages in [("main", (3, 2, 1, 0)), ("release/1", (8, 7, 6, 5)), ("release/2", (8, 7, 6, 5))]:
            for days in ages:
                date = (datetime.now(timezone.utc) - timedelta(days=days)).isoformat()
                nights.send(0, times(), branch=branch, build={"label": f"d{days}", "date": date})
        sql(server.database_url, "UPDATE runs SET received = build_date")
        nights.track("release/*")
        wait_for(lambda: nights.blamed() == [("release/1", None, "open"), ("release/2", None, "open")])
        assert "of test on release/1 that was due" in nights.incident(branch="release/1")["summary"]
        assert [server.get("night", branch=b)["suites"][0]["late"] for b in ("main", "release/1")] == [False, True]
        nights.patch(f"suites?target={target}&suite=test&branch=release/1", {"retired": True})
        wait_for(lambda: nights.blamed(state="open") == [("release/2", None, "open")])
        assert not server.get("night")["suites"][0]["retired"]
        nights.track("release/1")
        wait_for(lambda: nights.blamed(state="open") == [])


@pytest.mark.parametrize(
    "body, cause",
    [({"tracked_branches": "develop"}, "expected an array"), ({"tracked_branches": [1]}, "expected text"),
     ({"tracked_branches": [""]}, "is empty"), ({"tracked_branches": ["a\0b"]}, "control characters"),
     ({"tracked_branches": ["x"], "default_branch": "y"}, "'y' is neither main"), ({"tracked": []}, "not a field")],
)
def test_bad_settings_are_refused_whole(forked, body, cause):
    assert cause in forked.patch(f"targets?target={forked.target}", body, expect=400)["detail"]
    assert forked.patch(f"targets?target={forked.target}", {})["tracked_branches"] == ["release/*"]


def test_a_long_history_is_judged_in_the_background_and_goes_on_from_there(forked):
    def layers(slow):
        return [result(f"bench:{i}", 5 if i < slow else 1) for i in range(260)]

    for night in range(6, 46):
        forked.on("develop", night, layers(slow=night >= 42), suite="long")
    forked.track("develop")
    assert forked.on("develop", 46, layers(slow=2), suite="long")["standing"] == 2
    forked.wait_for_reanalysis()
    assert forked.blamed() == [("develop", "develop-42", "open"), ("develop", "develop-46", "open")]
    assert forked.on("develop", 47, layers(slow=0), suite="long")["standing"] == 0


def story(rng):
    """Main past a checkpoint, develop forked from it by date, and a release forked from develop by label."""
    runs, at_fork = [], {}
    lines = [("main", 0, 44, None), ("develop", 36, 48, None), (RELEASE, 42, 50, "develop-40")]
    for branch, first, last, base in lines:
        state = dict(at_fork.get(branch, {"a": 1.0, "b": 2.0, "status": "ok"}))
        for night in range(first, last):
            event = rng.randrange(12)
            if event < 2:
                state["ab"[event]] *= rng.choice([1.15, 3, 0.6])
            elif event == 2:
                state = {"a": 1.0, "b": 2.0, "status": rng.choice(["ok", "wrong"])}
            noisy = state | {name: state[name] * rng.gauss(1, 0.005) for name in "ab"}
            runs.append((branch, night, times(**noisy), base))
            heir = {("main", 35): "develop", ("develop", 40): RELEASE}.get((branch, night))
            at_fork[heir] = dict(state)
    return runs


def outcome(nights):
    def plain(item, *skipped):
        return repr({name: value for name, value in item.items() if name not in ("id", "target", *skipped)})

    nights.wait_for_reanalysis()
    return (
        sorted(plain(each, "incident") for each in nights.listed("findings")),
        sorted(plain(each, "summary", "twins") for each in nights.listed("incidents")),
        sorted((run["build"]["label"], run["standing"]) for run in nights.listed("runs")),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_neither_the_order_of_arrival_nor_the_time_of_tracking_shows(server, target, seed):
    rng = random.Random(seed)
    runs = sorted(story(rng), key=lambda run: run[1])
    outcomes = []
    for name, order, tracked_after in [("orderly", runs, 0), ("shuffled", rng.sample(runs, len(runs)), 20)]:
        nights = Branches(server, f"{target}-{name}")
        for index, (branch, night, results, base) in enumerate(order):
            nights.on(branch, night, results, base)
            if index == tracked_after:
                nights.track("develop", "release/*")
        outcomes.append(outcome(nights))
    assert any("'branch': 'develop'" in finding for finding in outcomes[0][0])
    assert outcomes[1] == outcomes[0]
