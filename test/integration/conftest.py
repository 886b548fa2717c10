from uuid import uuid4

import pytest

from support.nights import Nights
from support.postgres import Postgres
from support.server import Server


@pytest.fixture(scope="session")
def server():
    """One --no-auth server for all tests; each test keeps to targets of its own (see `target`)."""
    with Server() as running:
        yield running


@pytest.fixture
def target():
    return f"t-{uuid4().hex[:8]}"


@pytest.fixture
def nights(server, target):
    return Nights(server, target)


@pytest.fixture(autouse=True)
def spool(tmp_path, monkeypatch):
    """Keeps each test's agents away from the user's own spool and token."""
    monkeypatch.setenv("CONVWATCH_SPOOL", str(tmp_path / "spool"))
    monkeypatch.delenv("CONVWATCH_TOKEN", raising=False)
    return tmp_path / "spool"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def database(postgres):
    """The address of an empty database: a server starts on it far sooner than on a new --data-dir."""
    return postgres.new_database()
