"""Agents that keep submitting while a test breaks the server, and the audit afterwards."""

import http.client
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.paging import every_page
from support.postgres import sql
from support.runs import key, result, run
from support.server import wait_for

RESULTS = 100
FIRST_SLOW_NIGHT = 2


def nightly(target, night, slow=None, results=RESULTS):
    """The first of its layers is slow from the third night on, unless `slow` says otherwise."""
    slow = night >= FIRST_SLOW_NIGHT if slow is None else slow
    first = result(key(c=1), 50, solver="102") if slow else result(key(c=1), 1)
    return run(target, night, [first, *(result(key(c=c), c) for c in range(2, results + 1))])


def assert_no_partial_run(database):
    counts = "SELECT uid FROM runs WHERE result_count <> (SELECT count(*) FROM results WHERE run = runs.id)"
    assert sql(database, counts) == []
    assert sql(database, "SELECT run FROM results EXCEPT SELECT id FROM runs") == []


class Fleet:
    """Each agent repeats a run until it is acknowledged, and never after that. A reader watches meanwhile."""

    def __init__(self, server, agents=4):
        self.server = server
        self.acknowledged = {f"gpu-{i}": [] for i in range(agents)}
        self.failures = []
        self.finishing = threading.Event()
        self.abandoned = threading.Event()

    def __enter__(self):
        self.threads = ThreadPoolExecutor(len(self.acknowledged) + 1)
        self.jobs = [self.threads.submit(self.agent, target) for target in self.acknowledged]
        self.jobs.append(self.threads.submit(self.reader))
        return self

    def __exit__(self, failure, *_):
        self.finishing.set()
        if failure:
            self.abandoned.set()
        self.threads.shutdown()
        for job in self.jobs:
            job.result()

    def attempt(self, *request):
        """The reply, or None if it is worth another try."""
        try:
            reply = self.server.request(*request)
        except (OSError, http.client.HTTPException) as error:
            self.failures.append(error)
        else:
            if reply.status in (200, 201):
                return reply
            assert reply.status == 503 and int(reply.headers["Retry-After"]) > 0, reply.text
            self.failures.append(503)
        time.sleep(0.05)
        return None

    def agent(self, target):
        for night in itertools.takewhile(lambda _: not self.finishing.is_set(), itertools.count()):
            document = nightly(target, night)
            wait_for(lambda: self.abandoned.is_set() or self.attempt("POST", "/api/v1/runs", document))
            self.acknowledged[target].append(document)

    def reader(self):
        while not self.finishing.wait(0.02):
            newest = self.attempt("GET", "/api/v1/runs?limit=1")
            for listed in newest.json["runs"] if newest else []:
                if shown := self.attempt("GET", f"/api/v1/runs/{listed['id']}"):
                    assert len(shown.json["results"]) == RESULTS

    def advance(self, nights=3):
        """Waits until every agent has delivered that many more."""
        goals = {target: len(runs) + nights for target, runs in self.acknowledged.items()}
        wait_for(
            lambda: any(job.done() and not job.result() for job in self.jobs)
            or all(len(self.acknowledged[target]) >= goal for target, goal in goals.items())
        )

    def audit(self):
        """Every acknowledged run is there once and whole, and each target's regression was found once."""
        assert_no_partial_run(self.server.database_url)
        for target, documents in self.acknowledged.items():
            stored = every_page(self.server, "runs", "runs", target=target)
            assert sorted(one["id"] for one in stored) == sorted(one["id"] for one in documents)
            for document in documents:
                results = self.server.get(f"runs/{document['id']}")["results"]
                assert [(one["problem"], one["time_ms"]) for one in results] == [
                    (one["problem"], one["time_ms"]) for one in document["results"]
                ]
            findings = self.server.get("findings", target=target, kind="slowdown")["findings"]
            assert [(one["problem"], one["first_bad"]) for one in findings] == [(key(c=1), "night-2")]
