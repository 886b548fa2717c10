"""Each stated limit is refused clearly, early, and without the memory that obeying it would take."""

import gzip
import json
import re
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.fleet import nightly
from support.paths import BUILD
from support.runs import key, result, run
from support.server import Server, wait_for
from support.sockets import (
    assert_problem, begin_accepted_upload, begin_upload, connect, exchange, head, read_reply
)

MIB = 1 << 20
GZIP = {"Content-Encoding": "gzip"}


@contextmanager
def memory_cap(server, mebibytes):
    """Fails if the server's resident memory grows by more. A sanitizer's own use would hide the answer."""
    process = Path(f"/proc/{server.process.pid}")

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1024

    (process / "clear_refs").write_text("5")
    before = peak()
    yield
    if not re.search(r"^CONVWATCH_SANITIZE:\w+=.", (BUILD / "CMakeCache.txt").read_text(), re.M):
        assert peak() - before < mebibytes


def post(server, body, headers=None):
    return server.request("POST", "/api/v1/runs", body, headers)


def zipped(*parts):
    """A gzip file of (bytes, repeats) parts, made without holding what it stands for."""
    return b"".join(gzip.compress(part, 6) * repeats for part, repeats in parts)


@pytest.fixture(scope="module")
def default(postgres):
    with Server(database=postgres.new_database()) as server:
        yield server
        server.submit(nightly("still-alive", 0))


@pytest.fixture(scope="module")
def small(postgres):
    with Server("--max-body", 1, "--client-timeout", 2, database=postgres.new_database()) as server:
        yield server


def test_an_announced_size_is_refused_before_the_body(default):
    for length in (256 * MIB + 1, 2**63):
        with begin_upload(default, length) as connection:
            assert_problem(read_reply(connection), 413, "body: is larger than the limit of 256 MiB")
    patch = head("PATCH", "/api/v1/incidents/1", f"Content-Length: {MIB + 1}")
    assert_problem(exchange(default, patch), 413, "limit of 1 MiB")


def test_the_body_limit_is_exact_however_the_body_is_sent(small):
    def chunked(body):
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:7], body[7:], b""))
        return exchange(small, head("POST", "/api/v1/runs", "Transfer-Encoding: chunked") + chunks)

    for send in (lambda body: post(small, body), lambda body: post(small, gzip.compress(body), GZIP), chunked):
        body = json.dumps(nightly("t", 0)).encode().ljust(MIB)
        assert_problem(send(body + b" "), 413, "limit of 1 MiB")
        assert send(body).status == 201


def test_gzip_bombs_are_refused_within_the_memory_budget_even_together(default):
    bomb = zipped((b" " * MIB, 4096))
    with memory_cap(default, 300):
        assert_problem(post(default, bomb, GZIP), 413, "limit of 256 MiB once unzipped")
    with memory_cap(default, 450), ThreadPoolExecutor(12) as threads:
        replies = list(threads.map(lambda _: post(default, bomb, GZIP), range(12)))
    assert {reply.status for reply in replies} <= {413, 503}


@pytest.mark.parametrize("first_pieces", [[1], [6_000, 43_000], [7_000, 50_000]])
def test_a_body_is_never_in_memory_twice_however_it_begins(default, first_pieces):
    bomb = zipped(*((b" " * size, 1) for size in first_pieces), (b" " * MIB, 300))
    with memory_cap(default, 300):
        assert post(default, bomb, GZIP).status == 413


def with_result(**fields):
    return run("t", 0, [result(key(), 1, **fields)])


def nested(depth):
    return json.dumps(with_result(extra=None)).replace("null", "[" * depth + "]" * depth).encode()


