"""Many suites in one command, on several cards. The cards are doubles (test/doubles/faulty/cards.h)."""

import json
import os
import signal
import subprocess
import xml.etree.ElementTree as xml

import pytest

from support.agent import agent
from support.paths import BIN
from support.runs import key
from support.server import free_port
from support.solvers import faulty

COMMON = ("--backend", "onednn", "--sample-budget", "0", "--direction", "all")


def problem(k):
    return key("fwd", c=2, size=4, k=k, n=1)


def write_list(path, *channels):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(problem(k) + "\n" for k in channels))
    return path


@pytest.fixture
def models(tmp_path):
    """Three suites that share the problem with one channel, which `b` uses twice."""
    write_list(tmp_path / "models" / "a.txt", 1, 2)
    write_list(tmp_path / "models" / "b.txt", 1, 1, 3)
    write_list(tmp_path / "models" / "more" / "c.txt", 1)
    (tmp_path / "models" / "README.md").write_text("Our models.\n")
    return tmp_path / "models"


def cards(*times, solver="healthy", **variables):
    return faulty(solver) | {"FAULTY_CARDS": ",".join(times)} | {name: str(v) for name, v in variables.items()}


def run_night(*arguments, env=None, expect=0):
    """The documents by the first part of their suite's name, and the process."""
    done = agent("run", *arguments, *COMMON, "--out", "-", env=env or cards("x=2"), expect=expect)
    lines = done.stdout.splitlines() if done.stdout.count('"format"') > 1 else [done.stdout]
    return {run["suite"].removesuffix("-fp32-nchw-n1"): run for run in map(json.loads, lines)}, done


def test_a_folder_is_one_build_and_each_problem_is_measured_once(models, tmp_path):
    out, report, junit, benchmark = (tmp_path / name for name in ("out", "report.md", "junit.xml", "bench.json"))
    files = ["--out", out, "--markdown", report, "--junit", junit, "--benchmark-json", benchmark]
    done = agent("run", models, *COMMON, *files, env=cards("x=2"))
    assert [line.split()[0] for line in done.stderr.splitlines() if line.startswith("[")] == ["[1/3]", "[2/3]", "[3/3]"]
    a, b, c = (json.loads((out / f"{name}-fp32-nchw-n1.json").read_text()) for name in "abc")
    assert a["build"] == b["build"] == c["build"] and len({a["id"], b["id"], c["id"]}) == 3
    assert not any(run.get("partial") for run in (a, b, c))
    assert len({run["results"][0]["shared_id"] for run in (a, b, c)}) == 1
    assert "shared_id" not in a["results"][1] and "device_id" not in a["results"][1]
    assert b["results"][0]["count"] == 2

    assert "| b-fp32-nchw-n1 | 6.00 ms | 2 |" in report.read_text()
    steps = [suite.find("properties/property").get("value") for suite in xml.parse(junit).getroot()]
    assert steps == ["4", "6", "2"]
    assert len(json.loads(benchmark.read_text())["benchmarks"]) == 3


def test_lists_of_types_layouts_and_batches_multiply_also_for_a_pipe():
    flags = ["--dtype", "fp32,bf16,fp32", "--layout", "nchw,nhwc", "--batch", "9", "--batch", "1,2", "--out", "-"]
    done = agent("run", "-", *COMMON, *flags, env=cards("x=2"), input=problem(1) + "\n")
    variants = [json.loads(line)["results"][0]["problem"].split("-")[2:5] for line in done.stdout.splitlines()]
    assert variants == [[t, lay, n] for t in ("fp32", "bf16") for lay in ("nchw", "nhwc") for n in ("n1", "n2")]


def test_a_filter_has_only_to_match_in_one_suite(models):
    runs, done = run_night(models, "--layer", "*-k2-*", "--layer", "*-k3-*")
    assert {name: (run["partial"], len(run["results"])) for name, run in runs.items()} == {
        "a": (True, 1),
        "b": (True, 1),
    }
    assert "leave out 1 whole suite" in done.stderr


