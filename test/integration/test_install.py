"""`cmake --install` and the .deb packages, used from outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.paths import BIN, BUILD, ROOT
from support.runs import key
from support.server import Server

GPU_WORKERS = [name for name in ("convwatch-worker-hip", "convwatch-worker-cuda") if (BIN / name).exists()]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory(prefix="convwatch install ") as name:
        yield Path(name)


@pytest.fixture(scope="module")
def installed(folder):
    """A prefix that was moved after the installation, so that no path can be built in."""
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def packages():
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("packages need dpkg-dev")
    if re.search(r"^CMAKE_CXX_COMPILER:.*-conda-", (BUILD / "CMakeCache.txt").read_text(), re.M):
        pytest.skip("packages need Debian's own libraries")
    with tempfile.TemporaryDirectory() as name:
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", name)
        yield {path.name.split("_")[0]: path for path in Path(name).glob("*.deb")}


@pytest.fixture(scope="module")
def unpacked(folder, packages):
    for name in ("convwatch-agent", "convwatch-server"):
        output_of("dpkg-deb", "--extract", packages[name], folder / "unpacked")
    return folder / "unpacked" / "usr"


def depends(package):
    return {entry.split()[0] for entry in output_of("dpkg-deb", "--field", package, "Depends").split(",")}


def programs(package):
    listing = output_of("dpkg-deb", "--contents", package).splitlines()
    return {line.split()[-1] for line in listing if line.startswith("-rwxr-xr-x root/root")}


@pytest.mark.parametrize("way", ["installed", "unpacked"])
def test_the_main_job_runs_from_the_installation(way, request, tmp_path, monkeypatch):
    prefix = request.getfixturevalue(way)
    monkeypatch.chdir(tmp_path)
    server = Server()
    server.program = prefix / "bin" / "convwatch-server"
    sanitizers = {name: value for name, value in os.environ.items() if "SAN_" in name}
    environment = {"HOME": str(tmp_path), **sanitizers}

    with server:
        layer = ["resnet50", "--layer", "conv1", "--batch", "1", "--direction", "wgrad"]
        how = ["--backend", "onednn", "--sample-budget", "0", "--target", "cpu", "--server", server.url]
        output_of(prefix / "bin" / "convwatch-agent", "run", *layer, *how, env=environment)

        problem = key("wgrad", n=1, c=3, size=224, k=64, f=7, stride=2)
        (point,) = server.get("history", target="cpu", problem=problem)["points"]
        assert point["status"] == "ok" and point["time_ms"] > 0
        script = re.search(r'<script[^>]* src="(/[^"]+)"', server.request("GET", "/").text).group(1)
        assert "javascript" in server.request("GET", script).headers["Content-Type"]


def test_no_installed_program_loads_from_the_checkout_or_the_build(installed):
    files = [*installed.glob("bin/*"), *installed.glob("libexec/convwatch/*")]
    assert {file.name for file in files} == {
        "convwatch-agent",
        "convwatch-server",
        "convwatch-worker-host",
        *GPU_WORKERS,
    }
    for file in files:
        paths = [line for line in output_of("readelf", "--dynamic", file).splitlines() if "PATH" in line]
        assert not any(str(ROOT) in line or str(BUILD) in line for line in paths)


def test_each_program_is_in_a_package_of_its_own(packages):
    assert {name: programs(path) for name, path in packages.items()} == {
        "convwatch-agent": {"./usr/bin/convwatch-agent", "./usr/libexec/convwatch/convwatch-worker-host"},
        "convwatch-server": {"./usr/bin/convwatch-server"},
        **{name: {f"./usr/libexec/convwatch/{name}"} for name in GPU_WORKERS},
    }


def test_packages_depend_on_what_they_use_and_on_no_gpu_runtime(packages):
    agent, server = depends(packages["convwatch-agent"]), depends(packages["convwatch-server"])
    assert "libdnnl2" in agent - server and "libpq5" in server - agent
    assert any(name.startswith("libcurl") for name in agent)
    assert not any(re.search("hip|hsa|rocm|cuda|nvidia", name) for name in agent | server)
    for name in GPU_WORKERS:
        assert "convwatch-agent" in depends(packages[name])
