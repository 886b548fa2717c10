// Nearly every view needs the list of targets, so it is fetched once for a page, beside the view's own requests.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Resource } from "./resource";
import type { TargetList } from "./types";

export const TargetsContext = createContext<Resource<TargetList>>({ loading: true });

export function useTargets(): Resource<TargetList> {
  return useContext(TargetsContext);
}