def test_bad_input_stops_the_night_before_it_starts(models, tmp_path):
    def refusal(*arguments):
        return agent("run", *arguments, *COMMON, env=cards("x=2", "old=2"), expect=2).stderr

    (tmp_path / "empty").mkdir()
    assert "holds no suite" in refusal(tmp_path / "empty")
    assert "matches no layer of any suite" in refusal(models, "--layer", "*-k2-*", "--layer", "typo")
    assert "--suite-name" in refusal(models, "--suite-name", "x")
    assert "need a folder" in refusal(models, "--out", tmp_path / "run.json")
    assert "would both be the suite" in refusal(models, write_list(tmp_path / "other" / "a.txt", 7))
    assert "a target is one model" in refusal(models, "--devices", "all")
    assert "--devices" in refusal(models, "--devices", "0-1", "--device", "0")
    for devices in ("3-1", "-1", "0-", "x", "", "0-99999"):
        assert "--devices" in refusal(models, "--devices", devices)
    (models / "broken.txt").write_text("MIOpenDriver conv -n many\n")
    assert "broken.txt" in refusal(models)


def test_a_wrong_layer_is_told_once_and_fails_each_suite_that_holds_it(models, tmp_path):
    _, done = run_night(models, "-q", "--junit", tmp_path / "j.xml", env=cards("x=2", solver="scales:0.3"), expect=1)
    assert done.stderr.count(f"{problem(1)}: wrong") == 1
    assert [suite.get("failures") for suite in xml.parse(tmp_path / "j.xml").getroot()] == ["2", "2", "1"]


def test_a_night_that_measured_nothing_says_so(models):
    for suite in (models, problem(1)):
        done = agent("run", suite, *COMMON, "-q", env=faulty("inapplicable"))
        assert "WARNING: nothing was measured" in done.stdout


def test_an_absent_server_is_waited_for_once_and_no_suite_is_lost(models, spool):
    _, done = run_night(models, "--server", f"http://127.0.0.1:{free_port()}", "--retries", "1", expect=3)
    assert done.stderr.count("trying again") == 1
    assert len(list(spool.glob("*/*.json"))) == 3


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU does not plan ahead")
def test_a_crash_while_planning_ahead_costs_no_result(models, tmp_path):
    runs, _ = run_night(models, env=cards("x=2", FAULTY_AHEAD_CRASH_FILE=tmp_path / "crashed"))
    assert (tmp_path / "crashed").exists()
    assert {each["status"] for run in runs.values() for each in run["results"]} == {"ok"}


@pytest.fixture
def placed(tmp_path):
    """Runs a list on a node, and gives the card of each problem and the run."""
    (tmp_path / "dead").mkdir()

    def run(channels, *times, devices="all", flags=(), expect=0, **variables):
        env = cards(*times, FAULTY_DEAD_CARDS=tmp_path / "dead", **variables)
        suite = write_list(tmp_path / "net.txt", *channels)
        runs, done = run_night(suite, "--devices", devices, *flags, env=env, expect=expect)
        return {each["problem"]: each["device_id"] for each in runs["net"]["results"]}, runs["net"], done.stderr

    return run


def test_a_problem_keeps_its_card_when_the_list_or_the_order_of_cards_changes(placed):
    first, run, _ = placed(range(1, 25), "x=2", "y=3", "z=4")
    assert set(first.values()) == {"x", "y", "z"} and run["environment"]["device_id"] == "x y z"
    assert all(each["time_ms"] == [{"x": 2, "y": 3, "z": 4}[each["device_id"]]] for each in run["results"])
    assert list(first) == [problem(k) for k in range(1, 25)]
    second, _, _ = placed(range(30, 5, -1), "z=4", "w=1", "x=2", "y=3", devices="0,2-3")
    assert all(second[problem(k)] == first[problem(k)] for k in range(6, 25))


