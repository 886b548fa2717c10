#!/usr/bin/env python3
"""Repeats the checks of docs/gpu.md on this machine's GPU, and exits with 1 if one falls short.

    test/gpu/check_gpu.py [--build DIR] [--out DIR] [--baseline SCRIPT] [--release DIR] [--lists DIR] [STEP...]

It needs only Python's standard library. Every run document is kept in the --out folder.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MODELS = ["resnet18", "resnet34", "resnet50", "resnet101", "resnet152", "resnext50", "mobilenetv2", "resnet18-3d",
          "transposed-dilated", "smoke"]  # fmt: skip
FUZZ_SEEDS = 4
FAULTS = {"wrong", "crashed", "timeout", "error"}
HALF = ("--dtype", "fp16", "--layout", "nhwc")
FLOATS = ("fp32", "tf32", "fp16", "bf16")
UNTIMED = ("--sample-budget", 0)
SINGLE = ("--dtype", "fp32", "--layout", "nchw")


def timed(command):
    start = time.monotonic()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    return done, time.monotonic() - start


def median_ms(measurement):
    return statistics.median(measurement["time_ms"])


def total_ms(results):
    return sum(median_ms(result) for result in results if result["status"] == "ok")


def spreads_of(runs):
    """Of the median layer, the 90th percentile and the worst: the deviation over the runs, as a share of the mean."""
    layers = [[median_ms(result) for result in layer] for layer in zip(*runs)]
    spreads = [statistics.stdev(times) / statistics.mean(times) for times in layers]
    deciles = statistics.quantiles(spreads, n=10, method="inclusive")
    return deciles[4], deciles[8], max(spreads)


def peak_gb(action):
    """The most memory in use on the first NVIDIA card while `action` runs, the CUDA context included."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--loop-ms=20"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            action()
        finally:
            watcher.terminate()
        return max(map(int, watcher.stdout.read().split())) * 2**20 / 1e9


