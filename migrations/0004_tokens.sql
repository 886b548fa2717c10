CREATE TABLE tokens (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  digest bytea NOT NULL UNIQUE,  -- SHA-256 of the secret, which is random and never stored
  roles text[] NOT NULL,
  targets text[] NOT NULL,  -- globs; empty for all
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);