def test_a_card_that_dies_costs_only_time(placed):
    node = ("x=2", "y=2", "z=2")
    healthy, _, _ = placed(range(1, 25), *node)
    dying, run, said = placed(range(1, 25), *node, FAULTY_CARD_DIES="x", FAULTY_CARD_LIFE=2)
    assert "device 0 is lost" in said and run["environment"]["device_id"] == "y z"
    assert not run.get("partial") and [each["status"] for each in run["results"]] == ["ok"] * 24
    assert list(dying.values()).count("x") == 1
    assert all(dying[each] == card for each, card in healthy.items() if card != "x")

    dead, _, said = placed(range(1, 25), *node)
    assert "device 0 is left out" in said
    assert all(dead[each] == card for each, card in dying.items() if card != "x")


def test_a_problem_that_kills_cards_does_not_take_the_whole_node(placed, tmp_path):
    _, run, _ = placed([1], "w=2", "x=2", "y=2", "z=2", FAULTY_CARD_DIES="any", FAULTY_CARD_LIFE=1, expect=1)
    assert run["results"][0]["status"] == "crashed"
    assert len(list((tmp_path / "dead").iterdir())) == 2


def test_a_solver_that_crashes_is_not_taken_for_a_dead_card(placed):
    _, run, said = placed(range(1, 5), "x=2", "y=2", solver="exits", expect=1)
    assert [each["status"] for each in run["results"]] == ["crashed"] * 4 and "lost" not in said


def test_what_was_measured_outlives_the_last_card(placed):
    _, run, _ = placed(range(1, 25), "x=2", "y=2", FAULTY_CARD_DIES="any", FAULTY_CARD_LIFE=3, expect=3)
    assert run["partial"] and [each["status"] for each in run["results"]] == ["ok"] * 4


def test_the_death_of_the_only_card_is_told_in_the_result_and_the_report(placed, tmp_path):
    report = tmp_path / "night.md"
    death = {"FAULTY_CARD_DIES": "x", "FAULTY_CARD_LIFE": 3}
    _, run, _ = placed(range(1, 9), "x=2", flags=["--markdown", report], expect=3, **death)
    assert [each["status"] for each in run["results"]] == ["ok", "ok", "crashed"]
    assert run["results"][-1]["detail"].startswith("the card stopped working, so it may be at fault")
    assert report.read_text().startswith("WARNING: stopped after 3 of 8 problems.")


@pytest.mark.parametrize(
    "flags, faults, words",
    [
        ([], {"FAULTY_CARD_DIES": "x", "FAULTY_CARD_LIFE": 2}, "stopped after 2 of 3 problems"),
        (["--server", "UNHEARD", "--retries", 0], {}, "the server did not judge 3 runs"),
        (["--solver", "absent"], {}, "ran no problem"),
        (["--devices", 5], {}, "none can run"),
    ],
)
def test_no_report_is_green_over_a_night_without_a_verdict(models, tmp_path, flags, faults, words):
    markdown, junit = tmp_path / "night.md", tmp_path / "night.xml"
    command = ["run", models, *COMMON, "--markdown", markdown, "--junit", junit]
    agent(*command, env=cards("x=2"))
    assert "WARNING" not in markdown.read_text() and not list(xml.parse(junit).iter("error"))
    (tmp_path / "dead").mkdir()
    flags = [f"http://127.0.0.1:{free_port()}" if flag == "UNHEARD" else flag for flag in flags]
    agent(*command, *flags, env=cards("x=2", FAULTY_DEAD_CARDS=tmp_path / "dead", **faults), expect=3)
    (error,) = xml.parse(junit).iter("error")
    assert words in error.get("message") and words in markdown.read_text().splitlines()[0]


def test_a_broken_list_leaves_no_earlier_report_standing(models, tmp_path):
    markdown, junit = tmp_path / "night.md", tmp_path / "night.xml"
    command = ["run", models, *COMMON, "--markdown", markdown, "--junit", junit]
    agent(*command, env=cards("x=2"))
    (models / "broken.txt").write_text("MIOpenDriver conv -n many\n")
    agent(*command, env=cards("x=2"), expect=2)
    (error,) = xml.parse(junit).iter("error")
    assert "broken.txt" in error.get("message") and markdown.read_text().startswith("WARNING: there is no verdict")


