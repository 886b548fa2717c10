"""What the GPU ran, and plans compiled by other workers. The card and the library are doubles (test/doubles/faulty)."""

import os

import pytest

from support.runs import key
from support.solvers import faulty, measure

PROBLEMS = [key("fwd", c=2, size=4, k=k, n=1) for k in range(1, 7)]
several_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU does not plan ahead")


@pytest.fixture
def run(tmp_path):
    """Gives the results, and the words of each line that the doubles logged."""

    def run(*flags, solvers=("healthy",), problems=PROBLEMS, expect=0, **variables):
        suite, log = tmp_path / "net.txt", tmp_path / "log"
        suite.write_text("\n".join(problems))
        log.write_text("")
        env = faulty(*solvers) | {"FAULTY_CARDS": "x=2", "FAULTY_LOG": str(log)} | variables
        results = measure(suite, "--direction", "all", *flags, env=env, expect=expect)["results"]
        return results, [line.split() for line in log.read_text().splitlines()]

    return run


def test_a_pick_carries_its_kernels_and_workspace(run):
    results, log = run("--all-solvers", solvers=("healthy", "only_1x1", "scales:0"), FAULTY_CAPTURE="works")
    for k, result in enumerate(results, 1):
        assert result["kernels"] == [{"name": "memset"}, {"name": "gemm<float>", "launches": 2, "registers": 128}]
        assert result["workspace_bytes"] == k * results[0]["workspace_bytes"] > 0
        assert result["candidates"]
    assert len(log) == len(PROBLEMS)


def test_a_wrong_pick_carries_them_too_and_a_cpu_has_none(run):
    results, _ = run(solvers=("drops_terms",), expect=1, FAULTY_CAPTURE="works")
    assert all(result["status"] == "wrong" and result["kernels"] for result in results)
    assert not any("kernels" in result or "workspace_bytes" in result for result in run()[0])


@pytest.mark.parametrize("manner", ["fails", "crashes", "hangs"])
def test_a_failed_capture_costs_only_the_kernels_and_is_not_tried_again(run, manner):
    results, log = run("--timeout", 2, FAULTY_CAPTURE=manner)
    assert [(result["status"], result["time_ms"]) for result in results] == [("ok", [2])] * len(PROBLEMS)
    assert not any("kernels" in result or "detail" in result for result in results)
    assert all(result["workspace_bytes"] > 0 for result in results)
    assert log == [["capture"]]


@several_cpus
def test_other_workers_compile_everything_before_the_first_sample(run):
    results, log = run(FAULTY_COMPILER="works", FAULTY_CAPTURE="works")
    assert [step for step, *_ in log].count("capture") == len(PROBLEMS)
    assert "compile" not in [step for step, *_ in log[log.index(["capture"]):]]
    log = [entry for entry in log if entry != ["capture"]]
    assert [result["status"] for result in results] == ["ok"] * len(PROBLEMS)
    assert sorted(step for step, _ in log) == ["compile"] * len(PROBLEMS) + ["restore"] * len(PROBLEMS)
    (measuring,) = {pid for step, pid in log if step == "restore"}
    assert measuring not in {pid for step, pid in log if step == "compile"}


@several_cpus
@pytest.mark.parametrize("strangers", [0, 1])
def test_a_long_compilation_holds_up_only_its_own_problem_and_is_no_neighbour(run, tmp_path, strangers):
    contexts = tmp_path / "contexts"
    contexts.mkdir()
    for stranger in range(strangers):
        (contexts / f"stranger-{stranger}").touch()
    # The first problem's compilation ends only once four others have been measured.
    doubles = {"FAULTY_COMPILER": "straggles", "FAULTY_CAPTURE": "works", "FAULTY_CONTEXTS": str(contexts)}
    results, log = run("--timeout", 60, **doubles)
    assert [(result["problem"], result["status"]) for result in results] == [(each, "ok") for each in PROBLEMS]
    steps = [step for step, *_ in log if step != "restore"]
    assert steps[:9] == ["compile"] * 5 + ["capture"] * 4 and steps.count("compile") == len(PROBLEMS)
    assert {result.get("conditions", {}).get("other_processes") for result in results} == {"1" if strangers else None}
    assert len(list(contexts.iterdir())) == strangers


@several_cpus
def test_a_compilation_that_never_ends_costs_only_its_own_result(run):
    results, _ = run("--timeout", 2, problems=PROBLEMS[:4], expect=1, FAULTY_COMPILER="straggles")
    assert [result["status"] for result in results] == ["timeout", "ok", "ok", "ok"]


@several_cpus
def test_a_few_compilations_start_no_other_worker(run):
    _, log = run(problems=PROBLEMS[:2], FAULTY_COMPILER="works")
    assert log == [["compile", log[0][1]]] * 2


@several_cpus
@pytest.mark.parametrize("manner", ["crashes", "garbles"])
def test_what_another_worker_fails_to_compile_is_compiled_in_its_turn(run, manner):
    results, log = run(FAULTY_COMPILER=manner)
    assert [result["status"] for result in results] == ["ok"] * len(PROBLEMS)
    assert [step for step, _ in log] == ["compile"] * 2 * len(PROBLEMS)


@several_cpus
def test_compiled_plans_outlast_a_crash_and_give_the_same_answers(run):
    def answers(results):
        return [[(each["solver"], each["status"]) for each in [result, *result["candidates"]]] for result in results]

    solvers = ("inapplicable", "healthy", "exits", "drops_terms")
    plain, _ = run("--all-solvers", solvers=solvers, expect=None)
    results, log = run("--all-solvers", solvers=solvers, expect=None, FAULTY_COMPILER="works")
    assert answers(results) == answers(plain)
    assert [status for _, status in answers(results)[0]] == ["ok", "crashed", "wrong"]
    steps = [step for step, _ in log]
    assert steps.count("compile") == 4 * len(PROBLEMS) and steps.count("restore") >= 3 * len(PROBLEMS)
