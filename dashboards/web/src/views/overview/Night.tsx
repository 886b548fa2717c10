// Each suite's newest build on one branch, as a table of targets by models.
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { NightSuite } from "../../api/types";
import { useWidth } from "../../charts/width";
import { byName, formatMoment, formatRatio, formatStep } from "../../model/format";
import type { Gaps } from "../../model/gaps";
import { buildOutcome, ratioOf, rankOf, type Outcome } from "../../model/outcome";
import { links } from "../../router";
import { SIGNS } from "../../ui/badges";
import { Section } from "../../ui/layout";
import { MoreRows } from "../../ui/Table";
import { Change } from "../../ui/values";

// As in styles/night.css.
const [NAME_WIDTH, CELL_WIDTH] = [190, 110];
const FEWEST_ROWS = 12; // of a table that is set in panels side by side
const CELLS_AT_ONCE = 1500;

type Axis = "target" | "suite";

function outcomeOf(night: NightSuite): Outcome {
  const outcome = buildOutcome(night, [night]);
  if (night.retired) return { tone: "plain", text: "retired" };
  if (outcome.tone === "bad") return outcome;
  if (night.late) return { tone: "warn", text: "late" };
  if (night.missing_shards) return outcome;
  return night.faulty ? { tone: "warn", text: "wrong or failed results" } : outcome;
}

/** What stands in place of the change, where that would mislead. */
function caveatOf(night: NightSuite & Gaps, { tone, text }: Outcome): string | false {
  if (text === "late" || text === "retired") return text;
  if (night.older !== undefined) return "older";
  return tone !== "bad" && (!night.complete || !!night.lost) && "partial";
}

function Cell({ of: night }: { of: NightSuite | undefined }) {
  if (!night) return <td />;
  const { tone, text } = outcomeOf(night);
  const ratio = ratioOf(night);
  const word = caveatOf(night, { tone, text });
  const about = [
    `${night.suite} on ${night.target}: ${text}`,
    `${formatStep(night.step_ms)} per step${ratio === null ? "" : `, ${formatRatio(ratio)}`}`,
    `build ${night.label} of ${night.branch}, ${formatMoment(night.date)}`,
  ].join("\n");
  return (
    <td class={tone} data-verdict={night.verdict}>
      <a href={links.model(night.run)} title={about} aria-label={about}>
        <b>{night.standing > 0 ? <span class="standing">{night.standing}</span> : SIGNS[tone] || "○"}</b>
        <span>{formatStep(night.step_ms)}</span>
        {word ? <span class="muted">{word}</span> : <Change ratio={ratio} />}
      </a>
    </td>
  );
}

function Name({
  axis,
  name,
  builds,
  wraps,
}: {
  wraps?: boolean;
  axis: Axis;
  name: string;
  builds: Map<string, NightSuite>;
}) {
  const build = axis === "target" ? builds.get(name) : undefined;
  // A column's head may break after the dots of a name such as mi355x.miopen.heuristic.
  const text = wraps ? name.split(/(?<=\.)/).flatMap((part, i) => [part, <wbr key={i} />]) : name;
  if (build === undefined) return <span title={name}>{text}</span>;
  return (
    <a href={links.build(name, build.label, { branch: build.branch })} title={`${name}: build ${build.label}`}>
      {text}
    </a>
  );
}

function Grid({ suites, width }: { suites: NightSuite[]; width: number }) {
  const [batches, setBatches] = useState(1);
  const distinct = (axis: Axis) => new Set(suites.map((suite) => suite[axis]));
  const names = (axis: Axis) => [...distinct(axis)].sort(byName);
  // The longer list runs down the page, with what is worst at its top.
  const [down, across]: [Axis, Axis] =
    distinct("target").size > distinct("suite").size ? ["target", "suite"] : ["suite", "target"];
  const columns = names(across);
  const cells = new Map(names(down).map((name) => [name, new Map<string, NightSuite>()]));
  for (const suite of suites) cells.get(suite[down])?.set(suite[across], suite);
  const rows = [...cells]
    .map(([name, row]) => ({
      name,
      row,
      rank: Math.min(2, ...[...row.values()].map((cell) => rankOf(outcomeOf(cell)))),
    }))
    .sort((a, b) => a.rank - b.rank);
  const shown = rows.slice(0, batches * Math.ceil(CELLS_AT_ONCE / columns.length));
  const byDate = [...suites].sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
  const builds = new Map(byDate.map((suite) => [suite.target, suite]));

  const fitting = Math.max(1, Math.floor(width / (NAME_WIDTH + CELL_WIDTH * columns.length)));
  const height = Math.ceil(shown.length / Math.min(fitting, Math.ceil(shown.length / FEWEST_ROWS)));
  const panels: ComponentChildren[] = [];
  for (let first = 0; first < shown.length; first += height) {
    panels.push(
      <table key={first} style={{ "--columns": columns.length }}>
        <thead>
          <tr>
            <th scope="col">{down === "suite" ? "Model" : "Target"}</th>
            {columns.map((name) => (
              <th key={name} scope="col">
                <Name axis={across} name={name} builds={builds} wraps />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.slice(first, first + height).map(({ name, row }) => (
            <tr key={name}>
              <th scope="row">
                <Name axis={down} name={name} builds={builds} />
              </th>
              {columns.map((column) => (
                <Cell key={column} of={row.get(column)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>,
    );
  }
  return (
    <>
      <div class="panels">{panels}</div>
      {shown.length < rows.length && (
        <MoreRows byItself={false} left={rows.length - shown.length} onReached={() => setBatches(batches + 1)} />
      )}
    </>
  );
}

export function Night({ suites }: { suites: NightSuite[] }) {
  const holder = useRef<HTMLDivElement>(null);
  const width = useWidth(holder);
  const key = (
    <small class="muted">
      Step time, and its change since the build before. Outlined: a new failure · <span class="standing">2</span>{" "}
      regressions still open · ○ not judged in full
    </small>
  );
  return (
    <Section title="The night" actions={key}>
      <div class="card night" ref={holder}>
        {width > 0 && suites.length > 0 && <Grid suites={suites} width={width} />}
      </div>
    </Section>
  );
}