def test_a_report_that_goes_to_a_stream_is_written_once(models):
    shown = agent("run", models, *COMMON, "--junit", "/dev/stdout", env=cards("x=2")).stdout
    assert shown.count("<testsuites") == 1 and "<error" not in shown


def test_a_lost_card_is_in_the_markdown_and_fails_no_test(placed, tmp_path):
    files = ["--markdown", tmp_path / "night.md", "--junit", tmp_path / "night.xml"]
    placed(range(1, 25), "x=2", "y=2", flags=files, FAULTY_CARD_DIES="x", FAULTY_CARD_LIFE=2)
    assert files[1].read_text().startswith("WARNING: device 0 is lost") and "its id is x" in files[1].read_text()
    assert not list(xml.parse(files[3]).iter("error"))


@pytest.fixture
def nightly(server, target, models):
    def run(number, *flags, env, expect=0):
        build = ["--build", f"b{number}", "--build-date", f"2026-09-{number + 1:02}T02:00:00Z", "--target", target]
        return agent("run", models, *COMMON, "-q", *build, "--server", server.url, *flags, env=env, expect=expect)

    return run


@pytest.mark.parametrize("z, named", [(10, True), (30, False)])
def test_one_slow_card_is_named(models, nightly, z, named):
    write_list(models / "d.txt", *range(1, 31))
    nightly(0, "--devices", "all", env=cards("x=10", "y=10", "z=10"))
    said = nightly(1, "--devices", "all", env=cards("x=10", "y=30", f"z={z}"), expect=1).stdout
    assert ("they ran on card y, one of 3, which points at that card" in said) == named


@pytest.mark.parametrize("stop, words", [(signal.SIGTERM, "stopped before"), (signal.SIGKILL, "has not finished")])
def test_a_night_that_is_stopped_in_its_reruns_does_not_pass(server, target, models, nightly, tmp_path, stop, words):
    for number in range(8):
        nightly(number, env=cards("x=10"))
    junit, gate = tmp_path / "night.xml", tmp_path / "gate"
    os.mkfifo(gate)
    # The second worker, which is the rerun's, waits for a line that never comes.
    worker = tmp_path / "workers" / "convwatch-worker-host"
    worker.parent.mkdir()
    real = f"{cards()['CONVWATCH_WORKER_DIR']}/{worker.name}"
    worker.write_text(f"#!/bin/sh\nmkdir {tmp_path}/first || read -r _ <{gate}\nexec {real}\n")
    worker.chmod(0o755)
    command = [BIN / "convwatch-agent", "run", models, *COMMON, "--target", target, "--server", server.url]
    env = os.environ | cards("x=12") | {"CONVWATCH_WORKER_DIR": str(worker.parent)}
    with subprocess.Popen([*command, "--junit", junit], env=env, stdout=subprocess.DEVNULL) as process:
        with open(gate, "w"):
            process.send_signal(stop)
            assert process.wait() == (3 if stop == signal.SIGTERM else -stop)
    (error,) = xml.parse(junit).iter("error")
    assert words in error.get("message")


def test_findings_on_layers_of_one_name_are_told_apart(server, target):
    def night(number, ms, expect):
        layers = ["smoke", "--layer", "pointwise", "--batch", "1,2", "--build", f"b{number}", "--target", target]
        return agent("run", *layers, *COMMON, "--server", server.url, env=cards(f"x={ms}"), expect=expect).stdout

    night(0, 2, expect=0)
    lines = [line for line in night(1, 20, expect=1).splitlines() if "confirmed slowdown" in line]
    assert len(lines) == len(set(lines)) == 6


def test_history_shows_a_shared_result_once(server, target, nightly):
    for number in range(4):
        nightly(number, env=cards("x=10"))
    shown = agent("history", problem(1), "--target", target, "--last", 3, "--server", server.url).stdout
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("2026")] == ["b1", "b2", "b3"]


