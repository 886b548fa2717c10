"""The MIOpen adapter, through the agent, against a strict double that aborts on any misuse of the API."""

import itertools
from pathlib import Path

import pytest

from support.miopen import MiopenBuild
from support.runs import key

FWD = key("fwd", n=2, c=4, size=8, k=6, f=3)
WGRAD = key("wgrad", n=2, c=4, size=8, k=6, f=3)
SHAPES = {
    2: [
        "n2-c3-i9x11-k5-f3x2-p1x0-s2x1-d1x2-g1",
        "n3-c6-i7x8-k4-f2x3-p0x2-s1x3-d2x1-g2",
        "n2-c4-i6x5-k4-f3x3-p1x1-s1x1-d1x1-g4",
        "n2-c6-i5x4-k4-f3x2-p1x0-s2x3-d1x1-g2-t1x2",
    ],
    3: [
        "n2-c4-i5x6x7-k6-f1x2x3-p0x1x2-s1x2x3-d1x2x1-g2",
        "n2-c3-i3x4x5-k2-f3x2x1-p1x0x0-s3x2x1-d1x1x1-g1-t2x1x0",
    ],
}


def every_kind_of_problem(types):
    layouts = [(2, "nchw"), (2, "nhwc"), (3, "ncdhw"), (3, "ndhwc")]
    return [
        f"conv-{direction}-{dtype}-{layout}-{shape}"
        for direction, dtype, (rank, layout) in itertools.product(["fwd", "dgrad", "wgrad"], types, layouts)
        for shape in SHAPES[rank]
    ]


def suite_of(folder, keys):
    path = folder / "problems.txt"
    path.write_text("\n".join(keys) + "\n")
    return path


@pytest.fixture
def miopen(tmp_path):
    return lambda *release, **settings: MiopenBuild(tmp_path, *release, **settings)


@pytest.mark.parametrize(
    "release, database, types",
    [
        ("new", "hit", ["fp32", "tf32", "fp16", "bf16"]),
        ("new", "disabled", ["fp32"]),  # Find 2.0 names the pick
        ("old", "miss", ["fp32"]),
    ],
)
def test_every_kind_of_problem_is_computed_right(miopen, tmp_path, release, database, types):
    keys = every_kind_of_problem(types)
    outcome = miopen(release, database=database).run(suite_of(tmp_path, keys))
    assert {result["problem"]: result["status"] for result in outcome.results} == dict.fromkeys(keys, "ok")
    assert outcome.code == 0
    assert outcome.events[-1] == "released all"


@pytest.mark.parametrize("types", [["fp32", "tf32"], ["tf32", "fp32"]])
def test_fp32_is_strict_and_never_shares_a_kernel_with_tf32(miopen, tmp_path, types):
    events = miopen().run(suite_of(tmp_path, [FWD.replace("fp32", dtype) for dtype in types])).events
    runs = dict.fromkeys(event for event in events if event.startswith("run "))
    assert list(runs) == [f"run 107 {dtype.replace('fp32', 'strict')}" for dtype in types]


def test_strides_above_32_bits_reach_the_library_whole(miopen):
    # Too large for any machine, so it is described and never allocated.
    outcome = miopen().run(key("fwd", n=4096, c=4096, size=4096, k=1))
    assert outcome.result["status"] == "out_of_memory"
    assert f"large stride {4096 ** 3}" in outcome.events


def test_a_transposed_forward_pass_runs_a_backward_solver(miopen):
    result = miopen().run(f"conv-fwd-fp32-nchw-{SHAPES[2][3]}").result
    assert result["solver"] == {"id": "108", "name": "ConvAsmImplicitGemmGTCDynamicBwdXdlopsNHWC"}


