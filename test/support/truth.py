"""A team's nights with known faults, and what should be said of any part of them. It shares no code with the server."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from support.runs import FIRST_NIGHT, key, result

NIGHTS = 40
QUIET = 2  # the first nights, which have no fault
CARDS = {"card-0": 1, "card-1": 1.03, "card-2": 0.98}


@dataclass
class Problem:
    key: str
    ms: float
    kind: str  # of its fault
    factor: float
    bad_nights: set

    def measure(self, night, card, count, rng):
        bad = night in self.bad_nights
        ms = self.ms * CARDS[card] * rng.gauss(1, 0.003)
        if bad and self.kind == "slowdown":
            return result(self.key, ms * self.factor, "102", count=count)
        if bad and self.kind == "wrong_result":
            return result(self.key, ms, status="wrong", error=0.4, count=count)
        if bad:
            return {"problem": self.key, "status": "crashed", "solver": {"id": "110"}, "count": count}
        return result(self.key, ms, count=count)


@dataclass(eq=False)
class Run:
    night: int  # of the library that it measured
    date: datetime
    suite: str
    partial: bool
    card: str
    results: list

    @property
    def problems(self):
        return {entry["problem"] for entry in self.results}


@dataclass
class Episode:
    problem: Problem
    first: tuple  # a build
    fixed: tuple = None


class Team:
    def __init__(self, rng):
        self.problems = {}
        for i, kind in enumerate(["slowdown"] * 6 + ["wrong_result"] * 2 + ["failure"] * 2):
            starts = rng.sample([5, 9, 14, 20, 27, 33, 36], rng.randint(1, 2))
            bad = {night for start in starts for night in range(start, start + rng.choice([1, 3, 6, NIGHTS]))}
            self.problems[key(c=8 + i)] = Problem(key(c=8 + i), rng.uniform(1, 9), kind, rng.uniform(4, 90), bad)
        self.suites = {f"s{i}": {p: rng.randint(1, 4) for p in rng.sample(list(self.problems), 5)} for i in range(4)}
        self.runs = []
        for night in range(NIGHTS):
            for i, suite in enumerate(self.suites):
                if night < QUIET or rng.random() < 0.85:
                    self.add(rng, night, timedelta(days=night, minutes=20 * i + rng.randrange(30)), suite)
            if rng.random() < 0.3:
                self.add(rng, night, timedelta(days=night, hours=4), rng.choice(list(self.suites)), partial=True)
            if rng.random() < 0.15:
                self.add(rng, night, timedelta(days=night + rng.randint(2, 5), hours=10), rng.choice(list(self.suites)))

    def add(self, rng, night, offset, suite, partial=False):
        card, layers = rng.choice(list(CARDS)), list(self.suites[suite].items())
        results = [self.problems[p].measure(night, card, count, rng) for p, count in layers[: 2 if partial else None]]
        self.runs.append(Run(night, FIRST_NIGHT + offset, suite, partial, card, results))


class Truth:
    """Of some of a team's runs. A build is its date and its night."""

    def __init__(self, team, runs):
        self.team, self.build_of = team, {}
        born, latest = [], {}
        for run in sorted(runs, key=lambda run: (run.date, f"{run.night}")):
            if run.night not in born:
                born.append(run.night)
            newest = born[-1] == run.night
            if run.night not in latest or (newest and run.date - latest[run.night][0] >= timedelta(hours=20)):
                latest[run.night] = (run.date, run.night)
            self.build_of[run] = latest[run.night]
        self.episodes = []
        for problem in team.problems.values():
            current = None
            for build in sorted({self.build_of[run] for run in runs if problem.key in run.problems}):
                if build[1] in problem.bad_nights and not current:
                    self.episodes.append(current := Episode(problem, build))
                elif build[1] not in problem.bad_nights and current:
                    current.fixed, current = build, None

    def findings(self):
        """(problem, kind, first bad label, whether it is over) of each regression."""
        return sorted((e.problem.key, e.problem.kind, f"night-{e.first[1]}", bool(e.fixed)) for e in self.episodes)

    def live(self, run, dismissed):
        return [e for e in self.episodes
                if not e.fixed and e.problem.key in run.problems and e.problem.key not in dismissed]

    def standing(self, run, dismissed):
        return sum(episode.first <= self.build_of[run] for episode in self.live(run, dismissed))

    def verdict_on_arrival(self, run, dismissed):
        return "fail" if any(episode.first == self.build_of[run] for episode in self.live(run, dismissed)) else "pass"

    def cost_ms(self, suite, problems):
        layers = self.team.suites[suite]
        return sum(layers.get(p.key, 0) * p.ms * (p.factor - 1)
                   for p in map(self.team.problems.get, problems) if p.kind == "slowdown")
