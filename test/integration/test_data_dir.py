"""--data-dir: the private PostgreSQL, wherever its folder is and whoever starts it."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import psycopg2
import pytest

from support.fleet import nightly
from support.postgres import as_user, postgres_program, sql
from support.server import Server, clean_environment, server_command, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as two users")


def postmaster(data_dir):
    return int((data_dir / "postgres/data/postmaster.pid").read_text().split()[0])


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_relative_long_odd_and_closed_path_works_and_can_be_moved(tmp_path):
    tmp_path.chmod(0o700)
    relative = Path("it's a \"long\", $(odd) näme\\" + "x" * 120) / "data"
    with Server(data_dir=relative, cwd=tmp_path, umask=0o077) as server:
        stored = server.submit(nightly("t", 0))["run"]
        assert server.command("token", "create", "ci", "--role", "read", cwd=tmp_path).stdout.startswith("cwt_")
        server.command("backup", "nightly.dump", cwd=tmp_path)
        pid = postmaster(tmp_path / relative)
    assert not is_running(pid)
    assert (tmp_path / "nightly.dump").stat().st_size > 0

    # The copy belongs to whoever runs the tests, root included.
    shutil.copytree(tmp_path / relative, tmp_path / "copy")
    with Server(data_dir=tmp_path / "copy") as server:
        assert server.get(f"runs/{stored}")["id"] == stored


@needs_root
def test_an_ordinary_user_can_serve_a_folder_that_root_has_administered():
    server = Server(auth=True, cwd="/", **as_user("nobody"))
    server.program = shutil.copy(server.program, server.folder)
    server.data_dir.mkdir()
    shutil.chown(server.data_dir, "nobody")
    server.token = server.create_token("submit")
    with server:
        server.submit(nightly("t", 0))
        assert "tester" in server.command("token", "list").stdout
        assert {path.owner() for path in server.data_dir.rglob("*")} == {"nobody"}


@pytest.fixture(scope="module")
def private():
    # libpq's variables must not lead the server away from its own database.
    with Server("--postgres-setting", "work_mem=7MB", env={"PGUSER": "x", "PGDATABASE": "y"}) as server:
        server.stored = server.submit(nightly("t", 0))["run"]
        yield server


def test_postgres_is_private_durable_and_takes_settings(private):
    settings = ["listen_addresses", "fsync", "data_checksums", "work_mem"]
    assert [sql(private.database_url, f"SHOW {name}")[0][0] for name in settings] == ["", "on", "on", "7MB"]
    # Before glibc 2.35, any other locale is a file that the system may lack.
    assert sql(private.database_url, "SELECT DISTINCT datcollate, datctype FROM pg_database") == [("C", "C")]
    assert stat.S_IMODE((private.data_dir / "postgres").stat().st_mode) == 0o700


def test_a_second_server_on_the_folder_is_refused_and_harms_nothing(private):
    pid = postmaster(private.data_dir)
    refusal = private.command("--listen", "127.0.0.1:0", expect=1).stderr
    assert "is in use by another convwatch-server" in refusal
    assert postmaster(private.data_dir) == pid and private.status_of("/readyz") == 200


def test_postgres_ends_with_a_killed_server(private):
    pid = postmaster(private.data_dir)
    private.kill()
    wait_for(lambda: not is_running(pid))
    private.start()
    assert private.get(f"runs/{private.stored}")


def test_a_postgres_that_does_not_finish_its_shutdown_is_stopped_all_the_same(private):
    pid = postmaster(private.data_dir)
    query = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
    ((checkpointer,),) = sql(private.database_url, query)
    os.kill(checkpointer, signal.SIGSTOP)
    private.stop()
    assert not is_running(pid) and not is_running(checkpointer)
    private.start()
    assert private.get(f"runs/{private.stored}")


def test_a_postgres_that_outlives_a_killed_server_is_taken_over(private):
    pid = postmaster(private.data_dir)
    os.kill(pid, signal.SIGSTOP)
    private.kill()
    assert is_running(pid)
    private.start()
    assert not is_running(pid)
    assert pid in [event["pid"] for event in private.events("stopping a PostgreSQL that was left running")]
    assert private.get(f"runs/{private.stored}")


def test_a_postgres_started_by_hand_is_taken_over(private):
    private.stop()
    home = private.data_dir / "postgres"
    command = [postgres_program("postgres"), "-D", home / "data", "-k", home, "-h", ""]
    options = {"cwd": "/", "env": clean_environment(), "stderr": subprocess.DEVNULL, **as_user(home.owner())}

    def answers():
        try:
            return sql(private.database_url, "SELECT 1")
        except psycopg2.OperationalError:
            return False

    by_hand = subprocess.Popen(command, **options)
    try:
        wait_for(answers)
        private.start()
        assert by_hand.poll() == 0
    finally:
        by_hand.terminate()
    assert private.get(f"runs/{private.stored}")


def test_a_stale_pid_file_that_names_another_postgres_does_not_end_it(private, postgres):
    pid_file = private.data_dir / "postgres/data/postmaster.pid"
    rest = pid_file.read_text().split("\n", 1)[1]
    private.stop()
    pid_file.write_text(f"{postgres.process.pid}\n{rest}")
    private.start()
    assert postgres.answers()


def test_a_bad_setting_is_reported_in_postgres_words(private):
    private.stop()
    refusal = private.command("--listen", "127.0.0.1:0", "--postgres-setting", "wrok_mem=1", expect=1).stderr
    private.start()
    assert "PostgreSQL did not start" in refusal and "wrok_mem" in refusal


def test_a_first_start_that_is_killed_leaves_a_usable_folder():
    server = Server()
    server.launch()
    wait_for(lambda: list(server.data_dir.glob("postgres/data*/PG_VERSION")))
    server.kill()
    with server:
        server.submit(nightly("t", 0))


def test_a_folder_that_cannot_be_used_is_refused_and_left_alone(tmp_path):
    def refusal(folder, *command, expect=2, **options):
        arguments = command or ["--listen", "127.0.0.1:0"]
        return server_command("--data-dir", tmp_path / folder, *arguments, expect=expect, **options).stderr

    (tmp_path / "file").touch()
    assert f"--data-dir: cannot use {tmp_path}/file: Not a directory" in refusal("file")

    theirs = tmp_path / "src/postgres"
    theirs.mkdir(parents=True)
    (theirs / "README").touch()
    before = theirs.stat()
    assert "README is not convwatch's" in refusal("src")
    assert (theirs.stat().st_mode, theirs.stat().st_uid) == (before.st_mode, before.st_uid)

    assert "there is no convwatch database in" in refusal("typo", "token", "list")
    assert not (tmp_path / "typo").exists()
    assert "install the package postgresql" in refusal("new", expect=1, env={"CONVWATCH_POSTGRES_BIN": tmp_path})