@pytest.mark.parametrize(
    "make, limit, cause",
    [
        (lambda n: with_result(time_ms=[1] * n), 10_000, "results[0].time_ms: has more than the limit of 10000"),
        (lambda n: with_result(layer="x" * n), 512, "results[0].layer: has more than the limit of 512 bytes"),
        (lambda n: with_result(detail="x" * n), 16_384, "results[0].detail: has more than the limit of 16384"),
        (lambda n: with_result(candidates=[{"status": "error"}] * n), 1000, "limit of 1000 candidates"),
        (lambda n: with_result() | {"environment": dict.fromkeys(map(str, range(n)), "")}, 1000, "environment: "),
        (nested, 31, "limit of 32 levels of nesting"),
    ],
    ids=["samples", "name", "text", "candidates", "map", "nesting"],
)
def test_a_document_may_reach_a_limit_but_not_pass_it(default, make, limit, cause):
    assert post(default, make(limit)).status == 201
    assert_problem(post(default, make(limit + 1)), 413, cause)


@pytest.mark.parametrize(
    "parts, cause",
    [
        ([(b'{"results":[', 1), (b'{"problem":"bench:a","status":"error"},' * 1000, 501), (b"0]}", 1)],
         "limit of 500000 results"),
        ([(b'{"results":[', 1), (b'{"problem":"bench:a","status":"ok","time_ms":[' + b"1," * 9999 + b"1]},", 2001),
          (b"0]}", 1)], "limit of 20000000 samples"),
        ([(b'{"a":', 1), (b"[" * MIB, 255), (b"}", 1)], "limit of"),
        ([(b'{"results":[{"time_ms":[', 1), (b"1," * (MIB // 2), 255), (b"1]}]}", 1)], "limit of"),
        ([(b'{"id":"', 1), (b"x" * MIB, 255), (b'"}', 1)], "id: has more than the limit of 512 bytes"),
    ],
    ids=["results", "all samples", "nesting", "samples", "string"],
)
def test_a_huge_document_is_refused_in_under_a_gigabyte(default, parts, cause):
    with memory_cap(default, 900):
        assert_problem(post(default, zipped(*parts), GZIP), 413, cause)


def test_deep_nesting_in_a_small_body_is_only_a_mistake(default):
    deep = b'{"name":' + b"[" * 400_000 + b"]" * 400_000 + b"}"
    for path in ("tokens", "thresholds"):
        assert default.request("POST", f"/api/v1/{path}", deep).status == 400


def test_a_head_is_limited(default):
    assert exchange(default, head("GET", "/healthz", "Cookie: " + "x" * 30_000)).status == 200
    for request in (head("GET", "/" + "x" * 40_000), head("GET", "/healthz", *["X-A: " + "b" * 100] * 1000)):
        assert_problem(exchange(default, request), 431, "limit of 32 KiB")


def test_slow_clients_are_given_up_while_others_are_served(small):
    with ExitStack() as stack:
        idle, slow_head = (stack.enter_context(connect(small)) for _ in range(2))
        slow_head.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        silent_body, slow_body = (stack.enter_context(begin_upload(small, 100_000)) for _ in range(2))
        dripping = [slow_head, slow_body]

        def drip():
            assert small.status_of("/readyz") == 200
            for connection in select.select(dripping, [], [], 0.1)[0]:
                dripping.remove(connection)
            for connection in dripping:
                connection.sendall(b"x")
            return not dripping

        wait_for(drip)
        assert_problem(read_reply(slow_head), 408, "headers did not arrive in time")
        assert_problem(read_reply(slow_body), 408, "body: arrived too slowly")
        assert_problem(read_reply(silent_body), 408, "after 0 bytes")
        assert idle.recv(1) == b""


def test_idle_connections_lock_nobody_out(database):
    with Server("--max-connections", 4, database=database) as server, ExitStack() as stack:
        with memory_cap(server, 30):
            idle = [stack.enter_context(connect(server)) for _ in range(500)]
            server.submit(nightly("t", 0))
        idle[0].settimeout(10)  # sooner than it would time out
        assert idle[0].recv(1) == b""


def test_requests_beyond_the_limit_get_503(database):
    with Server("--max-connections", 4, database=database) as server, ExitStack() as stack:
        busy = [stack.enter_context(begin_accepted_upload(server, 100)) for _ in range(4)]
        reply = server.request("GET", "/api/v1/runs")
        assert_problem(reply, 503, "too many connections")
        assert reply.headers["Retry-After"] == "2"
        busy[0].close()
        wait_for(lambda: server.status_of("/api/v1/runs") == 200)
