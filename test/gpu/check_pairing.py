#!/usr/bin/env python3
"""Counts how often `ab` is right about cuDNN on ResNet-50 at batch 256, and exits with 1 if it falls short.

    test/gpu/check_pairing.py --library libcudnn.so.9 [--build DIR] [--tries N] [--seconds S] [--out FILE]

It takes two kinds of try in turn: the library against itself, and against a loss of 1% over the model, of which
3% on one layer, another each time, is a part. A loss is a kernel that spins after each launch (delayed_worker.cpp).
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
        return {r["problem"]: (1e6 * statistics.median(r["time_ms"]), r.get("count", 1)) for r in run["results"]}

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

    def plant(self, layer: str) -> Delays:
        """The rest of the model's 1% is one share of each other layer that is long enough for it."""
        step = {problem: ns * count for problem, (ns, count) in self.plain.items()}
        rest = 0.01 * sum(step.values()) - 0.03 * step[layer]
        others = sorted(set(self.plain) - {layer}, key=lambda problem: -self.plain[problem][0])
        while (share := rest / sum(step[p] for p in others)) * self.plain[others[-1]][0] < self.launch_ns:
            others.pop()
        shares = dict.fromkeys(others, share) | {layer: 0.03}
        return {problem: part * self.plain[problem][0] - self.launch_ns for problem, part in shares.items()}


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
    print(f"An extra launch costs {losses.launch_ns:.0f} ns, so {len(losses.layers)} layers can lose 3%.")
    right: dict[str, list[bool]] = {"self": [], "model": [], "layer": []}
    with options.out.open("w") as out:
        for layer in (each for layer in losses.layers[: options.tries] for each in (None, layer)):
            if (start := time.monotonic()) > deadline:
                break
            answer = agent.ab(losses.plant(layer) if layer else {})
            seconds = time.monotonic() - start
            print(json.dumps({"layer": layer, "seconds": seconds, "answer": answer}), file=out, flush=True)
            if layer:
                own = next(result for result in answer["results"] if result["problem"] == layer)
                found = {"model": answer["outcome"] == "slower", "layer": own["outcome"] == "slower"}
            else:
                found = {"self": not {"faster", "slower"} & {each["outcome"] for each in [answer, *answer["results"]]}}
            for kind, good in found.items():
                right[kind].append(good and seconds <= MOST_SECONDS)
            print(f"{seconds:4.1f} s", *(f"{kind} {'ok' if right[kind][-1] else 'WRONG'}," for kind in found),
                  f"{own['ratio']:.4f}," if layer else "", answer["summary"][:70], flush=True)  # fmt: skip
    for kind, tries in right.items():
        print(f"{kind}: {sum(tries)} of {len(tries)} right within {MOST_SECONDS} s")
    return 0 if all(len(tries) == options.tries and sum(tries) >= 0.95 * len(tries) for tries in right.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
