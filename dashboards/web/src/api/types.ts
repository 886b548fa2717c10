// The REST API under /api/v1, as server/api/openapi.json defines it.
//
// `field?` is left out where unknown; `| null` is always present. Times are milliseconds and dates RFC 3339 in UTC.
// Every list takes `limit` and `cursor`; its `next` is the cursor of the following page, or null.
// A filter on an unknown target gives an empty list, and an unknown id gives 404. Roles are in [brackets].

export type Status = "ok" | "wrong" | "unsupported" | "out_of_memory" | "crashed" | "timeout" | "error";
export type Verdict = "pass" | "suspect" | "fail";
export type Kind =
  | "slowdown"
  | "wrong_result"
  | "accuracy_loss"
  | "failure"
  | "missing"
  | "speedup"
  | "solver_change"
  | "slow_pick"
  | "wrong_candidate";
export type Cause =
  | "solver_change"
  | "slowdown"
  | "correction"
  | "numerics"
  | "failure"
  | "missing"
  | "slow_pick"
  | "wrong_candidate"
  | "late";
export type Confidence = "suspected" | "confirmed";
export type State = "open" | "acknowledged" | "accepted" | "false_alarm" | "fixed";
export type Role = "read" | "submit" | "triage" | "admin";

export interface Paged {
  next: string | null;
}

/** Every error, as application/problem+json. */
export interface ProblemDetails {
  title: string;
  status: number;
  detail: string;
}

// The parts of the run document.

export interface Solver {
  id: string;
  name?: string;
  config?: string;
}

export interface NumericalError {
  metric: "rel_l2" | "miopen_rms";
  value: number | null; // null: the output held NaN or infinity
}

export interface Build {
  label: string;
  date: string;
  commit?: string;
  repository?: string;
  base?: string;
}

export interface Measurement {
  status: Status;
  solver?: Solver;
  time_ms?: number[];
  error?: NumericalError;
  detail?: string;
}

export interface Result extends Measurement {
  problem: string;
  layer?: string;
  count?: number;
  check?: { method: "full" | "sampled"; share: number; worst: number | null };
  diagnosis?: {
    bad_share: number;
    first_bad_index?: number;
    boundary?: string;
    unwritten?: number;
    guard_bytes?: number;
    scale?: number;
  };
  reproduce?: string;
  conditions?: Record<string, string>;
  candidates?: Measurement[];
}

/** A result in brief: `time_ms` is the median. */
export interface Reading {
  status: Status;
  time_ms: number | null;
  solver: Solver | null;
  error: NumericalError | null;
}

// Runs

/** POST /runs [submit]: 201, or 200 for the same document again. `url` is the dashboard's /runs/{id}. */
export interface Receipt {
  run: string;
  url: string;
  verdict: Verdict;
  findings: Finding[];
}

export interface RunSummary {
  id: string;
  target: string;
  suite: string;
  branch: string;
  partial: boolean;
  build: Build;
  received: string;
  excluded: boolean;
  verdict: Verdict;
  statuses: Partial<Record<Status, number>>; // how many results have each
  total_ms: number; // count x median, summed over the ok results
  /** Where results list candidates: the geometric mean of picked over best correct time, over `problems` results. */
  pick?: { ratio: number; problems: number; wrong_candidates: number };
}

/** GET /runs?target=&suite=&branch=&build=, newest build first. */
export interface RunList extends Paged {
  runs: RunSummary[];
}

/**
 * GET /runs/{id}: `results` as submitted, 10,000 a page.
 * PATCH /runs/{id} [triage] with {excluded: boolean} excludes or restores it, and answers with its RunSummary.
 */
export interface Run extends RunSummary, Paged {
  format: number;
  environment: Record<string, string>;
  results: Result[];
}

// Targets and suites

/** GET /targets, by name. */
export interface TargetList extends Paged {
  targets: { name: string; suites: string[] }[];
}

export interface SuiteOverview {
  target: string;
  suite: string;
  retired: boolean;
  late: boolean; // its nightly is overdue
  last_run: RunSummary; // the newest complete run on main that is not excluded
  trend: { run: string; build: string; date: string; total_ms: number }[]; // up to 30 such runs, oldest first
}

/**
 * GET /overview?target=, by target and suite.
 * PATCH /suites?target=&suite= [triage] with {retired: boolean} answers {target, suite, retired}.
 */
export interface Overview extends Paged {
  suites: SuiteOverview[];
}

// Series

export interface Point extends Reading {
  run: string;
  build: string; // the label
  date: string; // of the build
  min_ms: number | null; // of the samples
  max_ms: number | null;
  version?: string; // the run's environment.library_version
  problem?: string; // only where the query named none
}

/**
 * GET /history?target=&problem= (or suite=&layer=&direction=) &since=&until=&format=csv, oldest first, 1,000 a page.
 * `last=N` gives the newest N points instead of the oldest. Branch runs and excluded runs are left out.
 */
export interface History extends Paged {
  points: Point[];
  baseline_ms?: number; // the level that the next run is judged against
}

export interface HeatmapRow {
  problem: string;
  layer?: string;
  count: number;
  // One entry for each of `runs`; null where the run has none.
  time_ms: (number | null)[];
  solver: (string | null)[]; // ids
  status: (Status | null)[];
}

/**
 * GET /heatmap?target=&suite=&last=30&until=&q=: the newest `last` (at most 1,000) complete runs on main, oldest first.
 * The rows are those of the newest of them, in its order, 100 a page; `q` keeps those whose layer or problem holds it.
 */
