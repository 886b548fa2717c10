"""The routes that set runs side by side: compare, targets, overview, heat map and search."""

import pytest

from support.paging import every_page
from support.runs import key, result, run

A, B, C, D = key(c=8), key(c=16), key(c=24), key(c=32)


def submit(server, target, night, results, **fields):
    return server.submit(run(target, night, results, **fields))["run"]


def test_compare_ranks_changed_statuses_and_then_weighted_differences(server, target):
    base = submit(server, target, 0, [result(A, 4), result(B, 1), result(C, 1), result(D, 1)])
    crashed = {"problem": C, "status": "crashed"}
    head = submit(server, target, 1, [result(A, 3), result(B, 2, solver="102", count=3, layer="b"), crashed])
    answer = server.get("compare", base=base, head=head)
    assert (answer["base"]["id"], answer["head"]["id"], answer["base_ms"], answer["head_ms"]) == (base, head, 7, 9)
    assert [(x["problem"], x["ratio"], x["delta_ms"], x["share"]) for x in answer["layers"]] == [
        (C, None, None, None),
        (B, 2, 3, 0.75),
        (A, 0.75, -1, -0.25),
        (D, None, None, None),
    ]
    assert answer["layers"][1]["head"]["solver"] == {"id": "102"}
    assert answer["layers"][3]["head"] is None
    assert every_page(server, "compare", "layers", base=base, head=head, limit=3) == answer["layers"]


def test_compare_finds_its_sides_by_build_and_by_target(server, target):
    other = target + "-other"
    nights = [submit(server, target, night, [result(A, 1)]) for night in range(3)]
    submit(server, target, 1, [result(A, 1)], partial=True)
    branch = submit(server, target, 5, [result(A, 1)], branch="topic")
    elsewhere = submit(server, other, 0, [result(A, 1)])
    submit(server, other, 1, [result(B, 1)], suite="unrelated")

    def sides(**query):
        answer = server.get("compare", **query)
        return [answer["base"]["id"], answer["head"]["id"]]

    assert sides(head=nights[2]) == sides(target=target) == nights[1:]
    assert sides(head=branch) == [nights[2], branch]
    assert sides(target=target, base="night-0", head="night-1") == nights[:2]
    assert sides(target=target, base_build="night-0", head_build="night-5") == [nights[0], branch]
    assert sides(base_target=other, head_target=target) == [elsewhere, nights[2]]
    for query in (f"head={nights[0]}", "head=none", f"target={target}&head=night-9"):
        assert server.request("GET", "/api/v1/compare?" + query).status == 404
    assert server.request("GET", f"/api/v1/compare?base={nights[0]}").status == 400


def test_overview_shows_the_last_thirty_complete_nights(server, target):
    nights = [submit(server, target, night, [result(A, 1, count=night + 1)]) for night in range(33)]
    submit(server, target, 40, [result(A, 1)], partial=True)
    submit(server, target, 41, [result(A, 1)], branch="topic")
    submit(server, target, 0, [result(B, 1)], suite="another")
    server.request("PATCH", "/api/v1/runs/" + nights[32], {"excluded": True})
    another, test = every_page(server, "overview", "suites", target=target, limit=1)
    assert (another["suite"], test["suite"], test["late"]) == ("another", "test", False)
    assert test["last_run"]["id"] == nights[31]
    assert [night["total_ms"] for night in test["trend"]] == list(range(3, 33))
    assert {"name": target, "suites": ["another", "test"]} in every_page(server, "targets", "targets", limit=7)


def test_a_suite_is_retired_and_reinstated(server, target):
    submit(server, target, 0, [result(A, 1)])
    for retired in (True, False):
        reply = server.request("PATCH", f"/api/v1/suites?target={target}&suite=test", {"retired": retired})
        assert reply.json == {"target": target, "suite": "test", "retired": retired}
        assert server.get("overview", target=target)["suites"][0]["retired"] is retired
    assert server.request("PATCH", f"/api/v1/suites?target={target}&suite=no", {"retired": True}).status == 404


def test_the_heat_map_has_a_cell_for_each_layer_and_night(server, target):
    submit(server, target, 0, [result(A, 9)])
    submit(server, target, 1, [result(A, 1), result(C, 1)])
    submit(server, target, 2, [{"problem": B, "status": "timeout"}, result(A, 2, solver="102", layer="Conv1")])
    submit(server, target, 2, [result(A, 7)], partial=True)
    query = {"target": target, "suite": "test", "last": 2}
    assert [night["build"] for night in server.get("heatmap", **query)["runs"]] == ["night-1", "night-2"]
    b, a = every_page(server, "heatmap", "rows", **query, limit=1)
    assert (b["problem"], b["status"], b["time_ms"]) == (B, [None, "timeout"], [None, None])
    assert (a["layer"], a["time_ms"], a["solver"]) == ("Conv1", [1, 2], ["110", "102"])
    assert server.get("heatmap", **query, q="cONV1")["rows"] == [a]
    assert server.get("heatmap", **query, until="2026-09-02T12:00:00Z")["rows"][0]["time_ms"] == [9, 1]
    assert server.get("heatmap", target=target, suite="none") == {"runs": [], "rows": [], "next": None}


