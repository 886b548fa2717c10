#!/usr/bin/env python3
"""Counts how often `ab` is right about cuDNN on ResNet-50 at batch 256, and exits with 1 if it falls short.

    test/gpu/check_pairing.py --library libcudnn.so.9 [--build DIR] [--tries N] [--seconds S] [--out FILE]

It takes three kinds of try in turn: the library against itself, against a loss of 1% over the model, and against
one of 3% on one layer, another each time. A loss is a kernel that spins after each launch (delayed_worker.cpp).
Its length is set from plain runs, so that `ab` has no say in it. It needs only Python's standard library.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SUITE = ["resnet50", "--batch", "256", "--dtype", "fp16", "--layout", "nhwc", "--backend", "cudnn", "--quiet"]
MOST_SECONDS = 20
PROBE_NS = 5000
KINDS = ("self", "model", "layer")

Json = dict[str, Any]
Delays = dict[str, float]  # nanoseconds of spinning, by problem


def setting(delays: Delays) -> str:
    return " ".join(f"{problem} {round(ns)}" for problem, ns in delays.items())


class Agent:
    def __init__(self, build: Path, library: str) -> None:
        self.program, self.library = build / "bin" / "convwatch-agent", library
        self.environment = os.environ | {"CONVWATCH_WORKER_DIR": str(build / "test" / "delayed")}

    def answer(self, *words: str, delays: str = "") -> Json:
        environment = self.environment | {"PLANTED_DELAYS": delays}
        done = subprocess.run([str(self.program), *words], env=environment, capture_output=True, text=True, timeout=120)
        if done.returncode != 0:
            sys.exit(f"{words[0]} exited with {done.returncode}: {done.stderr}")
        answer: Json = json.loads(done.stdout)
        return answer

    def run(self, delays: Delays) -> dict[str, tuple[float, int]]:
        """Each problem's nanoseconds and count."""
        run = self.answer("run", *SUITE, "--library", self.library, "--out", "-", delays=setting(delays))
        return {r["problem"]: (1e6 * statistics.median(r["time_ms"]), r["count"]) for r in run["results"]}

    def ab(self, delays: Delays) -> Json:
        sides = ["--base-library", self.library, "--head-library", self.library]
        return self.answer("ab", *SUITE, *sides, "--head-env", f"PLANTED_DELAYS={setting(delays)}", "--format", "json")


class Losses:
    """A launch costs a few microseconds however short its kernel, so the shortest layers can get no small loss."""

    def __init__(self, agent: Agent) -> None:
        self.plain = agent.run({})
        probed = agent.run(dict.fromkeys(self.plain, PROBE_NS))
        self.launch_ns = statistics.median(probed[p][0] - ns for p, (ns, _) in self.plain.items()) - PROBE_NS
        self.layers = [p for p, (ns, _) in self.plain.items() if 0.03 * ns > self.launch_ns]
        random.Random(1).shuffle(self.layers)

    def over_the_model(self) -> Delays:
        """One share of each layer that is long enough for it."""
        lost = 0.01 * sum(ns * count for ns, count in self.plain.values())
        layers = sorted(self.plain, key=lambda problem: -self.plain[problem][0])
        while True:
            share = lost / sum(self.plain[p][0] * self.plain[p][1] for p in layers)
            if share * self.plain[layers[-1]][0] >= self.launch_ns:
                return {p: share * self.plain[p][0] - self.launch_ns for p in layers}
            layers.pop()

    def on_a_layer(self, number: int) -> Delays:
        problem = self.layers[number % len(self.layers)]
        return {problem: 0.03 * self.plain[problem][0] - self.launch_ns}


def judge(kind: str, delays: Delays, answer: Json) -> tuple[bool, Json]:
    """Whether the try is right, and the part of the answer that it is about."""
    if kind == "self":
        return all(each["outcome"] not in ("faster", "slower") for each in [answer, *answer["results"]]), answer
    about = answer if kind == "model" else next(r for r in answer["results"] if r["problem"] in delays)
    return about["outcome"] == "slower", about


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--library", required=True)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--tries", type=int, default=20, help="of each kind")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no try after this long")
    parser.add_argument("--out", type=Path, default=Path(os.devnull), help="gets each answer, a line of JSON each")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    agent = Agent(options.build.resolve(), options.library)
    losses = Losses(agent)
    print(f"An extra launch costs {losses.launch_ns:.0f} ns: {len(losses.layers)} layers can lose 3%,",
          f"and {len(losses.over_the_model())} share the model's 1%.")  # fmt: skip
    right: dict[str, list[bool]] = {kind: [] for kind in KINDS}
    with options.out.open("w") as out:
        for number, kind in ((number, kind) for number in range(options.tries) for kind in KINDS):
            if (start := time.monotonic()) > deadline:
                break
            delays = {"self": {}, "model": losses.over_the_model(), "layer": losses.on_a_layer(number)}[kind]
            answer = agent.ab(delays)
            seconds = time.monotonic() - start
            good, about = judge(kind, delays, answer)
            right[kind].append(good and seconds <= MOST_SECONDS)
            print(json.dumps({"kind": kind, "delays": delays, "seconds": seconds, "answer": answer}), file=out, flush=True)
            print(f"{'ok   ' if right[kind][-1] else 'WRONG'} {kind:5} {seconds:4.1f} s {about['ratio']:.4f}",
                  answer["summary"][:70], flush=True)  # fmt: skip
    for kind, tries in right.items():
        print(f"{kind}: {sum(tries)} of {len(tries)} right within {MOST_SECONDS} s")
    return 0 if all(len(tries) == options.tries and sum(tries) >= 0.95 * len(tries) for tries in right.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
