// The real convwatch-agent, on the library of planted faults in test/doubles/faulty.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Result, RunDocument } from "../../../dashboards/web/src/api/types";
import { BUILD } from "./server";

export function measured(problem: string, solver: string): Result[] {
  const folder = mkdtempSync(join(tmpdir(), "convwatch-"));
  const out = join(folder, "run.json");
  try {
    const flags = ["--backend", "onednn", "--sample-budget", "0", "--out", out];
    const env = { PATH: process.env["PATH"], CONVWATCH_WORKER_DIR: join(BUILD, "test/faulty"), FAULTY_SOLVERS: solver };
    const done = spawnSync(join(BUILD, "bin/convwatch-agent"), ["run", problem, ...flags], { env, encoding: "utf8" });
    assert(done.status === 0 || done.status === 1, done.error ?? done.stderr);
    return (JSON.parse(readFileSync(out, "utf8")) as RunDocument).results;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
