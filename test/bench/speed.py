"""Measures the server against its speed targets; docs/performance.md describes each measure.

    cd test && python3 -m bench.speed --work DIR [MEASURE...]

The two sides of every ratio are timed in turns. Databases stay in DIR, and loading them continues where it
was interrupted. The exit code is 1 if a target is missed.
"""

import argparse
import multiprocessing
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path
from urllib.parse import urlencode

from bench import scaling
from bench.clients import Http
from bench.figures import Figure, in_turns, ratio, timed, typical
from bench.nightlies import run_id, suite
from bench.sites import Site
from support.paths import BIN

FLEET = [f"gpu{number}" for number in range(10)]
POSTS = 32  # a whole cycle of the analysis' checkpoints
AGENTS = 32

BARE_ROWS = """
    SELECT build_date + '1 hour', time_ms, error, check_share, check_worst, -run, position, series, layer,
           solver, command, status, metric, check_method, samples, rest, kernel_list
    FROM results WHERE run = (SELECT id FROM runs WHERE uid = '{uid}') ORDER BY position"""

BARE_HISTORY = """
    PREPARE history (integer) AS
    SELECT r.uid, r.build_label, x.build_date, r.library_version, x.time_ms, x.samples, x.status, v.code,
           v.name, v.config, x.metric, x.error
    FROM results x JOIN runs r ON r.id = x.run LEFT JOIN solvers v ON v.id = x.solver
    WHERE x.series = $1 AND r.branch = 'main' AND NOT r.excluded ORDER BY x.build_date LIMIT 1000"""


def post_night(http: Http, target: str, first: int, number: int, size: int = 1000) -> float:
    return timed(http.post, suite(size).document(target, first + number))


def history_path(target: str, number: int, **query: int) -> str:
    problem = random.Random(number).choice(suite().problems)
    return "history?" + urlencode({"target": target, "problem": problem, **query})


