import json
import re

from support.agent import agent
from support.solvers import faulty


def fuzz(*flags, env=None, expect=0):
    return agent("fuzz", "--backend", "onednn", "--max-flops", "2e5", *flags, env=env, expect=expect)


def problems(path):
    return [result["problem"] for result in json.loads(path.read_text())["results"]]


def test_a_healthy_solver_passes_in_every_type():
    for dtype in ("fp32", "tf32", "fp16", "bf16", "int8"):
        assert "60 cases: 60 passed" in fuzz("--cases", 60, "--dtype", dtype, env=faulty("healthy")).stdout


def test_a_seed_names_its_cases(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        fuzz("--cases", 10, "--seed", seed, "--out", tmp_path / name, env=faulty("healthy"))
    assert problems(tmp_path / "a") == problems(tmp_path / "b") != problems(tmp_path / "c")


def test_a_failure_is_shrunk_and_its_reproducer_replays(tmp_path):
    failures = tmp_path / "failures.jsonl"
    env = faulty("healthy", "drops_ninth_channel")
    flags = ["--cases", 12, "--direction", "fwd", "--dtype", "fp32", "--all-solvers", "--failures", failures]
    fuzz(*flags, env=env, expect=1)
    reproducers = [json.loads(line) for line in failures.read_text().splitlines()]
    assert {r["solver"] for r in reproducers} == {"drops_ninth_channel"}
    assert any(r["problem"].endswith("-n1-c9-i1x1-k1-f1x1-p0x0-s1x1-d1x1-g1") for r in reproducers)
    replayed = agent("fuzz", "--replay", failures, env=env, expect=1).stdout
    assert all(r["detail"] in replayed for r in reproducers)


def test_cases_that_the_chosen_solver_refuses_are_drawn_again(tmp_path):
    out = tmp_path / "run.json"
    done = fuzz("--cases", 10, "--solver", "only_1x1", "--out", out, env=faulty("healthy", "only_1x1"))
    assert "10 passed" in done.stdout and "drawn again" in done.stdout
    assert all("-f1x1" in problem for problem in problems(out))


def test_a_solver_that_takes_nothing_is_given_up_on():
    done = fuzz("--cases", 50, "--direction", "fwd", "--solver", "no-such", env=faulty("healthy"), expect=3)
    assert "50 unsupported" in done.stdout
    assert int(re.search(r"(\d+) drawn again", done.stdout)[1]) <= 300


def test_a_crash_is_shrunk_too_and_the_run_goes_on(tmp_path):
    failures = tmp_path / "failures.jsonl"
    done = fuzz("--cases", 3, "--failures", failures, env=faulty("crashes"), expect=1)
    assert "3 cases: 0 passed, 3 failed" in done.stdout
    for reproducer in map(json.loads, failures.read_text().splitlines()):
        assert reproducer["status"] == "crashed"
        assert reproducer["problem"].endswith("-n1-c1-i1x1-k1-f1x1-p0x0-s1x1-d1x1-g1")


def test_the_two_kinds_of_skip_are_counted_apart():
    assert "5 unsupported, 0 out of memory" in fuzz("--cases", 5, env=faulty("inapplicable"), expect=3).stdout
    assert "0 unsupported, 5 out of memory" in fuzz("--cases", 5, env=faulty("greedy"), expect=3).stdout


def test_the_time_budget_ends_the_run():
    done = fuzz("--cases", 1000, "--time-budget", 1, env=faulty("slow"))
    assert "stopped at the time budget" in done.stdout
