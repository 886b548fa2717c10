import assert from "node:assert/strict";
import { after, before } from "node:test";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { launchBrowser } from "./browser";
import { Server } from "./server";

const PATIENCE_MS = 30_000;

type Visit = (path: string, act: (page: Page) => Promise<void>, options?: BrowserContextOptions) => Promise<void>;

/**
 * Gives the enclosing `describe` a server and a browser. Each visit has a fresh profile, and fails on a script error,
 * a dialog, a breach of the content security policy or a request to any other address.
 */
export function site(flags: string[], fill?: (server: Server) => Promise<void>): { server: Server; visit: Visit } {
  const server = new Server();
  let browser: Browser | undefined;
  before(async () => {
    await server.start(...flags);
    await fill?.(server);
    browser = await launchBrowser();
  });
  after(async () => {
    await browser?.close();
    await server.stop();
  });

  const visit: Visit = async (path, act, options = {}) => {
    assert(browser);
    const context = await browser.newContext({ baseURL: server.url, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => {
      faults.push(`a dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    page.on("console", (message) => {
      // A test sees the statuses of requests in what the page shows.
      if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== server.url) faults.push(`a request to ${request.url()}`);
    });
    try {
      await page.goto(path);
      await act(page);
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
    }
  };
  return { server, visit };
}

/** Waits until the element's text matches, and otherwise fails with the text that it has. */
export async function shows(where: Locator, text: string | RegExp): Promise<void> {
  try {
    await where.filter({ hasText: text }).waitFor();
  } catch {
    assert.fail(`expected ${String(text)} in ${JSON.stringify(await where.allInnerTexts())}`);
  }
}

export function rows(within: Page | Locator): Locator {
  return within.locator("tbody tr:has(.layer)");
}

/** Waits until there are exactly so many. */
export async function numbers(where: Locator, count: number): Promise<void> {
  await where.nth(count).waitFor({ state: "detached" });
  await where.nth(count - 1).waitFor();
  assert.equal(await where.count(), count);
}

export function button(page: Page, name: string): Locator {
  return page.getByRole("button", { name, exact: true });
}

export async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
}

export const TOUCH = { hasTouch: true, isMobile: true, viewport: { width: 390, height: 900 } };

/** How many colours a canvas holds: 1 if nothing is drawn. */
export function colours(canvas: Locator): Promise<number> {
  return canvas.evaluate((element: HTMLCanvasElement) => {
    const pixels = element.getContext("2d")?.getImageData(0, 0, element.width, element.height).data;
    return new Set(new Uint32Array(pixels?.buffer ?? new ArrayBuffer(0))).size;
  });
}

export const CLIPBOARD: BrowserContextOptions = { permissions: ["clipboard-read", "clipboard-write"] };

/** What a click on the button puts on the clipboard. The visit needs CLIPBOARD. */
export async function copied(page: Page, copy: Locator): Promise<string> {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await copy.click();
  const deadline = Date.now() + PATIENCE_MS;
  let text = "";
  while (!text && Date.now() < deadline) text = await page.evaluate(() => navigator.clipboard.readText());
  return text;
}
