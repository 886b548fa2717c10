"""Times the import of Google Benchmark files of 30,000 and 300,000 entries.

    python3 test/bench/google_benchmark.py

Exits with 1 if ten times the entries take over fifteen times as long.
"""

import json
import sys
import tempfile
from pathlib import Path

from find_db import AGENT, measure

SIZES = (30_000, 300_000)
MAX_RATIO = 15


def write_file(path: Path, entries: int) -> None:
    fields = {"run_type": "iteration", "repetition_index": 0, "iterations": 100, "real_time": 12.5, "time_unit": "us"}
    benchmarks = [{"name": f"BM/{i}", "run_name": f"BM/{i}", "family_index": i, **fields} for i in range(entries)]
    path.write_text(json.dumps({"context": {}, "benchmarks": benchmarks}, indent=2))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{size}.json" for size in SIZES]
        for path, size in zip(paths, SIZES):
            write_file(path, size)
        # In turns, so that a change in the machine's load falls on both.
        rounds = [[measure([AGENT, "import", path, "--target", "t"])[0] for path in paths] for _ in range(3)]
    small, large = map(min, zip(*rounds))
    print(f"{SIZES[0]:,} entries {small:.2f} s, {SIZES[1]:,} entries {large:.2f} s: {large / small:.1f}x")
    return int(large / small > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
