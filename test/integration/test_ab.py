"""`ab` on builds of the MIOpen double, on planted faults, and on the real oneDNN."""

import json
import signal
import subprocess

import pytest

from support.agent import agent
from support.miopen import MiopenBuild
from support.paths import BIN
from support.runs import key
from support.solvers import faulty

WGRAD, FWD = (key(direction, n=2, c=4, size=6, k=4, f=3) for direction in ("wgrad", "fwd"))


def ab(*words, expect=0, env=None):
    return json.loads(agent("ab", *words, "--format", "json", expect=expect, env=env).stdout)


def sides(folder, **head):
    """The flags and the environment for two builds. Without solver 110 a wgrad takes twelve times as long."""
    base, head = MiopenBuild(folder, pace_us=2000), MiopenBuild(folder, pace_us=2000, **head)
    return ["--backend", "miopen", "--base-library", base.library, "--head-library", head.library], base.environment()


def test_names_the_slower_layer_its_solvers_and_each_suite(tmp_path):
    flags, env = sides(tmp_path, withdraw=110)
    answer = ab(WGRAD, FWD, *flags, "--time-budget", 4, "--fail-above", 2, env=env, expect=1)
    slow, other = answer["results"]
    assert (answer["outcome"], answer["verdict"]) == ("slower", "fail")
    assert "1 layer moved from solver 110 to 102" in answer["summary"]
    assert (slow["problem"], slow["outcome"]) == (WGRAD, "slower")
    assert 2 < slow["interval"][0] <= slow["ratio"] <= slow["interval"][1]
    assert len(slow["base"]["time_ms"]) == slow["pairs"] >= 4
    assert slow["base"]["error"] and slow["head"]["error"]
    assert other["outcome"] in ("same", "inconclusive")
    assert [suite["outcome"] == "slower" for suite in answer["suites"]] == [True, False]


def test_a_slowdown_fails_only_above_the_limit_and_reads_as_markdown(tmp_path):
    flags, env = sides(tmp_path, withdraw=110)
    shown = agent("ab", WGRAD, *flags, "--format", "markdown", env=env).stdout
    assert shown.startswith("### ") and "x slower" in shown.splitlines()[0] and "| solver 110" in shown
    assert "Verdict: pass" in agent("ab", WGRAD, *flags, "--fail-above", 100, env=env).stdout


def test_two_settings_of_the_real_library():
    problem = key("fwd", n=1, c=16, size=14, k=16, f=3)
    denials = "--head-deny-solver", "*jit*", "--head-deny-solver", "*brg*"
    answer = ab(problem, "--backend", "onednn", *denials, "--fail-above", 2, expect=1)
    assert answer["outcome"] == "slower" and answer["interval"][0] > 2
    assert answer["results"][0]["head"]["solver"]["id"].startswith("ref")
    answer = ab(problem, "--backend", "onednn", "--base-deny-solver", "*jit*", "--base-deny-solver", "*brg*")
    assert answer["outcome"] == "faster"
    assert answer["results"][0]["base"]["solver"]["id"].startswith("ref")


def test_the_real_library_against_itself_is_not_different():
    answer = ab("smoke", "--direction", "fwd", "--backend", "onednn", "--time-budget", 3)
    assert {each["outcome"] for each in [answer, *answer["results"]]} <= {"same", "inconclusive"}


@pytest.mark.parametrize(
    "side, fault, status",
    [("head", "drops_terms", "wrong"), ("base", "drops_terms", "wrong"), ("head", "races_later", "wrong"),
     ("head", "crashes", "crashed"), ("head", "inapplicable", "unsupported")],
)  # fmt: skip
def test_a_fault_on_either_side_fails_and_has_no_ratio(side, fault, status):
    answer = ab(FWD, "--backend", "onednn", f"--{side}-env", f"FAULTY_SOLVERS={fault}", env=faulty("healthy"), expect=1)
    (result,) = answer["results"]
    assert (answer["outcome"], result["outcome"], result["ratio"]) == ("inconclusive", "inconclusive", None)
    assert result[side]["status"] == status


@pytest.mark.parametrize("solvers", ["greedy", "greedy,healthy"])
def test_a_side_that_lacks_memory_is_not_measured(solvers):
    flags = ["--backend", "onednn", "--head-env", f"FAULTY_SOLVERS={solvers}"]
    assert "head: out_of_memory" in agent("ab", FWD, *flags, env=faulty("healthy"), expect=3).stdout


def test_too_few_pairs_are_inconclusive_and_pass_no_limit():
    flags = ["--backend", "onednn", "--time-budget", 0, "--fail-above", 1.0001]
    answer = ab(FWD, *flags, env=faulty("healthy"), expect=3)
    assert (answer["outcome"], answer["pairs"], answer["verdict"]) == ("inconclusive", 2, "undecided")


def test_ctrl_c_gives_what_is_known_and_is_no_pass():
    flags = ["--backend", "onednn", "--fail-above", "1", "--time-budget", "100"]
    command = [BIN / "convwatch-agent", "ab", FWD, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert "after 4 pairs" in process.stderr.readline(), process.stdout.read()
        process.send_signal(signal.SIGINT)
        assert "cut short: interrupted" in process.communicate()[0]
    assert process.returncode == 3


def test_bad_input_names_its_cause(tmp_path):
    assert "--head-env: 'FAST' is not NAME=VALUE" in agent("ab", FWD, "--head-env", "FAST", expect=2).stderr
    missing = tmp_path / "libdnnl.so"
    assert "libdnnl.so" in agent("ab", FWD, "--backend", "onednn", "--head-library", missing, expect=3).stderr
