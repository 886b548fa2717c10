// A suspect, measured in turns with the last good build on one card.
import type { IncidentControl } from "../api/types";
import type { Pairing } from "./extras";
import { formatRatio, formatTime, plural } from "./format";
import { title, type Named } from "./problem";

const ANSWERS: Record<IncidentControl["outcome"], string> = {
  library: "It is the library: the old build is faster on the same card",
  machine: "It is the machine: the old build is as slow",
  noise: "It was noise: neither build is slow any more",
  inconclusive: "Inconclusive: the card was too noisy, or the old build too old, to tell",
};

export function answerOf({ outcome, layers }: IncidentControl): string {
  return `${ANSWERS[outcome]}${layers > 1 ? ` (${plural(layers, "layer")})` : ""}.`;
}

export function evidenceOf(control: IncidentControl, findings: Named[]): string {
  const named = findings.find(({ problem }) => problem === control.problem) ?? control;
  return `${title(named)}: ${pairingText(control)}.`;
}

export function pairingText({ ratio, interval, base_ms: base, pairs }: Pairing): string {
  const times = base ? `${formatTime(base * ratio)} against the old build's ${formatTime(base)}, ` : "";
  const among = pairs ? `, in ${plural(pairs, "pair")} of processes` : "";
  return `${times}${formatRatio(ratio)} (${interval.map(formatRatio).join(" to ")})${among}`;
}
