import type { Incident, Twin } from "../../api/types";
import { formatCost } from "../../model/format";
import { twinName } from "../../model/twins";
import { links } from "../../router";
import { StateBadge } from "../../ui/badges";
import { Section } from "../../ui/layout";
import { Table, type Column } from "../../ui/Table";
import { Absent } from "../../ui/values";

const FIRST_TWINS = 6;

export function Twins({ incident }: { incident: Incident }) {
  if (incident.twins.length === 0) return null;
  const columns: Column<Twin>[] = [
    {
      name: "twin",
      label: "Incident",
      cell: (twin) => (
        <a class="breakable" href={links.incident(twin.id)}>
          {twinName(twin, incident)}
        </a>
      ),
    },
    { name: "state", label: "State", cell: (twin) => <StateBadge of={twin} /> },
    {
      name: "cost",
      label: "Per step",
      numeric: true,
      cell: ({ cost_ms: cost }) => (cost > 0 ? formatCost(cost) : <Absent />),
    },
  ];
  return (
    <Section title="Twins" actions={<small class="muted">The same event elsewhere</small>}>
      <Table columns={columns} rows={incident.twins} rowKey={({ id }) => id} first={FIRST_TWINS} />
    </Section>
  );
}
