// What the views work out, without a browser.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { BuildSuite, Status } from "../../dashboards/web/src/api/types";
import { matcher } from "../../dashboards/web/src/model/filter";
import { interest, nextChange, ratioLabels, stretches, withRatios } from "../../dashboards/web/src/model/heat";
import { buildOutcome, trendOf } from "../../dashboards/web/src/model/outcome";
import { key } from "./support/runs";

/** A row whose baseline is 1 ms throughout. */
function heatRow(...cells: (number | Status | null)[]) {
  return withRatios({
    problem: "bench:row",
    count: 1,
    time_ms: cells.map((cell) => (typeof cell === "number" ? cell : null)),
    status: cells.map((cell) => (typeof cell === "number" ? "ok" : cell)),
    solver: cells.map((cell) => (cell === null ? null : "110")),
    baseline_ms: cells.map(() => 1),
  });
}

void describe("the heat map", () => {
  const labels = (...cells: number[]) => {
    const row = heatRow(...cells);
    return stretches(row, false).map((stretch) => ratioLabels(row, stretch)[0]);
  };

  test("labels a step within a band, and both ends of a creep", () => {
    assert.deepEqual(labels(1, 2.1, 2.1, 9, 9), [undefined, "▲ 2.1×", "▲ 9.0×"]);
    assert.deepEqual(labels(2.1, 2.3, 2.5, 2.8, 3), ["▲ 2.1× to 3.0×"]);
  });

  test("puts what is wrong, failed or gone before any slowdown, and the present before the past", () => {
    const worstFirst = [
      heatRow(1, 1, "wrong"),
      heatRow(1, 1, "crashed"),
      heatRow(1, 1, null),
      heatRow(1, 1, 500),
      heatRow(1, 1, 1.1),
      heatRow(1, "wrong", 1),
      heatRow(1, 500, 1),
      heatRow(1, 1, 0.5),
      heatRow(1, 1.01, 1),
    ].map(interest);
    worstFirst.slice(1).forEach((rank, i) => assert(rank < (worstFirst[i] ?? 0), `row ${i + 1}`));
  });

  test("steps from change to change, across rows", () => {
    const rows = [heatRow(1, 3, 3, 1), heatRow(1, 1, 1, 1), heatRow(1, 1, "wrong", "wrong")];
    assert.deepEqual(nextChange(rows, [0, 1], 1, false), [0, 3]);
    assert.deepEqual(nextChange(rows, [0, 3], 1, false), [2, 2]);
    assert.deepEqual(nextChange(rows, [2, 2], -1, false), [0, 3]);
    assert.equal(nextChange(rows, [2, 2], 1, false), undefined);
  });
});

test("a filter takes a row's words, and numbers only whole", () => {
  const finds = (query: string) =>
    matcher(query)(key("wgrad", 64, 56, 256, 3), () => ["conv12 wgrad", "3×3 · 64→256 · 56×56", "110"]);
  for (const query of ["CONV12 wgrad", "3×3", "3x3", "64→256", "64->256", "110", "n1024", "-f3x3-", "wgr"])
    assert(finds(query), query);
  for (const query of ["conv1", "1×1", "1x1", "102", "4→256", "fwd", ".*"]) assert(!finds(query), query);
});

void describe("a model in a build", () => {
  const healthy: BuildSuite = {
    suite: "s",
    run: "r",
    step_ms: 10,
    change: 0,
    complete: true,
    failed: 0,
    verdict: "pass",
    standing: 0,
  };

  test("is green only if all of it was checked, and nothing stands", () => {
    const tone = (fields: Partial<BuildSuite>) =>
      buildOutcome({ ...healthy, ...fields }, [{ ...healthy, ...fields }]).tone;
    assert.equal(tone({}), "good");
    assert.equal(tone({ standing: 1, verdict: "suspect" }), "bad");
    for (const doubt of [{ failed: 1 }, { complete: false }, { change: null }]) assert.equal(tone(doubt), "plain");
    assert.equal(tone({ complete: false, missing_shards: ["2/4"] }), "warn");
  });

  test("on a branch is not blamed for what stands on main", () => {
    const inherited = { ...healthy, standing: 2 };
    assert.deepEqual(buildOutcome(inherited, [inherited], "main"), { tone: "plain", text: "pass; 2 open on main" });
  });

  test("has a trend that a layer's coming or going does not move", () => {
    const newestFirst = [
      { step_ms: 20, change: 1 },
      { step_ms: 7, change: 0 },
      { step_ms: 13, change: null },
    ];
    assert.deepEqual(trendOf(newestFirst.map((fields) => ({ ...healthy, ...fields }))), [10, 10, 20]);
  });
});
