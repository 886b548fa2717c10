// No view may hide a fault, or misstate it.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { IncidentList } from "../../dashboards/web/src/api/types";
import { measured } from "./support/agent";
import { CONV1, key, nights, noise, result, run, WRONG } from "./support/runs";
import { button, CLIPBOARD, copied, numbers, rows, shows, site } from "./support/visit";

const SMALL = "conv-fwd-fp32-nchw-n2-c16-i10x10-k16-f3x3-p1x1-s1x1-d1x1-g1";
const [A, B, C, D] = [key("fwd", 8), key("fwd", 16), key("fwd", 24), key("fwd", 32)];

void describe("a real agent's wrong result, two nights old, beside six late suites", () => {
  const { visit } = site(["--no-auth"], async (server) => {
    const [right, wrong] = [measured(SMALL, "healthy"), measured(SMALL, "drops_terms")];
    await server.submit(nights("lab", 4, (night) => (night < 2 ? right : wrong)));
  });

  test("leads the overview, and its second night is no pass", () =>
    visit("/sign-in", async (page) => {
      // A suite takes days to become late, so these are added to the server's answer.
      await page.route("**/api/v1/incidents?state=*", async (route) => {
        const { incidents } = (await (await route.fetch()).json()) as IncidentList;
        const late = [2, 3, 4, 5, 6, 7].map((id) => ({
          ...incidents[0],
          id,
          kind: "missing",
          cause: "late",
          summary: "Late.",
        }));
        await route.fulfill({ json: { incidents: [...late, ...incidents], next: null } });
      });
      await page.getByRole("link", { name: "Overview" }).click();
      await shows(page.locator("h1"), "7 incidents need a look");
      await shows(page.locator(".incident").first(), /wrong result/i);
      await page.locator(".night td.bad a").click();
      await shows(page.locator(".page-head"), /1 still open.*Build night-3/s);
      await shows(page.getByRole("region", { name: "Findings" }), /wrong result/i);
      await shows(page.getByRole("region", { name: "Results" }), /the output is 0\.\d+ of the reference/);
    }));
});

