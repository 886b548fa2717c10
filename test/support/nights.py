"""One target's nights, sent and read as an agent and a person would."""

import json
from datetime import timedelta

from support.paging import every_page
from support.paths import ROOT
from support.runs import FIRST_NIGHT, run
from support.server import wait_for


def date_of(night, minutes=0):
    return (FIRST_NIGHT + timedelta(days=night, minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


class Nights:
    def __init__(self, server, target):
        self.server, self.target = server, target

    def document(self, night, results, minutes=0, label=None, card=None, **fields):
        """Dated when it starts, as by the agent."""
        build = {"label": label or f"night-{night}", "date": date_of(night, minutes)}
        environment = {"environment": {"device_id": card}} if card else {}
        return run(self.target, night, results, **{"build": build} | environment | fields)

    def send(self, *arguments, **fields):
        return self.server.submit(self.document(*arguments, **fields))

    def steady(self, count, results, **fields):
        for night in range(count):
            assert self.send(night, results, **fields)["verdict"] == "pass"

    def play(self, name):
        """The answers to a file of test/fixtures/histories."""
        documents = map(json.loads, (ROOT / "test/fixtures/histories" / f"{name}.jsonl").read_text().splitlines())
        return [self.server.submit(d | {"target": self.target, "id": self.target + d["id"]}) for d in documents]

    def listed(self, route, **query):
        return every_page(self.server, route, route, target=self.target, **query)

    def incident(self, **query):
        (only,) = self.listed("incidents", **query)
        return only

    def run(self, answer):
        return self.server.get(f"runs/{answer['run']}")

    def patch(self, path, body, expect=200, headers=None):
        reply = self.server.request("PATCH", f"/api/v1/{path}", body, headers)
        assert reply.status == expect, reply.text
        return reply.json

    def rule(self, state, incident=None):
        return self.patch(f"incidents/{(incident or self.incident(state='open'))['id']}", {"state": state})

    def exclude(self, answer, excluded=True):
        return self.patch(f"runs/{answer['run']}", {"excluded": excluded})

    def is_reanalysing(self):
        targets = every_page(self.server, "targets", "targets")
        return next("reanalysing" in each for each in targets if each["name"] == self.target)

    def wait_for_reanalysis(self):
        wait_for(lambda: not self.is_reanalysing())
