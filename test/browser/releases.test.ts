// A tracked release branch beside main, a pull request against it, and builds of several suites.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { RunDocument } from "../../dashboards/web/src/api/types";
import { key, result, run } from "./support/runs";
import { numbers, rows, shows, site } from "./support/visit";

const RELEASE = "release/7.1";
const [A, B] = [key("fwd", 8), key("fwd", 16)];

/** Suite `b` takes `ms` with `solver`. Suite `a` takes 1 ms throughout, with more registers when `b` is slow. */
function build(name: string, night: number, ms: number, solver: string, branch = "main", base?: string): RunDocument[] {
  const fields = (suite: string) => ({
    id: `${name}-${night}-${suite}`,
    suite,
    branch,
    build: { ...run("lab", night, []).build, label: `${name}-${night}`, commit: `${name}${night}`, base },
  });
  const kernels = [{ name: "gemm", registers: ms < 2 ? 128 : 168 }];
  return [
    run("lab", night, [result(A, 1, "110", { layer: "stem", kernels })], fields("a")),
    run("lab", night, [result(B, ms, solver, { layer: "head" })], fields("b")),
  ];
}

void describe("a release that slows while main gets faster", () => {
  const { visit } = site(["--no-auth"], async (server) => {
    await server.submit(
      [0, 1, 2, 3, 4, 5].flatMap((n) => (n < 4 ? build("night", n, 1, "110") : build("night", n, 0.5, "101"))),
    );
    await server.call("/targets?target=lab", "PATCH", { tracked_branches: ["release/*"] });
    await server.submit([
      ...build("rc", 4, 1, "110", RELEASE, "night-2"),
      ...build("rc", 5, 8, "102", RELEASE, "night-2"),
      ...build("pr", 6, 1.01, "110", "backport", "rc-4"),
    ]);
  });

  test("has its own night, and its incident is on the overview", () =>
    visit("/", async (page) => {
      await shows(page.locator(".incident"), `branch ${RELEASE}`);
      await numbers(page.locator(".night td.good"), 2);
      await page.getByLabel("Branch", { exact: true }).selectOption(RELEASE);
      await shows(page.locator(".night td.bad"), /8\.00 ms.*8\.0×/s);
      await page.locator(".night").getByRole("link", { name: "lab", exact: true }).click();
      await shows(page.getByRole("region", { name: "Began with this build" }), "8.0x slower");
      await page.goto("/incidents?branch=main");
      await shows(page.locator("main"), "No incident matches");
    }));

  test("has its own history and heat map, which begin with what it inherited", () =>
    visit("/runs/rc-5-b", async (page) => {
      await shows(page.locator(".stats"), /8\.0×\s*against rc-4/);
      await page.locator("main").getByRole("link", { name: "Heat map" }).click();
      await shows(page.locator(".readout"), /rc-5.*8\.0×/s);
      await page.getByRole("application").press("Enter");
      const chart = page.getByRole("group", { name: /^History/ });
      for (const night of ["rc-4", "night-2"]) {
        await chart.press("ArrowLeft");
        await shows(page.locator(".readout"), night);
      }
      await shows(page.getByRole("region", { name: "Findings" }), "slower");
      await page.getByLabel("Branch", { exact: true }).selectOption("main");
      await chart.press("End");
      await shows(page.locator(".readout"), /night-5.*0\.500 ms/s);
    }));

  test("a pull request has one baseline on its page, its run's and in Compare", () =>
    visit("/branch?name=backport", async (page) => {
      const model = rows(page).filter({ has: page.getByRole("link", { name: "b", exact: true }) });
      await shows(model, /pass.*\+1\.0%.*rc-4 of release\/7\.1.*1 of 1 result/s);
      await model.getByRole("link").first().click();
      await shows(page.locator(".stats"), /\+1\.0%\s*against rc-4.*Baseline\s*rc-4 of release/s);
      await page.locator("main").getByRole("link", { name: "Compare" }).click();
      await shows(page.locator(".stats"), /rc-4.*pr-6.*\+1\.0%/s);
    }));

  test("two builds are compared in every suite, or in one", () =>
    visit(`/builds?target=lab&label=rc-5&branch=${RELEASE}`, async (page) => {
      await page.locator("main").getByRole("link", { name: "Compare" }).click();
      await shows(page.getByRole("region", { name: "Models" }).locator("tbody"), /^b.*8\.0×a.*0\.0%$/s);
      await shows(page.locator(".stats"), /rc-4.*rc-5.*4\.5×/s);
      await shows(rows(page).first(), /head.*100%/s);
      await shows(page.locator(".continued"), "168 registers instead of 128");
      await page.getByLabel("Base build").selectOption({ label: "night-5 · 2026-09-06" });
      await shows(page.locator(".stats"), /night-5.*rc-5.*6\.0×/s);
      await page.getByRole("link", { name: "Swap" }).click();
      await shows(page.locator(".stats"), /rc-5.*night-5.*−83%/s);
      await page.getByLabel("Suite").selectOption("a");
      await numbers(rows(page), 1);
      assert.equal(await page.getByRole("region", { name: "Models" }).count(), 0);
    }));
});
