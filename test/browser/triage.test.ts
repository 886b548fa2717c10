import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Page } from "playwright-core";
import type { IncidentDetail } from "../../dashboards/web/src/api/types";
import { gateNights } from "./support/runs";
import { button, shows, site } from "./support/visit";

async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
}

void describe("triage on a server with private reads", () => {
  const { server, visit } = site(["--private-reads"], (filling) => {
    filling.token = filling.createToken("operator", "admin");
    return filling.submit(gateNights("mi355x", 4, 3));
  });

  test("nothing shows without a valid token", () =>
    visit("/incidents/1", async (page) => {
      await shows(page.locator("main"), "Sign in to continue");
      await signIn(page, "not-a-token");
      await shows(page.getByRole("alert"), /token/);
      assert.doesNotMatch(await page.locator("main").innerText(), /mi355x/);
    }));

  test("a reader sees the incident, cannot triage it, and signs out", () =>
    visit("/incidents/1", async (page) => {
      await signIn(page, server.createToken("viewer", "read"));
      await shows(page.getByRole("region", { name: "Triage" }), "The token of viewer may not triage");
      assert.equal(await button(page, "Accept").count(), 0);
      await button(page, "Sign out viewer").click();
      await shows(page.locator("main"), "Sign in to continue");
    }));

  test("decisions are stored with who made them, and accepting clears the overview", () =>
    visit("/incidents/1", async (page) => {
      await signIn(page, server.createToken("on-call", "triage"));
      await page.getByLabel("Note").fill("Gate reverted upstream");
      await page.getByLabel("Ticket link").fill("https://tracker.example/9568");
      await button(page, "Acknowledge").click();
      await shows(page.getByRole("list", { name: "Triage log" }), /on-call.*acknowledged.*Gate reverted upstream/s);
      const stored = await server.call<IncidentDetail>("/incidents/1");
      assert.deepEqual([stored.state, stored.ticket], ["acknowledged", "https://tracker.example/9568"]);

      await button(page, "Accept").click();
      await shows(page.getByRole("list", { name: "Triage log" }), "accepted");
      await page.getByRole("link", { name: "Overview" }).click();
      await shows(page.locator("h1"), "All clear");
    }));
});
