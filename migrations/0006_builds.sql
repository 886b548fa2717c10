-- The build becomes the unit of judgement, and a series the unit of analysis.

-- The version of the rules that placed a target's runs. A server brings older targets up to date.
ALTER TABLE targets ADD rules smallint NOT NULL DEFAULT 1;

-- A build is the runs of one label in one night, and has the date of the first. One that has lost its runs to
-- another stays, since findings may name it.
ALTER TABLE builds ADD branch text COLLATE "C" NOT NULL DEFAULT 'main';
ALTER TABLE builds DROP CONSTRAINT builds_target_date_label_key;
CREATE INDEX builds_in_order ON builds (target, branch, date, label);

-- `build_date`, here and in `results`, is the run's place in history: its arrival if it is dated in the future,
-- and its build's date if it is a retest.
ALTER TABLE runs
  ADD stated_date timestamptz,  -- the document's, where it may differ
  ADD retest boolean NOT NULL DEFAULT false,
  ADD branch_build integer REFERENCES builds,  -- null on main
  ADD baseline_label text,
  ADD baseline_compared integer;  -- null until it is worked out, and again once an earlier run changes it
INSERT INTO builds (target, branch, date, label)
  SELECT DISTINCT target, branch, build_date, build_label FROM runs WHERE build IS NULL;
UPDATE runs r SET branch_build = b.id FROM builds b
  WHERE r.build IS NULL AND (b.target, b.branch, b.date, b.label) = (r.target, r.branch, r.build_date, r.build_label);
CREATE INDEX runs_by_branch_build ON runs (branch_build) WHERE branch_build IS NOT NULL;
CREATE INDEX runs_without_baseline ON runs (target) WHERE baseline_compared IS NULL;

-- The rest of the answer to a run's POST. `standing` is null where that answer had none of these.
ALTER TABLE run_details
  ADD standing integer,
  ADD baseline_label text,
  ADD baseline_compared integer NOT NULL DEFAULT 0,
  ADD warnings text[] NOT NULL DEFAULT '{}',
  ADD findings_left_out bigint NOT NULL DEFAULT 0;

-- Whether the suite holds the layer now: its newest complete run does, or it has had only partial runs.
ALTER TABLE layers ADD listed boolean NOT NULL DEFAULT false;
UPDATE layers SET listed = true WHERE id IN (
  SELECT x.layer FROM results x WHERE x.run IN (
    SELECT DISTINCT ON (suite) id FROM runs WHERE build IS NOT NULL AND NOT excluded
    ORDER BY suite, partial, least(build_date, received) DESC, id DESC));

ALTER TABLE findings ALTER changed_at DROP EXPRESSION;
ALTER TABLE findings
  ADD rules smallint NOT NULL DEFAULT 1,  -- the version that made it
  ADD lapsed_at integer,  -- the build that showed more than its ruling covers
  -- What has become of `after`, where `now_since` is not null.
  ADD now_since integer,
  ADD now_status smallint,
  ADD now_time_ms double precision,
  ADD now_solver_code text NOT NULL DEFAULT '',
  ADD now_solver_name text NOT NULL DEFAULT '',
  ADD now_solver_config text NOT NULL DEFAULT '',
  ADD now_metric smallint,
  ADD now_error double precision;
DROP INDEX findings_by_change, findings_dismissed;
CREATE INDEX findings_by_raising ON findings (raised_at);
CREATE INDEX findings_by_confirming ON findings (confirmed_at) WHERE confirmed_at <> raised_at;
CREATE INDEX findings_by_fixing ON findings (fixed_at) WHERE fixed_at IS NOT NULL;
CREATE INDEX findings_by_lapsing ON findings (lapsed_at) WHERE lapsed_at IS NOT NULL;
CREATE INDEX findings_standing ON findings (target, series)
  WHERE state IN ('open', 'acknowledged') AND confirmed_at IS NOT NULL AND incident IS NOT NULL AND kind <> 'missing';

