"""Two public MIOpen incidents in miniature, from the library through the agent to the server's report."""

from datetime import timedelta

import pytest

from support.miopen import MiopenBuild
from support.paths import ROOT
from support.runs import FIRST_NIGHT, key

GOOD_NIGHTS = 5


@pytest.fixture
def night(server, tmp_path):
    def run(target, number, suite, *flags, **settings):
        date = (FIRST_NIGHT + timedelta(days=number)).strftime("%Y-%m-%dT%H:%M:%SZ")
        build = ["--target", target, "--build", f"night-{number}", "--build-date", date]
        miopen = MiopenBuild(tmp_path, **settings)
        return miopen.run(suite, *flags, *build, "--server", server.url, sample_budget=0.04)

    return run


def ignore_a_busy_machine(server, target):
    """Waking late can double a time; the fallback solvers are ten times slower."""
    reply = server.request("POST", "/api/v1/thresholds", {"target": target, "layer": "*", "min_change": 2})
    assert reply.status == 201, reply.text


def miniature_resnet50(folder):
    """A 32nd of the channels, on 32x32 images: the same five layers have the largest tensors."""
    lines = ["batch = 8", "name count c input k filter stride padding"]
    for line in (ROOT / "workloads" / "sets" / "resnet50.layers").read_text().splitlines():
        if line.startswith(("conv", "layer")):
            name, count, c, size, k, *rest = line.split()
            side = int(size.split("x")[0]) // 7
            lines.append(f"{name} {count} {int(c) // 32 or c} {side}x{side} {int(k) // 32} {' '.join(rest)}")
    path = folder / "miniature.layers"
    path.write_text("\n".join(lines) + "\n")
    return path


def test_withdrawing_the_fast_solver_from_large_tensors_is_one_incident(server, target, night, tmp_path):
    ignore_a_busy_machine(server, target)
    suite = [miniature_resnet50(tmp_path), "--direction", "wgrad", "--dtype", "fp32", "--layout", "nchw"]
    for number in range(GOOD_NIGHTS):
        good = night(target, number, *suite, pace_us=5000)
        assert (good.code, len(good.results), good.solvers_run) == (0, 23, {"110"}), good.output
    assert server.get("incidents", target=target)["incidents"] == []

    bad = night(target, GOOD_NIGHTS, *suite, pace_us=5000, withdraw=110, above_bytes=12288)
    assert bad.code == 1, bad.output
    findings = server.get("findings", target=target)["findings"]
    assert {finding["layer"]: finding["after"]["solver"]["id"] for finding in findings} == {
        "conv1": "102",
        "layer1.0.conv3": "101",
        "layer1.1.conv1": "101",
        "layer2.0.conv1": "101",
        "layer2.0.downsample.0": "102",
    }
    (incident,) = server.get("incidents", target=target)["incidents"]
    for finding in findings:
        assert (finding["kind"], finding["confidence"]) == ("slowdown", "confirmed")
        assert (finding["last_good"], finding["first_bad"]) == ("night-4", "night-5")
        assert (finding["before"]["solver"]["id"], finding["incident"]) == ("110", incident["id"])
    assert "110" in incident["summary"]


def test_terms_dropped_on_one_architecture_are_reported_as_a_scale(server, target, night):
    healthy, broken = f"{target}.gfx942", f"{target}.gfx1250"
    ignore_a_busy_machine(server, f"{target}.*")
    # Over this many outputs the best-fit scale is 0.70 to within a hundredth.
    problem = key("wgrad", n=5, c=192, size=4, k=192)
    for each in (healthy, broken):
        assert night(each, 0, problem, pace_us=20_000).code == 0
    assert night(healthy, 1, problem, pace_us=20_000).code == 0

    bad = night(broken, 1, problem, pace_us=20_000, drop=110)
    assert (bad.code, bad.result["status"]) == (1, "wrong")
    assert bad.result["diagnosis"]["scale"] == pytest.approx(0.7, abs=0.01)

    assert server.get("incidents", target=healthy)["incidents"] == []
    (listed,) = server.get("incidents", target=broken)["incidents"]
    incident = server.get(f"incidents/{listed['id']}")
    assert (incident["kind"], incident["confidence"]) == ("wrong_result", "confirmed")
    assert "scaled by 0.7" in incident["summary"]
    others = {other["target"]: other["affected"] for other in incident["explanation"]["other_targets"]}
    assert others[healthy] is False
