// A team's night: four targets of 66 models that share a layer, which one target gates in its last build.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { CONV1, key, result, run } from "./support/runs";
import { numbers, rows, shows, site } from "./support/visit";

const TARGETS = ["mi300x.miopen.heuristic", "mi355x.miopen.heuristic", "h100.cudnn.heuristic", "h200.cudnn.heuristic"];
const MODELS = 66;
const GATED = TARGETS[1] ?? "";

function* team() {
  for (const night of [0, 1]) {
    for (const target of TARGETS) {
      for (let model = 0; model < MODELS; model++) {
        const gated = target === GATED && night === 1;
        const shared =
          model >= MODELS - 2 ? [result(CONV1, gated ? 11 : 1, gated ? "102" : "110", { count: MODELS - model })] : [];
        const fields = { id: `${target}-${night}-${model}`, suite: `model${model}-fp16-nhwc-n256` };
        yield run(target, night, [result(key("fwd", model + 1), 8), ...shared], fields);
      }
    }
  }
}

void describe("the night", () => {
  const { visit } = site(["--no-auth"], (server) => server.submit(team()));

  test("fits one screen, with the gated models first", () =>
    visit(
      "/",
      async (page) => {
        await numbers(page.locator(".night td a"), TARGETS.length * MODELS);
        await numbers(page.locator(".night td.bad[data-verdict=fail] .standing"), 2);
        await shows(page.locator(".night tbody tr").first(), /model64.*1\s*30\.0 ms.*3\.0×/s);
        const box = await page.getByRole("region", { name: "The night" }).boundingBox();
        assert(box && box.height <= 800, `${box?.height} px`);
        assert(await page.locator(".panels").evaluate((panels) => panels.scrollWidth <= panels.clientWidth));
      },
      { viewport: { width: 1440, height: 800 } },
    ));

  test("leads to the build, and on to what its incident costs each model", () =>
    visit("/", async (page) => {
      await page.locator(".night").getByRole("link", { name: GATED, exact: true }).first().click();
      await shows(page.locator(".page-head"), /fail.*66 models.*Build night-1/s);
      await shows(rows(page.getByRole("region", { name: "Models" })).first(), /model64.*fail.*30\.0 ms.*3\.0×/s);
      await page.getByRole("region", { name: "Began with this build" }).getByRole("link").click();
      await shows(page.getByRole("region", { name: "Models" }), /model64.*\+20\.0 ms.*model65.*\+10\.0 ms/s);
    }));

  test("a target lists its builds and each model's trend", () =>
    visit(`/builds?target=${GATED}`, async (page) => {
      await shows(page.getByRole("region", { name: "Newest first" }), /night-1.*fail.*3\.0×.*night-0.*no baseline/s);
      await page.getByRole("img", { name: "From 10.0 ms to 30.0 ms" }).waitFor();
    }));
});
