-- A night in shards, and one message for an event.

-- The run is part `shard` (from 0) of `shards`; both are null for any other. Such a run is partial.
ALTER TABLE runs ADD shard integer, ADD shards integer;
CREATE INDEX runs_by_shard_set ON runs (coalesce(build, branch_build), suite) WHERE shards IS NOT NULL;
CREATE INDEX runs_by_arrival ON runs (received) WHERE build IS NOT NULL;

-- The newest run of each shard that a suite has in a build, in their order; null while one is lacking. This is not
-- stored, so that it follows every run that is moved, excluded or deleted.
CREATE FUNCTION shard_set(of_build integer, of_suite integer, parts integer) RETURNS integer[]
LANGUAGE sql STABLE STRICT AS $$
  SELECT array_agg(id ORDER BY shard) FROM (
    SELECT DISTINCT ON (shard) shard, id FROM runs
    WHERE coalesce(build, branch_build) = of_build AND suite + 0 = of_suite AND shards = parts AND NOT excluded
    ORDER BY shard, least(coalesce(stated_date, build_date), received) DESC, id DESC) newest
  HAVING count(*) = parts $$;

-- Whether a run is complete, or a shard of a complete set.
CREATE FUNCTION in_whole(r runs) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT NOT r.partial OR shard_set(coalesce(r.build, r.branch_build), r.suite, r.shards) IS NOT NULL $$;

-- The same, but only the first shard stands for its set.
CREATE FUNCTION is_whole(r runs) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT NOT r.partial OR coalesce(
    r.shard = 0 AND (shard_set(coalesce(r.build, r.branch_build), r.suite, r.shards))[1] = r.id, false) $$;

-- The complete set that a run is in, or else the run alone.
CREATE FUNCTION parts_of(r runs) RETURNS integer[] LANGUAGE sql STABLE AS $$
  SELECT coalesce((SELECT ids FROM shard_set(coalesce(r.build, r.branch_build), r.suite, r.shards) ids
                   WHERE r.id = ANY(ids)), ARRAY[r.id]) $$;

CREATE INDEX late_incidents_by_time ON incidents (opened_at) WHERE cause = 'late';

-- A notification waits until its night has settled. Then it leads a message, or goes with another that does, or is
-- dropped as outdated. Only those that wait or lead have rows in `outbox`.
ALTER TABLE notifications
  ADD message bigint,  -- the leader's id; null while it waits, and 0 once it is dropped
  ADD addition text NOT NULL DEFAULT '',  -- to a leader's summary, about the rest of the event
  -- How much of the incident had been mended by then.
  ADD recovered bigint NOT NULL DEFAULT 0,
  ADD regained_ms double precision NOT NULL DEFAULT 0;
UPDATE notifications n SET message = id, (recovered, regained_ms) = (
  SELECT count(*) FILTER (WHERE fixed_at IS NOT NULL AND kind <> 'broad_slowdown'),
    least(1e300, greatest(-1e300, coalesce(sum(
      (after_time_ms - CASE WHEN fixed_at IS NOT NULL THEN before_time_ms ELSE now_time_ms END)::numeric)
      FILTER (WHERE kind IN ('slowdown', 'slow_pick', 'broad_slowdown')), 0)))
  FROM findings WHERE incident = n.incident AND confirmed_at IS NOT NULL);
CREATE INDEX notifications_by_message ON notifications (message);
