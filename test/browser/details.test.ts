// What a result carries beside its time, on a recurrent layer, of which the dashboard knows nothing.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Result } from "../../dashboards/web/src/api/types";
import { key, nights, result, run, WRONG } from "./support/runs";
import { button, CLIPBOARD, copied, numbers, rows, shows, site } from "./support/visit";

const LSTM = "rnn-wgrad-fp32-lstm-n6-t10-i4-h4-l2-d2-b1-uniform3s7";
const MANY = 300;

function lstm(wrong: boolean): Result {
  const bias = wrong ? { error: 0.3, status: "wrong", scale: 0.7 } : { error: 1e-7, status: "ok" };
  const extras = {
    outputs: [
      { name: "dweight_ih_l0", error: 2e-7, status: "ok" },
      { name: "dbias_ih_l0", ...bias },
    ],
    kernels: [{ name: "reduce<float>", launches: 10, grid: [8, 4, 1], registers: 168, shared_bytes: 98_304 }],
    workspace_bytes: 3 << 20,
    control: { ratio: 1.3, interval: [1.28, 1.32], base_ms: 1, head_ms: 1.3, pairs: 4, library: "/old/lib.so" },
  };
  return { ...result(LSTM, 1, "0", wrong ? WRONG : {}), ...extras } as Result;
}

function gemm(transposed: boolean): Result {
  const kernels = [
    ...(transposed ? [{ name: "@nchwToNhwc", launches: 2 }] : []),
    { name: "gemm", block: [256, 1, 1], registers: transposed ? 168 : 128 },
  ];
  return result(key("wgrad", 8), transposed ? 9 : 1, "65", { kernels, workspace_bytes: transposed ? 2048 : 0 });
}

void describe("a result's details", () => {
  const { visit } = site(["--no-auth"], (server) => {
    const malformed = { kernels: [null, { name: {} }], outputs: "y", workspace_bytes: {}, control: { interval: 1 } };
    const many = Array.from({ length: MANY }, (_, i) => result(key(i < MANY - 1 ? "fwd" : "wgrad", i + 1), 1));
    return server.submit([
      ...nights("speech", 4, (night) => [lstm(night >= 2)]),
      run("odd", 0, [{ ...result(LSTM, 1), ...malformed } as unknown as Result]),
      ...nights("tuned", 14, (night) => [gemm(night >= 10)]),
      ...["library", "machine"].flatMap((target) => {
        const [base, ratio] = target === "library" ? [1, 1.3] : [1.3, 1];
        const control = { ratio, interval: [ratio / 1.01, ratio * 1.01], base_ms: base, pairs: 8, library: "/old" };
        const again = { ...result(key("fwd", 8), 1.3), control } as Result;
        return [
          ...nights(target, 7, (night) => [result(key("fwd", 8), night < 6 ? 1 : 1.3)]),
          run(target, 6, [again], { id: `${target}-control`, partial: true }),
        ];
      }),
      ...nights("many", 2, () => many),
    ]);
  });

  test("an incident leads to its first bad night, and on to each output, the kernels and the control", () =>
    visit("/?target=speech", async (page) => {
      await page.locator(".incident a").click();
      const affected = page.getByRole("region", { name: "Affected layers" });
      await shows(affected, "2 outputs, 1 wrong");
      await shows(affected.getByRole("listitem").first(), /dbias_ih_l0.*0\.70/s);
      await affected.getByRole("link", { name: /LSTM/ }).click();
      await page.locator(".readout").getByRole("link", { name: "night-2" }).click();
      const outputs = page.getByRole("list", { name: "Outputs" });
      await shows(outputs, /dbias_ih_l0.*3\.0e-1.*wrong.*0\.70 of the reference.*dweight_ih_l0.*2\.0e-7.*ok/s);
      await shows(page.locator(".kernels"), /10 launches, 3 MiB.*reduce<float>.*8×4×1.*168 registers.*96 KiB shared/s);
      await shows(page.locator(".details"), /\+30% \(\+28% to \+32%\), in 4 pairs/);
    }));

  test("an incident has the kernels before and after, and its ticket mentions nobody", () =>
    visit(
      "/?target=tuned",
      async (page) => {
        await page.locator(".incident a").click();
        await shows(page.getByRole("region", { name: "Kernels" }), /3 launches instead of 1.*under the same solver/s);
        await shows(page.getByRole("group", { name: "Before" }), /1 launch, no workspace.*128 registers/s);
        const after = page.getByRole("group", { name: "After" });
        await shows(after, /3 launches, 2 KiB of workspace.*new\s*@nchwToNhwc.*gemm/s);
        assert.deepEqual(await after.locator("mark").allInnerTexts(), ["168 registers"]);
        const ticket = await copied(page, button(page, "Copy as Markdown"));
        assert.match(ticket, /- Kernels in .*: 3 launches instead of 1/);
        assert.doesNotMatch(ticket, /@\w/);
      },
      CLIPBOARD,
    ));

  test("an incident has the control's answer", () =>
    visit("/?target=library", async (page) => {
      const explanation = page.getByRole("region", { name: "Explanation" });
      await page.locator(".incident a").click();
      await shows(
        explanation,
        /It is the library.*1\.30 ms against the old build's 1\.00 ms, \+30% \(\+29% to \+31%\)/s,
      );
      await page.goto("/incidents?target=machine&state=all");
      await page.locator(".incident a").click();
      await shows(explanation, "It is the machine");
    }));

  test("a recurrent layer is named and found in every list", () =>
    visit("/sign-in", async (page) => {
      for (const path of ["/heatmap?target=speech&", "/runs/speech-3?", "/compare?head=speech-3&", "/search?"]) {
        await page.goto(`${path}q=${encodeURIComponent("bi-LSTM 4→4 wgrad")}`);
        await shows(page.locator(".heat-names a").or(rows(page)).first(), /bi-LSTM ×2.*wgrad/s);
      }
    }));

  test("malformed fields count as absent", () =>
    visit(`/runs/odd-0?open=${LSTM}`, async (page) => {
      await shows(page.locator(".details"), /Solver\s*110 \w+\s*Timing.*to [\d.]+ ms\s*Error[^O]*$/s);
    }));

  test("a long comparison counts every layer, and fetches the steady ones when asked", () =>
    visit("/compare?head=many-1", async (page) => {
      await shows(page.getByRole("list", { name: "Layers by change" }), `${MANY} within 5%`);
      await button(page, "Add 100 layers with smaller changes of time alone").dispatchEvent("click");
      await page.getByRole("button", { name: /^Add 100/ }).waitFor({ state: "detached" });
      await page.goto(`/runs/many-1?q=${key("fwd", 99)}`);
      await shows(rows(page), "0.0%");
      await page.goto(`/compare?head=many-1&q=${key("fwd", 99)}`);
      await shows(rows(page), /1\.00 ms.*0\.0%/s);
    }));

  test("a filter covers the rows that are not drawn yet, or says that it cannot", () =>
    visit("/runs/many-1", async (page) => {
      await rows(page).first().waitFor();
      await page.route("**/api/v1/problems?*", (route) => route.abort());
      await button(page, "wgrad").click();
      await shows(page.getByRole("alert"), "did not answer");
      await page.unrouteAll();
      await page.reload();
      await numbers(rows(page), 1);
      await shows(rows(page), `${MANY}→64`);
    }));
});
