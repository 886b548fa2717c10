"""Random events on several targets are linked by the rule of docs/detection.md."""

import random
from dataclasses import dataclass

import pytest

from support.nights import Nights
from support.paging import every_page
from support.runs import key, result
from support.server import Server

CHANNELS = range(1, 7)


@dataclass
class Event:
    target: str
    last_good: int
    first_bad: int
    label: str
    layers: set
    before: str
    after: str

    def is_twin_of(self, other):
        if self is other or not self.layers & other.layers or self.changes_solver() != other.changes_solver():
            return False
        if self.changes_solver() and self.before != other.before and self.after != other.after:
            return False
        early, late = sorted((self, other), key=lambda event: event.first_bad)
        return late.first_bad - early.first_bad <= 7 and (self.label == other.label or late.last_good < early.first_bad)

    def changes_solver(self):
        return self.before != self.after

    def play(self, server):
        nights = Nights(server, self.target)
        for night in range(self.last_good - 5, self.last_good + 1):
            nights.send(night, [result(key(c=c), 1, self.before) for c in CHANNELS])
        slow = [result(key(c=c), *((50, self.after) if c in self.layers else (1, self.before))) for c in CHANNELS]
        nights.send(self.first_bad, slow, label=self.label)


def draw(dice, target):
    first_bad = dice.choice((20, 20, 21, 23, 29))
    label = dice.choice(("rc1", f"night-{first_bad}"))
    layers = set(dice.sample(CHANNELS, 2))
    solvers = dice.choice(("12", "12", "13", "42", "43", "11"))
    return Event(target, first_bad - dice.choice((1, 1, 4, 12)), first_bad, label, layers, *solvers)


@pytest.mark.parametrize("seed", range(3))
def test_twins_are_those_of_the_rule_on_any_page(database, seed):
    dice = random.Random(seed)
    events = {f"gpu{i:02}": draw(dice, f"gpu{i:02}") for i in range(24)}
    expected = {name: [b.target for b in events.values() if a.is_twin_of(b)] for name, a in events.items()}
    assert 0 < sum(map(len, expected.values())) < len(events) ** 2 / 2
    with Server(database=database) as server:
        for event in dice.sample(list(events.values()), len(events)):
            event.play(server)
        for limit in (1, 100):
            listed = every_page(server, "incidents", "incidents", limit=limit)
            assert {each["target"]: [twin["target"] for twin in each["twins"]] for each in listed} == expected
