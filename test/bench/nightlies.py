"""Synthetic nightly runs with the fields that the agent writes, and the regressions of a busy project."""

import itertools
import json
import random
from datetime import datetime, timedelta, timezone
from functools import cache

FIRST_NIGHT = datetime(2022, 1, 1, 2, tzinfo=timezone.utc)
SAMPLES = 10
NOISE = 0.005  # between nights, and between the samples of one night
VARIANTS = 16  # of each result; every night draws one
CYCLE = 10  # nights: one layer in 200 falls back to a slower solver, and recovers three nights later


class Suite:
    def __init__(self, size: int) -> None:
        shapes = itertools.product(range(8, 4096, 8), (7, 14, 28, 56), (1, 3), ("fwd", "dgrad", "wgrad"))
        self.problems = [
            f"conv-{direction}-fp16-nhwc-n256-c{c}-i{i}x{i}-k256-f{f}x{f}-p{f // 2}x{f // 2}-s1x1-d1x1-g1"
            for c, i, f, direction in itertools.islice(shapes, size)
        ]
        rng = random.Random(size)
        self.times = [10 ** rng.uniform(-1.5, 1) for _ in self.problems]
        self.healthy = [[self._result(index, rng) for _ in range(VARIANTS)] for index in range(size)]

    def _result(self, index: int, rng: random.Random, slowdown: float = 1) -> str:
        problem = self.problems[index]
        level = self.times[index] * slowdown * rng.gauss(1, NOISE)
        solver = str(index % 20 if slowdown == 1 else 99)
        result = {
            "problem": problem,
            "layer": f"layer{index // 300}.{index // 3 % 100}.conv",
            "count": 1 + index % 3,
            "status": "ok",
            "solver": {"id": solver, "name": f"ConvHipImplicitGemm{solver}", "config": f"tile={index % 5},split_k=1"},
            "time_ms": [level * rng.gauss(1, NOISE) for _ in range(SAMPLES)],
            "error": {"metric": "rel_l2", "value": 2e-4 * rng.gauss(1, 0.02)},
            "check": {"method": "full", "share": 1, "worst": rng.uniform(0.1, 0.3)},
            "reproduce": f"convwatch-agent run {problem} --backend miopen --solver {solver} --seed 1",
        }
        return json.dumps(result, separators=(",", ":"))

    def document(self, target: str, night: int) -> bytes:
        rng = random.Random(f"{target}/{night}")
        results = [variants[byte % VARIANTS] for variants, byte in zip(self.healthy, rng.randbytes(len(self.healthy)))]
        cycle, phase = divmod(night, CYCLE)
        if 5 <= phase < 8:
            for index in range(cycle * 7 % 200, len(results), 200):
                results[index] = self._result(index, rng, slowdown=2)
        head = {
            "format": 1,
            "id": run_id(target, night),
            "target": target,
            "suite": "nightly",
            "build": {
                "label": f"night-{night}",
                "date": (FIRST_NIGHT + timedelta(days=night)).isoformat(),
                "commit": rng.randbytes(20).hex(),
            },
            "environment": {"device_id": "GPU-0", "device": "MI355X", "library_version": "3.5.1", "host": "ci-07"},
        }
        return f'{json.dumps(head)[:-1]}, "results": [{",".join(results)}]}}'.encode()


@cache
def suite(size: int = 1000) -> Suite:
    return Suite(size)


def run_id(target: str, night: int) -> str:
    return f"{target}-{night}"
