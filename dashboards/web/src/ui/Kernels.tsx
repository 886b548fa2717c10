import { useState } from "preact/hooks";
import type { Kernel } from "../api/types";
import { formatLaunches, kernelFacts, kernelsOf, launchCount, workspaceOf } from "../model/extras";
import { formatBytes } from "../model/format";
import { Badge } from "./badges";
import { MoreRows } from "./Table";

const FIRST_KERNELS = 8;

/** The other side of a change, and the word for a kernel that it lacks. */
interface Against {
  side: object;
  lacking: string;
}

function KernelLine({ kernel, others, lacking }: { kernel: Kernel; others: Kernel[]; lacking?: string }) {
  const namesakes = others.filter(({ name }) => name === kernel.name);
  const unchanged = (fact: string) => namesakes.length === 0 || namesakes.flatMap(kernelFacts).includes(fact);
  return (
    <li>
      {others.length > 0 && namesakes.length === 0 && <Badge tone="warn">{lacking}</Badge>} <code>{kernel.name}</code>
      <small class="dotted muted">
        {kernelFacts(kernel).map((fact) => (
          <span key={fact}>{unchanged(fact) ? fact : <mark>{fact}</mark>}</span>
        ))}
      </small>
    </li>
  );
}

/** The kernels and workspace of a result, or of one side of a change with what differs from the other marked. */
export function Kernels({ of, against }: { of: object; against?: Against }) {
  const [shown, setShown] = useState(FIRST_KERNELS);
  const [kernels, workspace] = [kernelsOf(of), workspaceOf(of)];
  const others = against ? kernelsOf(against.side) : [];
  const totals = [
    kernels.length > 0 && formatLaunches(launchCount(kernels)),
    workspace !== undefined && (workspace > 0 ? `${formatBytes(workspace)} of workspace` : "no workspace"),
  ];
  return (
    <div class="kernels">
      <p>{totals.filter(Boolean).join(", ")}</p>
      <ol>
        {kernels.slice(0, shown).map((kernel, i) => (
          <KernelLine key={i} kernel={kernel} others={others} lacking={against?.lacking} />
        ))}
      </ol>
      {shown < kernels.length && (
        <MoreRows byItself={false} left={kernels.length - shown} onReached={() => setShown(Infinity)} />
      )}
    </div>
  );
}
