"""Nothing hides a dead nightly, and CI that only rests is not late."""

from datetime import datetime, timedelta, timezone

import pytest

from support.nights import Nights
from support.postgres import sql
from support.runs import key, result
from support.server import Server, wait_for

RESULTS = [result(key(), 1)]


@pytest.fixture(scope="module")
def watched():
    with Server("--check-interval", "1") as server:
        yield server


class Clocked(Nights):
    def arrive(self, *hours_ago, on_time=True):
        runs = []
        for hours in hours_ago:
            date = datetime.now(timezone.utc) - timedelta(hours=hours)
            runs.append(self.send(0, RESULTS, build={"label": f"h{hours}", "date": date.isoformat()})["run"])
        if on_time:
            sql(self.server.database_url, "UPDATE runs SET received = build_date WHERE uid = ANY(%s)", runs)

    def states(self):
        return [incident["state"] for incident in sorted(self.listed("incidents"), key=lambda each: each["id"])]

    def die(self):
        self.arrive(*(24 * days for days in (8, 7, 6, 5)))
        wait_for(lambda: self.states() == ["open"])

    def after_a_sweep(self):
        """Once a nightly that dies after now has been noticed."""
        Clocked(self.server, f"{self.target}-{len(self.server.get('targets')['targets'])}").die()
        return self.states()


@pytest.fixture
def nights(watched, target):
    return Clocked(watched, target)


def test_a_backfill_does_not_pass_for_the_nightly(nights):
    nights.die()
    nights.arrive(*(24 * days for days in (20, 19, 4, 3)), on_time=False)
    assert nights.after_a_sweep() == ["open"]
    nights.arrive(0)
    wait_for(lambda: nights.states() == ["fixed"])


def test_a_false_alarm_covers_only_the_silence_that_was_seen(nights):
    nights.die()
    nights.rule("false_alarm")
    assert nights.after_a_sweep() == ["false_alarm"]
    sql(nights.server.database_url, "UPDATE runs SET received = received - interval '25 hours'"
        " WHERE target = (SELECT id FROM targets WHERE name = %s)", nights.target)
    wait_for(lambda: nights.states() == ["false_alarm", "open"])


def test_a_suite_that_is_retired_and_restored_is_late_again(nights):
    nights.die()
    for retired, states in [(True, ["fixed"]), (False, ["fixed", "open"])]:
        nights.patch(f"suites?target={nights.target}&suite=test", {"retired": retired})
        wait_for(lambda: nights.states() == states)


def test_ci_for_each_commit_may_rest(nights):
    nights.arrive(*(24 * day + hour for day in range(6, 0, -1) for hour in (23, 20, 19, 15.5, 14)))
    assert nights.after_a_sweep() == []