@pytest.mark.parametrize(
    "words, problems",
    [
        ("", [A, B, C]),
        ("STEM", [A]),
        ("-c16- wgrad", [B]),
        ("gemm", [B]),
        ("gemm stem", []),
        ("oldsolver", []),
        ("100%", [C]),
        ("_", []),
        ("./MIOpenDriver conv -n 1024 -c 16 -H 56 -W 56 -k 64 -y 1 -x 1 -p 0 -q 0 -u 1 -v 1 -F 4 -t 1", [B]),
    ],
)
def test_search(server, target, words, problems):
    gemm = result(B, 1) | {"solver": {"id": "102", "name": "GemmWrw"}}
    submit(server, target, 1, [result(A, 2, layer="Stem"), gemm, result(C, 1, layer="100%")])
    submit(server, target, 0, [result(A, 1, solver="oldsolver")])
    found = every_page(server, "search", "series", target=target, q=words, limit=1)
    assert [series["problem"] for series in found] == problems


def test_search_finds_a_problem_on_every_target(server, target):
    problem = f"bench:{target}"
    submit(server, target, 0, [result(problem, 1, layer="x")])
    submit(server, target + "-2", 0, [result(problem, 2)])
    found = server.get("search", problem=problem)["series"]
    assert [(x["target"], x.get("layer"), x["latest"]["time_ms"]) for x in found] == [
        (target, "x", 1),
        (target + "-2", None, 2),
    ]


def test_the_heat_map_has_the_detectors_baseline_and_rows_for_missing_layers(server, target):
    submit(server, target, 0, [result(D, 1), result(A, 1), result(B, 1), result(C, 1)])
    for night in range(1, 40):
        gated = result(A, 1) if night < 3 else result(A, 506, solver="102")
        submit(server, target, night, [gated, *([result(B, 1), result(C, 1)] if night < 39 else [])])
    query = {"target": target, "suite": "test", "last": 3, "baseline": "true", "missing": "true"}
    a, b, c = every_page(server, "heatmap", "rows", **query, limit=1)
    assert (a["time_ms"], a["baseline_ms"]) == ([506] * 3, pytest.approx([1] * 3))
    assert (b["problem"], c["problem"], c["status"]) == (B, C, ["ok", "ok", None])
    assert server.get("heatmap", **query, q="1×1 24→64 wgrad")["rows"] == [c]
    points = server.get("history", target=target, problem=A, baseline="true", last=3)["points"]
    assert [point["baseline_ms"] for point in points] == a["baseline_ms"]


def test_search_takes_labels_and_whole_numbers_and_the_solver_that_was_left(server, target):
    submit(server, target, 0, [result(A, 1), result(B, 1, solver="7"), result(C, 1, solver="7")])
    submit(server, target, 1, [result(A, 1, solver="102"), result(B, 1, solver="7"), result(C, 1, solver="7")])

    def found(words, **query):
        return [x["problem"] for x in every_page(server, "search", "series", target=target, q=words, limit=1, **query)]

    assert found("102") == found("110", former="true") == found("8→64") == [A]
    assert found("1x1 7") == [B, C]
    assert found("110") == found("3×3") == []
    assert server.get("search", target=target, q="102", former="true")["series"][0]["former_solver"] == {"id": "110"}


def test_runs_are_found_by_part_of_a_name_by_commit_and_by_verdict(server, target):
    def with_commit(night, commit, results, **fields):
        document = run(target, night, results, **fields)
        document["build"]["commit"] = commit
        return server.submit(document)["run"]

    good = [with_commit(night, f"abc{night}def", [result(A, 1)]) for night in range(3)]
    bad = with_commit(3, "", [result(A, 9, solver="102")], branch="users/Topic")

    def found(**query):
        return [x["id"] for x in every_page(server, "runs", "runs", target=target, limit=1, **query)]

    assert found(branch_part="topic") == found(verdict="fail") == found(build_part="T-3") == [bad]
    assert found(commit="ABC1") == found(commit="abc1def0123") == [good[1]]
    assert found(verdict="pass") == good[::-1]
    assert found(commit="def") == found(branch_part="%") == []


def test_a_branch_is_compared_with_its_base(server, target):
    nights = [submit(server, target, night, [result(A, 1)]) for night in range(3)]
    document = run(target, 4, [result(A, 1)], branch="topic")
    document["build"]["base"] = "night-1"
    assert server.get("compare", head=server.submit(document)["run"])["base"]["id"] == nights[1]


def test_the_night_has_each_suites_newest_build_and_a_partial_run_hides_nothing(server, target):
    submit(server, target, 0, [result(A, 1), result(B, 1)])
    submit(server, target, 1, [result(A, 1), {"problem": B, "status": "crashed"}])
    submit(server, target, 2, [result(A, 1.02)], partial=True)
    submit(server, target, 3, [result(A, 1)], branch="topic")
    submit(server, target, 0, [result(C, 2)], suite="shards", partial=True)
    submit(server, target, 0, [result(D, 3)], suite="shards", partial=True)
    shards, test = every_page(server, "night", "suites", target=target, limit=1)
    assert (shards["label"], shards["step_ms"], shards["change"], shards["faulty"]) == ("night-0", 5, None, False)
    assert (test["label"], test["complete"], test["standing"], test["faulty"]) == ("night-2", False, 1, True)
    assert test["change"] == pytest.approx(0.02)
