"""scripts/check_layout.py refuses what it should. scripts/lint runs it on the real tree."""

import subprocess
import sys

import pytest

from support.paths import ROOT


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    script = ROOT / "scripts" / "check_layout.py"
    return subprocess.run([sys.executable, script], cwd=root, capture_output=True, text=True)


@pytest.mark.parametrize(
    "source, header, complaint",
    [
        ("agent/cli/a.cpp", '"agent/gate/gate.h"', None),
        ("agent/worker/library/x/conv.cpp", '"protocol/ops/conv/problem.h"', None),
        ("agent/fuzz/a.cpp", '"agent/worker/bench.h"', "agent/fuzz may not use agent/worker"),
        ("server/store/runs/a.h", "<server/tracking/fold.h>", "server/store may not use server/tracking"),
        ("protocol/a.cpp", '"protocol/../server/http/a.h"', "name headers from the root"),
        ("agent/cli/a.cpp", '"test/doubles/a.h"', "no part of the product"),
        ("server/api/a.cpp", '"protocol/ops/conv/problem.h"', "only its own files may know the operation conv"),
        ("agent/new/a.cpp", "<vector>", "no entry in ARROWS"),
    ],
)
def test_an_include_follows_the_arrows(tmp_path, source, header, complaint):
    done = check(tmp_path, {source: f"#include {header}\n"})
    assert done.returncode == (1 if complaint else 0), done.stderr
    assert (complaint or "") in done.stderr


def test_a_folder_holds_thirty_sources_and_a_tree_at_least_one(tmp_path):
    assert "no source file" in check(tmp_path, {}).stderr
    assert check(tmp_path, {f"protocol/{i}.h": "" for i in range(30)}).returncode == 0
    assert "protocol: holds 31 source files" in check(tmp_path, {"protocol/a.cu": ""}).stderr


@pytest.mark.parametrize("other, refused", [("convwatch", True), ("convwatch::wire", False)])
def test_a_type_has_one_definition(tmp_path, other, refused):
    files = {"protocol/a.h": "namespace convwatch {\nenum class Evidence { none };\n}\n",
             "protocol/b.h": f"namespace {other} {{\nstruct Evidence : Base {{\n}};\n}}\n"}
    assert ("defines convwatch::Evidence, as does protocol/a.h" in check(tmp_path, files).stderr) == refused
