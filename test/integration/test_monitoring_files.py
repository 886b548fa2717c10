"""The alerting rules and the Grafana dashboard, in a real Prometheus that scrapes a real server."""

import json
import re
import shutil
import subprocess
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml

from support.paths import ROOT
from support.runs import key, result, run
from support.server import free_port

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, which conda-forge lacks")

RULES_FILE = ROOT / "dashboards/prometheus/alerts.yml"
RULE_TESTS = ROOT / "test/integration/alerts_test.yml"
RULES = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load(RULES_FILE.read_text())["groups"]
    for rule in group["rules"]
}
GRAFANA = json.loads((ROOT / "dashboards/grafana/convwatch.json").read_text())
PANEL_QUERIES = [target["expr"] for panel in GRAFANA["panels"] for target in panel["targets"]]
TARGET = "monitored"


def scrape(server):
    """The label sets of each metric."""
    metrics = {}
    for name, labels in re.findall(r"^(\w+)(?:{(.*)})? \S+$", server.request("GET", "/metrics").text, re.M):
        metrics.setdefault(name, []).append(dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)))
    return metrics


@pytest.fixture(scope="module")
def troubled(server):
    """The server, with a slowdown and a wrong result open on TARGET."""
    for night in range(4):
        server.submit(run(TARGET, night, [result(key(), 1), result(key(f=3), 1)]))
    server.submit(run(TARGET, 4, [result(key(), 50, "102"), result(key(f=3), 1, status="wrong", error=0.5)]))
    return server


@pytest.fixture(scope="module")
def prometheus(troubled, tmp_path_factory):
    """A function that gives the series of an instant query."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    job = {"job_name": "any", "static_configs": [{"targets": [f"127.0.0.1:{troubled.port}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "rule_files": [str(RULES_FILE)], "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(json.dumps(config))

    def query(expression):
        url = f"http://{address}/api/v1/query?{urlencode({'query': expression})}"
        with build_opener(ProxyHandler({})).open(url, timeout=60) as reply:
            return json.load(reply)["data"]["result"]

    def has_rates():
        try:
            return bool(query("rate(convwatch_http_requests_total[5m])"))
        except OSError:
            return False

    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
    with subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=folder) as process:
        try:
            deadline = time.monotonic() + 120
            while not has_rates():
                assert process.poll() is None and time.monotonic() < deadline, "Prometheus did not scrape"
                time.sleep(0.2)
            yield query
        finally:
            process.terminate()


@needs_promtool
def test_every_rule_has_a_unit_test_that_fires_it_and_passes():
    cases = [case for test in yaml.safe_load(RULE_TESTS.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == set(RULES)
    done = subprocess.run(["promtool", "test", "rules", RULE_TESTS], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_promtool
def test_promtool_accepts_the_servers_metrics(troubled):
    text = troubled.request("GET", "/metrics").text
    done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_metric_and_label_that_is_named_is_served(troubled):
    served = scrape(troubled)
    for expression in [*RULES.values(), *PANEL_QUERIES, GRAFANA["templating"]["list"][1]["query"]]:
        names = re.findall(r"convwatch_\w+", expression)
        assert names and set(names) <= set(served), expression
        labels = {label for name in names for series in served[name] for label in series} | {"instance"}
        grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on) \(([^)]*)\)", expression)))
        assert {*grouped, *re.findall(r'(\w+)(?:=~?|!=)"', expression)} <= labels, expression


def test_the_rules_see_a_real_regression_and_nothing_else(prometheus):
    def applies(expression):
        return any(series["metric"].get("target", TARGET) == TARGET for series in prometheus(expression))

    # Other tests share the server, and may have been turned away.
    quiet = {name: rule for name, rule in RULES.items() if "http_requests" not in rule}
    assert {name for name, rule in quiet.items() if applies(rule)} == {
        "ConvwatchWrongResults",
        "ConvwatchOpenRegressions",
    }


@pytest.mark.parametrize("expression", PANEL_QUERIES, ids=range(len(PANEL_QUERIES)))
def test_every_panel_has_data(prometheus, expression):
    assert prometheus(expression.replace("$target", TARGET).replace("$__rate_interval", "5m"))


def test_layers_builds_and_addresses_add_no_series(troubled):
    def use(number):
        results = [result(key(c=8 + 50 * number + i), 1, layer=f"layer-{number}-{i}") for i in range(50)]
        submitted = troubled.submit(run(TARGET, 10 + number, results, suite=f"suite-{number}"))["run"]
        for path in (f"/api/v1/runs/{submitted}", f"/api/v1/none-{number}", f"/page-{number}?q={number}"):
            troubled.request("GET", path)
        return {(name, str(labels)) for name, series in scrape(troubled).items() for labels in series}

    use(0)
    assert use(1) == use(2)
