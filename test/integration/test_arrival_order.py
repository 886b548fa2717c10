"""Late, repeated, backfilled and excluded runs end in the findings of an orderly arrival, with triage kept."""

import os
import random

import pytest

from support.paging import every_page
from support.runs import result, run as plain_run

NIGHTS = 72  # past two checkpoints
PROBLEMS = [f"bench:layer{index}" for index in range(6)]
SEEDS = range(int(os.environ.get("CONVWATCH_ARRIVAL_SEEDS", 3)))


def run(target, night, results, **fields):
    """The problems are the target's own, or an incident's summary would tell of the other tests' targets."""
    own = [entry | {"problem": f"{entry['problem']}@{target}"} for entry in results]
    return plain_run(target, night, own, **fields)


def series(problem, rng):
    """One problem's result in each night, or None: a noisy level with events of every kind."""
    level, solver, error, status, creep = 1.0, 110, 1e-6, "ok", 1.0
    for _ in range(NIGHTS):
        event = rng.randrange(60)
        if event < 3:
            level *= rng.choice([1.08, 1.2, 3, 0.7])
            solver += rng.randrange(2)
        elif event < 6:
            level, error, status, creep = 1.0, 1e-6, "ok", 1.0
        elif event == 6:
            error *= 100
        elif event == 7:
            status = rng.choice(["wrong", "crashed", "unsupported"])
        elif event == 8:
            creep = 1.01
        level *= creep
        time = level * rng.gauss(1, 0.01) * (1.15 if event == 9 else 1)
        rival = {"status": "wrong" if event == 10 else "ok", "solver": {"id": "7"}, "time_ms": [1.1]}
        extra = {"candidates": [rival]} if problem == PROBLEMS[0] else {}
        if rng.random() < 0.1:
            extra["conditions"] = {"other_users": "1"}
        yield None if event == 11 else result(problem, time, str(solver), error, status=status, **extra)


def story(rng):
    """Runs in order, as (night, results, fields): nightlies, reruns, and a second suite that overlaps."""
    runs = []
    for night, row in enumerate(zip(*(series(problem, rng) for problem in PROBLEMS))):
        results = [entry for entry in row if entry]
        fields = {"environment": {"device_id": f"card-{night // 50}"}}
        runs.append((night, results, fields))
        if rng.random() < 0.15:
            factor = rng.choice([1, 0.87])
            again = [entry | {"time_ms": [t * factor for t in entry["time_ms"]]} for entry in rng.sample(results, 2)]
            runs.append((night, again, fields | {"partial": True}))
        if night % 9 == 0:
            runs.append((night, results[:2], fields | {"suite": "weekly"}))
    return runs


def documents(target, runs):
    return [run(target, night, rows, id=f"{target}-{i:03}", **fields) for i, (night, rows, fields) in enumerate(runs)]


def outcome(server, target):
    """Each incident and finding as a line, without the ids that depend on arrival, or links to other targets."""

    def plain(item):
        fields = {name: value for name, value in item.items() if name not in ("id", "incident", "twins")}
        return repr(fields).replace(target, "TARGET")

    findings = every_page(server, "findings", "findings", target=target)
    incidents = {entry["id"]: entry for entry in every_page(server, "incidents", "incidents", target=target)}
    assert {finding["incident"] for finding in findings} - {None} == set(incidents)
    groups = {None: "information"} | {id: (entry["first_bad"], entry["cause"]) for id, entry in incidents.items()}
    members = [f"{plain(finding)} in {groups[finding['incident']]}" for finding in findings]
    return sorted(map(plain, incidents.values())), sorted(members)


def assert_same(found, expected):
    for ours, theirs in zip(found, expected):
        lines = [f"only here: {line}" for line in ours if line not in theirs]
        lines += [f"only in order: {line}" for line in theirs if line not in ours]
        if ours != theirs:
            pytest.fail("\n".join(lines) or "a line is repeated")


def assert_blames_the_story(server, target, runs):
    """Holds the findings against what happened, not against another arrival."""
    nightly = {(night, e["problem"]): e for night, rows, fields in runs if len(fields) == 1 for e in rows}
    blamed = {(f["kind"], f["first_bad"], f["problem"].split("@")[0])
              for f in every_page(server, "findings", "findings", target=target)}
    wrong, expected = set(), set()
    for (night, problem), entry in nightly.items():
        before = nightly.get((night - 1, problem))
        if entry["status"] == "wrong":
            wrong.add(("wrong_result", f"night-{night}", problem))
        if not before or before["status"] != "ok":
            continue
        gated = entry["solver"] != before["solver"] and entry["time_ms"][1] > 2.5 * before["time_ms"][1]
        kind = {"ok": "slowdown" if gated else None, "wrong": "wrong_result"}.get(entry["status"], "failure")
        expected |= {(kind, f"night-{night}", problem)} if kind else set()
    assert expected and expected <= blamed
    assert {each for each in blamed if each[0] == "wrong_result"} <= wrong


def exclude(server, run_id, excluded=True):
    assert server.request("PATCH", f"/api/v1/runs/{run_id}", {"excluded": excluded}).json["excluded"] is excluded


