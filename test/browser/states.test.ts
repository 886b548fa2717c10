import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { button, shows, site } from "./support/visit";

void describe("a server without runs", () => {
  const { server, visit } = site(["--no-auth"]);

  test("shows the command that fills it", () =>
    visit("/", (page) => shows(page.locator("main"), `convwatch-agent run smoke --server ${server.url}`)));

  test("says how to make a token", () => visit("/", (page) => shows(page.locator("main"), "token create")));

  test("says what was not found", () =>
    visit("/runs/absent", async (page) => {
      await shows(page.locator("main"), /Not found.*absent/s);
      await page.goto("/nowhere");
      await shows(page.locator("main"), "There is no page at /nowhere");
    }));

  test("shows that it is loading, then the failure, and recovers", () =>
    visit("/sign-in", async (page) => {
      const loading = page.getByRole("status", { name: "Loading" });
      await page.route("**/api/v1/night*", (route) => loading.waitFor().then(() => route.abort()), { times: 1 });
      await page.getByRole("link", { name: "Overview" }).click();
      await shows(page.locator("main"), "This could not be loaded");
      await button(page, "Try again").click();
      await shows(page.locator("main"), "No runs yet");
    }));

  test("sends under 150 KB of gzipped script", () =>
    visit("/", async (page) => {
      const sources = await page.evaluate(() => [...document.scripts].map((script) => script.src));
      const scripts = await Promise.all(sources.map(async (source) => (await fetch(source)).text()));
      const bytes = gzipSync(scripts.join("")).length;
      assert(bytes > 10_000 && bytes < 150_000, `${bytes} bytes`);
    }));
});
