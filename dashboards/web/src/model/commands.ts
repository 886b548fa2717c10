// Commands come from submitters, and end up in a shell. What is copied must be what was seen.
import type { FindingDetail } from "../api/types";

/** How many commands an incident shows before the reader asks for all. */
export const FIRST_COMMANDS = 5;

/** One line, in which every character that a page would not draw has a visible stand-in. */
export function visibleCommand(command: string): string {
  return command
    .trim()
    .replace(/\\\r?\n/g, "") // as the shell joins them
    .replaceAll("\t", " ")
    .replace(/\r\n|[\r\n\p{Zl}\p{Zp}]/gu, "⏎")
    .replace(/[\p{C}\p{Default_Ignorable_Code_Point}]/gu, "�");
}

export interface Reproducer {
  finding: FindingDetail;
  command: string;
}

/** For MIOpenDriver if `tool` is "driver" and any finding has such a command, and otherwise for the agent. */
export function reproducers(findings: FindingDetail[], tool: string): Reproducer[] {
  const field = tool === "driver" && findings.some((f) => f.driver_command) ? "driver_command" : "reproduce";
  return findings.flatMap((finding) => (finding[field] ? [{ finding, command: visibleCommand(finding[field]) }] : []));
}
