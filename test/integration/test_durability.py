"""Nothing acknowledged is lost, and nothing partial shows, whatever breaks and when."""

import json
import os
import signal
import socket
import struct

import pytest

from support.fleet import Fleet, assert_no_partial_run, nightly
from support.postgres import Postgres, sql, stalled_ingest
from support.server import Server, wait_for
from support.sockets import assert_problem, begin_accepted_upload, begin_upload, connect, head, read_reply


def send_run(server, document):
    """A connection on which the whole run has been sent."""
    body = json.dumps(document).encode()
    connection = begin_upload(server, len(body))
    connection.sendall(body)
    return connection


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def run_ids(server):
    return [run["id"] for run in server.get("runs")["runs"]]


@pytest.fixture(scope="module")
def own_postgres():
    """One that tests may stop."""
    with Postgres() as running:
        yield running


def test_killing_the_server_and_its_postgres_under_load_loses_nothing():
    with Server() as server:
        with Fleet(server) as fleet:
            fleet.advance()
            server.kill()
            server.start()
            fleet.advance()
            os.kill(int((server.data_dir / "postgres/data/postmaster.pid").read_text().split()[0]), 9)
            wait_for(lambda: server.events("PostgreSQL has ended; starting it again"))
            fleet.advance()
        assert fleet.failures
        fleet.audit()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["orderly", "crash"])
def test_a_postgres_restart_under_load_gives_503_and_then_heals(own_postgres, how):
    with Server(database=own_postgres.new_database()) as server:
        with Fleet(server) as fleet:
            fleet.advance()
            own_postgres.stop(how)
            try:
                for request in [("POST", "/api/v1/runs", nightly("t", 0)), ("GET", "/api/v1/runs")]:
                    reply = server.request(*request)
                    assert_problem(reply, 503, "the database is unavailable")
                    assert reply.headers["Retry-After"] == "2"
                assert (server.status_of("/healthz"), server.status_of("/readyz")) == (200, 503)
                assert server.metrics()["convwatch_database_up"] == 0
            finally:
                own_postgres.start()
            fleet.advance()
        assert set(fleet.failures) <= {503}
        assert server.metrics()["convwatch_database_up"] == 1
        fleet.audit()


def test_a_server_waits_for_a_database_that_starts_after_it(own_postgres):
    server = Server(database=own_postgres.new_database())
    own_postgres.stop()
    server.launch()
    try:
        assert wait_for(lambda: server.status_of("/healthz")) == 200
        assert_problem(server.request("POST", "/api/v1/runs", nightly("t", 0)), 503, "waiting for its database")
        own_postgres.start()
        server.wait_until_ready()
        server.submit(nightly("t", 0))
    finally:
        server.__exit__()


@pytest.mark.parametrize("victim", ["server", "session"])
def test_a_run_that_dies_halfway_leaves_nothing_and_can_be_sent_again(database, victim):
    with Server(database=database) as server:
        earlier = [server.submit(nightly("t", night))["run"] for night in (0, 1)]
        document = nightly("t", 2)
        with stalled_ingest(database) as wait_until_stalled, send_run(server, document) as connection:
            wait_until_stalled()
            assert sorted(run_ids(server)) == sorted(earlier)
            if victim == "server":
                server.kill()
            else:
                sql(database, "SELECT pg_terminate_backend(pid) FROM pg_locks"
                              " WHERE relation = 'results'::regclass AND NOT granted")
                assert read_reply(connection).status == 503
        if victim == "server":
            server.start()
        assert sorted(run_ids(server)) == sorted(earlier)
        assert server.submit(document)["verdict"] == "fail"
        assert_no_partial_run(database)


def test_a_commit_that_fails_is_forgotten_by_the_analysis(database):
    with Server(database=database) as server:
        for night in (0, 1):
            server.submit(nightly("t", night))
        sql(database, """
            CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
            CREATE CONSTRAINT TRIGGER full_disk AFTER INSERT ON runs INITIALLY DEFERRED
              FOR EACH ROW EXECUTE FUNCTION full_disk()""")
        assert server.request("POST", "/api/v1/runs", nightly("t", 2)).status == 503
        sql(database, "DROP TRIGGER full_disk ON runs")
        assert server.submit(nightly("t", 3, slow=False))["findings"] == []
        assert server.get("findings")["findings"] == []
        assert sql(database, "SELECT count(*) FROM notifications") == [(0,)]


def test_connections_cut_under_load_store_a_run_once_or_not_at_all(database):
    with Server(database=database) as server:
        with Fleet(server, agents=2) as fleet:
            for night in (0, 1):
                server.submit(nightly("t", night))
            document = nightly("t", 2)
            body = json.dumps(document).encode()
            path = f"/api/v1/runs/{document['id']}"

            # In the last case all of the document arrives, but not all of the body that was announced.
            for sent in (body[:1], body[:len(body) // 2], body):
                with begin_upload(server, len(body) + 2) as connection:
                    connection.sendall(sent)
                    connection.shutdown(socket.SHUT_WR)
                    assert_problem(read_reply(connection), 400, f"the connection ended after {len(sent)} bytes")
                connection = begin_accepted_upload(server, len(body) + 2)
                connection.sendall(sent)
                reset(connection)
            assert server.status_of(path) == 404

            connection = send_run(server, document)
            wait_for(lambda: server.status_of(path) == 200)
            reset(connection)
            again = server.request("POST", "/api/v1/runs", document)
            assert (again.status, again.json["verdict"]) == (200, "fail")
            assert len(server.get("runs", target="t")["runs"]) == 3
            fleet.advance()
        assert fleet.failures == []
        fleet.audit()


def test_shutdown_finishes_the_requests_in_progress(database):
    with Server(database=database) as server:
        storing, arriving = nightly("a", 0), nightly("b", 0)
        body = json.dumps(arriving).encode()
        with connect(server) as idle, begin_accepted_upload(server, len(body)) as upload:
            idle.sendall(head("GET", "/healthz"))
            assert read_reply(idle).status == 200
            upload.sendall(body[:100])
            with stalled_ingest(database) as wait_until_stalled:
                stalled = send_run(server, storing)
                wait_until_stalled()
                server.process.terminate()
                assert idle.recv(1) == b""
                assert server.status_of("/healthz") is None
            upload.sendall(body[100:])
            for reply in (read_reply(stalled), read_reply(upload)):
                assert (reply.status, reply.headers["Connection"]) == (201, "close")
            stalled.close()
        assert server.process.wait(timeout=120) == 0
        assert server.events()[-1]["message"] == "stopped"
        server.start()
        assert sorted(run_ids(server)) == sorted([storing["id"], arriving["id"]])


def test_shutdown_does_not_wait_for_ever(database):
    with Server("--drain-timeout", 1, database=database) as server:
        with stalled_ingest(database) as wait_until_stalled, send_run(server, nightly("t", 0)) as connection:
            wait_until_stalled()
            server.stop()
            assert connection.recv(1) == b""
        assert server.events()[-1]["message"].startswith("stopping with work unfinished")
        server.start()
        assert run_ids(server) == []
