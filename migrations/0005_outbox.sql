-- What was announced. A row outlives its incident, so `incident` is no foreign key.
CREATE TABLE notifications (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  incident bigint NOT NULL,
  event text NOT NULL,
  target text NOT NULL,
  summary text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX notifications_by_incident ON notifications (incident, id);

-- The webhooks that servers are configured with. An address is a secret, so only its digest is here.
CREATE TABLE webhooks (
  id text PRIMARY KEY,
  named_at timestamptz NOT NULL DEFAULT now()
);

-- Messages not yet delivered.
CREATE TABLE outbox (
  webhook text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  notification bigint NOT NULL REFERENCES notifications,
  failures integer NOT NULL DEFAULT 0,
  due_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (webhook, notification)
);
