// The REST API's types. `npm run schema` generates them from server/api/openapi.json; the bundle needs none of it.
import type { components } from "../../generated/schema";

type Schemas = components["schemas"];

export interface Paged {
  next: Schemas["Next"];
}

export type BuildList = Schemas["BuildList"];
export type BuildSummary = Schemas["BuildSummary"];
export type BuildSuite = Schemas["BuildSuite"];
export type Caller = Schemas["Caller"];
export type ComparedLayer = Schemas["ComparedLayer"];
export type ComparedSuite = Comparison["suites"][number];
export type Comparison = Schemas["Comparison"];
export type Confidence = Schemas["Confidence"];
export type Explanation = Schemas["Explanation"];
export type Finding = Schemas["Finding"];
export type FindingDetail = Schemas["FindingDetail"];
export type FindingList = Schemas["FindingList"];
export type Heatmap = Schemas["Heatmap"];
export type HeatmapRow = Schemas["HeatmapRow"];
export type History = Schemas["History"];
export type Incident = Schemas["Incident"];
export type IncidentControl = Schemas["IncidentControl"];
export type IncidentDetail = Schemas["IncidentDetail"];
export type IncidentList = Schemas["IncidentList"];
export type Kernel = Schemas["Kernel"];
export type KernelChange = Schemas["KernelChange"];
export type Kind = Schemas["Kind"];
export type Measurement = Schemas["Measurement"];
export type NightList = Schemas["NightList"];
export type NightSuite = Schemas["NightSuite"];
export type NumericalError = Schemas["NumericalError"];
export type Output = Schemas["Output"];
export type Point = Schemas["Point"];
export type ProblemDetails = Schemas["ProblemDetails"];
export type ProblemFacts = Schemas["ProblemFacts"];
export type Reading = Schemas["Reading"];
export type Receipt = Schemas["Receipt"];
export type Result = Schemas["Result"];
export type Run = Schemas["Run"];
export type RunDocument = Schemas["RunDocument"];
export type RunList = Schemas["RunList"];
export type RunSummary = Schemas["RunSummary"];
export type SearchAnswer = Schemas["SearchAnswer"];
export type Series = Schemas["Series"];
export type Solver = Schemas["Solver"];
export type State = Schemas["State"];
export type Status = Schemas["Status"];
export type Target = TargetList["targets"][number];
export type TargetList = Schemas["TargetList"];
export type TokenList = Schemas["TokenList"];
export type Triage = Schemas["Triage"];
export type TriageEntry = Schemas["TriageEntry"];
export type Twin = Incident["twins"][number];
export type Verdict = Schemas["Verdict"];
