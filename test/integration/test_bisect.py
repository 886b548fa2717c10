"""`bisect` over builds of the MIOpen double, as a list and under `git bisect run`."""

import shutil
import subprocess

import pytest

from support.agent import agent
from support.miopen import MiopenBuild
from support.paths import BIN
from support.runs import key

PROBLEM = [key("wgrad", n=4, c=8, size=6, k=8, f=3), "--backend", "miopen", "--sample-budget", "0"]
# Without solver 110 the problem takes twelve times as long.
SETTINGS = {"good": {}, "slow": {"withdraw": 110}, "wrong": {"drop": 110}, "crash": {"crash": 110}}


def builds(folder, kinds):
    made = [MiopenBuild(folder, pace_us=15_000, **SETTINGS.get(kind, {})) for kind in kinds]
    for build, kind in zip(made, kinds):
        if kind == "unbuilt":
            build.library.write_text("not a library")
    return made


def bisect(made, *flags, expect):
    libraries = [build.library for build in made]
    return agent("bisect", *PROBLEM, *libraries, *flags, env=made[0].environment(), expect=expect)


@pytest.mark.parametrize("bad", ["slow", "wrong", "crash"])
def test_finds_the_first_bad_build(tmp_path, bad):
    made = builds(tmp_path, ["good"] * 4 + [bad] * 3)
    shown = bisect(made, expect=1).stdout
    assert f"Last good build: {made[3].library}\nFirst bad build: {made[4].library}\n" in shown


def test_names_the_builds_that_could_not_be_tested(tmp_path):
    made = builds(tmp_path, ["good", "good", "unbuilt", "wrong", "wrong"])
    shown = bisect(made, expect=1).stdout
    assert f"First bad build: {made[3].library}\n  or, untested:  {made[2].library}\n" in shown


def test_blames_no_build_when_the_ends_agree(tmp_path):
    assert "No bad build" in bisect(builds(tmp_path, ["good"] * 3), "--min-ratio", 5, expect=0).stdout
    assert "oldest build is not good" in bisect(builds(tmp_path, ["wrong"] * 2), expect=3).stderr


@pytest.mark.parametrize(
    "kind, by_time, by_correctness",
    [("good", 0, 0), ("slow", 1, 0), ("wrong", 0, 1), ("crash", 125, 1), ("unbuilt", 125, 125)],
)
def test_one_library_answers_in_gits_exit_codes(tmp_path, kind, by_time, by_correctness):
    (build,) = builds(tmp_path, [kind])
    command = ["bisect", *PROBLEM, "--library", build.library]
    agent(*command, "--good-ms", 15, "--min-ratio", 5, env=build.environment(), expect=by_time)
    agent(*command, env=build.environment(), expect=by_correctness)


@pytest.mark.parametrize("kind, code", [("good", 0), ("slow", 1), ("crash", 125)])
def test_one_library_in_turns_with_a_good_one(tmp_path, kind, code):
    good, build = builds(tmp_path, ["good", kind])
    command = ["bisect", *PROBLEM, "--library", build.library, "--good-library", good.library, "--min-ratio", 3]
    agent(*command, env=good.environment(), expect=code)


def test_a_typing_error_stops_git_and_blames_no_commit():
    agent("bisect", *PROBLEM, "--library", "libMIOpen.so", "--good-ms", "fast", expect=128)


def test_git_bisect_run_finds_the_commit(tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    made = builds(tmp_path, ["good", "good", "unbuilt", "good", "wrong", "wrong"])

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
        done = subprocess.run(command, cwd=repository, env=made[0].environment(), capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    git("init")
    for number, build in enumerate(made):
        shutil.copy(build.library, repository / "libMIOpen.so.1")
        git("add", ".")
        git("commit", "--allow-empty", "-m", f"build {number}")
    git("bisect", "start", "HEAD", "HEAD~5")
    git("bisect", "run", BIN / "convwatch-agent", "bisect", *PROBLEM, "--library", "./libMIOpen.so.1")
    assert git("log", "-1", "--format=%s", "bisect/bad") == "build 4\n"
