import { formatDay, timeUnit } from "../model/format";

export type Range = [low: number, high: number];

export const DAY = 86_400;

export function seconds(date: string): number {
  return Date.parse(date) / 1000;
}

export function isoDate(time: number): string {
  return new Date(Math.round(time) * 1000).toISOString().replace(".000", "");
}

function extent(values: number[]): Range {
  return values.reduce<Range>(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
}

export function dateRange(times: number[]): Range {
  const [first, last] = times.length > 0 ? extent(times) : [0, 0];
  const margin = first === last ? DAY : (last - first) * 0.03;
  return [first - margin, last + margin];
}

/** A range with room around the values. It spans at least `minSpan` times, so that noise looks like noise. */
export function logRange(values: number[], minSpan: number): Range {
  const positive = values.filter((value) => value > 0);
  const [low, high] = positive.length > 0 ? extent(positive) : [1, 1];
  const room = Math.max((high / low) ** 0.16, Math.sqrt(minSpan / (high / low)));
  return [low / room, high * room];
}

export function linearRange(values: number[]): Range {
  return [0, Math.max(extent(values)[1], 0) * 1.15 || 1];
}

function linearTicks([low, high]: Range, most: number): number[] {
  const rough = (high - low) / most;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10) * decade;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** At most `most` round values within the range. */
export function ticks(range: Range, log: boolean, most: number): number[] {
  const [low, high] = range;
  if (!log || high / low < 5) return linearTicks(range, most);
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, i) => 10 ** (first + i));
  const at = (factors: number[]) =>
    decades.flatMap((decade) => factors.map((factor) => factor * decade)).filter((v) => v >= low && v <= high);
  const fitting = [at([1, 2, 5]), at([1, 3])].find((values) => values.length <= most);
  const whole = at([1]);
  return fitting ?? whole.filter((_, i) => i % Math.ceil(whole.length / most) === 0);
}

export function timeLabel(ms: number): string {
  const unit = timeUnit(ms);
  return ms === 0 ? "0" : `${Number((ms / unit.ms).toPrecision(4))} ${unit.name}`;
}

export function errorLabel(value: number): string {
  return Number(value.toPrecision(2)).toExponential();
}

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** A label for a tick, in UTC, given the seconds between ticks. */
export function dateLabel(time: number, step: number): string {
  const iso = isoDate(time);
  const [year, month, day] = formatDay(iso).split("-").map(Number);
  const monthName = MONTHS[(month ?? 1) - 1] ?? "";
  if (step >= 28 * DAY) return `${monthName} ${year}`;
  if (step >= DAY || time % DAY === 0) return `${monthName} ${day}`;
  return iso.slice(11, step < 60 ? 19 : 16);
}
