// Nearly every view needs the list of targets, so it is fetched once for a page, beside the view's own requests.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { useParam } from "../router";
import type { Resource } from "./resource";
import type { Target, TargetList } from "./types";

export const TargetsContext = createContext<Resource<TargetList>>({ loading: true });

export function useTargets(): Resource<TargetList> {
  return useContext(TargetsContext);
}

/** Those with a history of their own. */
export function branchesOf(target: Target): string[] {
  return target.branches ?? ["main"];
}

export function defaultBranch(target: Target): string {
  return target.default_branch ?? "main";
}

/** A link may be older than a target's present name. */
export function useTarget(name: string): Target | undefined {
  const targets = useTargets().data?.targets ?? [];
  return (
    targets.find((target) => target.name === name) ?? targets.find(({ former_names: former }) => former?.includes(name))
  );
}

/** The branch in the address, or else the target's default. `name` is undefined until that is known. */
export function useBranch(target: string): { name?: string; tracked: boolean } {
  const known = useTarget(target);
  const name = useParam("branch") || (known && defaultBranch(known));
  return { name, tracked: name === "main" || (!!known && !!name && branchesOf(known).includes(name)) };
}
