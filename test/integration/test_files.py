"""The files that users bring, through the real agent: suites, imports and offline comparisons."""

import bz2
import gzip
import json
import re

import pytest

from support.agent import agent
from support.paths import ROOT, outside_data

SAMPLES = ROOT / "test" / "fuzz" / "seeds"
DRIVER_LOG = SAMPLES / "driver_log" / "three-runs.log"
FIND_DB = SAMPLES / "find_db" / "gfx90a6e.HIP.fdb.txt"
BENCHMARK = SAMPLES / "google_benchmark" / "copy_bench.json"  # written by Google Benchmark 1.7.1


def imported(path, *flags, **options):
    return json.loads(agent("import", path, *flags, **options).stdout)


def keys_of(path):
    return agent("list", path, "--format", "keys").stdout.split()


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


DISGUISES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "comments": each_line(lambda line: line if line.endswith("\\") else f"{line}\n\n  # MIOpenDriver conv"),
    "prompts": lambda text: f"me@gpu:~$ cat file\n{text}me@gpu:~$ \n".encode(),
    "github": each_line(lambda line: f"2026-09-10T02:00:00.1234567Z {line}"),
    "jenkins": each_line(lambda line: f"[2026-09-10T02:00:00.123Z] {line}"),
    "colours": each_line(lambda line: f"\x1b[1;32m{line}\x1b[0m"),
    "continued": lambda text: text.replace(" -c ", " \\\n    -c ").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2-streams": lambda text: bz2.compress(text[:50].encode()) + bz2.compress(text[50:].encode()),
}


def disguised(sample, disguise, folder):
    path = folder / sample.name
    path.write_bytes(DISGUISES[disguise](sample.read_text()))
    return path


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_file_gives_the_same_result(disguise, tmp_path):
    for sample in (DRIVER_LOG, FIND_DB, BENCHMARK):
        done = agent("import", disguised(sample, disguise, tmp_path))
        assert json.loads(done.stdout)["results"] == imported(sample)["results"], sample.name
        assert "skipped" not in done.stderr
    for sample in (SAMPLES / "suite").iterdir():
        assert agent("list", disguised(sample, disguise, tmp_path)).stdout == agent("list", sample).stdout


def test_google_benchmarks_own_output():
    entries = {entry["name"]: entry for entry in json.loads(BENCHMARK.read_text())["benchmarks"]}
    small, large, broken = imported("-", input=BENCHMARK.read_text())["results"]
    assert (small["problem"], len(small["time_ms"])) == ("bench:Copy/64/repeats:2", 2)
    assert small["time_ms"][1] == pytest.approx(entries["Copy/64/repeats:2"]["real_time"] / 1e3)
    assert large["time_ms"] == pytest.approx([entries["Copy/4096/repeats:2_median"]["real_time"] / 1e6])
    assert (broken["status"], broken["detail"]) == ("error", "no device")


def test_a_faulty_layer_file_is_bad_input_with_its_line(tmp_path):
    path = tmp_path / "mine.layers"
    path.write_text("name c input k filter\n\nstem 3 224 sixty 7\n")
    assert "mine.layers:3: k: 'sixty' is not a whole number" in agent("run", path, expect=2).stderr


@pytest.mark.parametrize("form", ["file", "keys", "miopen-driver"])
def test_a_listed_suite_loads_again(form, tmp_path):
    path = tmp_path / "copy"
    path.write_text(agent("list", "transposed-dilated", "--format", form).stdout)
    assert keys_of(path) == keys_of("transposed-dilated")


def test_the_manuals_layer_file_loads(tmp_path):
    path = tmp_path / "example"
    path.write_text(re.search(r"```layers\n(.*?)```", (ROOT / "docs" / "workloads.md").read_text(), re.S)[1])
    assert len(keys_of(path)) == 11


def compared(base, head, folder):
    for name, path in (("base", base), ("head", head)):
        agent("import", path, "--out", folder / name)
    return json.loads(agent("compare", folder / "base", folder / "head", "--format", "json").stdout)


def test_two_find_dbs_show_what_a_change_does(tmp_path):
    first, second, third = FIND_DB.read_text().splitlines()
    head = tmp_path / "new.fdb.txt"
    head.write_text("\n".join([first.replace(":0.25,", ":0,"), second.partition("=")[0] + "=", third]))
    comparison = compared(FIND_DB, head, tmp_path)
    assert [(row["change"], row["ratio"]) for row in comparison["layers"]] == [
        ("emptied", None),
        ("solver_changed", 2),
        ("none", 1),
    ]


def test_an_imported_wrong_result_reaches_the_server(server, target):
    agent("import", DRIVER_LOG, "--target", target, "--server", server.url, expect=1)
    findings = server.get("findings", target=target)["findings"]
    assert [f["problem"][:10] for f in findings if f["kind"] == "wrong_result"] == ["conv-wgrad"]


def test_every_command_of_miopens_model_lists_loads():
    tables = "".join(agent("list", path).stdout for path in outside_data("miopen/models").iterdir())
    rows = re.findall(r"^ *(\d+) .* (conv-\S+)$", tables, re.M)
    assert sum(int(count) for count, _ in rows) == 4897
    assert sum(int(count) for count, key in rows if "-nhwc-" in key) == 93


def test_driver_logs_of_every_version():
    folder = outside_data("miopen/logs")
    directions = {"fwd": "fwd", "bwd": "dgrad", "wrw": "wgrad"}
    statuses = {"pass": "ok", "not_verified": "ok", "fail": "wrong", "run_failed": "unsupported"}
    for case in json.loads((folder / "expected.json").read_text()):
        done = agent("import", folder / case["file"])
        assert case["file"] + ":" not in done.stderr
        found = [
            (
                r["problem"].split("-")[1],
                r["status"],
                r.get("solver", {}).get("id"),
                r.get("solver", {}).get("name"),
                r.get("time_ms", [None])[0],
                r.get("error", {}).get("value"),
            )
            for r in json.loads(done.stdout)["results"]
        ]
        assert found == [
            (
                directions[r["direction"]],
                statuses[r["verdict"]],
                r["solver_id"] and str(r["solver_id"]),
                r["solver_name"],
                r["ms"],
                r["error"],
            )
            for r in case["runs"][0]["results"]
        ], case["file"]


@pytest.mark.parametrize(
    "base, head, keys, winners_changed, over_2x",
    [
        ("2020-07-17", "2020-07-24", 1160, 15, 1),
        ("2023-07-04", "2023-07-26", 195336, pytest.approx(44700, abs=100), 186),  # ties blur the winners
        ("2024-01-04", "2024-01-27", 9092, 675, 0),
        ("2024-01-27", "2024-01-31", 9092, 93, 0),
        ("2024-01-31", "2024-02-15", 9600, 4, 10),
        ("2024-02-15", "2024-03-02", 9600, 2852, 0),
    ],
)
def test_the_history_of_miopens_find_dbs(base, head, keys, winners_changed, over_2x):
    folder = outside_data("miopen/find-db")
    files = [next(folder.glob(f"{date}_*/*.bz2")) for date in (base, head)]
    done = agent("compare", *files, "--format", "json")
    assert "skipped" not in done.stderr
    comparison = json.loads(done.stdout)
    assert len(comparison["layers"]) - comparison["removed"] == keys
    assert (comparison["solver_changed"], comparison["over_2x_slower"]) == (winners_changed, over_2x)
