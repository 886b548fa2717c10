"""Several servers on one PostgreSQL."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.fleet import assert_no_partial_run, nightly
from support.paths import ROOT
from support.postgres import sql
from support.receiver import Receiver
from support.server import Server, wait_for


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def pair(database, receiver):
    """Two servers, started together on an empty database."""
    servers = [Server("--webhook", receiver.url, "--ingest-threads", 3, database=database) for _ in range(2)]
    with ExitStack() as stack:
        for server in servers:
            server.launch()
            stack.push(server)
        for server in servers:
            server.wait_until_ready()
        yield servers


def post_together(pairs):
    with ThreadPoolExecutor(len(pairs)) as threads:
        return list(threads.map(lambda pair: pair[0].request("POST", "/api/v1/runs", pair[1]), pairs))


def test_they_migrate_and_ingest_at_once_without_duplicates(pair, receiver, database):
    migrated = [event["file"] for server in pair for event in server.events("migrated")]
    assert migrated == sorted(path.name for path in (ROOT / "migrations").glob("*.sql"))

    targets = ["a", "b", "c"]
    for night, slow in enumerate([False, False, True, True, False, False, False]):
        # Two runs of each build, and each run to both servers.
        documents = [nightly(target, night, slow, results=20) for target in targets for _ in range(2)]
        replies = post_together([(server, document) for document in documents for server in pair])
        for one, other in zip(replies[::2], replies[1::2]):
            assert sorted([one.status, other.status]) == [200, 201], one.text + other.text
            assert (one.json["verdict"], one.json["findings"]) == (other.json["verdict"], other.json["findings"])
        failed = sum(reply.json["verdict"] == "fail" for reply in replies if reply.status == 201)
        assert failed == (len(documents) if night == 2 else 0)

    assert_no_partial_run(database)
    for server in pair:
        findings = server.get("findings", kind="slowdown")["findings"]
        assert [(finding["first_bad"], finding["state"]) for finding in findings] == [("night-2", "fixed")] * 3
    incidents = [incident["id"] for incident in pair[0].get("incidents")["incidents"]]
    assert len(incidents) == len(targets)
    wait_for(lambda: sql(database, "SELECT FROM outbox") == [])
    expected = [(event, incident) for incident in incidents for event in ("incident.opened", "incident.fixed")]
    assert Counter(receiver.events) == Counter(expected)


def test_each_sees_at_once_what_the_other_stored_or_was_told(pair):
    first, second = pair
    for night, server in enumerate([first, first, second]):
        answer = server.submit(nightly("t", night))
    assert answer["verdict"] == "fail"
    assert first.submit(nightly("t", 3))["findings"] == []

    incident = second.get("incidents")["incidents"][0]["id"]
    assert second.request("PATCH", f"/api/v1/incidents/{incident}", {"state": "accepted"}).status == 200
    assert first.submit(nightly("t", 4))["verdict"] == "pass"
    assert [one["state"] for one in first.get("incidents")["incidents"]] == ["accepted"]


def test_a_message_in_flight_is_not_sent_by_the_other_server(pair, receiver, database):
    receiver.may_answer.clear()
    for target in ("a", "b"):
        for night in range(3):
            pair[0].submit(nightly(target, night, results=1))
        wait_for(lambda: any(message["target"] == target for message in receiver.messages))
    # The first server is still waiting for its answer, so the second passed over that message.
    assert [message["target"] for message in receiver.messages] == ["a", "b"]
    receiver.may_answer.set()
    wait_for(lambda: sql(database, "SELECT FROM outbox") == [])
    assert len(receiver.attempts) == 2
