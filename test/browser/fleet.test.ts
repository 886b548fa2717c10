// The server as test/bench/fleet.py leaves it: weeks of twelve suites on four cards, with recorded noise and reruns.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import type { FindingList, IncidentList, NightList } from "../../dashboards/web/src/api/types";
import { ROOT } from "./support/server";
import { numbers, shows, site, TOUCH } from "./support/visit";

void describe("a fleet's nights", () => {
  const { server, visit } = site(["--no-auth"], async ({ url }) => {
    const args = ["fleet.py", url, "h100/card-a.csv", "h100/card-b.csv", "--seeds", "1"];
    await promisify(execFile)("python3", args, { cwd: join(ROOT, "test/bench"), env: { PATH: process.env["PATH"] } });
  });

  test("no model with an open regression is green, and the incidents are counted", async () => {
    const { suites } = await server.call<NightList>("/night");
    const { incidents } = await server.call<IncidentList>("/incidents?state=open&confidence=confirmed");
    const struck = incidents.filter(({ cause }) => cause !== "late");
    const costly = struck.flatMap(({ target, suites: own }) =>
      own.filter((one) => one.cost_ms > 0).map(({ suite }) => `${suite} on ${target}:`),
    );
    assert(costly.length > 12);
    await visit("/", async (page) => {
      await shows(page.locator("h1"), `${incidents.length} incidents need a look`);
      await numbers(page.locator(".night td a"), suites.length);
      const red = await page
        .locator(".night td.bad a")
        .evaluateAll((cells) => cells.map((cell) => cell.ariaLabel ?? ""));
      for (const name of costly)
        assert(
          red.some((label) => label.startsWith(name)),
          name,
        );
    });
  });

  test("a phone gets from an incident to the night that it began, and no view is wider", async () => {
    const { findings } = await server.call<FindingList>("/findings?state=open&confidence=confirmed&kind=slowdown");
    const { incident, target, first_bad: night } = findings[0] ?? assert.fail();
    await visit(
      `/incidents/${incident}`,
      async (page) => {
        await page.locator(".small-chart").first().tap();
        await shows(page.locator(".history .readout"), `${night}`);
        for (const path of [
          "/",
          `/builds?target=${target}`,
          `/heatmap?target=${target}`,
          `/compare?target=${target}`,
        ]) {
          await page.goto(path);
          await page.locator("tbody a, canvas").first().waitFor();
          assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), TOUCH.viewport.width, path);
        }
      },
      TOUCH,
    );
  });
});
