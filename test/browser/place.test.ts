// The reader's place survives, by mouse, keyboard and touch; and a filter takes what a row shows.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { describe, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { CONV1, gateNights, result, run } from "./support/runs";
import { button, numbers, rows, shows, site, TOUCH } from "./support/visit";

const NIGHTS = 40;
const HEAT = "/heatmap?target=mi355x"; // nights 10 to 39
const HISTORY = `/history?target=mi355x&problem=${CONV1}`;

/** The place that is a share of the way across an element, near its top. */
async function across(where: Locator, share: number): Promise<{ x: number; y: number }> {
  await where.scrollIntoViewIfNeeded();
  const box = await where.boundingBox();
  assert(box);
  return { x: box.x + share * box.width, y: box.y + 10 };
}

/** Puts a finger down and moves it. The result lifts it. */
async function slide(page: Page, where: Locator, from: number, to: number): Promise<() => Promise<unknown>> {
  const session = await page.context().newCDPSession(page);
  for (let step = 0; step <= 6; step++) {
    const touchPoints = [await across(where, from + ((to - from) * step) / 6)];
    await session.send("Input.dispatchTouchEvent", { type: step === 0 ? "touchStart" : "touchMove", touchPoints });
  }
  return () => session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

void describe("the reader's place", () => {
  const { server, visit } = site(["--no-auth"], (server) => server.submit(gateNights("mi355x", NIGHTS, 35)));

  async function keepsNight(page: Page, night: string): Promise<void> {
    const readout = page.locator(".history .readout");
    await shows(readout, night);
    await page.reload();
    await shows(readout, night);
    await page.goBack();
    await shows(page.locator(".heat .readout"), new RegExp(`conv1.*${night}`, "s"));
  }

  for (const [device, options] of [
    ["click", {}],
    ["tap", TOUCH],
  ] as const) {
    test(`a ${device} on a cell opens its night, which survives a reload and Back`, () =>
      visit(
        HEAT,
        async (page) => {
          const { x, y } = await across(page.getByRole("application"), 10.5 / 30);
          await (device === "tap" ? page.touchscreen.tap(x, y) : page.mouse.click(x, y));
          await page.waitForURL(/history/);
          await page.mouse.move(0, 0);
          await keepsNight(page, "night-20");
        },
        options,
      ));
  }

  test("the keyboard reaches the grid from the filter at once, and opens a change", () =>
    visit(HEAT, async (page) => {
      await page.getByRole("application").waitFor();
      await page.getByRole("searchbox", { name: "Filter" }).press("Tab");
      for (const [press, text] of [
        ["PageDown", "night-39"],
        ["Home", "night-10"],
        ["PageUp", "conv1"],
        ["n", "night-35"],
      ]) {
        await page.keyboard.press(press ?? "");
        await shows(page.locator(".readout"), text ?? "");
      }
      await page.keyboard.press("Enter");
      await keepsNight(page, "night-35");
    }));

  test("a history's night survives opening its run", () =>
    visit(HISTORY, async (page) => {
      const chart = page.getByRole("group", { name: /^History/ });
      await chart.press("p");
      await chart.press("Enter");
      await shows(page.locator("h1"), "Build night-35");
      await page.goBack();
      await shows(page.locator(".readout"), "night-35");
    }));

  test("an old run's heat map includes it", () =>
    visit("/runs/mi355x-3", async (page) => {
      await page.locator("main").getByRole("link", { name: "Heat map" }).click();
      await shows(page.locator(".readout"), /night-3\s*2026-09-04/);
    }));

  test("a branch's run and an old incident lead to their own nights", async () => {
    await server.submit([run("mi355x", 5, [result(CONV1, 5.54)], { id: "topic", branch: "topic" })]);
    await visit("/runs/topic", async (page) => {
      await rows(page).getByRole("link").click();
      await shows(page.locator(".readout"), "night-5");
      await page.goto("/incidents/1");
      await page.locator("main").getByRole("link", { name: "Heat map" }).click();
      await shows(page.locator(".readout"), "night-35");
    });
  });

  test("a finger moves the cursor of both charts, and zooms a history", () =>
    visit(
      HEAT,
      async (page) => {
        await (
          await slide(page, page.getByRole("application"), 0.9, 5.5 / 30)
        )();
        await shows(page.locator(".readout"), "night-15");
        await page.goto(HISTORY);
        const lift = await slide(page, page.locator(".chart").first(), 0.3, 0.6);
        await shows(page.locator(".readout"), /night-2\d/);
        await lift();
        await page.waitForURL(/from=2026-09-0.*to=2026-09-2/);
      },
      TOUCH,
    ));

  test("a mouse zooms, and the CSV follows the zoom", () =>
    visit(HISTORY, async (page) => {
      const chart = page.locator(".chart").first();
      const [from, to] = [await across(chart, 0.3), await across(chart, 0.6)];
      await page.mouse.move(from.x, from.y);
      await page.mouse.down();
      await page.mouse.move(to.x, to.y, { steps: 4 });
      await page.mouse.up();
      await page.waitForURL(/from=.*to=/);
      await page.goto(`${HISTORY}&from=2026-09-03T00:00:00Z&to=2026-09-06T00:00:00Z`);
      const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
      assert.deepEqual((await readFile(await download.path(), "utf8")).match(/night-\d+/g), [
        "night-2",
        "night-3",
        "night-4",
      ]);
    }));

  test("dates without runs have no axis", () =>
    visit(`${HISTORY}&from=2020-01-01T00:00:00Z&to=2020-02-01T00:00:00Z`, async (page) => {
      await shows(page.locator(".chart").first(), "No run falls between these dates");
      assert.equal(await page.locator("canvas").count(), 0);
    }));

  test("every filter takes what the rows show", () =>
    visit("/", async (page) => {
      for (const path of [`${HEAT}&`, "/runs/mi355x-39?", "/compare?head=mi355x-39&", "/search?"]) {
        for (const [query, count] of [
          ["7×7 s2 conv1 wgrad", 1],
          ["1×1 64→256", 1],
          ["3x3", 7],
        ] as const) {
          await page.goto(`${path}q=${encodeURIComponent(query)}`);
          await numbers(page.locator(".heat-names a").or(rows(page)), count);
        }
      }
    }));

  test("a solver's number finds the layers that use it or have left it, and no batch size", () =>
    visit("/search?q=102", async (page) => {
      await numbers(rows(page), 2);
      await page.goto("/search?q=110+224x224");
      await shows(rows(page), /conv1.*110 → 102/s);
    }));
});
