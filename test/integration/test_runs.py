"""POST /runs and reading runs back."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from support.paging import every_page
from support.runs import key, result, run

AWKWARD = "a'b\"c\\d %s ?; --<b>\u00e9\U0001f600\t="


def rich_run(target):
    candidates = [
        {"status": "ok", "solver": {"id": "7", "name": AWKWARD}, "time_ms": [0.25]},
        {"status": "wrong", "solver": {"id": "8"}, "time_ms": [0.1], "error": {"metric": "rel_l2", "value": None}},
        {"status": "crashed", "detail": "SIGSEGV"},
    ]
    results = [
        result(
            key(),
            1 / 3,
            layer=AWKWARD,
            count=3,
            check={"method": "sampled", "share": 0.125, "worst": 0.3},
            reproduce=f"convwatch-agent run {key()} --solver 110 # {key()}",
            conditions={"throttle": "power"},
            candidates=candidates,
            later={"b": [1, 2.5, None], "a": AWKWARD},
        ),
        {
            "problem": key(c=32),
            "count": 1,
            "status": "wrong",
            "solver": {"id": "1", "config": '{"a":1,"b":2}'},
            "error": {"metric": "miopen_rms", "value": None},
            "check": {"method": "full", "share": 1, "worst": None},
            "diagnosis": {"bad_share": 0.5, "first_bad_index": 2**31, "unwritten": 3, "guard_bytes": 0, "scale": 0.7},
            "detail": AWKWARD,
            "reproduce": "MIOpenDriver conv -n 1",
        },
        {"problem": "bench:" + AWKWARD.replace("\t", ""), "count": 1, "status": "unsupported"},
    ]
    build = {
        "label": AWKWARD,
        "date": "2026-09-10T02:00:00.000001Z",
        "commit": "545bfd3",
        "repository": "https://example.org/r",
    }
    return run(target, 0, results, build=build, environment={"z": AWKWARD, AWKWARD: ""}, ci={"job": 7, "of": [1]})


def post(server, document):
    return server.request("POST", "/api/v1/runs", document)


def test_a_run_comes_back_as_it_was_submitted(server, target):
    document = rich_run(target) | {"id": f"{target}/ a?b#c%"}
    answer = server.submit(document)
    assert answer["run"] == document["id"]
    assert answer["url"] == f"{server.url}/runs/{quote(document['id'], safe='')}"
    stored = server.get("runs/" + quote(document["id"], safe=""))
    assert {name: stored[name] for name in document} == document
    assert stored["statuses"] == {"ok": 1, "wrong": 1, "unsupported": 1}
    assert stored["total_ms"] == pytest.approx(1)
    assert stored["pick"] == {"ratio": pytest.approx(4 / 3), "problems": 1, "wrong_candidates": 1}


def test_a_repeat_gets_the_first_answer_however_it_is_spelt(server, target):
    document = rich_run(target)
    first = server.submit(document)
    assert first["verdict"] == "fail"
    server.submit(run(target, 30, [result(key(), 1), result(key(c=32), 1)]))

    respelt = copy.deepcopy(document)
    respelt["results"][1]["solver"]["config"] = {"b": 2, "a": 1}
    for body in (document, json.dumps(respelt, indent=2, sort_keys=True, ensure_ascii=False).encode()):
        reply = post(server, body)
        assert (reply.status, reply.json) == (200, first)
    assert len(server.get("runs", target=target)["runs"]) == 2


CHANGES = {
    "sample": lambda d: d["results"][0]["time_ms"].append(1),
    "candidate": lambda d: d["results"][0]["candidates"][2].update(detail="SIGBUS"),
    "unknown result field": lambda d: d["results"][0]["later"]["b"].reverse(),
    "unknown run field": lambda d: d.pop("ci"),
    "fewer results": lambda d: d["results"].pop(),
    "environment": lambda d: d["environment"].update(z="other"),
    "partial": lambda d: d.update(partial=True),
    "target": lambda d: d.update(target=d["target"] + "-other"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_other_content_under_the_same_id_is_a_conflict(server, target, change):
    document = rich_run(target)
    server.submit(document)
    before = server.get("runs/" + document["id"])
    CHANGES[change](document)
    reply = post(server, document)
    assert reply.status == 409
    assert reply.json["detail"].startswith("id: ")
    assert server.get("runs/" + document["id"]) == before
    assert f"{target}-other" not in [entry["name"] for entry in every_page(server, "targets", "targets")]


def test_an_invalid_document_stores_nothing(server, target):
    document = run(target, 0, [result(key(), 1), result(key(c=8), -1)])
    reply = post(server, document)
    assert reply.status == 400
    assert "results[1].time_ms[0]" in reply.json["detail"]
    assert server.request("GET", "/api/v1/runs/" + document["id"]).status == 404
    assert server.get("runs", target=target)["runs"] == []


def test_one_of_many_simultaneous_copies_is_stored(server, target):
    document = rich_run(target)
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: post(server, document), range(6)))
    assert sorted(reply.status for reply in replies) == [200] * 5 + [201]
    assert len({reply.body for reply in replies}) == 1


def test_a_run_without_results_is_kept(server, target):
    document = run(target, 0, [])
    assert server.submit(document)["verdict"] == "pass"
    assert server.get("runs/" + document["id"])["results"] == []


def test_results_are_paged_in_their_order(server, target):
    results = [
        result(key(c=c), c, count=1, candidates=[{"status": "ok", "time_ms": [c]}]) for c in (5, 3, 7, 1, 2, 6, 4)
    ]
    document = run(target, 0, results)
    server.submit(document)
    assert every_page(server, "runs/" + document["id"], "results", limit=3) == results


def test_runs_are_listed_by_build_date_and_filtered(server, target):
    documents = {night: run(target, night, [result(key(), 1)]) for night in (2, 0, 3, 1)}
    documents[1]["suite"] = "other"
    documents[3]["branch"] = "topic"
    for document in documents.values():
        server.submit(document)

    def nights(**filters):
        runs = every_page(server, "runs", "runs", target=target, limit=1, **filters)
        return [int(entry["build"]["label"][-1]) for entry in runs]

    assert nights() == [3, 2, 1, 0]
    assert nights(suite="other") == [1]
    assert nights(branch="main") == [2, 1, 0]
    assert nights(build="night-2") == [2]


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b'{"excluded": 1}', b'{"excluded": true, "suite": "x"}'])
def test_exclusion_takes_only_a_flag(server, target, body):
    document = run(target, 0, [])
    server.submit(document)
    assert server.request("PATCH", "/api/v1/runs/" + document["id"], body).status == 400
    assert server.get("runs/" + document["id"])["excluded"] is False
