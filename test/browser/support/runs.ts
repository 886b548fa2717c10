// Invented runs, but for the five layers of a public MIOpen incident.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Result, RunDocument } from "../../../dashboards/web/src/api/types";
import { ROOT } from "./server";

const FIRST_NIGHT = Date.parse("2026-09-01T02:00:00Z");
const DAY_MS = 86_400_000;

export function run(target: string, night: number, results: Result[], fields: Partial<RunDocument> = {}): RunDocument {
  return {
    format: 1,
    id: `${target}-${night}`,
    target,
    suite: "resnet50-fp32-nchw-n1024",
    build: {
      label: `night-${night}`,
      date: new Date(FIRST_NIGHT + night * DAY_MS).toISOString(),
      commit: (0xabc1000 + night).toString(16),
      repository: "https://git.example/miopen",
    },
    results,
    ...fields,
  };
}

export function key(direction: string, c: number, size = 56, k = 64, filter = 1, stride = 1): string {
  const [i, f, p, s] = [size, filter, filter >> 1, stride].map((n) => `${n}x${n}`);
  return `conv-${direction}-fp32-nchw-n1024-c${c}-i${i}-k${k}-f${f}-p${p}-s${s}-d1x1-g1`;
}

export function result(problem: string, ms: number, solver = "110", fields: Partial<Result> = {}): Result {
  const name = SOLVERS[solver];
  return {
    problem,
    status: "ok",
    solver: { id: solver, name },
    time_ms: [ms * 0.998, ms, ms * 1.003],
    error: { metric: "rel_l2", value: 2e-6 },
    ...fields,
  };
}

/** Within 0.3% of 1, and the same for the same arguments. */
export function noise(night: number, index: number): number {
  return 1 + 0.003 * Math.sin(night * 12.9898 + index * 78.233);
}

const SOLVERS: Record<string, string> = {
  "101": "GemmWrw1x1_stride1",
  "102": "GemmWrwUniversal",
  "110": "ConvAsmImplicitGemmGTCDynamicWrwXdlopsNHWC",
};

const GATED: Record<string, [good: number, bad: number, solver: string]> = {
  conv1: [5.54, 2794.2, "102"],
  "layer1.0.conv3": [2.51, 27.09, "101"],
  "layer1.1.conv1": [2.52, 22.17, "101"],
  "layer2.0.conv1": [3.6, 22.04, "101"],
  "layer2.0.downsample.0": [3.72, 22.57, "102"],
};

export const CONV1 = key("wgrad", 3, 224, 64, 7, 2);

const RESNET50 = readFileSync(join(ROOT, "workloads/sets/resnet50.layers"), "utf8")
  .split("\n")
  .filter((line) => /^(conv1|layer)/.test(line))
  .map((line) => {
    const [layer = "", , ...sizes] = line.split(/\s+/);
    const [c = 0, size, k, filter, stride] = sizes.map((text) => parseInt(text));
    return { layer, problem: key("wgrad", c, size, k, filter, stride) };
  });

/** ResNet-50's weight gradients. From night `gate` on, the five with a tensor above 2^31 bytes lose solver 110. */
export function gateNights(target: string, count: number, gate: number): RunDocument[] {
  return Array.from({ length: count }, (_, night) => {
    const results = RESNET50.map(({ layer, problem }, i) => {
      const [good, bad, solver] = GATED[layer] ?? [2.05, 2.05, "110"];
      const jitter = noise(night, i);
      return night < gate
        ? result(problem, good * jitter, "110", { layer })
        : result(problem, night === gate ? bad : bad * jitter, solver, { layer });
    });
    const environment = { device: "MI355X", library_version: night < gate ? "3.5.0" : "3.5.1" };
    return run(target, night, results, { environment });
  });
}

export const WRONG: Partial<Result> = { status: "wrong", error: { metric: "rel_l2", value: 0.4 } };

/** Nights 0 to `count` - 1 of one suite. */
export function nights(
  target: string,
  count: number,
  results: (night: number) => Result[],
  fields: Partial<RunDocument> = {},
): RunDocument[] {
  return Array.from({ length: count }, (_, night) => run(target, night, results(night), fields));
}
