import type { Output } from "../api/types";
import { formatError } from "../model/format";
import { StatusBadge } from "./badges";

/** The tensors of one result that were checked apart. */
export function Outputs({ outputs }: { outputs: Output[] }) {
  return (
    <ul class="outputs" aria-label="Outputs">
      {outputs.map(({ name, error, status, scale }, i) => (
        <li key={i} class="cluster">
          <code>{name}</code>
          <span class="numeric">{formatError({ value: error })}</span>
          <StatusBadge status={status === "ok" ? "ok" : "wrong"} />
          {scale != null && <span class="error">{scale.toFixed(2)} of the reference</span>}
        </li>
      ))}
    </ul>
  );
}
