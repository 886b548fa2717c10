"""Writes a long history with rulings, as an upgrade fixture.

    CONVWATCH_BUILD=BUILD_OF_THE_RELEASE PYTHONPATH=test python3 -m support.freeze_history FOLDER
"""

import random
import sys
from pathlib import Path

from support.freeze import write_dump, write_json
from support.nights import Nights
from support.postgres import Postgres
from support.runs import key, result
from support.server import Server

NIGHTS = 48
SLOW_FROM = {"accepted": 6, "false_alarm": 12, "acknowledged": 20, "fixed": 25, "open": 38}
RULINGS = {8: "accepted", 13: "false_alarm", 21: "acknowledged", 42: "accepted"}


def send_night(nights, night):
    """Two suites, which share a layer and are dated minutes apart. One layer is wrong from night 41."""
    rng = random.Random(night)
    results = []
    for i, (name, first) in enumerate(SLOW_FROM.items()):
        slow = first <= night and not (name == "fixed" and night >= 30)
        ms = round((3 if slow else 1) * rng.gauss(1, 0.004), 3)
        results.append(result(key(c=8 + i), ms, "102" if slow and i % 2 else "110", layer=name, time_ms=[ms]))
    other = [results[-1], result(key(c=99), 2, time_ms=[2], **{"status": "wrong", "error": 0.3} if night > 40 else {})]
    return [nights.send(night, results, suite="a"), nights.send(night, other, minutes=10, suite="b")]


def freeze(folder):
    with Postgres() as postgres, Server(database=postgres.new_database()) as server:
        nights = Nights(server, "gpu")
        for night in range(NIGHTS):
            send_night(nights, night)
            if night in RULINGS:
                nights.rule(RULINGS[night], nights.listed("incidents", state="open", order="date")[0])
        nights.send(NIGHTS - 1, [result(key(c=8), 40)], minutes=99, branch="topic", partial=True, id="topic")
        answers = {"incidents": nights.listed("incidents"), "topic": nights.listed("findings", run="topic")}
        write_json(folder / "answers.json", answers)
        write_dump(server, folder / "database.sql")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    freeze(Path(sys.argv[1]))
