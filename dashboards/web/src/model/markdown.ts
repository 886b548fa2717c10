import type { Finding, IncidentDetail, Reading } from "../api/types";
import { FIRST_COMMANDS, reproducers } from "./commands";
import { ABSENT, formatError, formatRatio, formatSolver, formatTime, webAddress, words } from "./format";
import { title } from "./problem";

const MOST_ROWS = 20;

/** Users' text stays text in the ticket too: no markup, links or mentions. */
function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>|~&@#$]/g, "\\$&").replace(/\s+/g, " ");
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

function findingRow(finding: Finding): string[] {
  const change = finding.ratio === null ? "" : ` ${formatRatio(finding.ratio)}`;
  return [title(finding), words(finding.kind) + change, reading(finding.before), reading(finding.after)];
}

function facts(incident: IncidentDetail): string {
  const { commit_range: range, traits, notes, other_targets: others } = incident.explanation;
  const lines = [
    `Target: ${incident.target}`,
    `Suite: ${incident.suite}`,
    `State: ${words(incident.state)}, ${incident.confidence}`,
    incident.first_bad && `Last good build: ${incident.last_good ?? "none"}; first bad build: ${incident.first_bad}`,
    incident.cost_ms > 0 && `Cost: ${formatTime(incident.cost_ms)} per training step`,
    range && `Commits: ${range.from}..${range.to}`,
    traits.length > 0 && `The affected layers have: ${traits.join("; ")}`,
    ...others.map((other) => `${other.affected ? "Also" : "Not"} seen on ${other.target}`),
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
  const unlisted = incident.finding_count - Math.min(findings.length, MOST_ROWS);
  const blocks = [
    `### ${escaped(incident.summary)}`,
    facts(incident),
    findings.length > 0 && table(["Layer", "Finding", "Before", "After"], findings.slice(0, MOST_ROWS).map(findingRow)),
    unlisted > 0 && `And ${unlisted} more.`,
    changes.length > 0 && table(["Environment", "Before", "After"], changes),
    commands.length > 0 && `To reproduce:\n\n${codeBlock(commands.join("\n"))}`,
    `<${address}>`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
