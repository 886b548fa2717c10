import { formatCount } from "../model/format";
import { bandOf, BANDS } from "../model/heat";

/** How many layers fall into each of the heat map's bands. */
export function RatioBar({ ratios }: { ratios: number[] }) {
  const bands = ratios.map(bandOf);
  const parts = BANDS.map((band) => ({ ...band, count: bands.filter((other) => other === band).length })).filter(
    ({ count }) => count > 0,
  );
  return (
    <div class="ratios">
      <div aria-hidden="true">
        {parts.map(({ colour, count }) => (
          <i key={colour} style={{ flexGrow: count, background: `var(--${colour})` }} />
        ))}
      </div>
      <ul class="legend" aria-label="Layers by change">
        {parts.map(({ colour, name, count }) => (
          <li key={colour}>
            <i class="swatch" style={{ background: `var(--${colour})` }} /> <b>{formatCount(count)}</b> {name}
          </li>
        ))}
      </ul>
    </div>
  );
}
