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

export function EnvironmentChanges({ changes }: { changes: Changes }) {
  return (
    <Table
      rows={changes}
      rowKey={(change) => change.name}
      columns={[
        { name: "setting", label: "Setting", cell: (change) => change.name },
        { name: "was", label: "Base", cell: (change) => value(change.before) },
        { name: "is", label: "Head", cell: (change) => value(change.after) },
      ]}
    />
  );
}
