"""Runs clang-tidy on the C++ files of a build: tidy.py BUILD [PATH...]

A file that passed is not checked again until it, a header that it includes, its flags, the checks or
clang-tidy change. The record of passes is in ~/.cache/convwatch/tidy and may be deleted at any time.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "convwatch" / "tidy"
# The compile commands are GCC's, and so are the warnings that they turn into errors.
TIDY = ["clang-tidy-16", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"]


@dataclass(frozen=True)
class Unit:
    source: Path
    folder: Path
    compiler: list[str]  # with its flags, but without the input and the output


def read_units(build: Path) -> list[Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        ours = source.is_relative_to(ROOT) and not source.is_relative_to(build)
        if ours and source.suffix == ".cpp" and Path(words[0]).name != "nvcc":
            units[source] = Unit(source, Path(entry["directory"]), words[:words.index("-o")])
    return list(units.values())


@cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(unit: Unit, version: bytes) -> str:
    listing = [*unit.compiler, "-M", str(unit.source)]
    rule = subprocess.run(listing, cwd=unit.folder, capture_output=True, text=True).stdout
    inputs = [unit.source, *map(Path, shlex.split(rule.replace("\\\n", " "))[1:])]
    settings = [path for folder in unit.source.parents if (path := folder / ".clang-tidy").exists()]
    digest = hashlib.sha256(version + " ".join(TIDY + unit.compiler).replace(str(ROOT), "").encode())
    for path in [*inputs, *settings]:
        digest.update(file_digest(unit.folder / path))
    return digest.hexdigest()


def passes(unit: Unit, build: Path, version: bytes) -> bool:
    record = PASSES / fingerprint(unit, version)
    if record.exists():
        return True
    tidy = subprocess.run([*TIDY, "-p", str(build), str(unit.source)], capture_output=True, text=True)
    if tidy.returncode != 0:
        print(tidy.stdout or tidy.stderr, flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    below = [Path(path).resolve() for path in sys.argv[2:]] or [ROOT]
    units = [unit for unit in read_units(build) if any(map(unit.source.is_relative_to, below))]
    version = subprocess.run([TIDY[0], "--version"], capture_output=True, check=True).stdout
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda unit: passes(unit, build, version), units)).count(False)
    print(f"clang-tidy: {len(units)} files, {failures} with findings")
    return 1 if failures or not units else 0


if __name__ == "__main__":
    sys.exit(main())
