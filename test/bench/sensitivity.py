"""Finds, by bisection, the smallest planted fault that the check reports as wrong, and prints a table.

    PYTHONPATH=test python3 -m bench.sensitivity
"""

import math

from support.solvers import faulty, measure_one

TYPES = ["fp32", "tf32", "fp16", "bf16"]
SIDES = [8, 64, 1024]
STEPS = 9


def is_caught(problem: str, solver: str) -> bool:
    status = measure_one(problem, env=faulty(solver), expect=None)["status"]
    if status not in ("ok", "wrong"):
        raise SystemExit(f"{solver} on {problem}: {status}")
    return bool(status == "wrong")


def smallest_caught(problem: str, fault: str, unit: float) -> float:
    """In multiples of `unit`, to within 3%."""
    passes, caught = 1e-7, 1.0
    for _ in range(STEPS):
        middle = math.sqrt(passes * caught)
        if is_caught(problem, f"{fault}:{middle * unit}"):
            caught = middle
        else:
            passes = middle
    return caught


def main() -> None:
    print("| Type | Depth | Healthy error | One element off by | All scaled by | One term missing |")
    print("|---|--:|--:|--:|--:|---|")
    for dtype in TYPES:
        for side in SIDES:
            problem = f"conv-wgrad-{dtype}-nchw-n1-c4-i{side}x{side}-k4-f1x1-p0x0-s1x1-d1x1-g1"
            healthy = measure_one(problem, env=faulty("healthy"))["error"]["value"]
            shift = smallest_caught(problem, "shifts_one_element", unit=side / 3)
            scale = smallest_caught(problem, "scales", unit=1)
            term = "caught" if is_caught(problem, "drops_one_term") else "missed"
            print(f"| {dtype} | {side * side:,} | {healthy:.1e} | {shift:.1e} | {scale:.1e} | {term} |", flush=True)


if __name__ == "__main__":
    main()
