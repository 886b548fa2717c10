// What was not checked is never green.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { RunDocument } from "../../dashboards/web/src/api/types";
import { key, result, run, WRONG } from "./support/runs";
import { rows, shows, site } from "./support/visit";

const layers = (...channels: number[]) => channels.map((c) => result(key("fwd", c), 1));

function of(target: string, suite: string, night: number, results: RunDocument["results"]): RunDocument {
  return run(target, night, results, { id: `${target}-${suite}-${night}`, suite });
}

function* team(): Generator<RunDocument> {
  for (let night = 0; night < 5; night++) {
    yield of("thin", "shrunk", night, night < 3 ? layers(1, 2) : layers(1));
    yield of("thin", "whole", night, layers(3));
    yield of("shared", "drops", night, night < 3 ? layers(1, 2) : layers(1));
    yield of("shared", "keeps", night, layers(2));
    yield of("slow", "daily", night, layers(1));
    if (night < 4) yield of("slow", "skipped", night, layers(2));
    yield of("bad", "gated", night, [
      result(key("fwd", 1), night < 4 ? 1 : 9),
      result(key("wgrad", 2), 1, "110", night < 4 ? {} : WRONG),
    ]);
    for (const index of night < 4 ? [0, 1] : [0]) {
      const shard = { id: `shard-${night}-${index}`, partial: true, shard: { index, count: 2 } };
      yield { ...of("sharded", "daily", night, layers(index + 1)), ...shard };
    }
  }
  // The first push breaks one model. The second runs only another, and on one target.
  for (const push of [
    of("thin", "whole", 5, [result(key("fwd", 3), 1, "110", WRONG)]),
    of("slow", "daily", 5, layers(1)),
    of("thin", "shrunk", 6, layers(1)),
  ])
    yield { ...push, branch: "pr-1" };
}

void describe("what was not checked", () => {
  const { visit } = site(["--no-auth"], (server) => server.submit(team()));

  test("the night marks a model that lost layers, and one that has not run the newest build", () =>
    visit("/", async (page) => {
      await shows(page.locator(".night td.warn").getByLabel("shrunk on thin: layers missing"), "partial");
      await shows(page.locator(".night td.plain").getByLabel("skipped on slow: pass; older build"), "older");
      await page.locator(".night td.good").getByLabel("keeps on shared: pass").waitFor();
      await page.locator(".night td.good").getByLabel("whole on thin: pass").waitFor();
      await shows(page.locator(".headline"), "1 suite last ran an older build");
    }));

  test("so do the builds, from the one that lost them on", () =>
    visit("/builds?target=thin", async (page) => {
      await shows(page.getByRole("region", { name: "Newest first" }), /night-4.*layers missing.*fail.*night-2.*pass/s);
      for (const path of ["/builds?target=thin&label=night-4", "/branch?name=main"]) {
        await page.goto(path);
        await shows(rows(page).filter({ hasText: "shrunk" }).first(), "layers missing");
      }
      await page.goto("/builds?target=slow");
      await shows(rows(page).first(), /skipped.*in build night-3.*pass; older build/s);
    }));

  test("a later push hides no failure, and a target that has not run it is not green", () =>
    visit("/branch?name=pr-1", async (page) => {
      const thin = page.getByRole("region", { name: "thin" });
      await shows(thin, /fail.*build night-6.*whole.*in build night-5.*fail.*wrong result.*shrunk.*✓\s*pass/s);
      const slow = page.getByRole("region", { name: "slow" });
      await shows(rows(slow), /in build night-5.*pass; older build/s);
      assert.equal(await slow.locator(".badge.good").count(), 0);
    }));

  test("a finding's badge keeps to one line on a tablet", () =>
    visit(
      "/branch?name=pr-1",
      async (page) => {
        const box = await page.locator(".lines .badge").first().boundingBox();
        assert(box && box.height < 30, `${box?.height} px`);
      },
      { viewport: { width: 800, height: 900 } },
    ));

  test("the list of incidents leads with the wrong result", () =>
    visit("/incidents", (page) => shows(page.locator(".incidents"), /^wrong result.*slower.*went missing/s)));

  test("Compare names a build that lacks a shard", () =>
    visit("/compare?base_target=sharded&head_target=slow", (page) =>
      page
        .getByLabel("Base build")
        .locator("option:checked", { hasText: /^night-4/ })
        .waitFor({ state: "attached" }),
    ));
});
