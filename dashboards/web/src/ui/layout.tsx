import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface Slots {
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · convwatch`;
  }, [title]);
}

interface HeadProps extends Slots {
  title: string;
  heading?: ComponentChildren; // the title with markup
  above?: ComponentChildren;
}

export function PageHead({ title, heading = title, above, actions, children }: HeadProps) {
  useTitle(title);
  return (
    <header class="page-head">
      {above && <div class="above">{above}</div>}
      <div class="title-row">
        <h1>{heading}</h1>
        {actions && <div class="cluster">{actions}</div>}
      </div>
      {children && <div class="below">{children}</div>}
    </header>
  );
}

export function Section({ title, actions, children }: Slots & { title: string }) {
  return (
    <section aria-label={title}>
      <div class="section-head">
        <h2>{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** One figure, inside a <dl class="stats">. */
export function Stat({ label, note, children }: { label: string; note?: ComponentChildren } & Slots) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        {children}
        {note && <small>{note}</small>}
      </dd>
    </div>
  );
}

/** One line, inside a <dl class="facts">. */
export function Fact({ label, children }: { label: string } & Slots) {
  return (
    <>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </>
  );
}
