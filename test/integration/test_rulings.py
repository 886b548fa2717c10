"""A ruling covers what the person saw: anything new or clearly worse opens again."""

import pytest

from support.nights import Nights
from support.receiver import Receiver
from support.runs import key, result
from support.server import Server, wait_for

A, B = key(c=8), key(c=16)


def wrong(error, solver="110"):
    return [result(A, 1, solver, error, status="wrong")]


def test_an_accepted_unsupported_does_not_hide_a_crash(nights):
    nights.steady(2, [result(A, 1)])
    nights.send(2, [{"problem": A, "status": "unsupported"}])
    nights.rule("accepted")
    assert nights.send(3, [{"problem": A, "status": "unsupported"}])["verdict"] == "pass"
    assert nights.send(4, [{"problem": A, "status": "crashed"}])["verdict"] == "fail"
    assert "crashed in build night-4" in nights.incident(state="open")["summary"]


@pytest.mark.parametrize("state", ["false_alarm", "accepted", "acknowledged"])
@pytest.mark.parametrize("later", [wrong(None, "156"), wrong(None), wrong(0.002, "156"), wrong(0.5)])
def test_a_ruling_on_a_small_error_hides_no_other(nights, state, later):
    nights.send(0, wrong(0.002))
    ruled = nights.rule(state)
    assert nights.send(1, wrong(0.0025))["verdict"] == "pass"
    assert nights.incident()["state"] == state
    answer = nights.send(2, later)
    assert (answer["verdict"], answer["standing"], [f["state"] for f in answer["findings"]]) == ("fail", 1, ["open"])
    shown = nights.server.get(f"incidents/{ruled['id']}")
    assert (shown["state"], shown["log"][-1]["by"], shown["log"][-1]["state"]) == ("open", "convwatch", "open")

    nights.exclude(answer)
    assert nights.incident()["state"] == state


def test_a_fault_that_comes_and_goes_stays_open_until_it_is_ruled_on_again(nights):
    nights.send(0, wrong(0.002))
    nights.rule("false_alarm")
    nights.send(1, wrong(None))
    nights.send(2, wrong(0.002))
    nights.rule("false_alarm", nights.incident(state="open"))
    assert nights.send(3, wrong(0.002))["verdict"] == "pass"
    assert nights.send(4, wrong(None))["verdict"] == "fail"


@pytest.mark.parametrize("problem", [A, B])
def test_accepting_a_small_change_does_not_swallow_what_another_suite_brings(nights, problem):
    for night in range(3):
        nights.send(night, [result(A, 1)], suite="first")
        nights.send(night, [result(problem, 1)], minutes=60, suite="second")
    first = nights.send(3, [result(A, 1.3, "101")], suite="first")
    nights.rule("accepted")
    assert nights.send(3, [result(A, 1.3, "101")], minutes=30, suite="first")["verdict"] == "pass"
    assert nights.run(first)["verdict"] == "fail"
    assert nights.send(3, [result(problem, 504, "102")], minutes=60, suite="second")["verdict"] == "fail"
    incident = nights.incident(state="open")
    assert ("504x slower" in incident["summary"], incident["cost_ms"]) == (True, pytest.approx(503))


def test_a_suspicion_that_was_called_a_false_alarm_opens_when_it_is_proved(nights):
    nights.steady(10, [result(A, 1)])
    assert nights.send(10, [result(A, 1.12)])["verdict"] == "suspect"
    nights.rule("false_alarm")
    assert nights.send(11, [result(A, 1.12)])["verdict"] == "fail"


def test_what_was_accepted_after_a_partial_fix_is_the_present_level(nights):
    for night, ms in enumerate([1, 1, 500, 2]):
        nights.send(night, [result(A, ms)])
    assert nights.rule("accepted")["cost_ms"] == pytest.approx(1)
    assert [nights.send(night, [result(A, ms)])["verdict"] for night, ms in [(4, 2), (5, 400)]] == ["pass", "fail"]


def test_a_ruling_on_a_stale_view_is_refused(server, nights):
    nights.steady(2, [result(A, 1), result(B, 1)])
    nights.send(2, [result(A, 9)], partial=True)
    path = f"incidents/{nights.incident()['id']}"

    def view():
        return {"If-Match": server.request("GET", f"/api/v1/{path}").headers["ETag"]}

    seen = view()
    nights.send(2, [result(B, 90)], minutes=5, partial=True)
    assert "has changed" in nights.patch(path, {"state": "accepted"}, 412, seen)["detail"]
    seen = view()
    nights.patch(path, {"state": "acknowledged"}, 200, seen)
    nights.patch(path, {"state": "false_alarm"}, 412, seen)
    assert nights.incident()["state"] == "acknowledged"


def test_an_incident_that_opens_again_is_announced_again(database):
    with Receiver() as receiver, Server("--webhook", receiver.url, database=database) as server:
        nights = Nights(server, "gpu")
        nights.send(0, wrong(0.002))
        nights.rule("false_alarm")
        nights.send(1, wrong(None, "156"))
        wait_for(lambda: len(receiver.messages) == 2)
        assert [message["event"] for message in receiver.messages] == ["incident.opened"] * 2
        assert "NaN" in receiver.messages[1]["summary"]
