"""An LSTM whose bias gradients are 30% too small on one architecture, from the planted fault to the incident."""

import json
import re
from datetime import timedelta

from support.agent import agent
from support.runs import FIRST_NIGHT
from support.solvers import faulty

VARYING = {"lstm-varying", "gru-varying", "tanh-varying", "tiny-packed"}


def night(server, folder, target, number, fault="healthy"):
    date = (FIRST_NIGHT + timedelta(days=number)).strftime("%Y-%m-%dT%H:%M:%SZ")
    build = ["--target", target, "--build", f"night-{number}", "--build-date", date, "--server", server.url]
    flags = ["--backend", "onednn", "--sample-budget", 0, "--out", folder / "run.json"]
    environment = faulty() | {"FAULTY_RNN_FAULT": fault}
    done = agent("run", "rnn-smoke", *flags, *build, env=environment, expect=0 if fault == "healthy" else 1)
    return json.loads((folder / "run.json").read_text()), done.stdout + done.stderr


def test_bias_terms_dropped_from_packed_sequences_on_one_target(server, target, tmp_path):
    healthy, broken = f"{target}.gfx942", f"{target}.gfx1250"
    # One sample of a tiny layer on a busy machine says nothing about its time.
    rule = {"target": f"{target}.*", "layer": "*", "min_change": 100}
    assert server.request("POST", "/api/v1/thresholds", rule).status == 201
    night(server, tmp_path, broken, 0)
    night(server, tmp_path, healthy, 1)
    run, shown = night(server, tmp_path, broken, 1, "drops_bias_terms")
    assert re.search(r"lstm-varying wgrad: wrong.*dbias_", shown), shown

    assert server.get("incidents", target=healthy)["incidents"] == []
    (listed,) = server.get("incidents", target=broken)["incidents"]
    incident = server.get(f"incidents/{listed['id']}")
    assert (incident["kind"], incident["confidence"]) == ("wrong_result", "confirmed")
    summary = incident["summary"]
    assert "the bias gradient is about 0.70 of the reference while the other outputs are right" in summary
    assert "unlike the other 5 wgrad layers, each has sequences of varying length" in summary
    assert summary.endswith(f"the same problem passes on {healthy}.")
    assert "convolution" not in json.dumps(incident) + shown

    measured = {result["problem"]: result["outputs"] for result in run["results"]}
    stored = server.get(f"runs/{run['id']}")["results"]
    assert {result["problem"]: result["outputs"] for result in stored} == measured
    assert {finding["layer"] for finding in incident["findings"]} == VARYING
    for finding in incident["findings"]:
        assert finding["outputs"] == measured[finding["problem"]]
        assert all((output["status"] == "wrong") == output["name"].startswith("dbias") for output in finding["outputs"])
        assert finding["problem"] in finding["reproduce"]
        points = server.get("history", target=broken, problem=finding["problem"])["points"]
        assert [point["status"] for point in points] == ["ok", "wrong"]


def test_the_fuzzer_finds_the_fault_and_keeps_only_what_it_needs(tmp_path):
    failures, environment = tmp_path / "failures", faulty() | {"FAULTY_RNN_FAULT": "drops_bias_terms"}
    space = ["--operation", "rnn", "--direction", "wgrad", "--dtype", "fp32", "--cases", 8, "--max-flops", 1e6]
    agent("fuzz", *space, "--backend", "onednn", "--failures", failures, env=environment, expect=1)
    for line in failures.read_text().splitlines():
        assert re.fullmatch(r"rnn-wgrad-fp32-\w+-n2-t2-i1-h1-l1-d1-b1-listed2_1", json.loads(line)["problem"])
    agent("fuzz", "--replay", failures, env=environment, expect=1)
    agent("fuzz", "--replay", failures, env=faulty())
