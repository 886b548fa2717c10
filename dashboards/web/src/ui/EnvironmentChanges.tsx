import type { Explanation } from "../api/types";
import { Table } from "./Table";
import { Absent } from "./values";

type Changes = Explanation["environment_changes"];

export function environmentChanges(before: Record<string, string>, after: Record<string, string>): Changes {
  const [from, to] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...from.keys(), ...to.keys()])]
    .sort()
    .map((name) => ({ name, before: from.get(name) ?? null, after: to.get(name) ?? null }))
    .filter((change) => change.before !== change.after);
}

const value = (text: string | null) => (text === null ? <Absent /> : <code>{text}</code>);

export function EnvironmentChanges({ changes, labels }: { changes: Changes; labels: [string, string] }) {
  return (
    <Table
      rows={changes}
      rowKey={(change) => change.name}
      empty="Nothing that was recorded of the environment differs."
      columns={[
        { name: "setting", label: "Setting", cell: (change) => change.name },
        { name: "was", label: labels[0], cell: (change) => value(change.before) },
        { name: "is", label: labels[1], cell: (change) => value(change.after) },
      ]}
    />
  );
}
