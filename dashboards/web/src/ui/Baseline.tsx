import type { RunSummary } from "../api/types";
import { formatCount, plural } from "../model/format";
import { links } from "../router";

/** The build that a run was judged against. */
export function BaselineLink({ run: { target, baseline } }: { run: RunSummary }) {
  const { build, branch = "main" } = baseline;
  if (build === null) return <span class="caveat">none</span>;
  return <a href={links.build(target, build, { branch })}>{branch === "main" ? build : `${build} of ${branch}`}</a>;
}

export function BaselineCover({ run }: { run: RunSummary }) {
  const { compared, results } = run.baseline;
  return (
    <span class={compared < results || run.base_unknown ? "caveat" : ""}>
      for {formatCount(compared)} of {plural(results, "result")}
      {run.base_unknown && "; a guess, since its base was never measured"}
    </span>
  );
}
