"""A target takes a new name, and all that hung on the old one goes along."""

from urllib.parse import urlencode

from support.agent import agent, saved
from support.nights import Nights
from support.runs import key, result
from support.server import Server

A, B = key(c=8), key(c=16)


def rename(server, old, expect=200, token=None, **body):
    reply = server.request("PATCH", "/api/v1/targets?" + urlencode({"target": old}), body, token=token)
    assert reply.status == expect, reply.text
    return reply.json


def names(server, prefix):
    return [each["name"] for each in server.get("targets")["targets"] if each["name"].startswith(prefix)]


def test_history_incidents_and_branches_follow_the_name(server, nights):
    old, new = nights.target, nights.target + ' "neu" ü'
    nights.steady(6, [result(A, 1), result(B, 1)])
    branch = nights.send(6, [result(A, 1), result(B, 9)], branch="topic")
    nights.send(7, [result(A, 9), result(B, 1)])
    before = nights.incident()

    answer = rename(server, old, name=new)
    assert (answer["name"], answer["former_names"]) == (new, [old]) and names(server, old) == [new]
    renamed = Nights(server, new)
    assert renamed.incident() == before | {"target": new}
    assert len(server.get("history", target=new, problem=A)["points"]) == 7
    assert nights.run(branch)["target"] == new
    assert [finding["target"] for finding in server.get("findings", run=branch["run"])["findings"]] == [new]
    assert renamed.send(8, [result(A, 9), result(B, 1)])["standing"] == 1


def test_an_agent_that_still_uses_the_old_name_is_judged_and_told(server, nights, tmp_path):
    nights.steady(6, [result(A, 1)])
    for old, new in ((nights.target, nights.target + "-2"), (nights.target + "-2", nights.target + "-3")):
        rename(server, old, name=new)
    answer = nights.send(6, [result(A, 9)])
    assert answer["verdict"] == "fail" and any(new in warning for warning in answer["warnings"])
    assert names(server, nights.target) == [new]
    still = saved(tmp_path, nights.document(7, [result(A, 9)]))
    agent("submit", still, "--server", server.url, "--fail-on", "open", expect=1)


def test_every_reading_route_answers_under_the_old_name_as_under_the_new(server, nights):
    old, new = nights.target, nights.target + "-2"
    nights.steady(6, [result(A, 1)])
    nights.send(6, [result(A, 9)])
    rename(server, old, name=new)
    suite = nights.document(0, [])["suite"]
    needs = {"history": {"problem": A}, "heatmap": {"suite": suite}, "compare": {"suite": suite}}
    needs["search"] = {"q": "conv"}
    paths = server.get("openapi.json")["paths"]
    parameters = {path: str(methods.get("get", {}).get("parameters")) for path, methods in paths.items()}
    routes = [path.rsplit("/", 1)[1] for path in paths if "target" in parameters[path]]
    assert len(routes) >= 10
    for route in set(routes) - {"deletions"}:  # a log, of the names of its time
        under_old, under_new = (server.get(route, target=name, **needs.get(route, {})) for name in (old, new))
        assert under_old == under_new != server.request("GET", f"/api/v1/{route}?target=none").json, route
    sides = {"base_build": "night-5", "head_build": "night-6"}
    compared = server.get("compare", base_target=old, head_target=old, **sides)
    assert compared == server.get("compare", target=new, **sides)
    assert f"{new} (since" in agent("report", "--server", server.url, "--since", "2026-09-01", "--target", old).stdout


def test_a_change_under_the_old_name_is_refused_with_the_new_one(server, nights):
    old, new = nights.target, nights.target + "-2"
    nights.steady(1, [result(A, 1)])
    rename(server, old, name=new)
    suite = nights.document(0, [])["suite"]
    for method, path, body in [
        ("DELETE", f"targets?target={old}", None),
        ("PATCH", f"targets?target={old}", {"name": "other"}),
        ("PATCH", f"suites?target={old}&suite={suite}", {"retired": True}),
    ]:
        reply = server.request(method, f"/api/v1/{path}", body)
        assert reply.status == 404 and "renamed to" in reply.json["detail"] and "-2" in reply.json["detail"]
    assert names(server, old) == [new]


