// A real convwatch-server with a private PostgreSQL.
import assert from "node:assert/strict";
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Receipt, RunDocument } from "../../../dashboards/web/src/api/types";

// npm runs its scripts in dashboards/web.
export const ROOT = resolve("../..");
export const BUILD = resolve(ROOT, process.env["CONVWATCH_BUILD"] ?? "build");
const PROGRAM = join(BUILD, "bin/convwatch-server");

export class Server {
  url = "";
  token = "";
  private readonly folder = mkdtempSync(join(tmpdir(), "convwatch-"));
  private readonly storage = ["--data-dir", join(this.folder, "data")];
  private process?: ChildProcess;

  async start(...flags: string[]): Promise<void> {
    chmodSync(this.folder, 0o755); // under root, PostgreSQL runs as another user
    const child = spawn(PROGRAM, [...this.storage, "--listen", "127.0.0.1:0", ...flags], {
      stdio: ["ignore", "ignore", "pipe"],
      env: { PATH: process.env["PATH"] }, // none of the developer's own webhooks
    });
    this.process = child;
    const log: string[] = [];
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      if (line.includes('"listening"')) this.url = (JSON.parse(line) as { url: string }).url;
    });
    await once(child, "spawn");
    const deadline = Date.now() + 120_000;
    while (!this.url || !(await fetch(`${this.url}/readyz`)).ok) {
      assert(child.exitCode === null && Date.now() < deadline, `the server did not start:\n${log.join("\n")}`);
      await sleep(50);
    }
  }

  async stop(): Promise<void> {
    if (this.process?.kill()) await once(this.process, "exit");
    rmSync(this.folder, { recursive: true, force: true });
  }

  createToken(name: string, role: string, ...flags: string[]): string {
    const command = [...this.storage, "token", "create", name, "--role", role, ...flags];
    return execFileSync(PROGRAM, command, { encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** A request below /api/v1, which must succeed. */
  async call<T>(path: string, method = "GET", body?: object): Promise<T> {
    const headers = {
      "Content-Type": "application/json",
      ...(this.token && { Authorization: `Bearer ${this.token}` }),
    };
    const response = await fetch(`${this.url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert(response.ok, text);
    return JSON.parse(text || "null") as T;
  }

  async submit(runs: Iterable<RunDocument>): Promise<void> {
    for (const run of runs) await this.call<Receipt>("/runs", "POST", run);
  }
}