def test_a_missing_layer_stands_against_the_lists_that_lost_it(server, target, models, nightly):
    write_list(models / "d.txt", 2, 4)
    nightly(0, env=cards("x=10"))
    write_list(models / "a.txt", 1)
    write_list(models / "d.txt", 4)
    nightly(1, env=cards("x=10"), expect=1)
    done = nightly(2, "--fail-on", "open", env=cards("x=10"), expect=1)
    assert "Verdict: pass, with regressions still open in 2 suites" in done.stdout
    (models / "a.txt").unlink()
    (models / "d.txt").unlink()
    nightly(3, "--fail-on", "open", env=cards("x=10"))


def test_a_shared_measurement_does_not_confirm_itself(server, target, nightly):
    assert "Verdict: pass, with no time judged in 3 suites" in nightly(0, env=cards("x=10")).stdout
    for number in range(1, 8):
        nightly(number, env=cards("x=10"))
    assert "Verdict: suspect" in nightly(8, "--reruns", "0", env=cards("x=12")).stdout

    def confidences():
        return [each["confidence"] for each in server.get("findings", target=target, problem=problem(1))["findings"]]

    assert confidences() == ["suspected"]
    # The same from the stored results: an exclusion has the series analysed again.
    oldest = server.get("runs", target=target)["runs"][-1]
    assert server.request("PATCH", f"/api/v1/runs/{oldest['id']}", {"excluded": True}).status == 200
    assert confidences() == ["suspected"]


def test_a_night_has_one_verdict_after_one_second_look(server, target, nightly, tmp_path):
    for number in range(8):
        nightly(number, env=cards("x=10"))
    done = nightly(8, "--markdown", tmp_path / "r.md", "--junit", tmp_path / "j.xml", env=cards("x=12"), expect=1)
    assert done.stderr.count("again") == 1 and "measuring 3 suspects again" in done.stderr
    assert done.stdout.count("Verdict") == done.stdout.count("Incident") == 1
    assert done.stdout.count("confirmed slowdown") == 3
    assert "Baseline: build b7; 5 of 5 results compared." in done.stdout
    markdown = (tmp_path / "r.md").read_text()
    assert markdown.startswith("### Verdict: fail") and "| b-fp32-nchw-n1 | 36.0 ms | +20.0% | 2 |" in markdown
    suites = xml.parse(tmp_path / "j.xml").getroot()
    assert [suite.get("failures") for suite in suites] == ["2", "2", "1"]
    assert [each.get("value") for each in suites[1].find("properties")] == ["36", "0.2"]
    (incident,) = server.get("incidents", target=target)["incidents"]
    assert server.get(f"incidents/{incident['id']}")["explanation"]["environment_changes"] == []

    assert "pass, with regressions still open in 3 suites" in nightly(9, env=cards("x=12")).stdout
    assert nightly(10, "--fail-on", "open", env=cards("x=12"), expect=1).stdout.count("still open slowdown") == 3


def test_a_layer_that_moves_to_another_suite_is_not_missing(nightly, models):
    for number in range(3):
        nightly(number, env=cards("x=10"))
    write_list(models / "a.txt", 1)
    write_list(models / "more" / "c.txt", 1, 2)
    assert "Verdict: pass\n" in nightly(3, env=cards("x=10")).stdout


def test_the_loss_of_one_card_does_not_hide_a_slowdown_on_another(server, target, nightly, models):
    write_list(models / "a.txt", *range(1, 13))
    for number in range(8):
        nightly(number, "--devices", "all", env=cards("x=10", "y=10", "z=10"))
    nightly(8, "--devices", "all", env=cards("x=10.8", "y=10"), expect=1)
    newest = server.get("runs", target=target, suite="a-fp32-nchw-n1", build="b7")["runs"][0]
    on_x = {each["problem"] for each in server.get(f"runs/{newest['id']}")["results"] if each["device_id"] == "x"}
    findings = server.get("findings", target=target, kind="slowdown", confidence="confirmed")["findings"]
    assert on_x and {each["problem"] for each in findings} == on_x
