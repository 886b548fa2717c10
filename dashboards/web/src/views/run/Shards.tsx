import { missingShards, runOutcome } from "../../model/outcome";
import { absentShards } from "../../model/shards";
import { links } from "../../router";
import { OutcomeBadge } from "../../ui/badges";
import type { RunPage } from "./load";

export function Shards({ run, shards, merged }: RunPage) {
  if (shards.length === 0) return null;
  const missing = missingShards([{ missing_shards: absentShards(shards) }]);
  return (
    <nav class="cluster shards" aria-label="Shards">
      <a class="button" href={links.model(run.id)} aria-current={merged ? "page" : undefined}>
        All shards
      </a>
      {shards.map((one) => (
        <a
          key={one.id}
          class="button"
          href={links.run(one.id)}
          aria-current={!merged && one.id === run.id ? "page" : undefined}
        >
          {one.shard?.index}/{one.shard?.count} <OutcomeBadge of={runOutcome(one)} />
        </a>
      ))}
      {missing && <b class="caveat">{missing} missing</b>}
    </nav>
  );
}
