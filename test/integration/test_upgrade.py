"""What a release stored opens whole in this one. The folders of test/fixtures are never written again."""

import hashlib
import json
import shutil

import pytest

from support.agent import agent
from support.freeze import GATED, TOKEN, WRONG, night
from support.freeze_history import NIGHTS, send_night
from support.nights import Nights
from support.paths import ROOT
from support.postgres import sql
from support.receiver import Receiver
from support.server import Server, server_command


@pytest.fixture(params=sorted((ROOT / "test" / "fixtures").glob("format-*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def upgraded(release, database):
    sql(database, (release / "database.sql").read_text())
    with Server(auth=True, database=database) as server:
        server.token = TOKEN
        Nights(server, "gpu").wait_for_reanalysis()
        yield server


def as_before(now, before):
    """`now` without the fields that answers have gained, and with sentences, which may be reworded, as they were."""
    if isinstance(now, dict) and isinstance(before, dict):
        kept = {name: as_before(now[name], old) for name, old in before.items() if name in now}
        return kept | ({"summary": before["summary"]} if kept.get("summary") else {})
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return [as_before(new, old) for new, old in zip(now, before)]
    return now


def test_released_migrations_are_unchanged(release):
    for line in (release / "migrations.sha256").read_text().splitlines():
        digest, name = line.split()
        assert hashlib.sha256((ROOT / name).read_bytes()).hexdigest() == digest, name


def test_the_database_gives_the_answers_that_it_gave(release, upgraded):
    for route, before in json.loads((release / "answers.json").read_text()).items():
        assert as_before(upgraded.request("GET", f"/api/v1/{route}").json, before) == before, route


def test_the_analysis_goes_on_where_it_stopped(upgraded):
    assert upgraded.request("POST", "/api/v1/runs", night(4, broken=True)).status == 200
    assert upgraded.submit(night(5, broken=True))["findings"] == []
    fixed = {(each["problem"], each["state"]) for each in upgraded.submit(night(6, broken=False))["findings"]}
    assert fixed == {(GATED, "fixed"), (WRONG, "fixed")}


@pytest.mark.parametrize("waits", [True, False])
def test_a_long_history_keeps_its_incidents_and_rulings_and_raises_nothing_anew(database, waits):
    folder = ROOT / "test/fixtures/history-1"
    sql(database, (folder / "database.sql").read_text())
    before = json.loads((folder / "answers.json").read_text())
    ((checkpoints, messages),) = sql(database, "SELECT count(*), (SELECT count(*) FROM notifications) FROM checkpoints")
    assert checkpoints > 0

    def kept(entries):
        return {each["id"]: [each[name] for name in ("kind", "state", "first_bad")] for each in entries}

    with Receiver() as receiver, Server("--webhook", receiver.url, database=database) as server:
        nights = Nights(server, "gpu")
        if waits:
            nights.wait_for_reanalysis()
        assert [(answer["verdict"], answer["findings"]) for answer in send_night(nights, NIGHTS)] == [("pass", [])] * 2
        nights.wait_for_reanalysis()
        assert kept(nights.listed("incidents")) == kept(before["incidents"])
        assert {each["state"] for each in before["incidents"]} == {
            "open", "acknowledged", "accepted", "false_alarm", "fixed"}
        assert kept(nights.listed("findings", run="topic")) == kept(before["topic"]) != {}
        assert server.get("runs/topic")["verdict"] == "fail"
        assert len(nights.listed("builds")) == NIGHTS + 1
        assert sql(database, "SELECT count(*) FROM notifications") == [(messages,)]


def test_a_spooled_run_document_is_delivered_whole(release, database, spool):
    with Server(database=database) as server:
        folder = spool / f"http%3A%2F%2F127.0.0.1%3A{server.port}"
        folder.mkdir(parents=True)
        shutil.copy(release / "run.json", folder / "01798187373348630-9eb2c26c-1179-4ba7-9d8c-1258404a5ce8.json")
        agent("submit", "--server", server.url, expect=None)
        before = json.loads((release / "answers.json").read_text())["runs/every-field"]["results"]
        assert as_before(server.get("runs/every-field")["results"], before) == before
    assert list(folder.iterdir()) == []


def test_a_newer_schema_is_refused_at_start_and_makes_a_running_server_unready(database):
    with Server(database=database) as server:
        sql(database, "INSERT INTO schema_migrations (version, name) VALUES (9999, 'later')")
        assert server.status_of("/readyz") == 503
    refusal = server_command("--database", database, "--listen", "127.0.0.1:0", expect=1).stderr
    assert "(version 9999) is newer than this server's" in refusal
