"""What one part of a night says is not taken for the whole: a healthy suite, or an older build's last shard."""

import time

import pytest

from support.nights import Nights
from support.runs import key, result
from support.server import Server, wait_for

GOOD = result(key(), 1, "110")
FAULTS = {
    "slow": result(key(), 50, "102"),
    "a-little-slow": result(key(), 1.25, "102"),
    "wrong": result(key(), 1, "102", 0.4, status="wrong"),
    "crashed": {"problem": key(), "status": "crashed", "solver": {"id": "102"}},
}


def states(nights):
    return [incident["state"] for incident in nights.listed("incidents")]


def divide(nights, bad):
    for night in range(9):
        healthy = nights.send(night, [GOOD], suite="healthy")
        if night > 6:
            assert (states(nights), healthy["standing"], healthy["findings"]) == (["open"], 1, [])
        nights.send(night, [bad if night >= 6 else GOOD], suite="other", minutes=5)
    assert states(nights) == ["open"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_suite_that_picks_another_solver_fixes_nothing(nights, fault):
    divide(nights, FAULTS[fault])
    nights.send(9, [GOOD], suite="healthy")
    nights.send(9, [GOOD], suite="other", minutes=5)
    assert states(nights) == ["fixed"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_suite_that_has_ended_delays_the_fix_by_one_build(nights, fault):
    divide(nights, FAULTS[fault])
    nights.send(9, [GOOD], suite="healthy")
    assert states(nights) == ["open"]
    nights.send(10, [GOOD], suite="healthy")
    assert states(nights) == ["fixed"]


def test_completing_an_older_build_does_not_hide_a_newer_ones_lost_shard(database):
    with Server("--shard-timeout", 1, "--check-interval", 1, database=database) as server:
        nights = Nights(server, "gpu")

        def send(night, index):
            nights.send(night, [result(key(c=index + 1), 1)], partial=True, shard={"index": index, "count": 2})

        send(0, 0)
        send(1, 0)
        wait_for(lambda: states(nights) == ["open"])
        send(0, 1)

        def standing():
            return [each for each in nights.listed("incidents") if each["state"] == "open"]

        wait_for(lambda: any("night-1" in each["summary"] for each in standing()))
        before = standing()
        time.sleep(2.5)
        assert standing() == before
        send(1, 1)
        wait_for(lambda: standing() == [])
