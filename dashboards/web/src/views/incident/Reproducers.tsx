import type { FindingDetail } from "../../api/types";
import { title } from "../../model/problem";
import { useParam } from "../../router";
import { ParamSwitch, type Option } from "../../ui/controls";
import { Command, CopyButton } from "../../ui/copy";
import { Section } from "../../ui/layout";

const COMMANDS_SHOWN = 5;

const TOOLS: Option[] = [
  ["", "convwatch-agent"],
  ["driver", "MIOpenDriver"],
];

export function Reproducers({ findings }: { findings: FindingDetail[] }) {
  const hasDriver = findings.some((finding) => finding.driver_command);
  const field = useParam("tool") === "driver" && hasDriver ? "driver_command" : "reproduce";
  const commands = findings.flatMap((finding) => (finding[field] ? [{ finding, command: finding[field] }] : []));
  if (commands.length === 0) return null;
  const all = () => commands.map(({ command }) => command).join("\n");
  const actions = (
    <div class="filters">
      {hasDriver && <ParamSwitch label="With" param="tool" options={TOOLS} />}
      {commands.length > 1 && <CopyButton text={all} label={`Copy all ${commands.length}`} />}
    </div>
  );
  return (
    <Section title="Reproduce" actions={actions}>
      <div class="card stack">
        {commands.slice(0, COMMANDS_SHOWN).map(({ finding, command }) => (
          <div key={finding.id}>
            <small class="muted">{title(finding)}</small>
            <Command text={command} />
          </div>
        ))}
      </div>
    </Section>
  );
}
