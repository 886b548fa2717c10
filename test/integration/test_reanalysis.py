"""Reanalysis is resumable, touches only what is concerned, sends no old news and stalls nobody."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg2

from support.nights import Nights
from support.postgres import sql
from support.receiver import Receiver
from support.runs import key, result
from support.server import Server, wait_for

A, B = key(c=8), key(c=16)


@contextmanager
def targets_held(database, pattern):
    """As by a long transaction of another server."""
    with closing(psycopg2.connect(database)) as connection:
        connection.cursor().execute("SELECT FROM targets WHERE name LIKE %s FOR NO KEY UPDATE", (pattern,))
        yield


def test_a_threshold_reaches_every_target_although_the_server_is_killed(database):
    with Receiver() as receiver, Server("--webhook", receiver.url, database=database) as server:
        server.request("POST", "/api/v1/thresholds", {"min_change": 9})
        fleet = [Nights(server, f"gpu-{i}") for i in range(12)]
        for nights in fleet:
            for night, ms in enumerate([1, 1, 4, 4]):
                nights.send(night, [result(A, ms)])
        assert server.get("incidents")["incidents"] == []
        with targets_held(database, "gpu-%"):
            assert server.request("POST", "/api/v1/thresholds", {"min_change": 0.05}).status == 201
            assert all(nights.is_reanalysing() for nights in fleet)
            server.kill()
        server.start()
        for nights in fleet:
            nights.wait_for_reanalysis()
            assert nights.incident()["first_bad"] == "night-2"
        answer = fleet[0].send(4, [result(A, 4)])
        assert (answer["verdict"], answer["standing"]) == ("pass", 1)
        assert sql(database, "SELECT * FROM notifications") == []


def test_a_nightly_is_judged_by_a_threshold_whose_reanalysis_is_still_owed(database):
    with Server(database=database) as server:
        nights = Nights(server, "gpu")
        server.request("POST", "/api/v1/thresholds", {"min_change": 9})
        nights.steady(3, [result(A, 1)])
        server.stop()
        sql(database, "DELETE FROM threshold_overrides; INSERT INTO reanalysis_requests SELECT id, '*' FROM targets;"
                      "UPDATE targets SET deferred_at = now() + interval '1 hour'")
        server.start()
        assert nights.send(3, [result(A, 4)])["verdict"] == "fail"
        assert sql(database, "SELECT event FROM notifications") == [("incident.opened",)]


def test_only_the_series_concerned_are_touched(database):
    with Server(database=database) as server:
        nights = Nights(server, "gpu")
        for night in range(40):
            ms = 4 if night > 2 else 1
            nights.send(night, [result(A, ms, layer="a"), result(B, ms, layer="b")])

        def checkpoints():
            return dict(sql(database, "SELECT problem, c.xmin::text FROM checkpoints c JOIN series s ON s.id = series"))

        before = checkpoints()
        nights.rule("accepted")
        assert checkpoints() == before and len(before) == 2
        server.request("POST", "/api/v1/thresholds", {"layer": "a", "sigmas": 5})
        nights.wait_for_reanalysis()
        assert [problem for problem, version in checkpoints().items() if version != before[problem]] == [A]
        assert sql(database, "SELECT DISTINCT rules FROM findings") == sql(database, "SELECT rules FROM targets")


def test_a_long_reverse_backfill_is_analysed_in_the_background(nights):
    def night(number):
        results = [result(f"bench:{i}", 9 if i == 0 and number >= 10 else 1) for i in range(400)]
        return nights.send(number, results)

    answers = [night(number) for number in reversed(range(40))]
    assert {answer["verdict"] for answer in answers} == {"pass"}
    assert "in the background" in answers[-1]["warnings"][-1]
    nights.wait_for_reanalysis()
    incident = nights.incident()
    assert (incident["first_bad"], incident["state"], night(40)["standing"]) == ("night-10", "open", 1)


def test_a_busy_target_blocks_no_other(database):
    with Server("--ingest-threads", 1, "--read-threads", 1, database=database) as server:
        busy, free = Nights(server, "busy"), Nights(server, "free")
        busy.send(0, [result(A, 1, status="wrong")])
        incident = busy.incident()
        with ThreadPoolExecutor(8) as pool:
            with targets_held(database, "busy"):
                waiting = [pool.submit(busy.send, 1, [result(B, 1)], suite=f"s{i}") for i in range(6)]
                waiting += [pool.submit(busy.rule, "acknowledged", incident) for _ in range(2)]
                wait_for(lambda: sql(database, "SELECT FROM pg_stat_activity WHERE query = 'ROLLBACK'"))
                free.steady(3, [result(A, 1)])
                assert server.status_of("/readyz") == 200
                assert not any(job.done() for job in waiting)
            for job in waiting:
                job.result()
        assert len(busy.listed("runs")) == 7


def test_the_last_message_never_says_fixed_over_an_incident_that_has_returned(database):
    with Server(database=database) as server:
        nights = Nights(server, "gpu")
        nights.steady(2, [result(A, 1)])
        bad = nights.send(2, [result(A, 4)])
        override = server.request("POST", "/api/v1/thresholds", {"min_change": 9}).json
        nights.wait_for_reanalysis()
        server.request("DELETE", f"/api/v1/thresholds/{override['id']}")
        nights.wait_for_reanalysis()
        nights.rule("acknowledged")
        nights.exclude(bad)
        nights.exclude(bad, False)
        messages = sql(database, "SELECT event, summary LIKE 'Withdrawn%' FROM notifications ORDER BY id")
        opened, withdrawn = ("incident.opened", False), ("incident.fixed", True)
        assert messages == [opened, withdrawn, opened, withdrawn, opened]
