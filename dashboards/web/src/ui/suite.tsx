import { usePages, usePatch } from "../api/resource";
import type { NightList } from "../api/types";
import { withQuery } from "../router";
import { useMayTriage } from "../session";
import { InlineError } from "./states";

export function RetireButton({ target, suite, branch }: { target: string; suite: string; branch?: string }) {
  const overview = usePages<NightList>(
    useMayTriage(target) ? withQuery("/night", { target, branch }) : null,
    "suites",
    Infinity,
  );
  const retired = overview.data?.suites.find((known) => known.target === target && known.suite === suite)?.retired;
  const { patch, busy, error } = usePatch();
  if (retired === undefined) return null;
  return (
    <>
      <button
        disabled={busy}
        title="A retired suite keeps its history and is never late."
        onClick={() => void patch(withQuery("/suites", { target, suite, branch }), { retired: !retired })}
      >
        {retired ? "Bring the suite back" : "Retire the suite"}
      </button>
      <InlineError error={error} />
    </>
  );
}
