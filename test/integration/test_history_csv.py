"""A suite's history as CSV, and the recipe of the manual that turns it into step times."""

import csv
import io
import re
from urllib.parse import urlencode

import pytest

from support.paths import ROOT
from support.runs import key, result

A, B, C = (key(c=c) for c in (8, 16, 32))


def test_a_row_has_its_layer_count_suite_and_card(server, nights):
    own = [result(A, 1, layer="=conv1", count=3, device_id="card-7"), result(B, 2)]
    nights.send(0, own, card="card-0", suite="model")
    nights.send(0, [result(A, 1, layer="stem")], minutes=5, suite="other", partial=True)

    def rows(**query):
        path = "/api/v1/history?" + urlencode({"target": nights.target, "format": "csv"} | query)
        return [row[16:] for row in csv.reader(io.StringIO(server.request("GET", path).text))]

    assert rows(suite="model") == [
        ["layer", "count", "suite", "card", "partial", "build_date"],
        ["'=conv1", "3", "model", "card-7", "false", "2026-09-01T02:00:00Z"],
        ["", "1", "model", "card-0", "false", "2026-09-01T02:00:00Z"],
    ]
    assert rows(problem=A)[2] == ["stem", "1", "other", "", "true", "2026-09-01T02:00:00Z"]
    assert rows(problem="step:model")[1][:3] == ["", "", "model"]


def test_the_recipe_gives_the_servers_step_times(server, nights):
    pytest.importorskip("pandas")

    def model(a, b, c):
        return [result(A, a, count=3), result(B, b, count=2), result(C, c)]

    nights.send(0, model(1, 2, 4), label="0901")
    nights.send(0, [result(A, 7, count=9)], minutes=1, label="0901", suite="shares-a-layer")
    nights.send(1, model(1.1, 2, 4))
    for minutes, ms in ((10, 1.4), (20, 1.2)):  # reruns, which know no count
        nights.send(1, [result(A, ms, count=5)], minutes=minutes, partial=True)
    for minutes, shard in enumerate((model(1, 2.2, 4)[:2], model(1, 2, 4.4)[2:])):
        nights.send(2, shard, minutes=minutes, partial=True, shard={"index": minutes, "count": 2})
    nights.send(3, model(1, 2, 4)[:2] + [{"problem": C, "status": "crashed"}])
    nights.send(3, [result(B, 0.1, status="wrong")], minutes=5, partial=True)
    nights.exclude(nights.send(3, model(50, 50, 50), minutes=9))
    nights.send(4, model(1, 2, 5), label="nightly")
    nights.send(5, model(1, 2, 6), label="nightly")
    nights.send(6, model(1, 2, 7), branch="topic")

    (recipe,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    site = {"https://convwatch.example": server.url, "mi355x.miopen.heuristic": nights.target}
    site |= {'"resnet50-fp16-nhwc-n256"': '"test", "limit": 7'}
    for example, own in site.items():
        assert example in recipe
        recipe = recipe.replace(example, own)
    names = {}
    exec(recipe, names)

    builds = reversed(nights.listed("builds"))
    served = [(b["label"], s["step_ms"]) for b in builds for s in b["suites"] if s["suite"] == "test"]
    assert len(served) == 6
    assert [(label, ms) for (_, label), ms in names["step_ms"].items()] == [(a, pytest.approx(b)) for a, b in served]
