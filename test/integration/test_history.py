"""GET /history."""

import csv
import io
from urllib.parse import urlencode

import pytest

from support.paging import every_page
from support.runs import key, result, run

FORWARD, WGRAD, OTHER = key("fwd"), key("wgrad"), key("fwd", c=32)


@pytest.fixture
def history(server, target):
    """Five nights, submitted out of order, in which WGRAD takes 10 + night. Gives a reader of their history."""
    for night in (3, 0, 4, 1, 2):
        layers = [result(FORWARD, 1, layer="conv1"), result(WGRAD, 10 + night, layer="conv1"), result(OTHER, 2)]
        server.submit(run(target, night, layers, id=f"{target}-{night}", environment={"library_version": "3.5"}))
    return lambda **query: every_page(server, "history", "points", target=target, **query)


def times(points):
    return [point["time_ms"] for point in points]


def test_points_come_oldest_first_with_the_median(history, target):
    points = history(problem=WGRAD)
    assert times(points) == [10, 11, 12, 13, 14]
    assert points[0] == {
        "run": f"{target}-0",
        "build": "night-0",
        "date": "2026-09-01T02:00:00Z",
        "status": "ok",
        "solver": {"id": "110"},
        "time_ms": 10,
        "min_ms": 10 * 0.999,
        "max_ms": 10 * 1.001,
        "error": {"metric": "rel_l2", "value": 1e-6},
        "version": "3.5",
    }


def test_filters(history):
    assert times(history(problem=WGRAD, since="2026-09-02T02:00:00Z", until="2026-09-04T02:00:00Z")) == [11, 12, 13]
    assert times(history(problem=WGRAD, last=2)) == [13, 14]
    assert times(history(suite="test", layer="conv1", direction="wgrad")) == [10, 11, 12, 13, 14]
    assert [point["problem"] for point in history(layer="conv1")] == [FORWARD, WGRAD] * 5
    assert [point["problem"] for point in history(suite="test", direction="fwd")] == [FORWARD, OTHER] * 5
    assert history(problem=WGRAD, suite="other") == history(layer="none") == history(problem=key(c=7)) == []


@pytest.mark.parametrize("query", [{"problem": WGRAD}, {"layer": "conv1"}, {"suite": "test"}], ids=lambda q: min(q))
def test_pages_lose_nothing_where_runs_share_a_date(server, target, history, query):
    for name in "ba":
        server.submit(run(target, 2, [result(WGRAD, 12, layer="conv1")], partial=True, id=f"{target}-{name}"))
    whole = history(**query)
    assert [point["run"][-1] for point in whole if point["time_ms"] == 12] == ["2", "a", "b"]
    for limit in (1, 2, 3):
        assert history(**query, limit=limit) == whole


def test_branches_and_excluded_runs_stay_out(server, target, history):
    server.submit(run(target, 5, [result(WGRAD, 99)], branch="topic"))
    server.request("PATCH", f"/api/v1/runs/{target}-1", {"excluded": True})
    assert times(history(problem=WGRAD)) == [10, 12, 13, 14]
    assert times(history(problem=WGRAD, branch="topic")) == [99]


def test_the_baseline_ignores_a_wrong_result_and_moves_when_a_slowdown_is_accepted(server, target):
    nights = [result(WGRAD, 2)] * 3 + [result(WGRAD, 0.1, status="wrong")] + [result(WGRAD, 2)]
    for night, entry in enumerate(nights + [result(WGRAD, 16, solver="102")] * 2):
        server.submit(run(target, night, [entry]))
    [incident] = server.get("incidents", target=target, state="open")["incidents"]
    assert server.request("PATCH", f"/api/v1/incidents/{incident['id']}", {"state": "accepted"}).status == 200
    answer = server.get("history", target=target, problem=WGRAD, baseline="true")
    first, *later = answer["points"]
    assert "baseline_ms" not in first
    assert [point["baseline_ms"] for point in later] == pytest.approx([2] * 5 + [16])
    assert answer["baseline_ms"] == pytest.approx(16)
    assert server.get("history", target=target, problem=WGRAD, baseline="true", last=2)["points"] == later[-2:]
    assert server.get("history", target=target, problem=OTHER, baseline="true") == {"points": [], "next": None}


def test_a_failure_is_a_point_without_a_time(server, target):
    server.submit(run(target, 0, [{"problem": WGRAD, "status": "crashed"}]))
    [point] = server.get("history", target=target, problem=WGRAD)["points"]
    assert [point[name] for name in ("status", "time_ms", "solver", "error")] == ["crashed", None, None, None]


def test_csv_is_paged_and_holds_no_formula(server, target, history):
    server.submit(run(target, 5, [result(WGRAD, 15, solver='=cmd("a,b")')]))
    path = "/api/v1/history?" + urlencode({"target": target, "problem": WGRAD, "format": "csv", "limit": 4})
    first = server.request("GET", path)
    second = server.request("GET", first.headers["Link"].partition(">")[0][1:])
    assert first.headers["Content-Type"].startswith("text/csv")
    assert second.headers["Link"] is None
    rows = [row for reply in (first, second) for row in csv.DictReader(io.StringIO(reply.text))]
    assert [float(row["time_ms"]) for row in rows] == [10, 11, 12, 13, 14, 15]
    assert rows[-1]["solver_id"] == "'=cmd(\"a,b\")"


@pytest.mark.parametrize(
    "query, named",
    [
        ("problem=x", "target"),
        ("target=t", "problem"),
        ("target=t&problem=x&since=yesterday", "since"),
        ("target=t&layer=x&direction=sideways", "direction"),
        ("target=t&problem=x&limit=0", "limit"),
        ("target=t&problem=x&last=3&limit=3", "last"),
        ("target=t&problem=x&cursor=nonsense", "cursor"),
        ("target=t&problem=x&format=xml", "format"),
        ("target=t&layer=x&baseline=true", "baseline"),
        ("target=t&problem=a%00b", "problem"),
        ("target=%ff&problem=x", "target"),
    ],
)
def test_a_bad_query_names_its_parameter(server, query, named):
    reply = server.request("GET", "/api/v1/history?" + query)
    assert reply.status == 400
    assert reply.json["detail"].startswith(named)
