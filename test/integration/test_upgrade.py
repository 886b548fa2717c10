"""What a release stored opens whole in this one. The folders of test/fixtures are never written again."""

import hashlib
import json
import shutil

import pytest

from support.agent import agent
from support.freeze import GATED, TOKEN, WRONG, night
from support.paths import ROOT
from support.postgres import sql
from support.server import Server, server_command


@pytest.fixture(params=sorted((ROOT / "test" / "fixtures").glob("format-*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def upgraded(release, database):
    sql(database, (release / "database.sql").read_text())
    with Server(auth=True, database=database) as server:
        server.token = TOKEN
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
