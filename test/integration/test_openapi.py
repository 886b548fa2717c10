"""openapi.json against the real server: nothing served is undocumented, and nothing documented is unserved."""

import json
import re

import jsonschema
import pytest

from support.openapi import Contract
from support.paths import ROOT
from support.postgres import sql
from support.runs import key, result, run
from support.server import Server

V1 = "/api/v1"
A, B, C, D, E = (key(f=f, c=c) for f, c in [(7, 3), (1, 8), (3, 8), (5, 8), (1, 16)])


@pytest.fixture(scope="module")
def guarded():
    with Server("--private-reads", auth=True) as server:
        server.token = server.create_token("admin")
        yield server


@pytest.fixture
def api(guarded):
    return Contract(guarded)


def test_the_served_document_is_the_committed_one_and_its_schemas_are_valid(api):
    assert api.document == json.loads((ROOT / "server/api/openapi.json").read_text())
    for schema in api.document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_the_routes_in_the_source_are_the_documented_ones(api):
    source = "".join(path.read_text() for path in (ROOT / "server").rglob("*.cpp"))
    added = re.findall(r'router\.add\(\s*Method::(\w+),\s*"([^"]+)"', source)
    assert len(added) == source.count("router.add(")
    routes = {({"del": "DELETE"}.get(method, method.upper()), path) for method, path in added}
    routes |= {("GET", path) for path in re.findall(r'router\.add_immediate\(\s*"([^"]+)",', source)}
    assert routes == set(api.operations)


def test_each_path_allows_the_documented_methods(api, guarded):
    for path in api.document["paths"]:
        reply = guarded.request("PUT", path.format(id=1))
        assert reply.status == 405, path
        allowed = set(reply.headers["Allow"].split(", ")) - {"HEAD"}
        assert allowed == {method for method, known in api.operations if known == path}, path


def test_each_operation_needs_the_documented_role(api, guarded, monkeypatch):
    monkeypatch.setattr(guarded, "token", None)
    for (method, path), operation in api.operations.items():
        reply = guarded.request(method, path.format(id=1))
        needed = [reply.json["detail"].split()[-1]] if reply.status == 401 else []
        assert needed == operation["security"][0].get("token", []), (method, path)


def test_each_operation_takes_the_documented_query_parameters(api, guarded):
    for (method, path), operation in api.operations.items():
        documented = set(api.query_parameters(operation))
        reply = guarded.request(method, path.format(id=10**6) + "?no_such_parameter=1")
        listed = re.search(r'which takes ([a-z_, ]+)"', reply.text) if reply.status == 400 else None
        if path.endswith("/incidents/{id}"):  # it has always ignored parameters that it does not know
            documented.discard("facts")
        if (method, path) == ("POST", f"{V1}/runs"):  # and so has this
            documented.discard("baseline")
        assert documented == (set(listed[1].split(", ")) - {"none"} if listed else set()), (method, path)


@pytest.mark.parametrize(
    "schema, enum",
    [("Status", "Status"), ("Verdict", "Verdict"), ("Kind", "FindingKind"), ("Cause", "Cause"),
     ("Confidence", "Confidence"), ("State", "FindingState")],
)
def test_enumerations_have_the_servers_names(api, schema, enum):
    headers = [path for folder in ("protocol", "server") for path in (ROOT / folder).rglob("*.h")]
    source = "".join(path.read_text() for path in headers)
    names = re.search(rf"names_of\({enum}\) {{\s*return std::array{{([^}}]+)}}", source)[1]
    assert api.document["components"]["schemas"][schema]["enum"] == re.findall(r'"(\w+)"', names)


def night(target, number, broken=False, **fields):
    """A run with every field of the run document, if it is broken."""
    rival = {"status": "ok", "solver": {"id": "7"}, "time_ms": [9.0]}
    results = [
        result(A, 5, layer="conv1", count=2, reproduce="convwatch-agent run " + A),
        result(B, 1, layer="conv2", check={"method": "full", "share": 1, "worst": 0.2}),
        result(C, 2, candidates=[rival], conditions={"throttled": "power"}),
        result(D, 3, device_id="card-0", shared_id="measurement-1"),
    ]
    kernel = {"name": "gemm", "launches": 2, "grid": [4, 1, 1], "block": [64, 1, 1], "registers": 96 + broken}
    results[0] |= {"kernels": [kernel | {"shared_bytes": 0, "scratch_bytes": 0}], "workspace_bytes": 512}
    if broken:
        results[0] |= {"time_ms": [2500.0], "solver": {"id": "102", "name": "Gemm", "config": "tile=2"}}
        diagnosis = {"bad_share": 0.5, "first_bad_index": 2**31, "boundary": "2^31 elements", "scale": 0.7}
        results[1] |= {
            "status": "wrong",
            "error": {"metric": "rel_l2", "value": None},
            "detail": "half is bad",
            "diagnosis": diagnosis | {"unwritten": 1, "guard_bytes": 4},
            "outputs": [{"name": "y", "error": None, "status": "wrong", "scale": 0.7}],
        }
        results[3] = {"problem": E, "status": "crashed"}
    document = run(target, number, results, environment={"library_version": f"3.{int(broken)}"}, **fields)
    document["build"] |= {"commit": f"c{number}", "repository": "https://git.example/library"}
    return document


