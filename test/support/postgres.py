"""A PostgreSQL of the test's own, for servers that are started with --database."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg2

from support.server import clean_environment, free_port, wait_for

PASSWORD = "s3cret-of-the-database"


def postgres_program(name):
    if "CONVWATCH_POSTGRES_BIN" in os.environ:
        return str(Path(os.environ["CONVWATCH_POSTGRES_BIN"]) / name)
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda p: float(p.parts[-3]))
    return str(installed[-1]) if installed else name


def as_user(name):
    """Popen's options to run as `name` if the tests run as root."""
    if os.geteuid() != 0:
        return {}
    account = pwd.getpwnam(name)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def postgres_user():
    """conda-forge's PostgreSQL makes no user of its own."""
    return "postgres" if any(account.pw_name == "postgres" for account in pwd.getpwall()) else "nobody"


def sql(url, statement, *values):
    """The statement's rows, if it has any."""
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement, values or None)
        return cursor.fetchall() if cursor.description is not None else None


@contextmanager
def stalled_ingest(url):
    """Stops runs halfway through their transactions. Yields a function that waits for one to get there."""
    waiting = "SELECT FROM pg_locks WHERE relation = 'results'::regclass AND NOT granted"
    with closing(psycopg2.connect(url)) as connection:
        connection.cursor().execute("LOCK TABLE results IN SHARE MODE")
        yield lambda: wait_for(lambda: sql(url, waiting + " AND mode = 'RowExclusiveLock'"))


class Postgres:
    """It listens on a free loopback port. Its databases belong to a user with a password and no privileges."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="convwatch-pg-"))
        self.port = free_port()
        self.admin = f"host={self.folder} port={self.port} user=postgres dbname=postgres"
        self.options = {"cwd": "/", "env": clean_environment(), **as_user(postgres_user())}
        if "user" in self.options:
            os.chown(self.folder, self.options["user"], self.options["group"])
        flags = ["-Upostgres", "--auth-local=trust", "--auth-host=md5", "-EUTF8", "--locale=C", "--no-sync"]
        initdb = [postgres_program("initdb"), *flags, self.folder / "data"]
        subprocess.run(initdb, check=True, capture_output=True, **self.options)
        self.start()
        sql(self.admin, f"SET password_encryption = md5; CREATE USER convwatch PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def start(self):
        # Tests end processes, never the machine, so nothing depends on fsync.
        flags = ["-D", self.folder / "data", "-k", self.folder, "-h127.0.0.1", f"-p{self.port}", "-F"]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen([postgres_program("postgres"), *flags], stderr=log, **self.options)
        wait_for(self.answers)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return sql(self.admin, "SELECT 1")
        except psycopg2.OperationalError:
            return False

    def stop(self, how=signal.SIGINT):
        """SIGINT is an orderly stop; after SIGQUIT the next start recovers as from a crash."""
        self.process.send_signal(how)
        self.process.wait()

    def new_database(self, options=""):
        name = f"d{uuid4().hex}"
        sql(self.admin, f"CREATE DATABASE {name} OWNER convwatch {options}")
        return f"postgresql://convwatch:{PASSWORD}@127.0.0.1:{self.port}/{name}"
