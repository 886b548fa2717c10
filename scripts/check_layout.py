"""Checks every #include against the arrows of docs/architecture.md, the number of sources in each folder,
and that no two headers define one type.

    python3 scripts/check_layout.py [FOLDER...]    from the repository's root; by default, the whole product
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

MOST_SOURCES = 30
SOURCE_SUFFIXES = {".h", ".cpp", ".cu"}
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<((?:protocol|workloads|agent|server|test)/[^>]+)>)')
DEFINITION = re.compile(r"^(?:namespace ([\w:]+)|(?:struct|class|enum class) (\w+))(?: :[^{;]*)? {", re.MULTILINE)

# What each part may include, besides itself and protocol. Arrows are not passed on.
ARROWS: dict[str, set[str]] = {
    "protocol": set(),
    "workloads": set(),
    "agent/wire": set(),
    "agent/worker": {"agent/wire"},
    "agent/runner": {"agent/wire"},
    "agent/pairing": {"agent/runner", "agent/wire"},
    "agent/bisect": set(),
    "agent/client": set(),
    "agent/import": {"workloads"},
    "agent/fuzz": {"agent/runner", "agent/wire"},
    "agent/gate": {"agent/client"},
    "agent/report": {"agent/gate", "agent/client", "agent/pairing"},
    "agent/cli": {"agent/bisect", "agent/client", "agent/fuzz", "agent/gate", "agent/import", "agent/report",
                  "agent/pairing", "agent/runner", "agent/wire", "workloads"},
    "server/support": set(),
    "server/detect": {"server/support"},
    "server/explain": {"server/detect", "server/support"},
    "server/http": {"server/support"},
    "server/store": {"server/detect", "server/support"},
    "server/notify": {"server/store", "server/support"},
    "server/tracking": {"server/store", "server/explain", "server/detect", "server/support"},
    "server/api": {"server/tracking", "server/store", "server/explain", "server/detect", "server/http",
                   "server/support"},
    "server/app": {"server/api", "server/tracking", "server/notify", "server/store", "server/explain", "server/detect",
                   "server/http", "server/support"},
}  # fmt: skip

# Who may include a header of ops/OPERATION/: its own folders and files, and these.
KNOW_OPERATIONS = ["protocol/ops/operation.cpp", "agent/worker/platform/*", "agent/import/*", "workloads/layer_row.*",
                   "workloads/onednn_problem.*"]  # fmt: skip


def part_of(path: str) -> str | None:
    return next((part for part in ARROWS if path.startswith(part + "/")), None)


def objection(source: str, header: str) -> str | None:
    """Why `source` may not include `header`."""
    part, used = part_of(source), part_of(header)
    if part is None or used is None or ".." in PurePosixPath(header).parts:
        return "that is in no part of the product; name headers from the root"
    if used not in {part, "protocol", *ARROWS[part]}:
        return f"{part} may not use {used}"
    if found := re.search(r"/ops/(\w+)/", header):
        name = found[1]
        own = [f"*/ops/{name}/*", f"*/{name}.*", f"*/{name}_*"]
        if not any(fnmatch(source, pattern) for pattern in own + KNOW_OPERATIONS):
            return f"only its own files may know the operation {name}; use protocol/ops/facts.h"
    return None


def twice_defined(sources: list[Path]) -> Iterator[str]:
    """The linker takes two types of one name for the same, without a word."""
    homes: dict[str, Path] = {}
    for header in (path for path in sources if path.suffix == ".h"):
        scope = ""
        for namespace, name in DEFINITION.findall(header.read_text(encoding="utf-8")):
            scope = namespace or scope
            if name and (home := homes.setdefault(f"{scope}::{name}", header)) != header:
                yield f"{header}: defines {scope}::{name}, as does {home}"


def faults(tops: list[str]) -> Iterator[str]:
    sources = sorted(path for top in tops for path in Path(top).rglob("*") if path.suffix in SOURCE_SUFFIXES)
    if not sources:
        yield f"no source file in {', '.join(tops)}"
    for path in sources:
        source = path.as_posix()
        if part_of(source) is None:
            yield f"{source}: its folder has no entry in ARROWS"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if found := INCLUDE.match(line):
                header = found[1] or found[2]
                if why := objection(source, header):
                    yield f"{source}:{number}: includes {header}, but {why}"
    yield from twice_defined(sources)
    for folder, count in Counter(path.parent for path in sources).items():
        if count > MOST_SOURCES:
            yield f"{folder}: holds {count} source files; part it at {MOST_SOURCES}"


def main() -> int:
    found = list(faults(sys.argv[1:] or sorted({part.split("/")[0] for part in ARROWS})))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
