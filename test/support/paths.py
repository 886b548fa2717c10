"""Where the built programs and the optional outside data are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CONVWATCH_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"


def outside_data(name):
    """A path in the folder of real inputs (CONVWATCH_TEST_DATA); skips the test where it is absent."""
    if "CONVWATCH_TEST_DATA" not in os.environ:
        pytest.skip("CONVWATCH_TEST_DATA names no folder of outside data")
    return Path(os.environ["CONVWATCH_TEST_DATA"]) / name
