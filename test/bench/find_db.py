"""Times the conversion of a packed find-db against `bzip2 -dc`, and measures its memory.

    python3 test/bench/find_db.py gfx90a6e.HIP.fdb.txt.bz2

Exits with 1 if the conversion takes over three times as long, or over 1 GB.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_RATIO = 3
MAX_BYTES = 10**9
BUILD = Path(os.environ.get("CONVWATCH_BUILD", Path(__file__).resolve().parents[2] / "build"))
AGENT = BUILD / "bin" / "convwatch-agent"


def measure(command: list[str | Path]) -> tuple[float, int]:
    """Wall-clock seconds and peak resident bytes."""
    with tempfile.TemporaryFile() as said:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            said.seek(0)
            sys.exit(said.read().decode(errors="replace"))
    return seconds, usage.ru_maxrss * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="a find-db packed with bzip2")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()

    unpacking, converting = [], []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run.json"
        # In turns, so that a change in the machine's load falls on both.
        for _ in range(arguments.rounds):
            unpacking.append(measure(["bzip2", "-dc", arguments.file]))
            converting.append(measure([AGENT, "import", arguments.file, "--out", out]))
        keys = out.read_bytes().count(b'{"problem":')
        size = out.stat().st_size

    bzip2, agent = (statistics.median(seconds for seconds, _ in runs) for runs in (unpacking, converting))
    peak = max(peak for _, peak in converting)
    print(f"{keys:,} keys, written as {size / 1e6:.0f} MB; medians of {arguments.rounds} rounds")
    print(f"bzip2 -dc  {bzip2:.2f} s")
    print(f"import     {agent:.2f} s, {agent / bzip2:.2f}x (at most {MAX_RATIO}x)")
    print(f"memory     {peak / 1e6:.0f} MB (at most {MAX_BYTES / 1e6:.0f} MB)")
    return int(agent / bzip2 > MAX_RATIO or peak > MAX_BYTES)


if __name__ == "__main__":
    sys.exit(main())
