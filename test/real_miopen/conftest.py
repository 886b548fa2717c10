"""Debian's libMIOpen and hiprtc, over the stand-ins in test/doubles/hip. Run these with scripts/test-miopen."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.miopen import Outcome
from support.paths import BIN, BUILD

ENTER = Path(__file__).with_name("enter")


class Machine:
    """A machine with that MIOpen and a made-up card. All tests share its cache of our compiled kernels."""

    def __init__(self, folder):
        self.folder = folder
        self.root = Path(os.environ["CONVWATCH_MIOPEN_ROOT"])

    def execute(self, *command, **variables):
        # Debian lists solvers whose assembly kernels it has stripped.
        own = {"PATH": os.environ["PATH"], "HOME": self.folder, "MIOPEN_DEBUG_GCN_ASM_KERNELS": 0} | variables
        return subprocess.run(
            [ENTER, self.root, self.folder, BUILD, *map(str, command)],
            env={name: str(value) for name, value in own.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )

    def agent(self, *arguments, **variables):
        out, log = self.folder / "run.json", self.folder / "events"
        out.unlink(missing_ok=True)
        log.write_text("")
        command = [BIN / "convwatch-agent", *arguments, "--backend", "miopen", "--out", out]
        done = self.execute(*command, STAND_IN_LOG=log, **variables)
        document = json.loads(out.read_text()) if out.exists() else None
        return Outcome(done.returncode, done.stdout, document, log.read_text().splitlines())

    def run(self, suite, *flags, **variables):
        return self.agent("run", suite, "--sample-budget", 0, *flags, **variables)


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("machine"))
