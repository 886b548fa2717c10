from uuid import uuid4

import pytest

from support.server import Server


@pytest.fixture(scope="session")
def server():
    """One --no-auth server for all tests; each test keeps to targets of its own (see `target`)."""
    with Server() as running:
        yield running


@pytest.fixture
def target():
    return f"t-{uuid4().hex[:8]}"
