"""One event, one message; and the incidents of one event are linked, and ruled on together."""

import time

import pytest

from support.nights import Nights
from support.postgres import sql
from support.receiver import Receiver
from support.runs import key, result
from support.server import Server, wait_for

TARGETS = ["mi250", "mi300", "mi325", "mi355"]


def layers(channels=(1, 2, 3, 4), slow=(), ms=50, solvers=("110", "102")):
    return [result(key(c=c), ms if c in slow else 1, solvers[c in slow]) for c in channels]


class Team:
    """Its messages wait until the test lets the clock move on."""

    def __init__(self, server, receiver):
        self.server, self.receiver, self.seen = server, receiver, 0

    def night(self, number, results, targets=TARGETS, **fields):
        for target in targets:
            Nights(self.server, target).send(number, results, **fields)

    def sql(self, statement):
        return sql(self.server.database_url, statement)

    def pass_time(self, interval):
        self.sql(f"""UPDATE runs SET received = received - interval '{interval}';
                     UPDATE notifications SET created_at = created_at - interval '{interval}' WHERE message IS NULL""")

    def news(self, interval="1 minute"):
        """The messages since the last call, once nothing is left to send."""
        self.pass_time(interval)
        wait_for(lambda: self.sql("SELECT FROM outbox") == [])
        fresh, self.seen = self.receiver.messages[self.seen:], len(self.receiver.messages)
        return fresh

    def is_held(self, interval="1 minute"):
        self.pass_time(interval)
        time.sleep(2.5)
        return len(self.receiver.messages) == self.seen and self.sql("SELECT FROM outbox") != []


@pytest.fixture
def team(database):
    flags = ["--message-wait", 7200, "--check-interval", 1]
    with Receiver() as receiver, Server("--webhook", receiver.url, *flags, database=database) as server:
        yield Team(server, receiver)


def targets_of(message):
    return sorted(each["target"] for each in message.get("incidents", [message]))


def test_a_gate_on_four_targets_is_one_message_and_so_is_each_step_of_its_fix(team):
    for night, slow in enumerate([(), (), (1, 2, 3)]):
        team.night(night, layers((1,), slow), suite="first")
        team.night(night, layers((2, 3, 4), slow), suite="second")
    team.server.kill()
    team.server.start()
    (opened,) = team.news()
    assert (opened["event"], targets_of(opened)) == ("incident.opened", TARGETS)
    assert opened["summary"].startswith("3 wgrad layers left solver 110")
    assert opened["summary"].endswith("The same on 3 more targets (mi300, mi325 and mi355).")

    for night in (3, 4):
        team.night(night, layers((2, 3, 4), slow=(2,)), suite="second")
    (improved,) = team.news()
    assert (improved["event"], targets_of(improved)) == ("incident.improved", TARGETS)
    assert "1 more has recovered" in improved["summary"]
    team.night(5, layers((2, 3, 4), slow=(2,)), suite="second")
    assert team.news() == []

    team.night(6, layers((1,)), TARGETS[:3], suite="first")
    team.night(6, layers((2, 3, 4)), TARGETS[:3], suite="second")
    (fixed,) = team.news()
    assert (fixed["event"], fixed["incident"]) == ("incident.fixed", opened["incident"])
    assert targets_of(fixed) == TARGETS[:3] and fixed["summary"].endswith("Still open on 1 more target (mi355).")


def test_a_layer_that_gets_most_of_its_time_back_is_a_partial_fix(team):
    events = []
    for night, ms in enumerate([1, 1, 50, 48, 5, 5]):
        team.night(night, layers(slow=[1] * (ms > 1), ms=ms), ["gpu"])
        events.append([message["event"] for message in team.news()])
    assert events == [[], [], ["incident.opened"], [], ["incident.improved"], []]


def test_a_message_waits_for_the_targets_that_usually_come_but_not_for_ever(team):
    for night in range(3):
        team.night(night, layers())
        team.pass_time("1 day")
    team.night(3, layers(slow=[1]), TARGETS[:1])
    assert team.is_held("40 minutes")
    team.night(3, layers(slow=[1]), TARGETS[1:3])
    assert team.is_held("40 minutes")
    (message,) = team.news("41 minutes")
    assert targets_of(message) == TARGETS[:3]

    team.night(3, layers(slow=[1]), TARGETS[3:])
    (straggler,) = team.news("6 minutes")
    assert straggler["summary"].endswith("Also open on 3 more targets (mi250, mi300 and mi325).")


def test_a_dead_node_is_one_message_however_long_its_night_took(team):
    for night in range(3):
        for suite in range(12):
            team.night(night, layers((1,)), ["gpu"], suite=f"model-{suite:02}")
    team.sql("""UPDATE runs SET received = now() - interval '37 hours' + (suite - 1) * interval '30 minutes'
                                           - ((SELECT max(build_date) FROM runs) - build_date)""")
    wait_for(lambda: team.server.get("incidents")["incidents"])
    (message,) = team.news()
    assert len(message["incidents"]) == 12 and "The same for 11 more suites" in message["summary"]
    Nights(team.server, "gpu").patch(f"incidents/{message['incident']}", {"state": "accepted", "twins": True})
    assert {incident["state"] for incident in team.server.get("incidents")["incidents"]} == {"accepted"}