def ingest(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site:
        site.load(["gpu"], 100)
        with site.http() as http, site.database() as database:
            posts, copies = [], []
            for number in range(POSTS):
                posts.append(post_night(http, "gpu", 100, number))
                rows = database.copy_out(BARE_ROWS.format(uid=run_id("gpu", 100 + number)))
                copies.append(timed(database.copy_in, "results", rows))
        yield typical("POST of 1,000 results / bare COPY", 3, posts, copies)


def growth(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as short, Site() as long:
        long.load(["gpu"], 1000)
        short.load(["gpu"], 100)
        with long.http() as to_long, short.http() as to_short:
            sides = partial(post_night, to_long, "gpu", 1000), partial(post_night, to_short, "gpu", 100)
            yield typical("POST with 1,000 stored runs / 100", 1.3, *in_turns(POSTS, *sides))
        yield Figure("Bytes a result, 1,000 runs", long.bytes_per_result(), 300, "every table and index")
        yield Figure("Bytes a result, 100 runs", short.bytes_per_result(), 300, "every table and index")


def size(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site:
        site.load(["large"], 20, size=10_000)
        site.load(["small"], 20)
        with site.http() as http:
            sides = partial(post_night, http, "large", 20, size=10_000), partial(post_night, http, "small", 20)
            yield typical("POST of 10,000 results / 1,000", 12, *in_turns(POSTS, *sides))
        added = []
        for results in (10_000, 1000):
            site.restart()
            site.load([f"warm-up-{results}"], 3, size=10)
            before = site.reset_peak_megabytes()
            site.load([f"memory-{results}"], 3, size=results)
            added.append(site.peak_megabytes() - before)
        yield ratio("Added memory, 10,000 results / 1,000", 12, added[0], added[1], "MB")


def history(_: argparse.Namespace) -> Iterator[Figure]:
    with Site() as site:
        site.load(["gpu"], 100)
        with site.http() as http, site.database() as database:
            database.execute(BARE_HISTORY)
            first = database.number("SELECT min(id) FROM series")
            assert database.count_prepared(b"history", b"%d" % first) == 100
            assert http.get(history_path("gpu", 0)).count(b'"run"') == 100
            times = in_turns(
                2000,
                lambda number: timed(http.get, history_path("gpu", number)),
                lambda number: timed(database.count_prepared, b"history", b"%d" % (first + number * 7 % 1000)),
            )
        yield typical("History of 100 points / bare query", 3, *times)


def scale(options: argparse.Namespace) -> Iterator[Figure]:
    def compare_path(target: str, number: int, nights: int) -> str:
        night = random.Random(number).randrange(1, nights)
        return f"compare?base={run_id(target, night - 1)}&head={run_id(target, night)}"

    views: dict[str, Callable[[str, int, int], str]] = {
        "History": lambda target, number, _: history_path(target, number, last=100),
        "Overview": lambda *_: "overview",
        "Compare": compare_path,
    }
    with Site(options.work / "1m") as small, Site(options.work / "10m") as large:
        small.load(FLEET, 100)
        large.load(FLEET, 1000)
        with large.http() as to_large, small.http() as to_small:
            for name, path in views.items():

                def fetch(http: Http, nights: int, number: int) -> float:
                    return timed(http.get, path(FLEET[number % len(FLEET)], number, nights))

                times = in_turns(400, partial(fetch, to_large, 1000), partial(fetch, to_small, 100))
                yield typical(f"{name} at 10 million results / 1 million", 1.5, *times)
        yield Figure("Bytes a result, 10 million", large.bytes_per_result(), 300, "every table and index")


def submit_until(port: int, stop: Event, posted: Synchronized) -> None:
    def agent(number: int) -> None:
        with Http(port) as http:
            night = 0
            while not stop.is_set():
                http.post(suite().document(f"agent{number}", night))
                night += 1
                with posted.get_lock():
                    posted.value += 1

    with ThreadPoolExecutor(AGENTS) as pool:
        list(pool.map(agent, range(AGENTS)))


def load(_: argparse.Namespace) -> Iterator[Figure]:
    def p99(http: Http) -> float:
        times = [timed(http.get, history_path("gpu", number)) for number in range(4000)]
        return statistics.quantiles(times, n=100)[-1]

    with Site() as site:
        site.load(["gpu"], 100)
        with site.http() as http:
            idle = p99(http)
            stop, posted = multiprocessing.Event(), multiprocessing.Value("i")
            agents = multiprocessing.Process(target=submit_until, args=(site.port, stop, posted))
            agents.start()
            try:
                while posted.value < 2 * AGENTS and agents.is_alive():
                    time.sleep(0.05)
                first, start = posted.value, time.perf_counter()
                busy = p99(http)
                rate = (posted.value - first) / (time.perf_counter() - start)
            finally:
                stop.set()
                agents.join()
        assert agents.exitcode == 0, "an agent failed"
        figure = ratio(f"History p99 while {AGENTS} agents submit / idle", 10, busy, idle)
        figure.detail += f"; {rate:.0f} runs a second"
        yield figure


def find_db(options: argparse.Namespace) -> Iterator[Figure]:
    if not options.find_db:
        print("find-db: skipped, as --find-db names no file")
        return
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        for day, file in enumerate(options.find_db, 1):
            out = Path(folder) / "run.json"
            command = [BIN / "convwatch-agent", "import", file, "--target", "find-db", "--out", out]
            build = ["--build", f"day-{day}", "--build-date", f"2026-01-{day:02}"]
            subprocess.run(command + build, check=True, stdout=subprocess.DEVNULL)
            document = out.read_bytes()
            with site.http() as http:
                seconds = timed(http.post, document) / 1000
            results = sum(site.get("runs", limit=1)["runs"][0]["statuses"].values())
            detail = f"{results:,} results, {len(document) / 1e6:.0f} MB, {seconds:.1f} s"
            yield Figure(f"Server's peak MB after find-db {day}", site.peak_megabytes(), 1000, detail)


MEASURES = {
    measure.__name__: measure
    for measure in (ingest, growth, size, history, scale, load, find_db, scaling.ruling, scaling.incident_list,
                    scaling.suites, scaling.backfill, scaling.stray, scaling.huge_answer)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(MEASURES)}; default: all")
    parser.add_argument("--work", type=Path, help="a folder with 5 GB free, for the databases of `scale`")
    parser.add_argument("--find-db", type=Path, action="append", help="a MIOpen find-db; repeat for later builds")
    parser.add_argument("--nights", type=int, default=1000, help="of history for `ruling` (default: 1000)")
    options = parser.parse_args()
    names = options.measures or list(MEASURES)
    if unknown := set(names) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(sorted(unknown))}")
    if "scale" in names and not options.work:
        parser.error("scale needs --work")
    missed = False
    for name in names:
        for figure in MEASURES[name](options):
            missed |= figure.value > figure.limit
            state = "MISSED" if figure.value > figure.limit else "ok"
            print(f"{figure.name:45}{figure.value:8.2f} <= {figure.limit:<5}{state:7}{figure.detail}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
