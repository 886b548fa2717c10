"""What the agent accepts and prints without a server."""

import json
import os
import pty
import re
import subprocess

import pytest

from support.agent import agent, saved
from support.paths import BIN
from support.runs import key, result, run

SMALL = key("fwd", n=1, c=8, size=8, k=8)
QUICK = ["--backend", "onednn", "--sample-budget", "0"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "name a subcommand"),
        (["run"], "suite is required"),
        (["run", "resnet5"], "resnet5"),
        (["run", "smoke", "--batch", "0"], "--batch"),
        (["run", "smoke", "--batch", "1.5"], "whole number"),
        (["run", "smoke", "--dtype", "float"], "fp32"),
        (["run", "smoke", "--layer", "no-such-layer"], "no-such-layer"),
        (["run", "smoke", "--build-date", "yesterday"], "--build-date"),
        (["run", "smoke", "--env", "NAME"], "NAME=VALUE"),
        (["run", "smoke", "--base", "night-1"], "--branch"),
        (["run", "smoke", "--repository", "https://me:secret@git.example/x"], "credentials"),
        (["run", "smoke", "--server", "ftp://127.0.0.1"], "--server"),
        (["run", "smoke", "--server", "http://me:secret@127.0.0.1"], "CONVWATCH_TOKEN"),
        (["run", "smoke", "--out", "no/such/folder/run.json"], "--out"),
        (["run", SMALL.replace("-g1", "-g3")], "groups"),
        (["submit", "run.json"], "--server"),
        (["show", "absent.json"], "absent.json"),
        (["bisect", SMALL, "only-one.so"], "two or more"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(arguments, cause, tmp_path):
    done = agent(*arguments, expect=2, cwd=tmp_path)
    assert cause in done.stderr
    assert "secret" not in done.stderr and done.stdout == ""


def test_flags_name_the_run(tmp_path):
    names = ["--target", "t", "--suite-name", "s", "--branch", "fix", "--base", "n1", "--commit", "545bfd3"]
    names += ["--build-date", "2026-09-10", "--env", "rack=a=1"]
    done = agent("run", SMALL, *QUICK, *names, "--out", "-")
    document = json.loads(done.stdout)
    assert [document[field] for field in ("target", "suite", "branch")] == ["t", "s", "fix"]
    build = {"label": "545bfd3", "commit": "545bfd3", "date": "2026-09-10T00:00:00Z", "base": "n1"}
    assert document["build"] == build
    assert document["environment"]["rack"] == "a=1"
    assert "1 result: 1 ok" in done.stderr


def test_the_default_target_names_no_host_or_version():
    document = json.loads(agent("run", SMALL, *QUICK, "--out", "-").stdout)
    assert re.fullmatch(r"[a-z0-9-]+\.onednn\.heuristic", document["target"])
    assert document["environment"]["library_version"] not in document["target"]


def test_a_filtered_suite_is_partial():
    done = agent("run", "smoke", *QUICK, "--direction", "fwd", "--out", "-")
    assert json.loads(done.stdout)["partial"] is True


def test_a_forced_solver_that_ran_nothing_is_no_pass():
    assert "ran no problem" in agent("run", SMALL, *QUICK, "--solver", "no-such", expect=3).stderr


def test_a_missing_library_cannot_run(tmp_path):
    assert "absent.so" in agent("run", SMALL, *QUICK, "--library", tmp_path / "absent.so", expect=3).stderr


def test_progress_is_plain_lines_in_a_pipe():
    progress = agent("run", "smoke", *QUICK, "--direction", "fwd").stderr
    assert re.match(r"\[1/\d+\] ", progress)
    assert "\x1b" not in progress and "\r" not in progress


def test_progress_is_one_line_with_an_estimate_on_a_terminal():
    screen, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "CI"} | {"TERM": "xterm"}
    command = [BIN / "convwatch-agent", "run", "smoke", *QUICK, "--direction", "fwd"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=env)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as output, pytest.raises(OSError):  # the terminal's end of file
        while True:
            shown += output.read(4096)
    assert process.wait() == 0
    assert re.search(rb"\r\x1b\[K\[#* *\] 3/\d+  about \d+ s left", shown)
    assert b"\n" not in shown


def test_list_shows_suites_and_their_problems():
    assert "resnet50" in agent("list").stdout
    keys = agent("list", "resnet50", "--batch", "1024", "--format", "keys").stdout.split()
    assert len(keys) == 69
    assert key("wgrad", c=3, size=224, f=7, stride=2) in keys


def test_show_keeps_escape_codes_in_names_off_the_terminal(tmp_path):
    shown = agent("show", saved(tmp_path, run("t", 0, [result(SMALL, 2, layer="a\x1b[2Jb\nc")]))).stdout
    assert "\x1b" not in shown
    assert re.search(r"^a.*b.*c fwd .* 2\.00 ms", shown, re.MULTILINE)
