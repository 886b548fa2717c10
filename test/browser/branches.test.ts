import { describe, test } from "node:test";
import type { RunDocument } from "../../dashboards/web/src/api/types";
import { key, nights, noise, result, run, WRONG } from "./support/runs";
import { numbers, rows, shows, site } from "./support/visit";

const BRANCH = "users/kim/faster-wgrad";
const LAYERS = 1100;

// Main doubles its speed on night 9. The branch forks from night 8.
function layers(night: number) {
  return Array.from({ length: LAYERS }, (_, i) => result(key("fwd", i + 1), (night < 9 ? 2 : 1) * noise(night, i)));
}

function onBranch(target: string, results: RunDocument["results"]): RunDocument {
  const { build } = run(target, 10, []);
  return run(target, 10, results, {
    branch: BRANCH,
    build: { ...build, label: "pr-7", commit: "feed123", base: "night-8" },
  });
}

void describe("a branch on two targets", () => {
  const { visit } = site(["--no-auth"], (server) => {
    const slower = layers(8).map(({ problem }, i) =>
      result(problem, 3, "110", i === LAYERS - 1 ? { ...WRONG, layer: "last" } : {}),
    );
    return server.submit([
      ...nights("spared", 10, (night) => layers(night).slice(0, 3)),
      ...nights("struck", 10, layers),
      onBranch("spared", layers(8).slice(0, 3)),
      onBranch("struck", slower),
    ]);
  });

  test("a failed run leads with the wrong result, which is past its first thousand findings", () =>
    visit("/runs/struck-10", (page) =>
      shows(page.getByRole("region", { name: "Findings" }).getByRole("listitem").first(), /last.*wrong/is),
    ));

  test("one page has every target, the worst first, against the branch's own base", () =>
    visit("/runs/spared-10", async (page) => {
      await shows(page.locator(".stats"), /0\.0%\s*against night-8/);
      await page.getByRole("link", { name: `branch ${BRANCH}` }).click();
      await shows(page.locator("section").first(), /struck.*fail.*\+50%.*night-8.*last/s);
      await shows(page.getByRole("region", { name: "spared" }), /pass.*0\.0%.*night-8.*3 of 3 results/s);
    }));

  test("runs are found by a part of a branch or a build, by commit and by verdict", () =>
    visit("/runs", async (page) => {
      for (const [label, text, count] of [
        ["Branch", "FASTER", 2],
        ["Build", "night-", 20],
        ["Commit", "feed", 2],
      ] as const) {
        await numbers(rows(page), 22);
        await page.getByRole("searchbox", { name: label }).fill(text);
        await numbers(rows(page), count);
        await page.goBack();
      }
      await page.getByLabel("Verdict").selectOption("fail");
      await numbers(rows(page), 1);
      await shows(rows(page), /pr-7.*struck/s);
    }));
});
