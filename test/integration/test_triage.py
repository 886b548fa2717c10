"""What people decide: triage, threshold overrides, and suites whose nightly is late or retired."""

import pytest

from support.postgres import sql
from support.runs import key, result, run
from support.server import Server, wait_for

A, B = key(c=8), key(c=16)


def night(server, target, number, a, b=1):
    answer = server.submit(run(target, number, [result(A, a, layer="a"), result(B, b, layer="b")]))
    return [(finding["kind"], finding["layer"], finding["state"]) for finding in answer["findings"]]


def triage(server, incident, expect=200, **body):
    reply = server.request("PATCH", f"/api/v1/incidents/{incident}", body)
    assert reply.status == expect, reply.text
    return reply.json


def states(server, target, route="incidents"):
    return [entry["state"] for entry in server.get(route, target=target)[route]]


@pytest.fixture
def incident(server, target):
    """Layer `a` has gone from 1 to 4 ms in night 3."""
    for number, ms in enumerate([1, 1, 1, 4]):
        night(server, target, number, ms)
    return server.get("incidents", target=target)["incidents"][0]["id"]


def test_an_acknowledged_regression_stays_until_it_recovers(server, target, incident):
    assert triage(server, incident, state="acknowledged")["state"] == "acknowledged"
    for number in range(4, 45):
        assert night(server, target, number, 4) == []
    assert states(server, target) == states(server, target, "findings") == ["acknowledged"]
    assert night(server, target, 45, 1) == [("slowdown", "a", "fixed")]
    assert states(server, target) == ["fixed"]
    assert "already fixed" in triage(server, incident, 409, state="accepted")["detail"]


@pytest.mark.parametrize("ruling", ["accepted", "false_alarm"])
def test_a_ruling_moves_the_baseline(server, target, incident, ruling):
    triage(server, incident, state=ruling)
    assert server.get("incidents", target=target, state="open,acknowledged")["incidents"] == []
    assert night(server, target, 4, 4) == []
    assert night(server, target, 5, 16) == [("slowdown", "a", "open")]
    (second,) = server.get("findings", target=target, state="open")["findings"]
    assert second["before"]["time_ms"] == pytest.approx(4)
    assert night(server, target, 6, 4) == [("slowdown", "a", "fixed")]
    assert night(server, target, 7, 1) == [("speedup", "a", "open")]
    assert server.get(f"incidents/{incident}")["state"] == ruling


def test_a_ruling_can_be_taken_back(server, target, incident):
    triage(server, incident, state="accepted")
    night(server, target, 4, 4)
    assert triage(server, incident, state="open")["state"] == "open"
    assert night(server, target, 5, 1) == [("slowdown", "a", "fixed")]


def test_notes_and_tickets_are_logged(server, incident):
    note = "'; DROP TABLE findings; <b>é</b>\n"
    triage(server, incident, note=note)
    detail = triage(server, incident, state="acknowledged", ticket="https://tracker.test/1")
    assert (detail["note"], detail["ticket"]) == (note, "https://tracker.test/1")
    assert [sorted(entry) for entry in detail["log"]] == [["at", "by", "note"], ["at", "by", "state", "ticket"]]


def test_bad_triage_is_refused_with_its_cause(server, incident):
    for body, cause in [
        ({}, "body"),
        ({"state": "fixed"}, "state"),
        ({"state": "done"}, "state"),
        ({"note": 3}, "note"),
        ({"note": "a\0b"}, "note"),
        ({"note": "x" * 20_000}, "note"),
        ({"ticket": "javascript:alert(1)"}, "ticket"),
        ({"note": "fine", "staet": "accepted"}, "staet"),
    ]:
        assert cause in triage(server, incident, 400, **body)["detail"]
    assert server.get(f"incidents/{incident}")["log"] == []
    triage(server, 2**62, 404, note="x")
    for query in ("incidents?state=opne", "incidents?order=x", "findings?kind=x", "findings?cursor=x"):
        assert server.request("GET", f"/api/v1/{query}").status == 400


def test_an_override_applies_to_its_target_and_layers_in_the_past_too(server, target):
    for each in (target, f"{target}-other"):
        for number, ms in enumerate([1, 1, 4]):
            night(server, each, number, ms, ms)
    reply = server.request("POST", "/api/v1/thresholds", {"target": target, "layer": "a*", "min_change": 5})
    assert reply.status == 201, reply.text
    assert reply.json in server.get("thresholds")["thresholds"]

    def flagged(name):
        return sorted(finding["layer"] for finding in server.get("findings", target=name)["findings"])

    assert (flagged(target), flagged(f"{target}-other")) == (["b"], ["a", "b"])
    path = f"/api/v1/thresholds/{reply.json['id']}"
    assert [server.request("DELETE", path).status for _ in range(2)] == [204, 404]
    assert flagged(target) == ["a", "b"]


def test_bad_overrides_are_refused_with_their_cause(server):
    for body, cause in [
        ({"target": "t"}, "needs min_change"),
        ({"min_change": 0}, "min_change"),
        ({"sigmas": "4"}, "sigmas"),
        ({"layer": "", "sigmas": 4}, "layer"),
        ({"min_chnage": 1}, "min_chnage"),
        ([], "body"),
    ]:
        reply = server.request("POST", "/api/v1/thresholds", body)
        assert (reply.status, cause in reply.json["detail"]) == (400, True), reply.text


def test_a_nightly_that_does_not_arrive_is_an_incident_until_it_does_or_is_retired():
    with Server("--check-interval", "1") as server:
        for target in ("returns", "retires", "backfilled"):
            for number in range(3):
                night(server, target, number, 1)
        # As if each run had arrived on its build date, long ago.
        sql(server.database_url,
            "UPDATE runs SET received = now() - interval '9 days' + (build_date - '2026-09-01')"
            " WHERE target IN (SELECT id FROM targets WHERE name LIKE 'ret%')")
        wait_for(lambda: states(server, "returns") == states(server, "retires") == ["open"])
        (late,) = server.get("incidents", target="returns")["incidents"]
        assert (late["cause"], late["confidence"]) == ("late", "confirmed")
        assert late["summary"].startswith("The nightly run of test that was due at ")
        assert triage(server, late["id"], state="acknowledged")["state"] == "acknowledged"

        night(server, "returns", 9, 1)
        reply = server.request("PATCH", "/api/v1/suites?target=retires&suite=test", {"retired": True})
        assert reply.status == 200, reply.text
        wait_for(lambda: states(server, "returns") == states(server, "retires") == ["fixed"])
        assert states(server, "backfilled") == []
