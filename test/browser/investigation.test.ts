// A morning after a solver gate: every view, on the five layers that lost solver 110.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { describe, test } from "node:test";
import { CONV1, gateNights } from "./support/runs";
import { button, colours, numbers, rows, shows, site } from "./support/visit";

const HISTORY = `/history?target=mi355x&problem=${CONV1}`;
const VIEWS = [
  "/",
  "/incidents",
  "/incidents/1",
  HISTORY,
  "/heatmap",
  "/runs",
  "/runs/mi355x-10",
  "/compare",
  "/builds",
  "/builds?target=mi355x&label=night-10",
];

void describe("investigating a solver gate", () => {
  const { visit } = site(["--no-auth"], (server) =>
    server.submit([...gateNights("mi355x", 12, 10), ...gateNights("spared", 12, Infinity)]),
  );

  test("two clicks lead from the overview to the layer's history, and Back returns", () =>
    visit("/", async (page) => {
      await shows(page.locator("h1"), "1 incident needs a look");
      await shows(page.locator(".incident"), /2\.87 s.*110.*2\^?31 bytes/s);
      await page.locator(".incident a").click();

      const affected = rows(page.getByRole("region", { name: "Affected layers" }));
      await numbers(affected, 5);
      await shows(affected.first(), /conv1.*110 → 102/s);
      await shows(page.getByRole("region", { name: "Explanation" }), /night-9.*night-10.*3\.5\.0.*3\.5\.1/s);
      await affected.first().getByRole("link").click();

      await shows(page.getByRole("list", { name: "Legend" }), /110.*102 GemmWrwUniversal/s);
      await numbers(page.locator("canvas"), 2);
      for (const canvas of await page.locator("canvas").all()) assert((await colours(canvas)) > 3);

      await page.goBack();
      await numbers(affected, 5);
      await page.goBack();
      await shows(page.locator("h1"), "1 incident needs a look");
    }));

  test("an incident is copied as Markdown", () =>
    visit(
      "/incidents/1",
      async (page) => {
        await button(page, "Copy as Markdown").click();
        await button(page, "✓ Copied").waitFor();
        const text = await page.evaluate(() => navigator.clipboard.readText());
        assert.match(text, /Last good build: night-9; first bad build: night-10/);
        assert(text.includes(`convwatch-agent run ${CONV1}`), text);
      },
      { permissions: ["clipboard-read", "clipboard-write"] },
    ));

  test("a deep link restores zoom, scale and overlay", () =>
    visit(`${HISTORY}&to=2026-09-05T12:00:00Z&scale=linear&overlay=spared`, async (page) => {
      await shows(page.locator(".readout"), "night-4");
      const legend = page.getByRole("list", { name: "Legend" });
      await shows(legend, "spared");
      assert.doesNotMatch(await legend.innerText(), /GemmWrwUniversal/);
      assert.equal(await button(page, "Linear").getAttribute("aria-pressed"), "true");
      await button(page, "All").click();
      await shows(legend, "GemmWrwUniversal");
    }));

  test("the keyboard walks through a history and opens a run", () =>
    visit(HISTORY, async (page) => {
      const chart = page.getByRole("group", { name: /^History/ });
      await shows(page.locator(".readout"), /night-11.*GemmWrwUniversal/s);
      await chart.press("ArrowLeft");
      await shows(page.locator(".readout"), "night-10");
      await chart.press("ArrowLeft");
      await shows(page.locator(".readout"), /night-9.*ConvAsmImplicitGemm/s);
      await chart.press("Enter");
      await shows(page.locator("h1"), "Build night-9");
    }));

  test("a history downloads as CSV", () =>
    visit(HISTORY, async (page) => {
      const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
      const lines = (await readFile(await download.path(), "utf8")).trim().split("\n");
      assert.equal(lines.length, 1 + 12);
      assert.match(lines.at(-1) ?? "", /night-11.*GemmWrwUniversal/);
    }));

  test("the heat map puts the gated layers first", () =>
    visit("/heatmap?target=mi355x", async (page) => {
      await numbers(page.locator(".heat-names a"), 23);
      assert.equal(await page.locator(".heat-names a").first().getAttribute("title"), CONV1);
      await page.getByRole("application").press("ArrowDown");
      await shows(page.locator(".readout"), /conv1.*night-11.*solver 102/s);
      assert((await colours(page.locator("canvas"))) > 3);
    }));

  test("a run's sorting and filter live in the address", () =>
    visit("/runs/mi355x-10", async (page) => {
      await numbers(rows(page), 23);
      await button(page, "Time").click();
      await page.getByRole("searchbox", { name: "Filter" }).fill("GemmWrw1x1");
      await numbers(rows(page), 3);
      await page.reload();
      await numbers(rows(page), 3);
      await shows(rows(page).first(), "layer1.0.conv3");
      await page.goBack();
      await numbers(rows(page), 23);
      await shows(rows(page).first(), "GemmWrwUniversal");
    }));

  test("two builds and two targets are compared, with each layer's share", () =>
    visit("/incidents/1", async (page) => {
      await page.getByRole("link", { name: "Compare the two builds" }).click();
      await shows(page.locator(".stats"), /night-9.*night-10.*2\.87 s/s);
      await shows(rows(page).first(), /conv1.*97(\.\d)?%/s);
      await button(page, "New solver").click();
      await numbers(rows(page), 5);
      await page.getByLabel("Base target").selectOption("spared");
      await shows(page.locator(".stats"), /night-11.*night-10/s);
      await numbers(rows(page), 5);
    }));

  test("search takes a layer, a solver or a MIOpenDriver command", () =>
    visit("/", async (page) => {
      const command = "MIOpenDriver conv -n 1024 -c 3 -H 224 -W 224 -k 64 -y 7 -x 7 -p 3 -q 3 -u 2 -v 2 -F 4";
      const searches = [
        ["layer1.0.conv3", 2, "layer1.0.conv3"],
        ["GemmWrw1x1_stride1", 3, "101"],
        [command, 2, "conv1"],
      ] as const;
      await shows(page.locator("h1"), "needs a look");
      for (const [query, count, text] of searches) {
        await page.locator("main").press("/");
        await page.keyboard.insertText(query);
        await page.keyboard.press("Enter");
        await numbers(rows(page), count);
        await shows(rows(page).first(), text);
      }
    }));

  test("no view is wider than a phone", () =>
    visit(
      "/",
      async (page) => {
        for (const path of VIEWS) {
          await page.goto(path, { waitUntil: "networkidle" });
          await page.locator("h1").waitFor();
          assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, path);
        }
      },
      { viewport: { width: 375, height: 700 } },
    ));

  test("the theme follows the system until it is chosen", () =>
    visit(
      "/",
      async (page) => {
        const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        await button(page, "Light theme").waitFor();
        const dark = await background();
        await button(page, "Light theme").click();
        await page.reload();
        await button(page, "Dark theme").waitFor();
        assert.notEqual(await background(), dark);
      },
      { colorScheme: "dark" },
    ));
});
