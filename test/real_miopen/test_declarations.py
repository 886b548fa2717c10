"""What we have copied from MIOpen and HIP, against the originals."""

import subprocess
from pathlib import Path

from support.paths import ROOT

HERE = Path(__file__).parent
ALGORITHMS = {"0": "GEMM", "1": "Direct", "2": "FFT", "3": "Winograd", "5": "ImplicitGEMM"}


def compile_with(*arguments):
    done = subprocess.run(["g++", "-std=c++20", *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def test_our_declarations_match_the_headers(machine, tmp_path):
    for name in ["hip", "miopen"]:
        (tmp_path / name).symlink_to(machine.root / "usr/include" / name)
    flags = ["-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-isystem", tmp_path, "-I", ROOT]
    compile_with(*flags, HERE / "declarations.cpp")


def test_our_solver_table_matches_the_registry(machine):
    program = machine.folder / "registry"
    library = machine.root / "usr/lib/x86_64-linux-gnu/libMIOpen.so.1"
    compile_with(HERE / "registry.cpp", library, "-Wl,--allow-shlib-undefined", "-o", program)
    done = machine.execute(program)
    assert done.returncode == 0, done.stdout
    real = {(id, ALGORITHMS[algorithm], name) for id, algorithm, name in map(str.split, done.stdout.splitlines())}
    lines = (ROOT / "protocol/miopen_names/solvers.txt").read_text().splitlines()
    table = {tuple(line.split()[:3]) for line in lines if not line.startswith("#")}
    assert len(real) > 100
    assert real - table == set()
