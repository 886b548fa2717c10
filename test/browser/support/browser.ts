import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser } from "playwright-core";

function findChromium(): string {
  const folders = (process.env["PATH"] ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found =
    process.env["CONVWATCH_CHROMIUM"] ?? names.flatMap((name) => folders.map((f) => join(f, name))).find(existsSync);
  if (!found) throw new Error("No chromium is on PATH. Install it, or set CONVWATCH_CHROMIUM to its path.");
  return found;
}

export function launchBrowser(): Promise<Browser> {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath: findChromium(), args: [...args, "--disable-sync", "--no-first-run"] });
}
