"""Where the built programs and the optional outside data are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CONVWATCH_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"


def outside_data(name):
    """A path in the folder of real inputs (CONVWATCH_TEST_DATA); skips the test where it is absent."""
    path = Path(os.environ.get("CONVWATCH_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"no outside data at {path}")
    return path
