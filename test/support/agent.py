"""Runs the real convwatch-agent."""

import json
import os
import subprocess

from support.paths import BIN


def agent(*arguments, expect=0, env=None, **options):
    """The finished process, whose exit code must be `expect` (None: any)."""
    done = subprocess.run(
        [BIN / "convwatch-agent", *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ | (env or {}),
        **options,
    )
    assert expect in (None, done.returncode), f"exit code {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def saved(folder, document):
    """The path of a file that holds this run document."""
    path = folder / f"{document['id']}.json"
    path.write_text(json.dumps(document))
    return path
