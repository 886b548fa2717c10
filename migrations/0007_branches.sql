-- A target can track branches. Each has a history as main does: its runs have a `build`, and it has findings and
-- incidents. Suites, series and layers stay the target's.

ALTER TABLE targets
  ADD tracked_branches text[] NOT NULL DEFAULT '{}',  -- globs
  ADD default_branch text COLLATE "C" NOT NULL DEFAULT 'main',  -- what views show unless they are asked for another
  ADD default_chosen boolean NOT NULL DEFAULT false;  -- by a person

-- The branches besides main that are tracked, or were.
CREATE TABLE histories (
  target integer NOT NULL REFERENCES targets ON DELETE CASCADE,
  branch text COLLATE "C" NOT NULL,
  inherited integer[] NOT NULL DEFAULT '{}',  -- the builds of other branches up to its fork, ascending
  PRIMARY KEY (target, branch)
);

ALTER TABLE findings ADD branch text COLLATE "C" NOT NULL DEFAULT 'main';
ALTER TABLE findings DROP CONSTRAINT findings_series_kind_first_bad_key, ADD UNIQUE (series, kind, first_bad, branch);
ALTER TABLE withdrawn_findings ADD branch text COLLATE "C" NOT NULL DEFAULT 'main';
ALTER TABLE incidents ADD branch text COLLATE "C" NOT NULL DEFAULT 'main';
ALTER TABLE pending_series ADD branch text COLLATE "C" NOT NULL DEFAULT 'main';
ALTER TABLE pending_series DROP CONSTRAINT pending_series_pkey, ADD PRIMARY KEY (series, branch);
DROP INDEX pending_series_by_target;
CREATE INDEX pending_series_by_line ON pending_series (target, branch, series);

-- `listed` and `retired` speak for main. These name the other branches on which they hold.
ALTER TABLE layers ADD listed_on text[] NOT NULL DEFAULT '{}';
ALTER TABLE suites ADD retired_on text[] NOT NULL DEFAULT '{}';
CREATE FUNCTION holds_on(branch text, on_main boolean, others text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
  AS $$ SELECT CASE WHEN branch = 'main' THEN on_main ELSE branch = ANY(others) END $$;

ALTER TABLE runs
  ADD base_build integer,  -- of a run on an untracked branch: the build that it is judged as the next after
  ADD baseline_branch text COLLATE "C" NOT NULL DEFAULT 'main';
UPDATE runs r SET base_build = b.id
  FROM (SELECT DISTINCT ON (target, label) id, target, label FROM builds WHERE branch = 'main'
        ORDER BY target, label, date DESC) b
  WHERE r.build IS NULL AND b.target = r.target AND b.label = coalesce(r.baseline_label, r.build_base);
CREATE INDEX runs_by_line ON runs (suite, branch, build_date, id) WHERE build IS NOT NULL;

ALTER TABLE run_details
  ADD baseline_branch text NOT NULL DEFAULT 'main',
  ADD base_unknown boolean NOT NULL DEFAULT false,
  ADD baseline_ms double precision[] NOT NULL DEFAULT '{}';  -- by position, 0 for none; kept if it was asked for
