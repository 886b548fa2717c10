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
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "convwatch" / "tidy"
# The compile commands are GCC's, and so are the warnings that they turn into errors.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w"]
# Parsing these is most of the work on a file, so it is done once. A lacking #include still fails the build.
COMMON_HEADERS = """algorithm array atomic chrono cmath filesystem fstream functional map memory mutex numeric optional
    random ranges set span sstream string string_view thread unordered_map variant vector fmt/format.h""".split()
TEST_HEADERS = ["gmock/gmock.h", "rapidcheck.h"]


@dataclass(frozen=True)
class Unit:
    source: Path
    folder: Path
    compiler: list[str]  # with its flags, but without the input and the output


@dataclass(frozen=True)
class Prelude:
    """What a precompiled header is made of. Units that agree on it share one."""

    flags: tuple[str, ...]
    headers: tuple[str, ...]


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


def prelude_of(unit: Unit) -> Prelude:
    flags = tuple(word for word in unit.compiler if word.startswith(("-O", "-f", "-std=", "-DNDEBUG")))
    is_test = unit.source.is_relative_to(ROOT / "test" / "unit")
    return Prelude(flags, tuple(COMMON_HEADERS + (TEST_HEADERS if is_test else [])))


def precompile(prelude: Prelude, folder: Path) -> Path:
    header = folder / f"{hash(prelude):x}.hpp"
    header.write_text("".join(f"#include <{name}>\n" for name in prelude.headers))
    compiled = header.with_suffix(".pch")
    command = ["clang++-22", *prelude.flags, "-w", "-fpch-instantiate-templates", str(header), "-o", str(compiled)]
    subprocess.run(command, check=True)
    return compiled


def passes(unit: Unit, build: Path, prelude: Path, record: Path) -> bool:
    command = [*TIDY, "--extra-arg=-include-pch", f"--extra-arg={prelude}", "-p", str(build), str(unit.source)]
    tidy = subprocess.run(command, capture_output=True, text=True)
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
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool, tempfile.TemporaryDirectory() as folder:
        records = pool.map(lambda unit: PASSES / fingerprint(unit, version), units)
        due = [(unit, record) for unit, record in zip(units, records) if not record.exists()]
        preludes = {each: precompile(each, Path(folder)) for each in {prelude_of(unit) for unit, _ in due}}
        checks = [pool.submit(passes, unit, build, preludes[prelude_of(unit)], record) for unit, record in due]
        failures = [check.result() for check in checks].count(False)
    print(f"clang-tidy: {len(units)} files, {failures} with findings")
    return 1 if failures or not units else 0


if __name__ == "__main__":
    sys.exit(main())