class Checks:
    def __init__(self, options):
        self.options = options
        self.passed = True

    def say(self, text, good=True):
        if not good:
            self.passed = False
        print(("ok    " if good else "SHORT ") + text + "\n", end="", flush=True)

    def attempt(self, action, *arguments):
        try:
            action(*arguments)
        except RuntimeError as error:
            self.say(str(error), good=False)

    def together(self, runs):
        """expect_no_fault for each list of arguments. Their times do not count, so they may share the card."""
        with ThreadPoolExecutor(self.options.jobs) as pool:
            list(pool.map(lambda arguments: self.attempt(self.expect_no_fault, *arguments), runs))

    def agent(self, name, *arguments, build=None, several=False):
        """The distinct results of one agent process, and its seconds."""
        out = self.options.out / (name if several else f"{name}.json")
        agent = (build or self.options.build) / "bin" / "convwatch-agent"
        library = ["--library", self.options.library] if self.options.library else []
        done, seconds = timed([agent, *arguments, "--backend", self.options.backend, *library, "--out", out])
        out.with_suffix(".log").write_text(done.stdout + done.stderr)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{name}: exit code {done.returncode}: {done.stderr[-1000:]}")
        runs = [json.loads(file.read_text()) for file in (out.glob("*.json") if several else [out])]
        return list({result["problem"]: result for run in runs for result in run["results"]}.values()), seconds

    def expect_no_fault(self, name, *arguments):
        results, seconds = self.agent(name, *arguments)
        tried = [(result, each) for result in results for each in [result, *result.get("candidates", [])]]
        faults = [(result, each) for result, each in tried if each["status"] in FAULTS]
        checks = [result["check"] for result in results if result["status"] == "ok"]
        details = "".join(
            f"\n        {result['problem']} {each.get('solver', {}).get('id')}: {each['detail'][:200]}"
            for result, each in faults[:3]
        )
        self.say(
            f"{name}: {dict(Counter(each['status'] for _, each in tried))} in {seconds:.1f} s, "
            f"{sum(check['method'] == 'full' for check in checks)} checked in full, "
            f"worst error {max((check['worst'] for check in checks), default=0):.2f} of its tolerance{details}",
            bool(checks) and not faults,
        )
        return results

    def speed(self):
        """Kernel time, wall time and memory against the PyTorch script."""
        if not self.options.baseline:
            print("skip  speed: no --baseline")
            return
        for batch, kind, most_wall in [(256, HALF, 0.5), (1024, SINGLE, 1.0)]:
            name, arguments = f"speed-{batch}", ("run", "resnet50", "--batch", batch, *kind)
            # The first run of each warms the file cache, and is watched for memory.
            command = [sys.executable, self.options.baseline, batch, kind[1]]
            their_gb = peak_gb(lambda: timed(command))
            our_gb = peak_gb(lambda: self.agent(name, *arguments))
            done, their_seconds = timed(command)
            results, seconds = self.agent(name, *arguments)
            their_ms, allocated_gb = map(float, re.search(r"medians (\S+) ms, peak (\S+) GB", done.stdout).groups())
            full = sum(result["status"] == "ok" and result["check"]["method"] == "full" for result in results)
            ms = total_ms(results)
            self.say(f"{name}: {full} results right in every element", full == 69)
            self.say(f"{name}: kernels {ms:.2f} ms against {their_ms:.2f}", abs(ms / their_ms - 1) <= 0.03)
            self.say(f"{name}: {seconds:.2f} s against {their_seconds:.2f}", seconds <= most_wall * their_seconds)
            self.say(
                f"{name}: {our_gb:.1f} GB against {their_gb:.1f}, of which {allocated_gb} in tensors",
                our_gb <= allocated_gb / 2,
            )

    def repeat(self):
        """Each layer's spread over fresh processes."""
        for batch in (256, 32):
            runs = [
                self.agent(f"repeat-{batch}-{i}", "run", "resnet50", "--batch", batch, *HALF)[0]
                for i in range(self.options.processes)
            ]
            middle, high, worst = spreads_of(runs)
            self.say(
                f"repeat-{batch}: over {len(runs)} processes the median layer varies by {middle:.2%}, "
                f"the 90th percentile by {high:.2%}, the worst by {worst:.2%}",
                high <= 0.01,
            )

    def compare(self, name, ours, theirs, most_ratio):
        """Each side is a list of tries, as (results, seconds)."""
        sides = (ours, theirs)
        seconds = [statistics.median(seconds for _, seconds in side) for side in sides]
        right = set.intersection(*({each["problem"] for each in results if each["status"] == "ok"}
                                   for results, _ in ours + theirs))  # fmt: skip
        sums = [
            statistics.median(total_ms(each for each in results if each["problem"] in right) for results, _ in side)
            for side in sides
        ]
        ratio = seconds[0] / seconds[1]
        self.say(f"{name}: {seconds[0]:.2f} s against {seconds[1]:.2f} is {ratio:.3f}", ratio <= most_ratio)
        self.say(f"{name}: the sum of medians is {sums[0] / sums[1]:.4f} of theirs", abs(sums[0] / sums[1] - 1) <= 0.01)
        results = ours[0][0]
        full = sum(result["status"] == "ok" and result["check"]["method"] == "full" for result in results)
        tried = [sum(1 + len(result.get("candidates", [])) for result in side[0][0]) for side in sides]
        self.say(
            f"{name}: {full} of {len(results)} right in every element; {tried[0]} solvers ran, against {tried[1]}",
            full == len(results) and tried[0] == tried[1],
        )

    def in_turns(self, name, times, *arguments):
        ours, theirs = [], []
        for i in range(times):
            ours.append(self.agent(f"{name}-{i}", "run", *arguments))
            theirs.append(self.agent(f"{name}-{i}-release", "run", *arguments, build=self.options.release))
        return ours, theirs

    def release(self):
        """Wall time, kernel time and repeatability against another build, which runs in turns with this one."""
        if not self.options.release:
            print("skip  release: no --release")
            return
        resnet = ("resnet50", "--batch", 256, *HALF)
        self.in_turns("file-cache", 1, *resnet)
        ours, theirs = self.in_turns("resnet50", self.options.processes, *resnet)
        self.compare("resnet50", ours, theirs, 0.7)
        spreads = [spreads_of([results for results, _ in side]) for side in (ours, theirs)]
        texts = [", ".join(f"{spread:.2%}" for spread in side) for side in spreads]
        self.say(
            f"resnet50: the median, 90th-percentile and worst layers vary by {texts[0]}, against {texts[1]}",
            spreads[0][1] <= spreads[1][1],
        )
        mobilenet = ("mobilenetv2", "--batch", 128, "--dtype", "bf16", "--layout", "nhwc")
        self.compare("mobilenetv2", *self.in_turns("mobilenetv2", 1, *mobilenet), 0.4)
        layers = [word for result in ours[0][0][:: self.options.every] for word in ("--layer", result["problem"])]
        self.compare("all-solvers", *self.in_turns("all-solvers", 1, *resnet, *layers, "--all-solvers"), 0.25)
        if not self.options.lists:
            print("skip  lists: no --lists")
            return
        lists = sorted(self.options.lists.glob("*.txt"))[:: self.options.every]
        apart = [self.agent(f"{each.stem}-release", "run", each, build=self.options.release) for each in lists]
        distinct = {result["problem"]: result for results, _ in apart for result in results}
        theirs = [(list(distinct.values()), sum(seconds for _, seconds in apart))]
        self.compare("lists", [self.agent("lists", "run", *lists, several=len(lists) > 1)], theirs, 0.33)

    def nights(self):
        """Eight nights, then two without the commonest wgrad solver, ready for `convwatch-agent submit`."""

        def night(number, *more):
            build = ("--build", f"night-{number:02}", "--build-date", time.strftime(
                "%Y-%m-%d", time.gmtime(time.time() - (10 - number) * 86400)))  # fmt: skip
            return self.agent(f"night-{number:02}", "run", "resnet50", "--batch", 256, *HALF, *build, *more)[0]

        good = [night(number) for number in range(1, 9)][-1]
        solver, uses = Counter(each["solver"]["id"] for each in good if "-wgrad-" in each["problem"]).most_common(1)[0]
        bad = [night(number, "--deny-solver", f"wgrad/{solver}") for number in (9, 10)][0]
        moved = sum(old["solver"]["id"] != new["solver"]["id"] for old, new in zip(good, bad))
        times = f"{total_ms(good):.2f} to {total_ms(bad):.2f} ms"
        self.say(f"nights: without wgrad solver {solver}, {moved} layers move: {times}", moved == uses)

    def models(self):
        """No fault in any model, type or layout."""
        self.together(
            (f"{suite}-{dtype}-{layout}", "run", suite, "--dtype", dtype, "--layout", layout, *UNTIMED)
            for suite in MODELS
            for dtype in (*FLOATS, "int8")
            for layout in (("nhwc",) if dtype == "int8" else ("nchw", "nhwc"))
        )

    def limits(self):
        """No fault in the largest tensors and the deepest sums."""
        for suite in ("deep-reduction", "large-tensor"):
            self.expect_no_fault(suite, "run", suite, *UNTIMED)

    def solvers(self):
        """Every solver of ResNet-50, and how good the picks are."""
        for batch, kind in [(256, HALF), (32, SINGLE)]:
            name = f"solvers-{kind[1]}"
            results = self.expect_no_fault(name, "run", "resnet50", "--batch", batch, *kind, "--all-solvers",
                                           "--sample-budget", 0.005)  # fmt: skip
            ratios = [
                median_ms(result) / min(median_ms(each) for each in [result, *result.get("candidates", [])]
                                        if each["status"] == "ok")
                for result in results if result["status"] == "ok"
            ]  # fmt: skip
            self.say(f"{name}: picked over best {statistics.geometric_mean(ratios):.3f}, at most {max(ratios):.2f}")

    def fuzz(self):
        """No fault in random shapes."""
        self.together(
            (f"fuzz-{seed}", "fuzz", "--seed", seed, "--cases", self.options.cases // FUZZ_SEEDS,
             "--failures", self.options.out / f"fuzz-{seed}-failures.jsonl")
            for seed in range(1, FUZZ_SEEDS + 1)
        )  # fmt: skip


