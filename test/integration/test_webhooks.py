"""One message when an incident opens and one when it is fixed, however the receiver behaves."""

import json
import ssl

import pytest

from support.certificates import self_signed
from support.fleet import nightly
from support.postgres import sql
from support.receiver import Receiver
from support.runs import key, result, run
from support.server import Server, server_command, wait_for


def submit_nights(server, pattern, target="t", first=0):
    """A night for each letter: g for good, s for slow."""
    for night, letter in enumerate(pattern, first):
        server.submit(nightly(target, night, slow=letter == "s", results=3))


def wait_until_sent(server):
    wait_for(lambda: sql(server.database_url, "SELECT FROM outbox") == [])


def outcomes(server):
    return [event["outcome"] for event in server.events("webhook")]


def test_an_incident_is_announced_once_when_it_opens_and_once_when_it_is_fixed(database):
    with Receiver() as plain, Receiver() as slack:
        flags = ["--webhook", plain.url, "--public-url", "https://cw.example/"]
        with Server(*flags, database=database, env={"CONVWATCH_SLACK_WEBHOOK": slack.url}) as server:
            submit_nights(server, "ggs")
            (incident,) = server.get("incidents")["incidents"]
            number, summary = incident["id"], incident["summary"]
            submit_nights(server, "ss", first=3)
            for state in ("acknowledged", "open"):
                assert server.request("PATCH", f"/api/v1/incidents/{number}", {"state": state}).status == 200
            wait_until_sent(server)
            assert plain.events == [("incident.opened", number)]

            submit_nights(server, "ggg", first=5)
            wait_until_sent(server)
            wait_for(lambda: outcomes(server) == ["delivered"] * 4)
            assert server.metrics()['convwatch_webhook_deliveries_total{outcome="delivered"}'] == 4
            assert Receiver.SECRET_PATH not in server.log.read_text()

    assert plain.events == [("incident.opened", number), ("incident.fixed", number)]
    opened, fixed = plain.messages
    link = f"https://cw.example/incidents/{number}"
    assert set(opened) == {"format", "id", "event", "time", "incident", "target", "summary", "url"}
    assert (opened["format"], opened["target"], opened["summary"], opened["url"]) == (1, "t", summary, link)
    assert opened["id"] != fixed["id"]
    assert {(one.path, one.content_type) for one in plain.attempts + slack.attempts} == {
        (Receiver.SECRET_PATH, "application/json")
    }
    opened, fixed = (message["text"] for message in slack.messages)
    assert opened.startswith(f":red_circle: <{link}|Incident {number}> opened on t: {summary[:10]}")
    assert fixed.startswith(f":white_check_mark: <{link}|Incident {number}> is fixed on t: ")


def test_branches_speedups_and_suspicions_wake_nobody(database):
    with Receiver() as receiver, Server("--webhook", receiver.url, database=database) as server:
        for night in range(10):
            wobble = 1 + 0.01 * (night % 3 - 1)
            server.submit(run("t", night, [result(key(c=1), wobble), result(key(c=2), wobble)]))
        assert server.submit(run("t", 10, [result(key(c=1), 50)], branch="pr"))["verdict"] == "fail"
        spike = server.submit(run("t", 10, [result(key(c=1), 1.1), result(key(c=2), 0.2)]))
        assert spike["verdict"] == "suspect"
        for night in (11, 12):
            server.submit(run("t", night, [result(key(c=1), 1), result(key(c=2), 0.2)]))
        wait_until_sent(server)
        assert receiver.attempts == []


def test_retries_back_off_keep_the_order_and_follow_no_redirect(database):
    with Receiver() as elsewhere:
        script = [(307, {"Location": elsewhere.url}), (429, {"Retry-After": "3"})]
        with Receiver(*script) as receiver, Server("--webhook", receiver.url, database=database) as server:
            submit_nights(server, "ggsggg")
            wait_until_sent(server)
            wait_for(lambda: outcomes(server) == ["failed", "failed", "delivered", "delivered"])
    first, second, third, last = receiver.attempts
    assert first.message == second.message == third.message
    assert (third.message["event"], last.message["event"]) == ("incident.opened", "incident.fixed")
    assert second.time - first.time >= 1 and third.time - second.time >= 3
    assert elsewhere.attempts == []


def test_a_message_outlives_a_killed_server_and_an_absent_receiver(database):
    receiver = Receiver()
    with Server("--webhook", receiver.url, database=database) as server:
        submit_nights(server, "ggs")
        wait_for(lambda: "failed" in outcomes(server))
        assert server.metrics()["convwatch_webhook_pending"] == 1
        server.kill()
        with receiver:
            server.start()
            wait_until_sent(server)
    assert [event for event, _ in receiver.events] == ["incident.opened"]


def test_a_hanging_receiver_delays_neither_runs_nor_other_webhooks(database):
    with Receiver() as hanging, Receiver() as quick:
        hanging.may_answer.clear()
        with Server(database=database, env={"CONVWATCH_WEBHOOK": f"{hanging.url} {quick.url}"}) as server:
            submit_nights(server, "ggs")
            wait_for(lambda: hanging.attempts)
            submit_nights(server, "ggg", first=3)
            wait_for(lambda: len(quick.messages) == 2)
            assert {event for event, _ in hanging.events} == {"incident.opened"}
            hanging.may_answer.set()


def test_an_untrusted_https_receiver_gets_nothing_and_is_given_up_after_three_days(database, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*self_signed(tmp_path))
    with Receiver(tls=tls) as receiver, Server("--webhook", receiver.url, database=database) as server:
        submit_nights(server, "ggs")
        assert "certificate" in wait_for(lambda: server.events("webhook"))[0]["error"]
        sql(database, "UPDATE notifications SET created_at = now() - interval '73 hours'")
        wait_for(lambda: "abandoned" in outcomes(server))
        assert server.metrics()["convwatch_webhook_pending"] == 0
    assert receiver.attempts == []


def test_users_text_names_no_webhook_and_calls_no_channel(database):
    with Receiver() as slack, Receiver() as other:
        with Server("--slack-webhook", slack.url, database=database) as server:
            for night in range(3):
                document = nightly("<!channel> & co", night, results=1)
                document["build"]["repository"] = other.url
                server.submit(document | {"webhook": other.url, "environment": {"webhook": other.url}})
            incident = server.get("incidents")["incidents"][0]["id"]
            assert server.request("PATCH", f"/api/v1/incidents/{incident}", {"ticket": other.url}).status == 200
            assert server.request("POST", "/api/v1/webhooks", {"url": other.url}).status == 404
            wait_until_sent(server)
            assert slack.url not in json.dumps(sql(database, "SELECT id FROM webhooks"))
    (message,) = slack.messages
    assert "opened on &lt;!channel&gt; &amp; co: " in message["text"] and "<!" not in message["text"]
    assert other.attempts == []


@pytest.mark.parametrize("flag", ["--webhook", "--slack-webhook"])
def test_an_address_that_is_not_http_is_refused_without_being_shown(flag, tmp_path):
    arguments = ["--data-dir", tmp_path / "data", "--listen", "127.0.0.1:0", flag, f"file://{tmp_path}/secret"]
    message = server_command(*arguments, expect=2).stderr
    assert f"{flag}: expected an http:// or https:// address" in message and "secret" not in message
    assert not (tmp_path / "data").exists()
