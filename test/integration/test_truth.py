"""Suites, cards, reruns, retests, rulings and exclusions in any order, held against a model of the truth."""

import os
import random

import pytest

from support.truth import QUIET, Team, Truth

SEEDS = range(int(os.environ.get("CONVWATCH_TRUTH_SEEDS", 3)))
KINDS = ("slowdown", "wrong_result", "failure")


class Play:
    def __init__(self, nights, rng):
        self.nights, self.rng, self.team = nights, rng, Team(rng)
        self.answers, self.excluded, self.rulings = {}, set(), {}

    @property
    def truth(self):
        return Truth(self.team, [run for run in self.answers if run not in self.excluded])

    def regressions(self):
        findings = self.nights.listed("findings", confidence="confirmed")
        assert {f["kind"] for f in findings if f["incident"]} <= set(KINDS)
        return [f for f in findings if f["kind"] in KINDS]

    def dismissed(self, findings):
        return {f["problem"] for f in findings if f["state"] == "accepted" and not f["summary"].startswith("Fixed")}

    def send(self, run):
        build = {"label": f"night-{run.night}", "date": run.date.isoformat()}
        answer = self.nights.send(0, run.results, card=run.card, build=build, suite=run.suite, partial=run.partial)
        self.answers[run] = answer
        dismissed, truth = self.dismissed(self.regressions()), self.truth
        assert answer["standing"] == truth.standing(run, dismissed)
        assert (answer["verdict"] == "fail") == (truth.verdict_on_arrival(run, dismissed) == "fail")

    def toggle_exclusion(self):
        run = self.rng.choice(list(self.excluded) or [None]) if self.rng.random() < 0.5 else None
        run = run or self.rng.choice(list(self.answers))
        if run.night >= QUIET:
            self.excluded ^= {run}
            self.nights.exclude(self.answers[run], run in self.excluded)

    def rule(self):
        for incident in self.nights.listed("incidents", state="open", confidence="confirmed")[:1]:
            state = self.rng.choice(["acknowledged", "accepted"])
            seen = self.nights.listed("findings", incident=incident["id"], state="open,acknowledged")
            self.nights.rule(state, incident)
            self.rulings |= {finding["id"]: state for finding in seen}

    def check(self):
        findings, truth = self.regressions(), self.truth
        shown = [(f["problem"], f["kind"], f["first_bad"], f["summary"].startswith("Fixed")) for f in findings]
        assert sorted(shown) == truth.findings()
        for finding, (*_, over) in zip(findings, shown):
            ruling = self.rulings.get(finding["id"], "open")
            assert finding["state"] == ("fixed" if over and ruling != "accepted" else ruling)
        for incident in self.nights.listed("incidents", state="open,acknowledged", confidence="confirmed"):
            own = [f["problem"] for f in findings
                   if f["incident"] == incident["id"] and f["state"] in ("open", "acknowledged")]
            stated = {row["suite"]: row["cost_ms"] for row in incident["suites"]}
            for suite in self.team.suites:
                assert stated.get(suite, 0) == pytest.approx(truth.cost_ms(suite, own), rel=0.08)
        standing = {run["id"]: run["standing"] for run in self.nights.listed("runs")}
        dismissed = self.dismissed(findings)
        for run in truth.build_of:
            assert standing[self.answers[run]["run"]] == truth.standing(run, dismissed)
        labels = [f"night-{night}" for _, night in sorted(set(truth.build_of.values()), reverse=True)]
        assert [build["label"] for build in self.nights.listed("builds")] == labels


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_shown_is_the_truth(nights, seed):
    rng = random.Random(seed)
    play = Play(nights, rng)
    lateness = [0.2, 3, 100][seed % 3] * 86400
    arrivals = sorted(play.team.runs, key=lambda run: run.date.timestamp() + rng.uniform(0, lateness))
    # A time is slow only beside an earlier one, so the quiet nights come first.
    arrivals.sort(key=lambda run: run.date.toordinal() >= play.team.runs[0].date.toordinal() + QUIET)
    for run in arrivals:
        play.send(run)
        action = rng.choice([play.toggle_exclusion, play.rule, *[None] * 8])
        if action:
            action()
        if len(play.answers) > 4 * QUIET + 2 and (action or rng.random() < 0.05):
            play.check()
    play.check()
    assert play.rulings and len(play.truth.findings()) >= 5
