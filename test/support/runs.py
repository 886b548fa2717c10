"""Run documents for tests."""

from datetime import datetime, timedelta, timezone
from uuid import uuid4

FIRST_NIGHT = datetime(2026, 9, 1, 2, tzinfo=timezone.utc)


def key(direction="wgrad", c=64, size=56, k=64, f=1, stride=1, n=1024, dtype="fp32", layout="nchw"):
    return (
        f"conv-{direction}-{dtype}-{layout}-n{n}-c{c}-i{size}x{size}-k{k}-f{f}x{f}"
        f"-p{f // 2}x{f // 2}-s{stride}x{stride}-d1x1-g1"
    )


def result(problem, ms, solver="110", error=1e-6, **fields):
    return {
        "problem": problem,
        "status": "ok",
        "solver": {"id": solver},
        "time_ms": [ms * 0.999, ms, ms * 1.001],
        "error": {"metric": "rel_l2", "value": error},
        **fields,
    }


def run(target, night, results, **fields):
    date = FIRST_NIGHT + timedelta(days=night)
    return {
        "format": 1,
        "id": str(uuid4()),
        "target": target,
        "suite": "test",
        "build": {"label": f"night-{night}", "date": date.strftime("%Y-%m-%dT%H:%M:%SZ")},
        "results": results,
        **fields,
    }
