"""Runs the model suites on oneDNN in every type and layout, and prints how near to its tolerance each type came.

    PYTHONPATH=test python3 -m bench.headroom [AGENT FLAG...]

Exits with 1 if any solver was wrong or failed.
"""

import itertools
import sys
from collections import Counter
from typing import Any

from support.solvers import measure

SUITES = "smoke resnet18 resnet34 resnet50 resnet101 resnet152 resnext50 mobilenetv2 resnet18-3d transposed-dilated"
TYPES = ["fp32", "tf32", "fp16", "bf16", "int8"]


def run_type(dtype: str, flags: list[str]) -> list[dict[str, Any]]:
    results = []
    for suite, layout in itertools.product(SUITES.split(), ["nchw", "nhwc"]):
        results += measure(suite, "--batch", 1, "--dtype", dtype, "--layout", layout, *flags, expect=None)["results"]
    return results


def main() -> int:
    faults = []
    print("| Type | Outputs checked | Unsupported | Solvers | Largest error | Largest `worst` of a pick |")
    print("|---|--:|--:|--:|--:|--:|")
    for dtype in TYPES:
        results = run_type(dtype, sys.argv[1:])
        attempts = [(r["problem"], m) for r in results for m in [r, *r.get("candidates", [])]]
        statuses = Counter(m["status"] for _, m in attempts)
        passed = [m for _, m in attempts if m["status"] == "ok"]
        solvers = {m["solver"]["id"] for m in passed}
        error = max((m["error"]["value"] for m in passed), default=0)
        worst = max((r["check"]["worst"] for r in results if r["status"] == "ok"), default=0)
        cells = [dtype, statuses["ok"] + statuses["wrong"], statuses["unsupported"], len(solvers)]
        print("|", " | ".join(map(str, cells)), f"| {error:.1e} | {worst:.2f} |", flush=True)
        faults += [(problem, m) for problem, m in attempts if m["status"] not in ("ok", "unsupported")]
    for problem, fault in faults:
        print(f"{problem}: {fault['status']}, solver {fault.get('solver', {}).get('id')}: {fault['detail']}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
