// A suspect, measured in turns with the last good build on one card.
import type { Pairing } from "./extras";
import { formatRatio, formatTime, plural } from "./format";

export function pairingText({ ratio, interval, base_ms: base, head_ms: head, pairs }: Pairing): string {
  const change = `${formatRatio(ratio)} (${interval.map(formatRatio).join(" to ")})`;
  return `${formatTime(head)} against ${formatTime(base)} of the old build: ${change}, in ${plural(pairs, "pair")} of processes`;
}
