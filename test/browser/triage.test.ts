import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { IncidentDetail, TokenList } from "../../dashboards/web/src/api/types";
import { gateNights } from "./support/runs";
import { button, shows, signIn, site } from "./support/visit";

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

void describe("triage on a server with public reads", () => {
  const { server, visit } = site([], (filling) => {
    filling.token = filling.createToken("operator", "admin");
    return filling.submit(gateNights("mi355x", 4, 3));
  });
  const stateNow = async () => (await server.call<IncidentDetail>("/incidents/1")).state;

  test("signing in returns to the page, and a revoked token blocks nothing", () =>
    visit("/runs?target=mi355x", async (page) => {
      await page.getByRole("link", { name: "Sign in" }).click();
      await signIn(page, server.createToken("leaver", "triage"));
      await page.waitForURL("/runs?target=mi355x");
      await page.reload({ waitUntil: "networkidle" }); // or a request still under way would meet the revocation first
      const { tokens } = await server.call<TokenList>("/tokens");
      await server.call(`/tokens/${tokens.find(({ name }) => name === "leaver")?.id}`, "DELETE");
      await page.reload();
      await shows(page.locator("main"), /you are signed out.*night-3/s);
    }));

  test("a token for other targets is offered no form", () =>
    visit("/incidents/1", async (page) => {
      await signIn(page, server.createToken("elsewhere", "triage", "--target", "h100*"));
      await shows(page.getByRole("region", { name: "Triage" }), "may not triage mi355x");
      await signIn(page, server.createToken("here", "triage", "--target", "mi3*"));
      await button(page, "Acknowledge").waitFor();
    }));

  test("a second click on Acknowledge does not accept", () =>
    visit("/incidents/1", async (page) => {
      await signIn(page, server.token);
      const before = await button(page, "Acknowledge").boundingBox();
      await button(page, "Acknowledge").dblclick();
      await shows(page.getByRole("list", { name: "Triage log" }), "acknowledged");
      assert.deepEqual(await button(page, "Acknowledge").boundingBox(), before);
      assert(await button(page, "Acknowledge").isDisabled());
      assert.equal(await stateNow(), "acknowledged");
    }));

  test("a stale page does not undo a colleague's ruling, and keeps the note", () =>
    visit("/incidents/1", async (page) => {
      await signIn(page, server.token);
      await page.getByLabel("Note").fill("Looks like noise");
      await page.waitForLoadState("networkidle");
      await server.call("/incidents/1", "PATCH", { state: "accepted" });
      await button(page, "False alarm").click();
      await shows(page.getByRole("alert"), "Nothing was saved");
      await shows(page.getByRole("list", { name: "Triage log" }), "accepted");
      assert.equal(await stateNow(), "accepted");
      await button(page, "False alarm").click();
      await shows(page.getByRole("list", { name: "Triage log" }), /false alarm.*Looks like noise/s);
    }));
});