export interface Heatmap extends Paged {
  runs: { run: string; build: string; date: string }[];
  rows: HeatmapRow[];
}

export interface Series {
  target: string;
  problem: string;
  layer?: string;
  latest: Reading | null;
}

/**
 * GET /search?q=&target=&problem=: series whose layer, problem or latest solver (id or name) holds every word of `q`,
 * in any case. A MIOpenDriver command stands for its problems. `problem` is an exact key: that problem on every target.
 */
export interface SearchAnswer extends Paged {
  series: Series[];
}

export interface ComparedLayer {
  problem: string;
  layer?: string;
  count: number;
  base: Reading | null; // null: not in that run
  head: Reading | null;
  // Null unless both are ok.
  ratio: number | null; // head over base
  delta_ms: number | null; // count x (head - base)
  share: number | null; // delta_ms over the sum of all |delta_ms|
}

/**
 * GET /compare?base=&head=, with run ids. Without `base`: the complete run on main before `head`, of its target and
 * suite, or 404. A side may instead be named by base_target= and base_build= (head_ likewise; `target` sets both): that
 * target's newest complete run, of that build label and of `suite` where given. `base` and `head` also take a build
 * label when `target` is given. Changed statuses come first, then the largest |delta_ms|; 10,000 layers a page.
 */
export interface Comparison extends Paged {
  base: RunSummary & { environment: Record<string, string> };
  head: RunSummary & { environment: Record<string, string> };
  base_ms: number; // count x median, over the layers that are ok in both
  head_ms: number;
  layers: ComparedLayer[];
}

// Findings and incidents

export interface Finding {
  id: number;
  incident: number | null; // null for information, and on a branch
  target: string;
  kind: Kind;
  problem: string;
  layer: string; // may be empty
  count: number;
  state: State;
  confidence: Confidence;
  onset?: "step" | "creep" | "correction";
  summary: string; // one sentence
  ratio: number | null; // after over before: of the error for accuracy_loss, otherwise of the time
  cost_ms: number; // count x (after - before), or 0
  last_good: string | null; // build labels
  first_bad: string;
  first_bad_date: string;
  before: Reading | null;
  after: Reading | null;
  reproduce?: string; // in an incident's detail
  detail?: string; // in an incident's detail: the first bad result's own
}

/** GET /findings?target=&state=&problem=&run=&incident=, newest first. `state` may be a list: open,acknowledged. */
export interface FindingList extends Paged {
  findings: Finding[];
}

export interface Incident {
  id: number;
  target: string;
  suite: string;
  kind: Kind; // the gravest of its findings; `missing` with no findings for a nightly that did not arrive
  cause: Cause;
  state: State;
  confidence: Confidence;
  summary: string; // one sentence
  cost_ms: number; // lost per training step
  finding_count: number;
  last_good: string | null; // build labels
  first_bad: string | null;
  date: string; // of the first bad build, or when the nightly was due
  fixed_in?: string; // build label
  ticket?: string; // an http(s) address
}

/** GET /incidents?target=&state=&order=cost|date: costliest first unless by date. `state` may be a list. */
export interface IncidentList extends Paged {
  incidents: Incident[];
}

export interface Explanation {
  last_good_run: string | null;
  first_bad_run: string | null;
  commit_range?: { from: string; to: string; url?: string };
  solver_transitions: { from: Solver | null; to: Solver | null; layers: number }[];
  environment_changes: { name: string; before: string | null; after: string | null }[];
  traits: string[]; // what sets the affected layers apart, each a phrase: "a tensor above 2^31 bytes"
  other_targets: { target: string; affected: boolean; incident?: number }[]; // those that ran the same problems
  notes: string[]; // whole sentences for anything else, such as that every layer shifted alike
}

export interface TriageEntry {
  at: string;
  by: string; // the token's name, or "anonymous"
  state?: State;
  note?: string;
  ticket?: string;
}

/** The body of PATCH /incidents/{id} [triage], which answers with the IncidentDetail. An empty ticket removes it. */
export interface Triage {
  state?: Exclude<State, "fixed">;
  note?: string;
  ticket?: string;
}

/** GET /incidents/{id}; the dashboard shows it at /incidents/{id}. */
export interface IncidentDetail extends Incident {
  explanation: Explanation;
  findings: Finding[]; // the 200 costliest; /findings?incident= has all
  log: TriageEntry[]; // oldest first
}

// Administration

/** GET /thresholds; POST /thresholds [admin] without `id`: 201; DELETE /thresholds/{id} [admin]: 204. */
export interface Threshold {
  id: number;
  target: string; // globs; the newest override that matches wins
  layer: string; // matched against the layer's name and the problem key
  min_change?: number; // 0.1 ignores changes under 10%
  sigmas?: number;
  accuracy_factor?: number; // 100 ignores an error that grew less than 100 times
}

export interface ThresholdList extends Paged {
  thresholds: Threshold[];
}

/** GET /tokens; POST /tokens with {name, roles, targets?}: 201; DELETE /tokens/{id}: 204. All [admin]. */
export interface Token {
  id: number;
  name: string;
  roles: Role[];
  targets: string[]; // empty: all
  created: string;
  revoked: boolean;
  token?: string; // the secret, in the answer to the POST only
}

export interface TokenList extends Paged {
  tokens: Token[];
}

/** GET /whoami: 200 without a token too, also when reads are private; 401 for a token that is not valid. */
export interface Caller {
  name: string | null; // null without a token
  roles: Role[]; // all that the caller may do, implied roles included
  targets: string[];
  auth: boolean; // false under --no-auth
}
