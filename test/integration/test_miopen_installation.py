"""What tells one build of MIOpen from another, and what is said about a broken installation."""

import hashlib

import pytest

from support.miopen import MiopenBuild
from support.runs import key

PROBLEM = key("wgrad", n=2, c=4, size=8, k=6, f=3)
FIND_DB = "share/miopen/db/gfx942130.HIP.fdb.txt"
KERNELS = "lib/libMIOpenCKGroupedConv_gfx942.so"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def hashes(build, **variables):
    environment = build.run(PROBLEM, env=variables).document["environment"]
    return {name: value for name, value in environment.items() if name.endswith("_sha256")}


def changed(before, after):
    return {name for name in before | after if before.get(name) != after.get(name)}


@pytest.fixture
def build(tmp_path):
    build = MiopenBuild(tmp_path)
    write(build.folder / FIND_DB, "monday")
    write(build.folder / KERNELS, "monday")
    return build


@pytest.mark.parametrize("file, part", [(FIND_DB, "find_db_sha256"), (KERNELS, "composable_kernel_sha256")])
def test_a_changed_part_changes_the_identity_and_is_named(build, file, part):
    before = hashes(build)
    assert before["library_file_sha256"] == hashlib.sha256(build.library.read_bytes()).hexdigest()
    write(build.folder / file, "tuesday")
    assert changed(before, hashes(build)) == {"library_sha256", part}
    write(build.folder / file, "monday")
    assert hashes(build) == before


def test_the_identity_follows_the_variable_that_moves_the_find_db(build, tmp_path):
    write(tmp_path / "tuned" / "gfx942130.HIP.fdb.txt", "tuned")
    moved = hashes(build, MIOPEN_SYSTEM_DB_PATH=str(tmp_path / "tuned"))
    assert changed(hashes(build), moved) == {"library_sha256", "find_db_sha256"}


def test_a_library_copied_without_its_find_db_is_warned_of(build):
    assert "find-db" not in build.run(PROBLEM).output
    (build.folder / FIND_DB).unlink()
    outcome = build.run(PROBLEM)
    assert outcome.code == 0
    assert f"MIOpen has no system find-db in {build.folder.resolve()}/share/miopen/db" in outcome.output


def test_each_build_has_its_own_folder_in_the_users_kernel_cache(build, tmp_path):
    def folder():
        events = build.run(PROBLEM, env={"MIOPEN_CUSTOM_CACHE_DIR": str(tmp_path / "kernels")}).events
        (cache,) = (event.removeprefix("cache ") for event in events if event.startswith("cache "))
        assert cache.startswith(f"{tmp_path}/kernels/")
        return cache

    first = folder()
    write(build.folder / FIND_DB, "tuesday")
    assert folder() == first
    write(build.folder / KERNELS, "tuesday")
    second = folder()
    build.library.write_bytes(build.library.read_bytes() + b"drop 87\n")
    assert len({first, second, folder()}) == 3


def test_a_search_for_all_solvers_that_fails_says_so_and_fails(tmp_path):
    # The pick takes 0.3 s, and the search, which runs the slow solvers too, overruns.
    outcome = MiopenBuild(tmp_path, pace_us=300_000).run(PROBLEM, "--all-solvers", "--timeout", "2")
    assert (outcome.code, outcome.result["status"], outcome.result["solver"]["id"]) == (1, "error", "110")
    assert "the search for the other solvers failed" in outcome.output
