import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { CONV1, result, run } from "./support/runs";
import { shows, site } from "./support/visit";

const MARKUP = "<img id=planted src=x onerror=alert(1)>";

void describe("markup in what users write", () => {
  const { server, visit } = site(["--no-auth"], async (filling) => {
    const night = (number: number, ms: number) =>
      run("lab", number, [result(CONV1, ms, "110", { layer: MARKUP, solver: { id: `${number}`, name: MARKUP } })], {
        environment: { library_version: `${MARKUP}${number}` },
      });
    await filling.submit([night(0, 1), night(1, 9)]);
    await filling.call("/incidents/1", "PATCH", { note: MARKUP });
  });

  const history = `/history?target=lab&problem=${CONV1}`;
  const search = `/search?q=${encodeURIComponent(MARKUP)}`;
  const paths = [
    "/",
    "/incidents",
    "/incidents/1",
    history,
    "/heatmap",
    "/runs/lab-1",
    "/compare",
    search,
    "/builds?target=lab&label=night-1",
  ];
  test("stays text in every view", () =>
    visit("/sign-in", async (page) => {
      for (const path of paths) {
        await page.goto(path, { waitUntil: "networkidle" });
        await shows(page.locator("main"), MARKUP);
        assert.equal(await page.locator("#planted").count(), 0, path);
      }
    }));

  test("the content security policy admits only the server's own scripts", async () => {
    const policy = (await fetch(`${server.url}/incidents/1`)).headers.get("content-security-policy") ?? "";
    assert.match(policy, /default-src 'none'/);
    assert.match(policy, /script-src 'self'(;|$)/);
    assert.doesNotMatch(policy, /unsafe-/);
  });
});