@pytest.mark.parametrize("seed", SEEDS)
def test_any_arrival_ends_like_an_orderly_one(server, target, seed):
    rng = random.Random(seed)
    runs = story(rng)
    for document in documents(f"{target}-orderly", runs):
        server.submit(document)
    expected = outcome(server, f"{target}-orderly")
    assert len(expected[0]) >= 5

    lateness = [2, 12, 1000][seed % 3]
    ordered = documents(target, runs)
    arrivals = [ordered[i] for i in sorted(range(len(runs)), key=lambda i: i + rng.uniform(0, lateness))]
    away = []
    for count, document in enumerate(arrivals, 1):
        server.submit(document)
        earlier = rng.choice(arrivals[:count])
        mishap = rng.randrange(20)
        if mishap == 0:
            assert server.request("POST", "/api/v1/runs", earlier).status == 200
        elif mishap == 1:
            exclude(server, earlier["id"])
            away.append(earlier["id"])
        elif mishap == 2:
            bogus = run(target, rng.randrange(NIGHTS + 5), [result(problem, 50) for problem in PROBLEMS[1:]])
            exclude(server, server.submit(bogus)["run"])
    for run_id in away:
        exclude(server, run_id, False)
    assert_same(outcome(server, target), expected)
    assert_blames_the_story(server, target, runs)


def submit_nights(server, target, nights, slow_from, problems=PROBLEMS[:1]):
    answers = []
    for night in nights:
        results = [result(problem, 8, "102") if night >= slow_from else result(problem, 1) for problem in problems]
        answers.append(server.submit(run(target, night, results, id=f"{target}-{night}")))
    return answers


def triage(server, target, state):
    [incident] = server.get("incidents", target=target)["incidents"]
    reply = server.request("PATCH", f"/api/v1/incidents/{incident['id']}", {"state": state, "note": "seen"})
    assert reply.status == 200, reply.text
    return incident["id"]


def standing(server, target):
    findings = server.get("findings", target=target)["findings"]
    return sorted((f["first_bad"], f["state"], f["id"], f["incident"]) for f in findings if f["kind"] == "slowdown")


@pytest.mark.parametrize("state", ["acknowledged", "accepted", "false_alarm"])
@pytest.mark.parametrize("seed", range(2))
def test_triage_and_ids_follow_a_change_that_backfills_move(server, target, state, seed):
    rng = random.Random(seed)
    submit_nights(server, target, [0, 1, 38], slow_from=34, problems=PROBLEMS[:3])
    incident = triage(server, target, state)
    before = standing(server, target)
    rest = [night for night in range(2, 42) if night != 38]
    rng.shuffle(rest)
    submit_nights(server, target, rest, slow_from=34, problems=PROBLEMS[:3])

    assert standing(server, target) == [("night-34", *kept) for _, *kept in before]
    detail = server.get(f"incidents/{incident}")
    assert (detail["state"], detail["first_bad"], detail["log"][0]["note"]) == (state, "night-34", "seen")
    orderly = f"{target}-orderly"
    submit_nights(server, orderly, range(35), slow_from=34, problems=PROBLEMS[:3])
    triage(server, orderly, state)
    submit_nights(server, orderly, range(35, 42), slow_from=34, problems=PROBLEMS[:3])
    assert_same(outcome(server, target), outcome(server, orderly))


def test_triage_stays_with_the_later_part_of_a_change_that_a_late_run_splits(server, target):
    submit_nights(server, target, [0, 1, 2, 5], slow_from=3)
    incident = triage(server, target, "acknowledged")
    submit_nights(server, target, [3], slow_from=3)
    submit_nights(server, target, [4], slow_from=5)
    spike, lasting = standing(server, target)
    assert spike[:2] == ("night-3", "fixed")
    assert (lasting[:2], lasting[3]) == (("night-5", "acknowledged"), incident)


def test_a_restored_run_brings_back_its_findings_with_their_triage(server, target):
    submit_nights(server, target, range(4), slow_from=3)
    triage(server, target, "accepted")
    before = standing(server, target)
    exclude(server, f"{target}-3")
    assert outcome(server, target) == ([], [])
    exclude(server, f"{target}-3", False)
    assert standing(server, target) == before
    assert [incident["state"] for incident in server.get("incidents", target=target)["incidents"]] == ["accepted"]
    assert submit_nights(server, target, [4], slow_from=3)[0]["findings"] == []


def test_a_dismissed_run_that_was_excluded_hides_no_later_regression(server, target):
    submit_nights(server, target, range(4), slow_from=3)
    triage(server, target, "false_alarm")
    exclude(server, f"{target}-3")
    assert submit_nights(server, target, [4], slow_from=3)[0]["verdict"] == "fail"


def test_a_target_too_large_to_keep_in_memory_is_judged_alike(server, target):
    def night(number, first_ms, size=50_001, **fields):
        results = [{"problem": f"bench:{i}", "status": "ok", "time_ms": [1 if i else first_ms]} for i in range(size)]
        findings = server.submit(plain_run(target, number, results, **fields))["findings"]
        return [(finding["problem"], finding["confidence"], finding["state"]) for finding in findings]

    assert night(0, 1) == []
    assert night(1, 1.5) == [("bench:0", "suspected", "open")]
    assert night(1, 1.5, size=1, partial=True) == [("bench:0", "confirmed", "open")]
    assert night(2, 1) == [("bench:0", "confirmed", "fixed")]
