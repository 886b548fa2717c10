// How long each view takes from an empty cache to drawn, on a long history and on a large run: `npm run bench`.
import type { Browser } from "playwright-core";
import type { RunDocument } from "../../dashboards/web/src/api/types";
import { launchBrowser } from "./support/browser";
import { CONV1, gateNights, key, noise, result, run } from "./support/runs";
import { Server } from "./support/server";

const ROUNDS = 5;
const TARGET_MS = 1000;

// Each view, with what it draws last.
const VIEWS: [name: string, path: string, drawn: string][] = [
  ["Overview, 200 targets", "/", "tbody tr"],
  ["Builds, 1,000 nights", "/builds?target=long", "tbody tr"],
  ["Incident, 1,000 nights", "/incidents/1", "canvas"],
  ["History, 1,000 nights", `/history?target=long&problem=${CONV1}`, "canvas"],
  ["Heat map, 1,000 nights", "/heatmap?target=long&last=1000", "canvas"],
  ["Runs, 1,000 nights", "/runs?target=long", "tbody tr"],
  ["Run, 10,000 results", "/runs/wide-2", "tbody .change"],
  ["Compare, 10,000 results", "/compare?base=wide-1&head=wide-2", "tbody .layer"],
  ["Heat map, 10,000 results", "/heatmap?target=wide", "canvas"],
  ["Search, 10,000 results", "/search?q=wgrad", "tbody tr"],
];

function wideNight(night: number): RunDocument {
  const slowed = (i: number) => (night === 2 && i % 50 === 0 ? 3 : 1);
  const results = Array.from({ length: 10_000 }, (_, i) => result(key("wgrad", i + 1), slowed(i) * noise(night, i)));
  return run("wide", night, results);
}

async function drawMs(browser: Browser, url: string, drawn: string): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url, { waitUntil: "commit" });
  const ms = await page.evaluate(async (selector) => {
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(selector));
    // A frame's callbacks run before it is painted, so the task after them is the first that follows the paint.
    await new Promise((done) => setTimeout(done));
    return performance.now();
  }, drawn);
  await page.close();
  return ms;
}

const server = new Server();
const browser = await launchBrowser();
try {
  await server.start("--no-auth");
  await server.submit([...gateNights("long", 1000, 990), ...[0, 1, 2].map(wideNight)]);
  for (let i = 2; i < 200; i++) await server.submit(gateNights(`target-${i}`, 3, i % 4 === 0 ? 2 : Infinity));
  for (const [name, path, drawn] of VIEWS) {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await drawMs(browser, server.url + path, drawn));
    const median = times.sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
    console.log(`${name.padEnd(28)}${median.toFixed(0).padStart(6)} ms  ${median <= TARGET_MS ? "ok" : "MISSED"}`);
    if (median > TARGET_MS) process.exitCode = 1;
  }
} finally {
  await browser.close();
  await server.stop();
}
