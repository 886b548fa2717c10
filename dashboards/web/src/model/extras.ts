// A result's optional fields. The server hands them on as they were sent, so a malformed one counts as absent.
import type { Kernel, Output } from "../api/types";
import { formatBytes, formatCount } from "./format";

export interface Pairing {
  ratio: number;
  interval: number[];
  base_ms?: number;
  pairs?: number;
  library?: string;
}

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const number: Test = (value) => typeof value === "number";
const optional = (test: Test) => (value: unknown) => value == null || test(value);
const numbers = (count: number) => (value: unknown) =>
  Array.isArray(value) && value.length === count && value.every(number);

function field(holder: unknown, name: string): unknown {
  return (holder as Record<string, unknown> | null | undefined)?.[name];
}

function shaped<T>(tests: Record<keyof T, Test>) {
  return (value: unknown): value is T => Object.entries<Test>(tests).every(([name, test]) => test(field(value, name)));
}

function listOf<T>(value: unknown, isItem: (item: unknown) => item is T): T[] {
  return Array.isArray(value) && value.every(isItem) ? value : [];
}

const isKernel = shaped<Kernel>({
  name: text,
  launches: optional(number),
  grid: optional(numbers(3)),
  block: optional(numbers(3)),
  registers: optional(number),
  shared_bytes: optional(number),
  scratch_bytes: optional(number),
});

const isOutput = shaped<Output>({
  name: text,
  error: (value) => value === null || number(value),
  status: (value) => value === "ok" || value === "wrong",
  scale: optional(number),
});

const isPairing = shaped<Pairing>({
  ratio: number,
  interval: numbers(2),
  base_ms: optional(number),
  pairs: optional(number),
  library: optional(text),
});

export function kernelsOf(result: object): Kernel[] {
  return listOf(field(result, "kernels"), isKernel);
}

export function workspaceOf(result: object): number | undefined {
  const bytes = field(result, "workspace_bytes");
  return typeof bytes === "number" && bytes >= 0 ? bytes : undefined;
}

/** The wrong ones first. */
export function outputsOf(result: object): Output[] {
  const outputs = listOf(field(result, "outputs"), isOutput);
  return ["wrong", "ok"].flatMap((status) => outputs.filter((output) => output.status === status));
}

export function controlOf(result: object): Pairing | undefined {
  const control = field(result, "control");
  return isPairing(control) ? control : undefined;
}

export function formatLaunches(count: number): string {
  return `${formatCount(count)} launch${count === 1 ? "" : "es"}`;
}

export function launchCount(kernels: Kernel[]): number {
  return kernels.reduce((sum, { launches }) => sum + (launches ?? 1), 0);
}

/** What is known of a kernel besides its name, each as a phrase. */
export function kernelFacts(kernel: Kernel): string[] {
  const { launches, grid, block, registers, shared_bytes: shared, scratch_bytes: scratch } = kernel;
  return [
    formatLaunches(launches ?? 1),
    grid && `grid ${grid.join("×")}`,
    block && `block ${block.join("×")}`,
    registers != null && `${registers} registers`,
    shared != null && `${formatBytes(shared)} shared`,
    scratch != null && `${formatBytes(scratch)} scratch`,
  ].filter((phrase) => typeof phrase === "string");
}
