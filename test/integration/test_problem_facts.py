"""GET /problems, by which the dashboard learns the facts of only the rows that it shows."""

from urllib.parse import urlencode

from support.runs import key, result, run


def facts(server, *keys):
    reply = server.request("GET", "/api/v1/problems?" + urlencode({"problem": keys}, doseq=True))
    assert reply.status == 200, reply.text
    return reply.json["problems"]


def test_they_are_those_that_a_run_gives(server, target):
    keys = [key(c=1), key(c=2), "attention-fwd-fp16-h8"]
    answer = server.submit(run(target, 0, [result(problem, 1) for problem in keys]))
    assert facts(server, *keys, keys[0]) == server.get(f"runs/{answer['run']}", facts="true")["problems"]


def test_a_name_keeps_its_signs(server):
    assert facts(server) == {}
    assert facts(server, "bench:a&b=c é")["bench:a&b=c é"]["label"] == "a&b=c é"


def test_a_malformed_key_is_refused_by_name(server):
    reply = server.request("GET", "/api/v1/problems?problem=conv-fwd-broken")
    assert reply.status == 400 and "conv-fwd-broken" in reply.json["detail"]
