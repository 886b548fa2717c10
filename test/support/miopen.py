"""The real agent and MIOpen adapter, on the host device, against the doubles in test/doubles/miopen."""

import json
import os
import subprocess
from dataclasses import dataclass
from uuid import uuid4

from support.paths import BIN, BUILD

DOUBLES = BUILD / "test" / "doubles"


@dataclass
class Outcome:
    code: int
    output: str
    document: dict | None
    events: list[str]  # what the double was asked to do

    @property
    def results(self):
        assert self.document, self.output
        return self.document["results"]

    @property
    def result(self):
        (only,) = self.results
        return only

    @property
    def solvers_run(self):
        return {event.split()[1] for event in self.events if event.startswith("run ")}


class MiopenBuild:
    """One "build" of libMIOpen.so. For the settings, see test/doubles/miopen/settings.h."""

    def __init__(self, folder, release="new", **settings):
        self.folder = folder / f"miopen-{uuid4().hex[:8]}"
        self.library = self.folder / "lib" / "libMIOpen.so.1"
        self.log = folder / "miopen-events.log"
        lines = ["#settings", f"log {self.log}"]
        for name, values in settings.items():
            lines += [f"{name} {value}" for value in (values if isinstance(values, list) else [values])]
        self.library.parent.mkdir(parents=True)
        binary = (DOUBLES / f"miopen_{release}" / "libMIOpen.so").read_bytes()
        self.library.write_bytes(binary + "\n".join(lines).encode() + b"\n")

    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("MIOPEN_")}
        return inherited | {"CONVWATCH_WORKER_DIR": str(DOUBLES / "miopen_worker"), "HOME": str(self.folder)}

    def run(self, suite, *flags, env=None, sample_budget=0):
        out = self.folder / "run.json"
        out.unlink(missing_ok=True)
        self.log.write_text("")
        command = [BIN / "convwatch-agent", "run", suite, "--backend", "miopen", "--library", self.library]
        done = subprocess.run(
            [*command, "--sample-budget", str(sample_budget), "--out", out, *flags],
            env=self.environment() | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        document = json.loads(out.read_text()) if out.exists() else None
        return Outcome(done.returncode, done.stdout, document, self.log.read_text().splitlines())
