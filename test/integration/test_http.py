"""The server as an HTTP peer, and what it tells its operator: the log, metrics and start-up errors."""

import gzip
import json
import socket

import pytest

from support.fleet import nightly
from support.postgres import PASSWORD
from support.server import Server, server_command, wait_for
from support.sockets import assert_problem, connect, exchange, head


@pytest.fixture(scope="module")
def site(postgres):
    with Server(database=postgres.new_database()) as server:
        yield server


@pytest.mark.parametrize(
    "request_bytes, status, cause",
    [
        (b"hello\r\n\r\n", 400, "not valid HTTP/1.1"),
        (head("GET", "/api/v1/nothing"), 404, "no such route"),
        (head("PUT", "/api/v1/runs"), 405, "takes POST, GET, not PUT"),
        (head("GET", "/api/v1/runs?target=%zz"), 400, "target: '%' must be followed"),
        (head("GET", "/api/v1/runs/%00"), 400, "id: must be UTF-8 without NUL"),
        (head("GET", "/api/v1/runs", "Content-Length: 1") + b"x", 400, "must have no body"),
        (head("POST", "/api/v1/runs"), 400, "document: "),
        (head("POST", "/api/v1/runs", "Content-Length: 1", "Content-Length: 2"), 400, "not valid HTTP"),
        (head("POST", "/api/v1/runs", "Content-Length: 1", "Transfer-Encoding: chunked"), 400, "not valid HTTP"),
        (head("POST", "/api/v1/runs", "Transfer-Encoding: chunked") + b"zz\r\n", 400, "not valid HTTP"),
        (head("POST", "/api/v1/runs", "Content-Length: 2", "Content-Encoding: br") + b"{}", 415, "use gzip"),
        (head("POST", "/api/v1/runs", "Content-Length: 2", "Content-Encoding: gzip") + b"{}", 400, "data is not"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_told_its_fault(site, request_bytes, status, cause):
    assert_problem(exchange(site, request_bytes), status, cause)


def test_pipelined_requests_are_answered_in_order(site, target):
    body = json.dumps(nightly(target, 0)).encode()
    requests = [
        head("POST", "/api/v1/runs", f"Content-Length: {len(body)}") + body,
        head("HEAD", "/api/v1/nothing"),
        head("GET", f"/api/v1/runs?target={target}", "Connection: close"),
    ]
    with connect(site) as connection:
        connection.sendall(b"".join(requests))
        answers = connection.makefile("rb").read().split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"201", b"404", b"200"]
    assert answers[1].endswith(b"\r\n\r\n") and target.encode() in answers[2]


def test_the_dashboard_is_zipped_cached_and_under_a_strict_policy(site):
    plain = site.request("GET", "/incidents/1")
    assert plain.headers["Content-Type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in plain.headers["Content-Security-Policy"]
    assert "unsafe" not in plain.headers["Content-Security-Policy"]
    assert gzip.decompress(site.request("GET", "/", headers={"Accept-Encoding": "gzip"}).body) == plain.body
    assert site.request("GET", "/", headers={"If-None-Match": plain.headers["ETag"]}).status == 304


def test_the_log_is_one_json_object_a_line_whatever_users_send(site):
    target = 'two\nlines "quoted"'
    run = site.submit(nightly(target, 0))["run"]
    (stored,) = [event for event in site.events("run stored") if event["run"] == run]
    assert (stored["level"], stored["target"], stored["results"]) == ("info", target, 100)

    site.request("DELETE", "/api/v1/tokens/7")
    (request,) = wait_for(lambda: [event for event in site.events("request") if event["method"] == "DELETE"])
    assert (request["route"], request["status"], request["client"]) == ("/api/v1/tokens/{id}", 404, "127.0.0.1")
    assert all({"time", "level", "message"} <= set(event) for event in site.events())


def test_metrics_follow_the_work_and_name_no_run_or_path(database):
    with Server(database=database) as server:
        runs = [server.submit(nightly('a "b"', night))["run"] for night in range(3)]
        for name in [*runs, "x", "y"]:
            server.request("GET", f"/api/v1/runs/{name}")
        counted = 'convwatch_http_requests_total{method="GET",route="/api/v1/runs/{id}",status="404"}'
        wait_for(lambda: server.metrics().get(counted) == 2)
        metrics, text = server.metrics(), server.request("GET", "/metrics").body
    label = r'target="a \"b\""'
    assert metrics['convwatch_runs_total{verdict="fail"}'] == 1
    assert metrics["convwatch_results_total"] == 300
    assert metrics[f'convwatch_open_regressions{{confidence="confirmed",kind="slowdown",{label}}}'] == 1
    assert metrics[f'convwatch_open_incidents{{confidence="confirmed",state="open",{label}}}'] == 1
    assert metrics[f'convwatch_open_incidents{{confidence="confirmed",state="acknowledged",{label}}}'] == 0
    assert metrics[f"convwatch_late_nightlies{{{label}}}"] == 0
    assert not any(run.encode() in text for run in runs)


def test_the_database_may_come_from_the_environment(database):
    server = Server(env={"CONVWATCH_DATABASE": database})
    server.storage = []
    with server:
        server.submit(nightly("t", 0))
    assert server_command("token", "list", env={"CONVWATCH_DATABASE": database}).stdout.startswith("ID ")


def test_a_start_that_cannot_work_ends_with_the_cause_and_no_password(postgres, database):
    latin = postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for url, flags, code, cause in [
            (database.replace(PASSWORD, PASSWORD + "x"), [], 1, "password authentication failed"),
            (database + "x", [], 1, "does not exist"),
            (database + "?%zz", [], 2, "--database: expected postgresql://"),
            (latin, [], 1, "create it with ENCODING 'UTF8'"),
            (database, ["--listen", f"127.0.0.1:{taken.getsockname()[1]}"], 1, "Address already in use"),
            (database, ["--listen", "8080"], 2, "--listen: '8080' is not HOST:PORT"),
            (database, ["--public-url", "cw.example"], 2, "--public-url: 'cw.example' is not an address"),
            (database, ["--max-body", "0"], 2, "--max-body"),
            (database, ["--log-level", "loud"], 2, "--log-level: 'loud' is not one of"),
            (database, ["--no-auth", "--private-reads"], 2, "excludes"),
        ]:
            listen = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
            message = server_command("--database", url, *listen, *flags, expect=code).stderr
            assert cause in message and PASSWORD not in message
    assert "give --data-dir DIR" in server_command(expect=2).stderr
