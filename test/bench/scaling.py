"""Work that must cost no more than its size suggests, however long the history and however wide the fleet."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from bench.figures import Figure, in_turns, ratio, timed, typical
from bench.nightlies import FIRST_NIGHT, suite
from bench.sites import Site
from support.nights import Nights
from support.server import wait_for

MEMORY_LIMIT_MB = 2 * 2**30 / 1e6  # of deploy/kubernetes/server.yaml


def document(target: str, night: int, results: list[dict[str, Any]], name: str = "nightly", minutes: int = 0) -> bytes:
    date = FIRST_NIGHT + timedelta(days=night, minutes=minutes)
    build = {"label": f"night-{night}", "date": date.isoformat()}
    head = {"format": 1, "id": f"{target}-{name}-{night}-{len(results)}", "target": target, "suite": name}
    return json.dumps(head | {"build": build, "results": results}).encode()


def layers(first: int, count: int, status: str = "ok", ms: float = 1) -> list[dict[str, Any]]:
    problems = suite(5000).problems[first:][:count]
    return [{"problem": problem, "status": status, "solver": {"id": "1"}, "time_ms": [ms]} for problem in problems]


def benchmarks(count: int, status: str) -> list[dict[str, Any]]:
    return [{"problem": f"bench:{i}", "status": status, "time_ms": [1]} for i in range(count)]


def ruling(options: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site, site.http() as http:
        nights = options.nights
        for night in range(nights):
            results = layers(0, 25, ms=1 if night < 3 else 9) + layers(25, 4975)
            http.post(document("gpu", night, results))
        (incident,) = site.get("incidents", state="open")["incidents"]
        gated = layers(0, 25, ms=9) + layers(25, 4975)
        nightlies = [document("gpu", nights + number, gated) for number in range(8)]

        def rule(number: int) -> float:
            body = {"state": ["acknowledged", "accepted", "open"][number % 3], "note": "seen"}
            return timed(Nights(site, "gpu").patch, f"incidents/{incident['id']}", body)

        times = in_turns(8, rule, lambda number: timed(http.post, nightlies[number]))
        yield typical(f"Ruling, {nights:,} builds of 5,000 / a nightly", 1, *times)

        def others() -> list[float]:
            first = len(site.get("runs", target="other", limit=10_000)["runs"])
            return [timed(http.post, suite().document("other", first + number)) for number in range(20)]

        idle = others()
        site.request("POST", "/api/v1/thresholds", {"target": "gpu", "sigmas": 5})
        busy = others()
        figure = ratio("Slowest POST beside a reanalysis / idle", 5, max(busy), max(idle))
        figure.detail += "" if Nights(site, "gpu").is_reanalysing() else "; the reanalysis ended too soon to show it"
        yield figure


def incident_list(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as wide, Site() as narrow:
        for site, targets in ((wide, 200), (narrow, 20)):
            with site.http() as http:
                for target in range(targets):
                    for night, status in enumerate(["ok", "wrong"]):
                        http.post(document(f"gpu{target}", night, layers(0, 10, status) + layers(10, 59)))
        sides = [partial(lambda site, _: timed(partial(site.get, "incidents", limit=200)), s) for s in (wide, narrow)]
        yield typical("Incident list, 200 wrong targets / 20", 12, *in_turns(10, *sides))


def suites(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site, site.http() as http:

        def night(one_target: bool, number: int) -> float:
            """Neighbouring suites share layers, and a gate hits one layer in ten on some nights."""
            documents = []
            for i in range(60):
                results = layers(40 * i, 75)
                for gated in results[::10] if number % 4 == 3 else []:
                    gated |= {"time_ms": [9], "solver": {"id": "2"}}
                documents.append(document("one" if one_target else f"own{i}", number, results, f"s{i}", i))
            return sum(timed(http.post, each) for each in documents)

        one, own = in_turns(12, partial(night, True), partial(night, False))
        yield ratio("60 suites of one build / 60 targets", 1.5, sum(one), sum(own))


def backfill(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site, site.http() as http:

        def load(target: str, order: Callable[[range], Any]) -> float:
            documents = [suite().document(target, night) for night in order(range(300))]
            start = time.perf_counter()
            for each in documents:
                http.post(each)
            wait_for(lambda: not Nights(site, target).is_reanalysing())
            return time.perf_counter() - start

        yield ratio("Reverse backfill, analysed / forward", 3, load("reverse", reversed), load("forward", list), "s")


def stray(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site:
        site.load(["hit", "clean"], 40)
        with site.http() as http:
            http.post(document("hit", 39, benchmarks(50_000, "ok"), "stray"))
            sides = [partial(lambda t, n: timed(http.post, suite().document(t, 40 + n)), t) for t in ("hit", "clean")]
            yield typical("POST after a stray 50,000 results / without", 1.3, *in_turns(32, *sides))


def huge_answer(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site, site.http() as http:
        start = time.perf_counter()
        answer = http.post(document("gpu", 0, benchmarks(500_000, "wrong")))
        detail = f"{json.loads(answer)['findings_left_out']:,} left out; {time.perf_counter() - start:.0f} s"
        site.get("incidents"), site.get("incidents/1"), site.get("runs")
        yield Figure("Server's peak MB with 500,000 findings", site.peak_megabytes(), round(MEMORY_LIMIT_MB), detail)
