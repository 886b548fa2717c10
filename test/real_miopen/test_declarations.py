"""What we have copied from MIOpen and HIP, against the originals."""

import subprocess
from pathlib import Path

from support.paths import ROOT

HERE = Path(__file__).parent
ALGORITHMS = {"0": "GEMM", "1": "Direct", "2": "FFT", "3": "Winograd", "5": "ImplicitGEMM"}


def compile_with(*arguments):
    done = subprocess.run(["g++", "-std=c++20", *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def header_flags(machine, folder):
    for name in ["hip", "miopen"]:
        (folder / name).symlink_to(machine.root / "usr/include" / name)
    return ["-D__HIP_PLATFORM_AMD__", "-isystem", folder, "-I", ROOT]


def test_our_declarations_match_the_headers(machine, tmp_path):
    compile_with("-fsyntax-only", *header_flags(machine, tmp_path), HERE / "declarations.cpp")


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


def test_the_layout_of_a_recurrent_layers_parameters_is_miopens(machine, tmp_path):
    program = machine.folder / "rnn_offsets"
    library = machine.root / "usr/lib/x86_64-linux-gnu/libMIOpen.so.1"
    link = [library, "-Wl,--allow-shlib-undefined", "-o", program]
    compile_with(*header_flags(machine, tmp_path), HERE / "rnn_offsets.cpp", *link)
    done = machine.execute(program)
    # Nine gates in all, three layers one way and both ways, two sides, a matrix and a bias.
    assert (done.returncode, done.stdout) == (0, f"{9 * 9 * 2 * 2}\n")