-- A person's latest ruling on a finding, and the finding as it then stood. It is in force while the finding's
-- `triage` repeats it.
CREATE TABLE rulings (
  finding bigint PRIMARY KEY,
  state text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  confirmed boolean,  -- null, like all that follows, until a ruling from before this table is analysed
  status smallint,
  time_ms double precision,
  solver_code text,
  metric smallint,
  error double precision
);
INSERT INTO rulings (finding, state, at)
  SELECT f.id, f.triage, coalesce((SELECT max(at) FROM triage_log WHERE incident = f.incident AND state IS NOT NULL), now())
  FROM (SELECT id, incident, triage FROM findings UNION ALL SELECT id, incident, triage FROM withdrawn_findings) f
  WHERE f.triage IS NOT NULL;

-- What a build of another branch changes against its base. These findings join no incident.
CREATE TABLE branch_findings (
  id bigint NOT NULL,  -- from the sequence of `findings`
  build integer NOT NULL,
  series integer NOT NULL,
  layer integer NOT NULL,
  kind text NOT NULL,
  state text NOT NULL,
  confidence text NOT NULL,
  json text NOT NULL,  -- as the API serves it
  PRIMARY KEY (build, series, id)
);
INSERT INTO branch_findings
  SELECT DISTINCT ON (r.branch_build, s.id, f->>'kind', f->>'first_bad')
    (f->>'id')::bigint, r.branch_build, s.id,
    (SELECT id FROM layers WHERE series = s.id ORDER BY suite = r.suite DESC, id DESC LIMIT 1),
    f->>'kind', f->>'state', f->>'confidence', f::text
  FROM runs r JOIN run_details d ON d.run = r.id CROSS JOIN json_array_elements(d.findings::json) f
  JOIN series s ON s.target = r.target AND s.problem = f->>'problem'
  WHERE r.build IS NULL AND NOT r.excluded
  ORDER BY r.branch_build, s.id, f->>'kind', f->>'first_bad', r.id DESC;

ALTER TABLE incidents
  ADD stale boolean NOT NULL DEFAULT false,  -- `summary` has to be written again
  ADD seen_silence bigint;  -- of a late nightly that was dismissed: how many seconds it had been silent
CREATE INDEX stale_incidents ON incidents (target) WHERE stale;
UPDATE incidents i SET seen_silence = extract(epoch FROM now() - (
    SELECT max(received) FROM runs WHERE suite = i.suite AND received < i.opened_at))
  WHERE cause = 'late' AND state IN ('accepted', 'false_alarm');

-- What an incident costs each suite's step.
CREATE TABLE incident_suites (
  incident bigint NOT NULL,
  suite integer NOT NULL,
  cost_ms double precision NOT NULL,  -- now
  told_ms double precision NOT NULL,  -- in its summary, which for a fixed incident speaks of the past
  PRIMARY KEY (incident, suite)
);
INSERT INTO incident_suites
  SELECT id, suite, CASE WHEN state = 'fixed' THEN 0 ELSE cost_ms END, cost_ms FROM incidents WHERE suite IS NOT NULL;
UPDATE incidents SET cost_ms = 0 WHERE state = 'fixed';

-- A series' detector as it stood after a build. A cache: any row may be deleted at any time.
DROP TABLE checkpoints;
CREATE TABLE checkpoints (
  through timestamptz NOT NULL,  -- the build's date when this was saved
  series integer NOT NULL,
  build integer NOT NULL,
  layer integer NOT NULL,
  suites integer[] NOT NULL,  -- whose next complete run should hold the series
  state bytea NOT NULL
);
CREATE INDEX checkpoints_by_series ON checkpoints (series, through);

-- Reanalysis that is owed. A request, which needs no lock, is turned into series under its target's lock.
CREATE TABLE reanalysis_requests (
  target integer NOT NULL,
  layer text NOT NULL  -- a glob, as in threshold_overrides
);
CREATE INDEX reanalysis_requests_by_target ON reanalysis_requests (target);

CREATE TABLE pending_series (
  series integer PRIMARY KEY,
  target integer NOT NULL,
  since timestamptz NOT NULL,  -- the date of the first build concerned
  upgrade boolean NOT NULL  -- its findings are of older rules
);
CREATE INDEX pending_series_by_target ON pending_series (target, series);

-- When reanalysis was last put off. The background task lets a backfill finish first.
ALTER TABLE targets ADD deferred_at timestamptz;