void describe("faults in a history", () => {
  const { server, visit } = site(["--no-auth"], (filling) =>
    filling.submit([
      // A is wrong on night 1, and B comes on night 2 as C goes.
      ...nights("sets", 3, (night) => [
        result(A, 5, "110", night === 1 ? WRONG : {}),
        result(night < 2 ? C : B, 7),
        result(D, 1),
      ]),
      // A is gated from night 2 for good, B on night 33 alone. C goes, and D turns wrong.
      ...nights("heat", 35, (night) => [
        night < 2 ? result(A, 1, "110", { layer: "old-gate" }) : result(A, 506, "102", { layer: "old-gate" }),
        night === 33 ? result(B, 10, "102", { layer: "brief" }) : result(B, 1, "110", { layer: "brief" }),
        ...(night < 34 ? [result(C, 1, "110", { layer: "gone" })] : []),
        result(D, 1, "110", { layer: "broken", ...(night === 34 && WRONG) }),
      ]),
      // Both are gated on night 2, and B is mended on night 3.
      ...nights("mended", 5, (night) => [
        night < 2
          ? result(CONV1, 1, "110", { layer: "conv1", count: 3 })
          : result(CONV1, 9, "102", { layer: "conv1", count: 3 }),
        night === 2 ? result(B, 5, "102", { layer: "stem" }) : result(B, 1, "110", { layer: "stem" }),
      ]),
      ...nights("fluke", 3, (night) => [night < 2 ? result(A, 1) : result(A, 9, "102")]),
      run("shard", 0, [result(A, 2)], { partial: true }),
    ]),
  );
  const incidentOf = async (target: string) =>
    (await server.call<IncidentList>(`/incidents?target=${target}`)).incidents[0]?.id;

  test("a change covers like layers only, and says which it leaves out", () =>
    visit("/builds?target=sets&label=night-2", async (page) => {
      await shows(rows(page.getByRole("region", { name: "Models" })), /13\.0 ms\s*0\.0%/);
      await page.goto("/compare?base=sets-1&head=sets-2");
      await shows(page.locator(".stats"), /Change\s*0\.0%.*Status changed\s*1\s*of 4/s);
      await shows(page.locator(".caveat"), "Left out: 1 added, 1 missing, 1 not ok in one run or both");
      await button(page, "Left out").click();
      await numbers(rows(page), 3);
    }));

  test("a suspicion that a rerun settles is a pass", async () => {
    await server.submit(nights("spike", 11, (night) => [result(A, night < 10 ? noise(night, 0) : 1.3)]));
    await visit("/runs/spike-10", async (page) => {
      await shows(page.locator(".above"), "suspect");
      await server.submit(["a", "b"].map((id) => run("spike", 10, [result(A, 1)], { id, partial: true })));
      await page.reload();
      await shows(page.locator(".above"), "pass");
    });
  });

  test("a target with only a partial run has a night, which is not all clear", () =>
    visit("/?target=shard", async (page) => {
      await shows(page.locator(".night td.plain"), "2.00 ms");
      await shows(page.locator("h1"), "1 suite ran only in part");
    }));

  test("a layer that left its list ranks below a slowdown", () =>
    visit("/?target=heat", async (page) => {
      await shows(page.locator("main"), /Broken.*Slower, costliest first.*The night.*No longer run/s);
      await page.goto("/runs/heat-34");
      await shows(page.locator(".incidents"), /wrong result.*slower.*missing/is);
    }));

  test("the heat map judges by the detector's baseline, and keeps a layer that is gone", () =>
    visit("/heatmap?target=heat", async (page) => {
      await numbers(page.locator(".heat-names a"), 4);
      assert.deepEqual(
        (await page.locator(".heat-names a").allInnerTexts()).map((text) => text.split(/\s/)[0]),
        ["broken", "gone", "old-gate", "brief"],
      );
      const [grid, readout] = [page.getByRole("application"), page.locator(".readout")];
      for (const [press, text] of [
        ["ArrowDown", /broken.*wrong/s],
        ["ArrowDown", /gone.*not run/s],
        ["ArrowDown", /old-gate.*night-34.*506×/s],
        ["Home", /old-gate.*night-5.*506×/s],
        ["n", /brief.*night-33.*10\.0×/s],
        ["ArrowLeft", /brief.*night-32.*0\.0%/s],
      ] as const) {
        await grid.press(press);
        await shows(readout, text);
      }
    }));

  test("an order by change starts with what is wrong, then what is gone", () =>
    visit("/compare?base=heat-1&head=heat-34&sort=-change", async (page) => {
      await shows(page.locator("tbody"), /broken.*gone.*old-gate.*brief/s);
      await page.goto("/runs/heat-34?sort=-change");
      await page.locator("tbody .change").first().waitFor();
      await shows(rows(page).first(), "broken");
    }));

  test("an overlay shows its wrong nights, and outlives one that fails", () =>
    visit(`/history?target=heat&problem=${A}&at=heat-1&overlay=sets&overlay=fluke`, async (page) => {
      await page.route("**/history?target=fluke*", (route) => route.abort());
      await page.reload();
      await shows(page.getByRole("list", { name: "Overlaid targets" }), /sets.*wrong.*night-1.*4\.0e-1/s);
      await shows(page.getByRole("list", { name: "Legend" }), "wrong or failed");
      await shows(page.getByRole("alert"), "fluke is not overlaid");
    }));

  test("a ticket has counts and shapes, and lists a fixed layer apart", async () =>
    visit(
      `/incidents/${await incidentOf("mended")}`,
      async (page) => {
        await shows(page.getByRole("region", { name: "Models" }), "+24.0 ms");
        const ticket = await copied(page, button(page, "Copy as Markdown"));
        assert.match(ticket, /\| conv1 wgrad \(7×7 s2 · 3→64 · 224×224 · n1024 fp32 NCHW\) \| 3 \| slowdown 9\.0×/);
        assert.match(ticket, /Fixed since, 1 layer:\n\n- stem fwd/);
        assert.doesNotMatch(ticket, /\| stem/);
      },
      CLIPBOARD,
    ));

  test("an excluded run is marked, and its slowdown is withdrawn as a slowdown", async () => {
    const id = await incidentOf("fluke");
    await server.call("/runs/fluke-2", "PATCH", { excluded: true });
    await visit(`/incidents/${id}`, async (page) => {
      await shows(page.locator(".above"), /withdrawn.*solver change/s);
      await page.goto("/compare?base=fluke-1&head=fluke-2");
      await shows(page.locator(".stats"), /night-2\s*!\s*excluded/);
      await shows(page.getByLabel("Head run"), "(excluded)");
    });
  });
});