@pytest.mark.parametrize("bad", [result(key(), 50, "102"), result(key(), 1, "102", 0.4, status="wrong")])
def test_suites_that_split_by_solver_send_nothing_after_the_first_night(team, bad):
    good = result(key(), 1)
    for night in range(5):
        team.night(night, [good], ["gpu"], suite="fast")
        if night == 4 and team.sql("SELECT FROM outbox"):
            assert team.is_held("5 hours")
        team.night(night, [bad if night >= 2 else good], ["gpu"], suite="slow")
        assert [message["event"] for message in team.news()] == ["incident.opened"] * (night == 2)
    for night in (5, 6):
        for suite in ("fast", "slow"):
            team.night(night, [good], ["gpu"], suite=suite)
    assert [message["event"] for message in team.news()] == ["incident.fixed"]


def test_what_is_withdrawn_before_it_is_told_wakes_nobody(team):
    nights = Nights(team.server, "gpu")
    nights.steady(2, layers())
    bad = nights.send(2, layers(slow=[1]))
    nights.exclude(bad)
    assert team.news() == []
    nights.exclude(bad, False)
    assert [message["event"] for message in team.news()] == ["incident.opened"]


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("reach", [1.01, 3], ids=["cleared", "in doubt"])
def test_an_alarm_that_a_control_takes_back_is_not_sent_or_else_withdrawn(team, told, reach):
    nights = Nights(team.server, "gpu")
    nights.steady(6, [result(key(), 1)])
    assert nights.send(6, [result(key(), 3)])["verdict"] == "fail"
    if told:
        assert [message["event"] for message in team.news()] == ["incident.opened"]
    control = {"ratio": 1, "interval": [1 / reach, reach], "base_ms": 3}
    nights.send(6, [result(key(), 3, control=control)], minutes=1, partial=True)
    withdrawals = [(message["event"], message["summary"].split(",")[0]) for message in team.news()]
    assert withdrawals == [("incident.fixed", "Withdrawn")] * told

    nights.send(7, [result(key(), 3)])
    assert [message["event"] for message in team.news()] == ["incident.opened"]


def test_two_servers_send_an_event_once(team, database):
    with Server("--webhook", team.receiver.url, "--message-wait", 7200, database=database) as other:
        for night, slow in enumerate([(), (), (1,)]):
            team.night(night, layers(slow=slow), TARGETS[:2])
            Team(other, team.receiver).night(night, layers(slow=slow), TARGETS[2:])
        assert [targets_of(message) for message in team.news()] == [TARGETS]


def test_only_incidents_of_one_cause_are_twins(team):
    plans = {
        "gate": {2: layers(slow=[1, 2])},
        "other-fallback": {2: layers(slow=[2], solvers=("110", "101"))},
        "was-away": {5: layers(slow=[1])},
        "other-layer": {2: layers(slow=[3])},
        "same-solver": {2: layers(slow=[1], solvers=("110", "110"))},
        "later": {3: layers(), 4: layers(), 5: layers(), 6: layers(), 7: layers(slow=[2])},
    }
    for target, plan in plans.items():
        for night, results in ({0: layers(), 1: layers()} | plan).items():
            team.night(night, results, [target])
    incidents = team.server.get("incidents")["incidents"]
    assert {each["target"]: [twin["target"] for twin in each["twins"]] for each in incidents} == {
        "gate": ["other-fallback", "was-away"],
        "other-fallback": ["gate"],
        "was-away": ["gate"],
        "other-layer": [],
        "same-solver": [],
        "later": [],
    }
    assert len(team.news()) == 4


@pytest.mark.parametrize("private", [False, True])
def test_a_ruling_on_twins_keeps_to_the_token_and_to_what_was_seen(database, private):
    with Server(*["--private-reads"] * private, auth=True, database=database) as server:
        admin, limited = server.create_token("admin"), server.create_token("triage", "mi3*")
        server.token = admin

        def hit(targets):
            for night, slow in enumerate([(), (), (1,)]):
                Team(server, None).night(night, layers(slow=slow), targets)

        def states():
            incidents = server.get("incidents")["incidents"]
            return [each["state"] for each in sorted(incidents, key=lambda each: each["target"])]

        def rule(body, etag):
            return server.request("PATCH", path, body, {"If-Match": etag}, token=limited)

        hit(TARGETS[:3])
        path = f"/api/v1/incidents/{Nights(server, 'mi300').incident()['id']}"
        seen = server.request("GET", path, token=limited)
        assert [twin["target"] for twin in seen.json["twins"]] == ["mi250", "mi325"][private:]
        hit(TARGETS[3:])
        assert rule({"state": "accepted", "twins": True}, seen.headers["ETag"]).status == 412
        assert rule({"state": "accepted", "twins": "yes"}, "*").status == 400
        assert states() == ["open"] * 4

        alone = rule({"state": "acknowledged"}, seen.headers["ETag"])
        assert states() == ["open", "acknowledged", "open", "open"]
        assert rule({"state": "accepted", "note": "known", "twins": True}, alone.headers["ETag"]).status == 200
        assert states() == ["open", "accepted", "accepted", "accepted"]
        assert Nights(server, "mi355").incident()["note"] == "known"