def test_the_same_document_is_known_under_each_name_that_its_target_has_had(server, nights):
    document = nights.document(0, [result(A, 1)])
    server.submit(document)
    rename(server, nights.target, name=nights.target + "-2", forward=False)
    for suffix, status in (("", 200), ("-2", 200), ("-3", 409)):
        assert server.request("POST", "/api/v1/runs", document | {"target": nights.target + suffix}).status == status
    assert names(server, nights.target) == [nights.target + "-2"]


def test_an_old_name_is_free_once_it_does_not_forward(server, nights):
    old, other = nights.target, Nights(server, nights.target + "-other")
    nights.steady(6, [result(A, 1)])
    other.steady(1, [result(A, 1)])
    rename(server, old, name=old + "-archive")
    assert "forward" in rename(server, other.target, 409, name=old)["detail"]
    assert rename(server, old + "-archive", name=old)["former_names"] == [old + "-archive"]
    rename(server, old, name=old + "-archive")
    assert "former_names" not in rename(server, old + "-archive", forward=False)
    assert nights.send(6, [result(A, 9)])["baseline"]["build"] is None
    assert names(server, old) == [old, old + "-archive", other.target]


def test_a_refused_request_changes_nothing(server, nights):
    nights.steady(1, [result(A, 1)])
    Nights(server, nights.target + "-taken").steady(1, [result(A, 1)])
    rename(server, nights.target, 409, name=nights.target + "-taken", tracked_branches=["develop"])
    rename(server, nights.target, 400, name=nights.target + "-new", default_branch="untracked")
    rename(server, nights.target + "-none", 404, name="x")
    for bad in ("", "  ", None, 7, "mi*", "x" * 513, "two\nlines"):
        assert rename(server, nights.target, 400, name=bad)["detail"].startswith("name")
    same = rename(server, nights.target, name=nights.target)
    assert (same["name"], same["tracked_branches"]) == (nights.target, []) and "former_names" not in same


def test_thresholds_keep_their_effect_and_their_order(server, nights):
    old, new = nights.target, "renamed-" + nights.target
    for glob, layer, change in ((old, A, 20), (old + "*", B, 0.05), ("*" + old, B, 20)):
        override = {"target": glob, "layer": layer, "min_change": change}
        assert server.request("POST", "/api/v1/thresholds", override).status == 201
    nights.steady(6, [result(A, 1), result(B, 1)])
    rename(server, old, name=new)
    assert Nights(server, new).send(6, [result(A, 9), result(B, 9)])["findings"] == []
    globs = [entry["target"] for entry in server.get("thresholds", limit=10_000)["thresholds"]]
    assert new in globs and old not in globs


def test_a_threshold_that_is_set_under_the_old_name_applies(server, nights):
    nights.steady(6, [result(A, 1)])
    rename(server, nights.target, name=nights.target + "-2")
    reply = server.request("POST", "/api/v1/thresholds", {"target": nights.target, "min_change": 20})
    assert reply.json["target"] == nights.target + "-2" and nights.send(6, [result(A, 9)])["findings"] == []


def test_a_threshold_of_the_new_name_applies_to_the_past(server, nights):
    nights.steady(6, [result(A, 1)])
    nights.send(6, [result(A, 9)])
    renamed = Nights(server, "lax-" + nights.target)
    server.request("POST", "/api/v1/thresholds", {"target": renamed.target, "min_change": 20})
    rename(server, nights.target, name=renamed.target)
    renamed.wait_for_reanalysis()
    assert renamed.listed("incidents") == []


def test_tokens_and_other_servers_follow(database):
    with Server(database=database, auth=True) as first, Server(database=database, auth=True) as second:
        admin = first.create_token("admin")
        second.token = first.create_token("submit", "old*")
        nights = Nights(second, "old")
        nights.steady(6, [result(A, 1)])
        rename(first, "old", 403, token=first.create_token("triage"), name="new")
        limited = first.create_token("admin", "old")
        assert rename(first, "old", 403, token=limited, name="new")["detail"].startswith("name:")
        rename(first, "old", token=admin, name="new")

        assert nights.send(6, [result(A, 9)])["verdict"] == "fail"
        assert Nights(second, "new").send(7, [result(A, 9)])["standing"] == 1
        for glob, status in (("new", 201), ("old", 403)):  # made since, they go by where the run ends up
            document = nights.document(8, [result(A, 9)])
            reply = second.request("POST", "/api/v1/runs", document, token=first.create_token("submit", glob))
            assert reply.status == status
