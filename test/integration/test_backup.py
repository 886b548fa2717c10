"""Backup and restore, as docs/operations.md describes them."""

import stat
import subprocess

from support.fleet import Fleet, assert_no_partial_run, nightly
from support.postgres import postgres_program
from support.runs import key
from support.server import Server


def contents(server):
    routes = ("runs", "findings", "incidents", "thresholds", "tokens")
    return [server.get(route) for route in routes] + [server.get("history", target="t", problem=key(c=1))]


def test_a_backup_moves_everything_between_folders_and_databases(tmp_path, database):
    dump = tmp_path / "convwatch.dump"
    with Server(auth=True) as original:
        original.token = original.create_token("admin")
        documents = [nightly("t", night) for night in range(3)]
        answers = [original.submit(document) for document in documents]
        incident = f"incidents/{original.get('incidents')['incidents'][0]['id']}"
        original.request("PATCH", f"/api/v1/{incident}", {"state": "acknowledged", "note": "mine"})
        original.request("POST", "/api/v1/thresholds", {"target": "other", "sigmas": 9})
        original.command("backup", dump)
        expected = contents(original)
        assert stat.S_IMODE(dump.stat().st_mode) == 0o600
        assert "holds a database already" in original.command("restore", dump, expect=2).stderr
        assert contents(original) == expected

    def check(server):
        server.token = original.token
        assert contents(server) == expected
        assert server.get(incident)["note"] == "mine"
        again = server.request("POST", "/api/v1/runs", documents[2])
        assert (again.status, again.json["findings"]) == (200, answers[2]["findings"])

    restore = ["--single-transaction", "--no-owner", "--dbname", database, dump]
    subprocess.run([postgres_program("pg_restore"), *restore], check=True)
    with Server(auth=True, database=database) as shared:
        check(shared)
        assert "use pg_dump" in shared.command("backup", dump, expect=2).stderr
        subprocess.run([postgres_program("pg_dump"), "--format=custom", "--file", dump, database], check=True)

    restored = Server(auth=True)
    cut = tmp_path / "cut.dump"
    cut.write_bytes(dump.read_bytes()[:-500])
    assert "nothing was restored" in restored.command("restore", cut, expect=1).stderr
    restored.command("restore", dump)
    with restored:
        check(restored)
        for night in (3, 4, 5):
            restored.submit(nightly("t", night, slow=False))
        assert restored.get(incident)["state"] == "fixed"


def test_a_backup_taken_under_load_holds_whole_runs(tmp_path, database):
    dump = tmp_path / "convwatch.dump"
    with Server() as server, Fleet(server, agents=2) as fleet:
        fleet.advance()
        earlier = [document["id"] for documents in fleet.acknowledged.values() for document in documents]
        server.command("backup", dump)
    assert fleet.failures == []
    subprocess.run([postgres_program("pg_restore"), "--no-owner", "--dbname", database, dump], check=True)
    assert_no_partial_run(database)
    with Server(database=database) as restored:
        assert set(earlier) <= {run["id"] for run in restored.get("runs", limit=10_000)["runs"]}