@pytest.mark.parametrize(
    "release, database, selection, solver, searches",
    [
        ("new", "hit", "heuristic", "110", []),
        ("new", "miss", "heuristic", "110", ["search dynamic"]),
        ("old", "miss", "heuristic", "110", ["search dynamic"]),
        # The list holds only a guess, 102, which MIOpenDriver could take for Find's pick.
        ("new", "disabled", "heuristic", "110", ["search dynamic"] * 2),
        ("new", "hit", "immediate", "110", []),
        ("new", "miss", "immediate", "102", []),
    ],
)
def test_the_id_reported_is_the_id_timed(miopen, release, database, selection, solver, searches):
    outcome = miopen(release, database=database).run(WGRAD, "--select", selection)
    assert outcome.result["solver"]["id"] == solver
    assert outcome.solvers_run == {solver}
    assert [event for event in outcome.events if event.startswith("search")] == searches
    # The double's databases hold times of two hours and more.
    assert max(outcome.result["time_ms"]) < 600_000


def test_a_pick_that_cannot_be_named_is_an_error_and_not_a_guess(miopen):
    outcome = miopen("old", database="disabled").run(WGRAD)
    assert outcome.result["status"] == "error"
    assert "--select immediate" in outcome.result["detail"]
    assert not outcome.solvers_run


@pytest.mark.parametrize("release", ["new", "old"])
def test_a_full_find_reaches_a_solver_that_the_database_lacks(miopen, release):
    build = miopen(release, withdraw=110, pace_us=10_000)
    assert build.run(WGRAD).result["solver"]["id"] == "102"
    assert build.run(WGRAD, "--select", "find").result["solver"]["id"] == "156"


@pytest.mark.parametrize("database", ["hit", "miss"])
def test_all_solvers_are_checked_and_the_pick_stays_the_default_one(miopen, database):
    result = miopen(database=database, withdraw=110, drop=156).run(WGRAD, "--all-solvers").result
    assert (result["solver"]["id"], result["status"]) == ("102", "ok")
    assert {other["solver"]["id"]: other["status"] for other in result["candidates"]} == {
        "156": "wrong",
        "87": "ok",
    }


def test_the_naive_solver_is_reached_though_find_would_skip_it(miopen):
    build = miopen(database="miss", hasty=1)
    assert "87" in {other["solver"]["id"] for other in build.run(WGRAD, "--all-solvers").result["candidates"]}
    assert build.run(WGRAD, "--solver", "87").solvers_run == {"87"}
    assert build.run(WGRAD, "--deny-solver", "1*").solvers_run == {"87"}
    own = build.run(WGRAD, "--solver", "87", env={"MIOPEN_NAIVE_TIMEOUT": "1"})
    assert own.result["status"] == "unsupported"


@pytest.mark.parametrize("given, solver", [("102", "102"), ("GemmWrwUniversal", "102"), ("156", "156")])
def test_a_forced_solver_runs(miopen, given, solver):
    outcome = miopen().run(WGRAD, "--solver", given)
    assert (outcome.result["status"], outcome.result["solver"]["id"]) == ("ok", solver)
    assert outcome.solvers_run == {solver}


# MIOpen would run 101 and 84 here without complaint: neither needs a workspace, so no call checks them.
@pytest.mark.parametrize("solver", ["101", "84", "110", "9999"])
def test_a_forced_solver_that_does_not_apply_never_runs(miopen, solver):
    outcome = miopen(withdraw=110).run(WGRAD, "--solver", solver)
    assert outcome.result["status"] == "unsupported"
    assert not outcome.solvers_run


@pytest.mark.parametrize("database", ["hit", "miss"])
def test_denying_a_solver_picks_what_a_build_without_it_picks(miopen, database):
    denied = miopen(database=database).run(WGRAD, "--deny-solver", "*GTCDynamicWrw*")
    withdrawn = miopen(database=database, withdraw=110).run(WGRAD)
    assert denied.result["solver"] == withdrawn.result["solver"] == {"id": "102", "name": "GemmWrwUniversal"}
    assert denied.solvers_run == {"102"}


def test_denying_the_whole_record_goes_on_to_a_search(miopen):
    outcome = miopen().run(WGRAD, "--deny-solver", "110", "--deny-solver", "102", "--deny-solver", "156")
    assert outcome.result["solver"]["id"] == "87"


