import { useState } from "preact/hooks";
import type { KernelChange } from "../../api/types";
import { layersOf } from "../../model/findings";
import { Kernels } from "../../ui/Kernels";
import { Section } from "../../ui/layout";

function Change({ of, first }: { of: KernelChange; first: boolean }) {
  const [open, setOpen] = useState(first);
  return (
    <details class="card" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="breakable">
        <b>{of.change}</b> {layersOf(of)}
      </summary>
      {open && (
        <div class="halves">
          <div role="group" aria-label="Before">
            <h3>Before</h3>
            <Kernels of={of.before} against={{ side: of.after, lacking: "gone" }} />
          </div>
          <div role="group" aria-label="After">
            <h3>After</h3>
            <Kernels of={of.after} against={{ side: of.before, lacking: "new" }} />
          </div>
        </div>
      )}
    </details>
  );
}

export function KernelChanges({ changes }: { changes: KernelChange[] }) {
  if (changes.length === 0) return null;
  return (
    <Section title="Kernels">
      {changes.map((change, i) => (
        <Change key={i} of={change} first={i === 0} />
      ))}
    </Section>
  );
}
