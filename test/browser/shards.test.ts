// A night that is spread over nodes, and an event that is spread over targets.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Page } from "playwright-core";
import type { IncidentList, RunDocument } from "../../dashboards/web/src/api/types";
import { gateNights, key, result, run, WRONG } from "./support/runs";
import { button, numbers, rows, shows, signIn, site, TOUCH } from "./support/visit";

const SHARDS = 3;
const TWINS = ["mi300x", "mi355x", "other-team"];

/** Two layers of 1 ms. On night 2 of `struck`, shard 1 has a wrong one and shard 0 a slow one. */
function shard(target: string, night: number, index: number): RunDocument {
  const hit = (which: number) => target === "struck" && night === 2 && index === which;
  const results = [
    result(key("fwd", index + 1), 1, "110", { layer: `first-${index}`, ...(hit(1) && WRONG) }),
    result(key("dgrad", index + 1), hit(0) ? 6 : 1, hit(0) ? "102" : "110", { layer: `second-${index}` }),
  ];
  const id = `${target}-${night}-${index}`;
  return run(target, night, results, { id, partial: true, shard: { index, count: SHARDS } });
}

function* sharded(target: string, lacks?: number) {
  for (const night of [0, 1, 2]) {
    for (let index = 0; index < SHARDS; index++) if (night < 2 || index !== lacks) yield shard(target, night, index);
  }
}

void describe("shards and twins", () => {
  const { server, visit } = site([], (filling) => {
    filling.token = filling.createToken("operator", "admin");
    return filling.submit([
      ...TWINS.flatMap((target) => gateNights(target, 4, 3)),
      ...sharded("struck"),
      ...sharded("gap", 1),
    ]);
  });

  test("a cell opens all its shards as one, whichever holds the fault", () =>
    visit("/?target=struck", async (page) => {
      await page.locator(".night td.bad a").click();
      await shows(page.locator(".above"), "fail");
      await shows(page.locator(".stats"), /10\.0 ms.*2\.0×\s*against night-1.*Results\s*6/s);
      const results = rows(page.getByRole("region", { name: "Results" }));
      await numbers(results, 6);
      await shows(results.first(), "first-1");
      await page.getByRole("navigation", { name: "Shards" }).getByRole("link", { name: "2/3" }).press("Enter");
      await shows(page.locator(".above"), /pass.*shard 2\/3/s);
      await numbers(results, 2);
    }));

  test("a heat map's cell keeps its night, though another shard ran the layer", () =>
    visit("/heatmap?target=struck&q=first-2", async (page) => {
      await page.getByRole("application").press("Home");
      await shows(page.locator(".readout"), "night-0");
      await page.keyboard.press("Enter");
      await shows(page.locator(".history .readout"), "night-0");
    }));

  test("a shard that did not arrive is green nowhere", () =>
    visit(
      "/?target=gap",
      async (page) => {
        await shows(page.locator("h1"), "The night of gap lacks shard 1/3");
        await page.locator(".night td.warn a").tap();
        await shows(page.locator(".page-head"), "incomplete");
        await shows(page.getByRole("navigation", { name: "Shards" }), "shard 1/3 missing");
        await shows(page.locator(".stats"), /0\.0%.*left out: 2 missing/s);
        await page.getByRole("link", { name: "Whole build" }).tap();
        await shows(page.locator("main"), "This build lacks shard 1/3");
        assert.equal(await page.locator(".page-head .badge.good").count(), 0);
      },
      TOUCH,
    ));

  async function states(): Promise<string[]> {
    const { incidents } = await server.call<IncidentList>("/incidents");
    return TWINS.map((name) => incidents.find(({ target }) => target === name)?.state ?? "");
  }
  const log = (page: Page) => page.getByRole("list", { name: "Triage log" });

  test("one event is one card, and its twins are ruled on together only when asked", () =>
    visit("/", async (page) => {
      const card = page.locator(".incident", { hasText: "conv1" });
      await numbers(card, 1);
      await shows(card, /also on (mi3\w+|other-team), (mi3\w+|other-team)/);
      await page.goto("/incidents/1");
      await shows(page.getByRole("region", { name: "Twins" }), /mi355x.*open.*\+2\.87 s.*other-team/s);
      await signIn(page, server.createToken("amd", "triage", "--target", "mi3*"));
      await button(page, "Acknowledge").click();
      await shows(log(page), "acknowledged");
      assert.deepEqual(await states(), ["acknowledged", "open", "open"]);

      await page.getByLabel("Also for the 1 twin that this token may triage, of 2").press("Space");
      await button(page, "Acknowledge").click();
      await shows(page.getByRole("region", { name: "Twins" }), /mi355x.*acknowledged.*other-team.*open/s);

      await server.call("/incidents/2", "PATCH", { state: "accepted" });
      await button(page, "False alarm").click();
      await shows(page.getByRole("alert"), "Nothing was saved");
      assert.deepEqual(await states(), ["acknowledged", "accepted", "open"]);
    }));
});