def test_a_solver_newer_than_the_table_works_by_its_number(miopen):
    result = miopen(extra=900).run(FWD).result
    assert (result["status"], result["solver"]) == ("ok", {"id": "900"})


def test_a_renamed_solver_answers_to_both_names(miopen):
    build = miopen(extra=8)
    for name in ["ConvOclDirectFwd11x11", "ConvHipDirectFwd11x11"]:
        assert build.run(FWD, "--solver", name).solvers_run == {"8"}
        assert build.run(FWD, "--deny-solver", name).solvers_run == {"107"}


@pytest.mark.parametrize(
    "release, settings, problem, cause",
    [
        ("old", {}, FWD.replace("fp32", "tf32"), "no TF32"),
        ("new", {}, FWD.replace("fp32", "int8"), "int8"),
        ("old", {}, key("fwd", n=1, c=1024, size=2048), "4294967296"),
        # Only a full find would reach 156, so PyTorch would fail.
        ("new", {"withdraw": [110, 102, 87]}, WGRAD, "no solver"),
    ],
)
def test_what_the_library_lacks_is_unsupported(miopen, release, settings, problem, cause):
    result = miopen(release, **settings).run(problem).result
    assert result["status"] == "unsupported"
    assert cause in result["detail"]


@pytest.mark.parametrize(
    "fault, status, said",
    [("fail", "error", "MIOpen Error: the kernel's launch"), ("crash", "crashed", "access fault")],
)
def test_a_failure_carries_stderr_and_the_run_goes_on(miopen, tmp_path, fault, status, said):
    outcome = miopen(**{fault: 110}).run(suite_of(tmp_path, [WGRAD, FWD]))
    failed, healthy = outcome.results
    assert (failed["status"], failed["solver"]["id"], healthy["status"]) == (status, "110", "ok")
    assert said in failed["detail"]


@pytest.mark.parametrize("settings", [{}, {"crash": 110}])
def test_the_user_database_starts_empty_and_is_removed(miopen, tmp_path, settings):
    own = tmp_path / "own"
    own.mkdir()
    (own / "gfx000.HIP.ufdb.txt").write_text("tuned last week\n")
    outcome = miopen(database="miss", **settings).run(WGRAD, env={"MIOPEN_USER_DB_PATH": str(own)})
    named = [event for event in outcome.events if event.startswith(("user_db", "cache"))]
    folders = [Path(event.split(" ", 1)[1]) for event in named]
    assert len(folders) >= 2 and not any(folder.exists() for folder in folders)
    assert [file.read_text() for file in own.iterdir()] == ["tuned last week\n"]


def test_the_users_variables_are_recorded_but_not_the_temporary_folders(miopen):
    variables = {"MIOPEN_FIND_MODE": "FAST", "MIOPEN_UPLOAD_TOKEN": "hunter2"}
    environment = miopen("old").run(FWD, env=variables).document["environment"]
    assert (environment["library"], environment["library_version"]) == ("miopen", "2.18.0")
    recorded = {name: value for name, value in environment.items() if "MIOPEN_" in name}
    assert recorded == {"env.MIOPEN_FIND_MODE": "FAST"}


@pytest.mark.parametrize(
    "release, causes",
    [("hip6", ["second HIP runtime", "libamdhip64.so.6", "libamdhip64.so.5"]), ("hip5", ["needs a GPU"])],
)
def test_a_library_that_cannot_use_the_workers_memory_is_refused_before_any_call(miopen, release, causes):
    outcome = miopen(release).run(FWD)
    assert (outcome.code, outcome.events) == (3, [])
    assert all(cause in outcome.output for cause in causes), outcome.output


def test_a_file_that_is_not_miopen_is_refused(miopen):
    build = miopen()
    build.library.write_text("not a library\n")
    outcome = build.run(FWD)
    assert outcome.code == 3
    assert str(build.library) in outcome.output