def tour_runs(api):
    """Submits the nights that the other tours read, and gives the bad one's id."""
    for target in ("gpu-a", "gpu-b"):
        for number in range(6):
            api.call("POST", f"{V1}/runs", 201, night(target, number, broken=number == 5))
    branch = night("gpu-a", 4, broken=True, branch="topic", partial=True)
    branch["build"] |= {"label": "topic-1", "base": "night-3"}
    api.call("POST", f"{V1}/runs", 201, branch)
    api.call("POST", f"{V1}/runs", 200, branch)
    api.call("POST", f"{V1}/runs", 409, branch | {"suite": "other"})
    api.call("POST", f"{V1}/runs", 413, branch | {"environment": {str(i): "" for i in range(2000)}})
    api.call("POST", f"{V1}/runs", 400, {})
    api.call("GET", f"{V1}/findings", run=branch["id"])
    bad = api.call("GET", f"{V1}/runs", target="gpu-a", limit=1)["runs"][0]["id"]
    api.call("GET", f"{V1}/runs/{{id}}", id=bad, facts="true")
    api.call("GET", f"{V1}/runs/{{id}}", 404, id="none")
    api.call("PATCH", f"{V1}/runs/{{id}}", 404, {"excluded": True}, id="none")
    api.call("GET", f"{V1}/compare", head=bad, facts="true")
    api.call("GET", f"{V1}/compare", 404, head="none")
    api.call("GET", f"{V1}/problems", problem=A)
    many = [result(key(c=c), 1) for c in range(1, 203)]
    both = [api.call("POST", f"{V1}/runs", 201, run("gpu-many", number, many))["run"] for number in range(2)]
    api.call("GET", f"{V1}/compare", head=both[1], brief="true")
    return bad


def tour_rare_answers(api):
    for number, label, ms in [(0, "a", 1), (1, "b", 90), (2, "c", 9), (3, "a", 1)]:
        document = run("gpu-c", number, [result(A, ms)])
        document["build"]["label"] = label
        api.call("POST", f"{V1}/runs", 201, document)
    api.call("GET", f"{V1}/runs", target="gpu-c")
    sql(api.server.database_url, "UPDATE targets SET rules = 1, deferred_at = 'tomorrow' WHERE name = 'gpu-c'")
    api.call("GET", f"{V1}/targets")
    crashed = [{"problem": f"bench:{i}", "status": "crashed"} for i in range(10_003)]
    answer = api.server.submit(run("gpu-d", 0, crashed))
    assert (len(answer["findings"]), answer["findings_left_out"]) == (10_000, 3)
    receipt = api.document["components"]["schemas"]["Receipt"]
    api.check(answer | {"findings": answer["findings"][:1]}, receipt, "a cut answer")
    api.call("PATCH", f"{V1}/runs/{{id}}", 200, {"excluded": True}, id=answer["run"])


def tour_branches(api):
    api.call("POST", f"{V1}/runs", 201, run("gpu-e", 0, [result(A, 1)], branch="develop"))
    api.call("PATCH", f"{V1}/targets", 200, {"tracked_branches": ["develop"], "default_branch": None}, target="gpu-e")
    api.call("PATCH", f"{V1}/targets", 404, {"tracked_branches": []}, target="none")
    topic = run("gpu-e", 1, [result(A, 1)], branch="topic", base_branch="develop", base_ancestors=["0123abc"])
    api.call("POST", f"{V1}/runs", 201, topic, baseline="true")
    api.call("POST", f"{V1}/runs", 201, topic | {"id": "dated", "base_date": "2026-09-02T00:00:00Z"})
    api.call("GET", f"{V1}/runs", target="gpu-e")
    for number in (2, 3):
        kernels = [{"name": "gemm", "registers": 64 * number}]
        api.call("POST", f"{V1}/runs", 201, run("gpu-e", number, [result(A, 1, kernels=kernels)], branch="develop"))
    api.call("GET", f"{V1}/compare", target="gpu-e")


def tour_series(api):
    api.call("GET", f"{V1}/history", target="gpu-a", problem=A, baseline="true", facts="true")
    api.call("GET", f"{V1}/history", target="gpu-a", suite="test", limit=30)
    api.call("GET", f"{V1}/history", target="gpu-a", problem=A, format="csv")
    api.call("GET", f"{V1}/heatmap", target="gpu-a", suite="test", facts="true", baseline="true")
    api.call("GET", f"{V1}/search", q="conv", facts="true", former="true")
    api.call("GET", f"{V1}/night")
    api.call("GET", f"{V1}/builds", target="gpu-a")
    api.call("GET", f"{V1}/targets")
    api.call("GET", f"{V1}/overview")
    api.call("PATCH", f"{V1}/suites", 404, {"retired": True}, target="gpu-a", suite="none")


