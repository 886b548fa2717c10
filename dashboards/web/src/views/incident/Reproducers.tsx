import { useState } from "preact/hooks";
import type { FindingDetail } from "../../api/types";
import { FIRST_COMMANDS, reproducers } from "../../model/commands";
import { fullTitle } from "../../model/problem";
import { useParam } from "../../router";
import { ParamSwitch, type Option } from "../../ui/controls";
import { Command, CopyButton } from "../../ui/copy";
import { Section } from "../../ui/layout";

const TOOLS: Option[] = [
  ["", "convwatch-agent"],
  ["driver", "MIOpenDriver"],
];

export function Reproducers({ findings }: { findings: FindingDetail[] }) {
  const [whole, setWhole] = useState(false);
  const all = reproducers(findings, useParam("tool"));
  const shown = whole ? all : all.slice(0, FIRST_COMMANDS);
  const hasDriver = findings.some((finding) => finding.driver_command);
  if (all.length === 0 && !hasDriver) return null;
  const cut = shown.length < all.length;
  const actions = (
    <div class="filters">
      {hasDriver && <ParamSwitch label="With" param="tool" options={TOOLS} />}
      {shown.length > 1 && (
        <CopyButton
          text={() => shown.map(({ command }) => command).join("\n")}
          label={`Copy ${cut ? "these" : "all"} ${shown.length}`}
        />
      )}
    </div>
  );
  return (
    <Section title="Reproduce" actions={actions}>
      <div class="card stack">
        {shown.map(({ finding, command }) => (
          <div key={finding.id}>
            <small class="muted">{fullTitle(finding)}</small>
            <Command text={command} />
          </div>
        ))}
        {all.length === 0 && <span class="muted">These results name no command of the agent.</span>}
        {cut && (
          <button class="more" onClick={() => setWhole(true)}>
            Show all {all.length}
          </button>
        )}
      </div>
    </Section>
  );
}
