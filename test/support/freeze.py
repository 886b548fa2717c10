"""Writes a folder of upgrade fixtures with today's programs: PYTHONPATH=test python3 -m support.freeze FOLDER"""

import json
import re
import subprocess
import sys
from pathlib import Path

from support.paths import ROOT
from support.postgres import Postgres, postgres_program, sql
from support.runs import key, result, run
from support.server import Server

TOKEN = "the-fixture-token"
GATED, WRONG, ACCEPTED = key(c=8), key(c=16), key(c=32)
ROUTES = [
    "runs", "runs/night-4", "runs/every-field", "findings", "incidents", "incidents/1", "thresholds", "targets",
    f"history?target=gpu&problem={GATED}", f"history?target=gpu&problem={WRONG}", "compare?head=night-4",
]  # fmt: skip


def night(number, broken):
    """From night 3 on, a layer is three times slower. A broken night also has a gated and a wrong one."""
    results = [
        result(GATED, 50 if broken else 1, solver="102" if broken else "110", layer="conv1", count=2),
        result(WRONG, 2, **{"status": "wrong", "error": 0.3} if broken else {}),
        result(ACCEPTED, 3 if number < 3 else 9),
    ]
    return run("gpu", number, results, id=f"night-{number}")


def answers(server):
    return {route: server.request("GET", f"/api/v1/{route}").json for route in ROUTES}


def write_json(path, value):
    path.write_text(json.dumps(value) + "\n")


def write_dump(server, path):
    command = [postgres_program("pg_dump"), "--no-owner", "--inserts", server.database_url]
    dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    path.write_text(re.sub(r"^(--.*|\\.*|)\n", "", dump, flags=re.M))


def freeze(folder):
    document = json.loads((ROOT / "test/fuzz/seeds/run_document/every-field.json").read_text()) | {"id": "every-field"}
    write_json(folder / "run.json", document)
    with Postgres() as postgres, Server(auth=True, database=postgres.new_database()) as server:
        server.token = server.create_token("admin")
        for number in range(5):
            server.submit(night(number, broken=number == 4))
        server.submit(document)
        server.request("PATCH", "/api/v1/incidents/1", {"state": "accepted", "note": "a safer kernel"})
        server.request("POST", "/api/v1/thresholds", {"target": "other", "sigmas": 9})
        write_json(folder / "answers.json", answers(server))
        sql(server.database_url, "UPDATE tokens SET digest = sha256(%s)", TOKEN.encode())
        write_dump(server, folder / "database.sql")
    sums = subprocess.run("sha256sum migrations/*.sql", shell=True, cwd=ROOT, check=True, capture_output=True)
    (folder / "migrations.sha256").write_bytes(sums.stdout)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    freeze(Path(sys.argv[1]))
