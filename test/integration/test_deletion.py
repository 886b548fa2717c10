"""Deleting targets and runs, and the expiry of branches."""

import random
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import psycopg2
import pytest

from support.nights import Nights
from support.postgres import sql
from support.receiver import Receiver
from support.runs import key, result
from support.server import Server, wait_for

A, B, C = (key(c=c) for c in (8, 16, 32))

# These hold nothing of a target's history.
KEPT = {"schema_migrations", "tokens", "threshold_overrides", "webhooks", "deletions"}


def delete(server, path, expect=204, token=None):
    reply = server.request("DELETE", f"/api/v1/{path}", token=token)
    assert reply.status == expect, reply.text


def finish(server):
    wait_for(lambda: all(entry["finished"] for entry in server.get("deletions")["deletions"]))


def counts(database):
    tables = sql(database, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    return {name: sql(database, f"SELECT count(*) FROM {name}")[0][0] for (name,) in tables if name not in KEPT}


def refusing():
    return Receiver(*[(503, {})] * 1000)


def fill(server, target):
    """Gives the target rows in every table that the API can."""
    nights = Nights(server, target)
    rival = {"status": "ok", "solver": {"id": "7"}, "time_ms": [90.0]}
    extras = {"candidates": [rival], "kernels": [{"name": "gemm"}], "reproduce": f"run {A}"}
    nights.steady(34, [result(A, 1, **extras), result(B, 1)])
    nights.patch(f"targets?target={target}", {"tracked_branches": ["release"]})
    nights.send(33, [result(A, 1), result(B, 9)], minutes=5, branch="topic")
    nights.send(33, [result(A, 1), result(B, 9)], minutes=6, branch="release")
    for night, results in ((34, [result(A, 9), result(B, 1)]), (35, [result(A, 9), result(B, 9)])):
        last = nights.send(night, results)
        wait_for(lambda: not sql(server.database_url, "SELECT FROM notifications WHERE message IS NULL"))
        nights.rule("accepted", nights.incident(state="open", branch="main"))
    nights.exclude(last)
    nights.patch(f"targets?target={target}", {"name": target + "-2"})
    wait_for(lambda: not sql(server.database_url, "SELECT FROM notifications WHERE message IS NULL"))


def test_no_table_keeps_a_row_of_a_deleted_target(database):
    """A table that `fill` leaves empty fails here, so that a new one is not forgotten."""
    with refusing() as hook, Server("--webhook", hook.url, database=database) as server:
        fill(server, "kept")
        Nights(server, "kept-2").wait_for_reanalysis()
        before = counts(database)
        fill(server, "gone")
        owed = """
            UPDATE targets SET deferred_at = 'infinity' WHERE name = 'gone-2';
            INSERT INTO reanalysis_requests (target, layer) SELECT id, '*' FROM targets WHERE name = 'gone-2';
            INSERT INTO pending_series (series, target, since, upgrade)
              SELECT id, target, now(), false FROM series WHERE target = (SELECT max(id) FROM targets);
            INSERT INTO runs_to_judge (run, target) SELECT max(id), max(target) FROM runs;
            INSERT INTO deletions (author, kind, target, target_name) SELECT '', 'run', max(id), '' FROM targets;
            INSERT INTO deleted_runs SELECT 1000000, target, id FROM deletions"""
        sql(database, owed)
        assert [table for table, rows in counts(database).items() if rows <= before[table]] == []

        delete(server, "targets?target=gone", 404)
        delete(server, "targets?target=gone-2")
        finish(server)
        assert counts(database) == before
        assert len(server.get("history", target="kept-2", problem=A)["points"]) == 35
        assert server.events("background task failed") == []


def test_a_deleted_target_is_gone_at_once_and_its_rows_follow_a_restart(database):
    with Server(database=database) as server:
        nights = Nights(server, "gone")
        nights.steady(6, [result(A, 1)])
        document = nights.document(6, [result(A, 9)])
        server.submit(document)
        incident = nights.incident()["id"]
        # As if the server had died right after the first transaction.
        server.kill()
        sql(database, """
            INSERT INTO deletions (author, kind, target, target_name) SELECT '', 'target', id, name FROM targets;
            UPDATE targets SET name = NULL""")
        with closing(psycopg2.connect(database)) as holder:
            holder.cursor().execute("SELECT FROM targets FOR KEY SHARE")
            server.start()
            for route in ("targets", "runs", "findings", "incidents"):
                assert server.get(route)[route] == []
            assert server.get("night")["suites"] == server.get("overview")["suites"] == []
            assert server.get("search", q="conv")["series"] == []
            assert not any("target=" in name for name in server.metrics())
            for path in (f"runs/{document['id']}", f"incidents/{incident}"):
                assert server.request("GET", f"/api/v1/{path}").status == 404
            assert server.request("POST", "/api/v1/thresholds", {"min_change": 0.1}).status == 201
            assert server.submit(document)["baseline"]["build"] is None
            assert [entry["finished"] for entry in server.get("deletions")["deletions"]] == [False]
        finish(server)
        assert (counts(database)["results"], counts(database)["targets"]) == (1, 1)


def test_a_waiting_message_still_tells_of_the_other_targets(database):
    with refusing() as hook, Server("--webhook", hook.url, "--message-wait", 600, database=database) as server:
        for name in ("a", "b"):
            Nights(server, name).steady(6, [result(A, 1)])
            Nights(server, name).send(6, [result(A, 9, "102")])
        sql(database, "UPDATE notifications SET created_at = created_at - interval '3 hours'")
        refused = wait_for(lambda: hook.attempts)[0].message
        (other,) = {each["target"] for each in refused["incidents"]} - {refused["target"]}
        delete(server, f"targets?target={refused['target']}")
        hook.script.clear()
        assert [message["target"] for message in wait_for(lambda: hook.messages, 30)] == [other]


@pytest.mark.parametrize("path", ["targets?target=big", "runs/big"])
def test_rows_go_in_batches(database, path):
    with Server(database=database) as server:
        nights = Nights(server, "big")
        nights.send(0, [result(A, 1)], id="big")
        sql(database, """
            INSERT INTO results (build_date, run, position, series, layer, status, samples)
              SELECT build_date, run, n, series, layer, status, samples FROM results, generate_series(1, 45000) n;
            UPDATE runs SET excluded = true;
            CREATE TABLE seen (xid bigint, rows bigint);
            CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
              AS 'BEGIN INSERT INTO seen SELECT txid_current(), count(*) FROM gone; RETURN NULL; END';
            CREATE TRIGGER noted AFTER DELETE ON results REFERENCING OLD TABLE AS gone EXECUTE FUNCTION note()""")
        delete(server, path)
        finish(server)
        batches = [rows for (rows,) in sql(database, "SELECT sum(rows) FROM seen GROUP BY xid")]
        assert sum(batches) == 45_001 and max(batches) <= 20_000


def test_deleting_is_for_admins_and_is_logged(database):
    with Server(database=database, auth=True) as server:
        server.token = server.create_token("admin", name="ada")
        nights = Nights(server, "gpu")
        run = nights.send(0, [result(A, 1)])["run"]
        for path in (f"runs/{run}", "targets?target=gpu"):
            for token in (server.create_token("triage,submit"), server.create_token("admin", "other")):
                delete(server, path, 403, token)
            delete(server, path)
            delete(server, path, 404)
        delete(server, "targets", 400)
        server.stop()
        server.start()
        log = server.get("deletions")["deletions"]
        assert [(entry["kind"], entry["by"], entry["target"], entry["run"]) for entry in log] == [
            ("target", "ada", "gpu", None), ("run", "ada", "gpu", run)]
        assert server.request("GET", "/api/v1/deletions", token=token).json["deletions"] == []


def what_shows(nights):
    def without(items, *names):
        return sorted(str({k: v for k, v in item.items() if k not in (*names, "id", "target")}) for item in items)

    nights.wait_for_reanalysis()
    (listed,) = (each for each in nights.server.get("targets")["targets"] if each["name"] == nights.target)
    found = nights.server.get("search", q="conv", target=nights.target)["series"]
    return {
        "findings": without(nights.listed("findings"), "incident"),
        "incidents": without(nights.listed("incidents"), "summary", "twins"),
        "builds": [(b["label"], b["standing"], [s["step_ms"] for s in b["suites"]]) for b in nights.listed("builds")],
        "series": sorted(each["problem"] for each in found),
        "suites": listed["suites"],
    }


@pytest.mark.parametrize("seed", range(3))
def test_all_is_as_if_a_deleted_run_had_never_come(server, target, seed):
    rng = random.Random(seed)
    with_it, without_it = Nights(server, target + "-with"), Nights(server, target + "-without")
    levels, doomed = {A: 1, B: 2}, []
    for night in range(14):
        if night > 4 and rng.random() < 0.3:
            levels[rng.choice([A, B])] *= rng.choice([0.2, 5])
        results = [result(problem, ms) for problem, ms in levels.items()]
        if night < 2 or rng.random() < 0.75:
            for nights in (with_it, without_it):
                nights.send(night, results)
        if night > 1 and rng.random() < 0.5:
            odd = [result(A, 30, status=rng.choice(["ok", "wrong"])), result(C, 1)]
            fields = rng.choice([{}, {"partial": True}, {"suite": "typo"}, {"label": f"odd-{night}"}])
            doomed.append(with_it.send(night, odd, minutes=rng.choice([-9, 9]), **fields)["run"])
    assert what_shows(with_it) != what_shows(without_it)
    for run in rng.sample(doomed, len(doomed)):
        delete(server, f"runs/{run}")
    finish(server)
    assert what_shows(with_it) == what_shows(without_it)
    for nights in (with_it, without_it):
        nights.send(14, [result(A, 99), result(B, levels[B]), result(C, 1)])
    assert what_shows(with_it) == what_shows(without_it)


def test_a_deletion_waits_for_a_busy_target(server, nights):
    run = nights.send(0, [result(A, 1)])["run"]
    for path in (f"runs/{run}", f"targets?target={nights.target}"):
        with ThreadPoolExecutor() as pool, closing(psycopg2.connect(server.database_url)) as holder:
            holder.cursor().execute("SELECT FROM targets WHERE name = %s FOR UPDATE", (nights.target,))
            deletion = pool.submit(delete, server, path)
            assert not wait([deletion], 0.3).done
        deletion.result()


def test_a_deleted_run_can_be_sent_again(server, nights):
    nights.steady(6, [result(A, 1)])
    document = nights.document(6, [result(A, 9)])
    for _ in range(2):
        assert server.submit(document)["verdict"] == "fail" and nights.incident()["state"] == "open"
        delete(server, f"runs/{document['id']}")
        assert server.request("GET", f"/api/v1/runs/{document['id']}").status == 404
        assert nights.listed("incidents") == nights.listed("findings") == []


@pytest.mark.parametrize("excluded_by_an_earlier_release", [False, True])
def test_a_branch_is_judged_again_when_its_baseline_is_deleted(server, nights, excluded_by_an_earlier_release):
    nights.steady(6, [result(A, 1)])
    slow = nights.send(6, [result(A, 9)])
    branch = nights.send(6, [result(A, 9)], minutes=60, label="topic-1", branch="topic")
    assert (branch["verdict"], branch["baseline"]["build"]) == ("pass", "night-6")
    if excluded_by_an_earlier_release:
        sql(server.database_url, f"UPDATE runs SET excluded = true WHERE uid = '{slow['run']}'")
    delete(server, f"runs/{slow['run']}")
    finish(server)
    assert (nights.run(branch)["verdict"], nights.run(branch)["baseline"]["build"]) == ("fail", "night-5")


def test_a_suite_that_has_lost_its_last_run_is_not_late(server, nights):
    nights.steady(1, [result(A, 1)])
    typo = nights.send(0, [result(A, 1)], minutes=1, suite="typo")
    late = """INSERT INTO incidents (target, suite, cause, state, confidence)
              SELECT target, suite, 'late', 'open', 'confirmed' FROM runs WHERE uid = %s"""
    sql(server.database_url, late, typo["run"])
    assert nights.incident()["cause"] == "late"
    delete(server, f"runs/{typo['run']}")
    assert nights.listed("incidents") == []


def test_a_branch_loses_what_its_deleted_run_found(server, nights):
    nights.steady(6, [result(A, 1), result(B, 1)])
    good = nights.send(6, [result(A, 1), result(B, 1)], branch="topic")
    bad = nights.send(6, [result(B, 1, status="wrong")], minutes=5, branch="topic", partial=True)
    assert nights.run(good)["verdict"] == "fail"
    delete(server, f"runs/{bad['run']}")
    assert nights.run(good)["verdict"] == "pass"


def test_only_old_builds_of_untracked_branches_expire_and_only_on_request(database):
    with Server("--check-interval", 1, database=database) as server:
        nights = Nights(server, "gpu")
        nights.steady(6, [result(A, 1)])
        nights.patch("targets?target=gpu", {"tracked_branches": ["release/*"]})
        for id in ("release/1", "old", "mixed", "young"):
            nights.send(6, [result(A, 9), result(C, 1)] if id == "old" else [result(A, 9)], id=id, branch=id)
        nights.send(6, [result(A, 9)], minutes=5, id="mixed-rerun", branch="mixed", partial=True)
        sql(database, "UPDATE runs SET received = now() - interval '31 days' WHERE uid NOT IN ('young', 'mixed-rerun')")
        server.stop()
        server.start()
        before = counts(database)
        assert before["runs"] == 11
        server.stop()

        server.flags += ["--expire-branches", "30"]
        server.start()
        (entry,) = wait_for(lambda: server.get("deletions")["deletions"])
        assert [entry[name] for name in ("kind", "by", "branch", "build")] == ["expiry", "convwatch", "old", "night-6"]
        finish(server)
        lost = {table: before[table] - rows for table, rows in counts(database).items() if rows < before[table]}
        assert lost == dict(runs=1, run_details=1, results=2, builds=1, branch_findings=1, series=1, layers=1)
        assert nights.send(7, [result(A, 1), result(C, 1)])["verdict"] == "pass"