def tour_incidents(api, bad):
    one = f"{V1}/incidents/{{id}}"
    api.call("GET", f"{V1}/findings", facts="true")
    incidents = api.call("GET", f"{V1}/incidents", target="gpu-a")["incidents"]
    for incident in incidents:
        api.call("GET", one, id=incident["id"], facts="true")
    costliest = incidents[0]["id"]
    triage = {"state": "acknowledged", "note": "on it", "ticket": "https://tickets.example/1"}
    api.call("PATCH", one, 200, triage, id=costliest)
    api.call("PATCH", one, 412, triage, id=costliest, headers={"If-Match": '"old"'})
    api.call("GET", one, 404, id=10**6)
    api.call("PATCH", one, 404, triage, id=10**6)
    for excluded in (True, False):
        api.call("PATCH", f"{V1}/runs/{{id}}", 200, {"excluded": excluded}, id=bad)
        api.call("GET", one, id=costliest)
    for number in (6, 7, 8):
        api.call("POST", f"{V1}/runs", 201, night("gpu-a", number))
    api.call("GET", one, id=costliest)
    api.call("PATCH", one, 409, {"state": "accepted"}, id=costliest)
    api.call("PATCH", f"{V1}/suites", 200, {"retired": True}, target="gpu-a", suite="test")


def tour_control(api):
    paired = {"ratio": 3.0, "interval": [2.9, 3.1]}
    control = paired | {"base_ms": 1.0, "pairs": 8, "library": "/builds/good", "step": paired}
    for number in range(7):
        slow = result(A, 3, control=control)
        api.call("POST", f"{V1}/runs", 201, run("gpu-paired", number, [slow if number == 6 else result(A, 1)]))
    (incident,) = api.call("GET", f"{V1}/incidents", target="gpu-paired")["incidents"]
    api.call("GET", f"{V1}/incidents/{{id}}", id=incident["id"])


def tour_shards_and_twins(api):
    wrong = [result(A, 1, error=0.4, status="wrong")]
    for target in ("gpu-twin-1", "gpu-twin-2"):
        document = run(target, 0, wrong, partial=True, shard={"index": 0, "count": 2})
        api.call("POST", f"{V1}/runs", 201, document)
    api.call("GET", f"{V1}/runs/{{id}}", id=document["id"])
    api.call("GET", f"{V1}/builds", target=target)
    (incident,) = api.call("GET", f"{V1}/incidents", target=target)["incidents"]
    api.call("PATCH", f"{V1}/incidents/{{id}}", 200, {"note": "known", "twins": True}, id=incident["id"])
    api.call("GET", f"{V1}/runs", target=target)
    api.server.submit(run(target, 1, wrong, partial=True, shard={"index": 0, "count": 2}))
    api.call("GET", f"{V1}/compare", target=target, base="night-0", head="night-1")


def tour_deletion(api):
    doomed = api.server.submit(run("gpu-old", 0, [result(A, 1)]))["run"]
    api.call("PATCH", f"{V1}/targets", 409, {"name": "gpu-a"}, target="gpu-old")
    api.call("PATCH", f"{V1}/targets", 200, {"name": "gpu-new", "forward": True}, target="gpu-old")
    api.call("POST", f"{V1}/runs", 201, run("gpu-old", 1, [result(A, 1)]))
    for status in (204, 404):
        api.call("DELETE", f"{V1}/runs/{{id}}", status, id=doomed)
        api.call("DELETE", f"{V1}/targets", status, target="gpu-new")
    api.call("GET", f"{V1}/deletions")


def tour_administration(api, monkeypatch):
    override = {"target": "gpu-*", "layer": "conv*", "min_change": 0.1, "sigmas": 5, "accuracy_factor": 50}
    token = {"name": "ci", "roles": ["submit"], "targets": ["gpu-*"]}
    for name, body in (("thresholds", override), ("tokens", token)):
        made = api.call("POST", f"{V1}/{name}", 201, body)
        api.call("GET", f"{V1}/{name}")
        api.call("DELETE", f"{V1}/{name}/{{id}}", 204, id=made["id"])
        api.call("DELETE", f"{V1}/{name}/{{id}}", 404, id=10**6)
    for path in (f"{V1}/whoami", f"{V1}/openapi.json", "/healthz", "/readyz", "/metrics"):
        api.call("GET", path)
    monkeypatch.setattr(api.server, "token", made["token"])
    api.call("GET", f"{V1}/whoami", 401)


def test_answers_have_the_documented_fields_and_every_documented_field_occurs(api, monkeypatch):
    bad = tour_runs(api)
    tour_rare_answers(api)
    tour_branches(api)
    tour_series(api)
    tour_incidents(api, bad)
    tour_shards_and_twins(api)
    tour_control(api)
    tour_deletion(api)
    tour_administration(api, monkeypatch)
    assert api.unseen_fields() == []
    # The tests of a lost database have that one.
    assert api.unseen_answers() == [("GET", "/readyz", "503")]
