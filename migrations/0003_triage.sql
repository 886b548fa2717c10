-- What people have decided.

CREATE TABLE triage_log (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  incident bigint NOT NULL REFERENCES incidents,
  at timestamptz NOT NULL DEFAULT now(),
  author text NOT NULL,  -- the token's name
  -- Null where the entry left it alone.
  state text,
  note text,
  ticket text
);
CREATE INDEX triage_log_by_incident ON triage_log (incident, id);

-- Of the overrides that match a series, the newest to set a value wins.
CREATE TABLE threshold_overrides (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  target text NOT NULL,  -- a glob
  layer text NOT NULL,  -- a glob, for the layer's name or its problem key
  min_change double precision,
  sigmas double precision,
  accuracy_factor double precision
);

CREATE INDEX late_incidents ON incidents (suite, opened_at) WHERE cause = 'late';
