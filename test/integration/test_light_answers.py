"""What keeps the pages of a large run small: facts by key, and a brief comparison."""

from urllib.parse import urlencode

from support.runs import key, result, run


def facts(server, *keys):
    reply = server.request("GET", "/api/v1/problems?" + urlencode({"problem": keys}, doseq=True))
    assert reply.status == 200, reply.text
    return reply.json["problems"]


def test_facts_by_key_are_those_that_a_run_gives(server, target):
    keys = [key(c=1), key(c=2), "attention-fwd-fp16-h8"]
    answer = server.submit(run(target, 0, [result(problem, 1) for problem in keys]))
    assert facts(server, *keys, keys[0]) == server.get(f"runs/{answer['run']}", facts="true")["problems"]


def test_a_name_keeps_its_signs(server):
    assert facts(server) == {}
    assert facts(server, "bench:a&b=c é")["bench:a&b=c é"]["label"] == "a&b=c é"


def test_a_malformed_key_is_refused_by_name(server):
    reply = server.request("GET", "/api/v1/problems?problem=conv-fwd-broken")
    assert reply.status == 400 and "conv-fwd-broken" in reply.json["detail"]


def test_a_brief_comparison_shortens_only_layers_that_changed_nothing_but_their_time(server, target):
    before = [result(key(c=c), 1) for c in range(1, 305)]
    after = [result(key(c=c), 1 + c / 10_000) for c in range(1, 304)] + [result(key(c=999), 1)]
    after[0]["solver"] = {"id": "other"}
    after[1]["solver"] |= {"config": "retuned"}
    before[2]["kernels"], after[2]["kernels"] = [{"name": "old"}], [{"name": "new"}]
    head = [server.submit(run(target, night, results))["run"] for night, results in enumerate([before, after])][1]

    full = server.get("compare", head=head)
    first = server.get("compare", head=head, brief="true", limit=250)
    second = server.get("compare", head=head, brief="true", cursor=first["next"])
    assert "steady" not in full
    assert first["layers"] + second["layers"] == full["layers"][:200] + full["layers"][300:]
    assert {layer["problem"] for layer in second["layers"]} == {key(c=c) for c in (1, 2, 3, 304, 999)}
    steady = [{"problem": layer["problem"], "ratio": layer["ratio"]} for layer in full["layers"][200:300]]
    assert first["steady"] + second["steady"] == steady
