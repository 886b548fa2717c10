import type { Finding, IncidentDetail, Reading } from "../api/types";
import { FIRST_COMMANDS, reproducers } from "./commands";
import { answerOf, evidenceOf } from "./control";
import { byGravity, kindOf, layersOf } from "./findings";
import {
  ABSENT,
  formatDelta,
  formatError,
  formatRatio,
  formatSolver,
  formatTime,
  plural,
  webAddress,
  words,
} from "./format";
import { fullTitle } from "./problem";

const MOST_ROWS = 20;

/** Users' text stays text in the ticket too. A backslash stops markup; links and mentions take a zero-width space. */
function escaped(text: string): string {
  return text
    .replace(/[\\`*_[\]<>|~&$]/g, "\\$&")
    .replace(/[@#]|GH-|:(?=\/\/)|www(?=\.)/gi, "$&&#8203;")
    .replace(/\s+/g, " ");
}

function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(escaped).join(" | ")} |`;
  return [line(heads), line(heads.map(() => "---")), ...rows.map(line)].join("\n");
}

function codeBlock(code: string): string {
  const longest = Math.max(2, ...(code.match(/`+/g) ?? []).map((ticks) => ticks.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}sh\n${code}\n${fence}`;
}

function reading(side: Reading | null): string {
  if (!side) return ABSENT;
  const status = side.status === "ok" ? "" : `${words(side.status)}, `;
  return `${status}${formatTime(side.time_ms)}, solver ${formatSolver(side.solver)}, error ${formatError(side.error)}`;
}

const HEADS = ["Layer", "Count", "Finding", "Before", "Now", "Per step"];

function findingRow(finding: Finding): string[] {
  const { kind, ratio, count, confidence, before, after, cost_ms: cost } = finding;
  const what = [confidence === "suspected" && confidence, words(kind), ratio !== null && formatRatio(ratio)];
  return [
    fullTitle(finding),
    String(count),
    what.filter(Boolean).join(" "),
    reading(before),
    reading(after),
    cost > 0 ? formatDelta(cost) : ABSENT,
  ];
}

function fixedList(fixed: Finding[]): string {
  const names = fixed.slice(0, MOST_ROWS).map((finding) => `- ${escaped(fullTitle(finding))}`);
  return [
    `Fixed since, ${plural(fixed.length, "layer")}:\n`,
    ...names,
    ...(fixed.length > MOST_ROWS ? ["- …"] : []),
  ].join("\n");
}

function facts(incident: IncidentDetail): string {
  const { commit_range: range, traits, notes, other_targets: others } = incident.explanation;
  const lines = [
    `Target: ${incident.target}${incident.branch === "main" ? "" : `, branch ${incident.branch}`}`,
    `State: ${kindOf(incident)}, ${incident.withdrawn ? "withdrawn" : `${words(incident.state)}, ${incident.confidence}`}`,
    incident.first_bad && `Last good build: ${incident.last_good ?? "none"}; first bad build: ${incident.first_bad}`,
    ...incident.suites.map(
      ({ suite, cost_ms: cost }) => `Model ${suite}${cost > 0 ? `: ${formatDelta(cost)} per training step` : ""}`,
    ),
    incident.control && `${answerOf(incident.control)} ${evidenceOf(incident.control, incident.findings)}`,
    range && `Commits: ${range.from}..${range.to}`,
    traits.length > 0 && `The affected layers have: ${traits.join("; ")}`,
    ...incident.explanation.kernel_changes.map((change) => `Kernels ${layersOf(change)}: ${change.change}`),
    ...others.map((other) => `${other.affected ? "Also" : "Not"} seen on ${other.target}`),
    incident.twins.length > 0 && `Twins: incidents ${incident.twins.map(({ id }) => id).join(", ")}`,
    ...notes,
  ].flatMap((line) => (line ? [`- ${escaped(line)}`] : []));
  const commits = webAddress(range?.url);
  return [...lines, ...(commits ? [`- <${commits.replace(/[\s<>]/g, encodeURIComponent)}>`] : [])].join("\n");
}

/** It has the commands that the page shows for `tool`, and no others. */
export function incidentMarkdown(incident: IncidentDetail, address: string, tool: string): string {
  const { findings, explanation } = incident;
  const changes = explanation.environment_changes.map((row) => [row.name, row.before ?? ABSENT, row.after ?? ABSENT]);
  const commands = reproducers(findings, tool)
    .map(({ command }) => command)
    .slice(0, FIRST_COMMANDS);
  const fixed = findings.filter(({ state }) => state === "fixed");
  const listed = findings
    .filter(({ state }) => state !== "fixed")
    .sort(byGravity)
    .slice(0, MOST_ROWS);
  const unlisted = incident.finding_count - listed.length - fixed.length;
  const blocks = [
    `### ${escaped(incident.summary)}`,
    facts(incident),
    listed.length > 0 && table(HEADS, listed.map(findingRow)),
    unlisted > 0 && `And ${unlisted} more.`,
    fixed.length > 0 && fixedList(fixed),
    changes.length > 0 && table(["Environment", "Before", "After"], changes),
    commands.length > 0 && `To reproduce:\n\n${codeBlock(commands.join("\n"))}`,
    `<${address}>`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
