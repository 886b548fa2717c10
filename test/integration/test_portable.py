"""The choice of toolchain, and the tarballs, where scripts/package-portable has built them."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from support.paths import BUILD, ROOT


def install_deps(folder, **variables):
    """With only the shell's own tools on PATH, and whatever else `folder` holds."""
    for name in ["bash", "cat", "cp", "dirname", "id", "mkdir", "uname"]:
        if not (folder / name).exists():
            (folder / name).symlink_to(shutil.which(name))
    own = {"PATH": folder, "CONVWATCH_TOOLCHAIN": "conda", "CONVWATCH_CONDA": folder / "environment"}
    return subprocess.run([ROOT / "scripts/install-deps"], env=own | variables, capture_output=True, text=True)


def test_without_micromamba_it_says_how_to_get_it(tmp_path):
    done = install_deps(tmp_path)
    assert done.returncode == 1
    assert "Micromamba Installation" in done.stderr and "CONVWATCH_TOOLCHAIN=system" in done.stderr


def test_an_unknown_toolchain_is_refused(tmp_path):
    done = install_deps(tmp_path, CONVWATCH_TOOLCHAIN="spack")
    assert done.returncode == 2 and "'spack' is not one of system, conda" in done.stderr


def test_the_environment_is_installed_again_only_when_its_pins_change(tmp_path):
    calls = tmp_path / "calls"
    (tmp_path / "micromamba").write_text(f'#!/bin/sh\necho "$1" >>{calls}\nmkdir -p "$CONVWATCH_CONDA/conda-meta"\n')
    (tmp_path / "micromamba").chmod(0o755)
    assert [install_deps(tmp_path).returncode for _ in range(2)] == [0, 0]
    (tmp_path / "environment/pinned-build.txt").write_text("fmt=9\n")
    assert install_deps(tmp_path).returncode == 0
    assert calls.read_text().split() == ["create", "install"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    tarballs = list(BUILD.glob("portable/convwatch-[0-9]*.tar.gz"))
    if not tarballs:
        pytest.skip("scripts/package-portable has not run")
    folder = tmp_path_factory.mktemp("a private folder")
    with tarfile.open(tarballs[0]) as archive:
        archive.extractall(folder)
    (package,) = folder.iterdir()
    return package


def test_the_package_takes_only_glibc_from_the_system(package):
    programs = [file for file in package.rglob("*") if file.is_file() and file.read_bytes()[:4] == b"\x7fELF"]
    assert {f"convwatch-worker-{name}" for name in ["host", "hip", "cuda"]} < {file.name for file in programs}
    outside = set()
    for file in programs:
        listing = subprocess.run(["ldd", file], capture_output=True, text=True, env={"PATH": os.defpath}).stdout
        outside |= {name for name, path in re.findall(r"(\S+) => (.*)", listing) if not path.startswith(str(package))}
    assert "libc.so.6" in outside
    assert all(re.match(r"lib(c|dl|m|pthread|resolv|rt|util)\.so", name) for name in outside), outside


def test_the_package_holds_the_licences_of_what_it_brings(package):
    licences = package / "share/doc/convwatch/licences"
    for name in ["onednn", "postgresql", "openssl", "libcurl", "fmt", "cli11", "cuda-cudart-static", "preact"]:
        assert [file for file in licences.glob(f"{name}*/*") if file.stat().st_size > 500], name


def test_the_package_runs_the_quick_start(package):
    done = subprocess.run([package / "quickstart.sh", "--exit"], capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Verdict: fail" in done.stdout.split("STAGED")[1]