def main():
    steps = ["speed", "release", "repeat", "nights", "models", "limits", "solvers", "fuzz"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"default: {' '.join(steps)}")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--out", type=Path, help="default: BUILD/gpu-checks")
    parser.add_argument("--backend", choices=["cudnn", "miopen"], default="cudnn")
    parser.add_argument("--library", help="as for the agent; for the speed step, the one that the baseline loads")
    parser.add_argument("--baseline", type=Path, help="a script that takes BATCH and DTYPE; see docs/gpu.md")
    parser.add_argument("--release", type=Path, help="the build folder of release 0.1.0, for the release step")
    parser.add_argument("--lists", type=Path, help="a folder of layer lists, for the release step")
    parser.add_argument("--every", type=int, default=1, help="search only every Nth problem, and run every Nth list")
    parser.add_argument("--processes", type=int, default=20, help="of the repeat and release steps")
    parser.add_argument("--cases", type=int, default=600, help="of the fuzz step")
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time, in the models and fuzz steps")
    options = parser.parse_args()
    if unknown := set(options.steps) - set(steps):
        parser.error(f"no such step: {', '.join(sorted(unknown))}")
    options.out = options.out or options.build / "gpu-checks"
    options.out.mkdir(parents=True, exist_ok=True)

    checks = Checks(options)
    for step in options.steps or steps:
        checks.attempt(getattr(checks, step))
    return 0 if checks.passed else 1


if __name__ == "__main__":
    sys.exit(main())
