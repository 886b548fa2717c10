// What a view shows when it has no data to show.
import type { ComponentChildren } from "preact";
import { hasStatus, storedToken } from "../api/client";
import { refresh, type PagedResource, type Resource } from "../api/resource";
import { Command } from "./copy";
import { SignIn } from "./SignIn";

export function Notice({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="card notice">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function NoRuns() {
  return (
    <Notice title="No runs yet">
      <p>Run a suite on this machine's best back end and send it here:</p>
      <Command text={`convwatch-agent run smoke --server ${location.origin}`} />
      <p>Or start from a MIOpenDriver log, a find-db or Google Benchmark JSON:</p>
      <Command text={`convwatch-agent import FILE --server ${location.origin}`} />
      <p>
        Unless the server runs with <code>--no-auth</code>, first set <code>CONVWATCH_TOKEN</code> to what this prints.
        Run it beside the server, with the same <code>--data-dir</code> or <code>--database</code>:
      </p>
      <Command text="convwatch-server token create nightly --role submit" />
    </Notice>
  );
}

export function NotFound({ detail }: { detail: string }) {
  return (
    <Notice title="Not found">
      <p>{detail}</p>
      <a href="/">Go to the overview</a>
    </Notice>
  );
}

export function Failure({ error, retry = refresh }: { error: Error; retry?: () => void }) {
  if (hasStatus(error, 404)) return <NotFound detail={error.message} />;
  if (hasStatus(error, 401, 403)) {
    return (
      <Notice title="Sign in to continue">
        <p>{storedToken() ? error.message : "This server shows its results only to those with a token."}</p>
        <SignIn />
      </Notice>
    );
  }
  return (
    <Notice title="This could not be loaded">
      <p role="alert">{error.message}</p>
      <button onClick={retry}>Try again</button>
    </Notice>
  );
}

export function InlineError({ error }: { error: Error | undefined }) {
  if (!error) return null;
  return (
    <p class="error" role="alert">
      ✕ {error.message}
    </p>
  );
}

export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ComponentChildren }) {
  if (from.error) return <Failure error={from.error} />;
  if (from.data === undefined) {
    return (
      <div class="skeleton" role="status" aria-label="Loading" aria-busy="true">
        <i /> <i /> <i />
      </div>
    );
  }
  return (
    <div class="stack" aria-busy={from.loading}>
      {children(from.data)}
    </div>
  );
}

export function LoadMore({ from }: { from: PagedResource<unknown> }) {
  if (!from.more) return null;
  return (
    <button class="more" onClick={from.more} disabled={from.loading}>
      Load more
    </button>
  );
}
