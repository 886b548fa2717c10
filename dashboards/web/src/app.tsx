import { render, type ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import "uplot/dist/uPlot.min.css";
import { asError } from "./api/client";
import { loadAll, useApi, useLoaded } from "./api/resource";
import { TargetsContext } from "./api/targets";
import type { Caller, TargetList } from "./api/types";
import { startRouter, useAddress } from "./router";
import { CallerContext } from "./session";
import "./styles/base.css";
import "./styles/charts.css";
import "./styles/parts.css";
import "./styles/shell.css";
import "./styles/table.css";
import "./styles/theme.css";
import "./styles/night.css";
import { startTheme } from "./theme";
import { Shell } from "./ui/Shell";
import { Failure, NotFound } from "./ui/states";
import { AccountView } from "./views/Account";
import { BranchView } from "./views/builds/Branch";
import { BuildsView } from "./views/builds/Builds";
import { CompareView } from "./views/compare/Compare";
import { HeatmapView } from "./views/heatmap/Heatmap";
import { HistoryView } from "./views/history/History";
import { IncidentView } from "./views/incident/Incident";
import { IncidentsView } from "./views/Incidents";
import { OverviewView } from "./views/overview/Overview";
import { RunView } from "./views/run/Run";
import { RunsView } from "./views/Runs";
import { SearchView } from "./views/Search";

// An id stays percent-encoded, as the API's path needs it.
const VIEWS = new Map<string, (id: string) => ComponentChildren>([
  ["", () => <OverviewView />],
  ["incidents", (id) => (id ? <IncidentView id={id} /> : <IncidentsView />)],
  ["runs", (id) => (id ? <RunView id={id} /> : <RunsView />)],
  ["builds", () => <BuildsView />],
  ["branch", () => <BranchView />],
  ["history", () => <HistoryView />],
  ["heatmap", () => <HeatmapView />],
  ["compare", () => <CompareView />],
  ["search", () => <SearchView />],
  ["sign-in", () => <AccountView />],
]);

function View({ path }: { path: string }) {
  const thrown: unknown = useErrorBoundary((error) => console.error(error))[0];
  if (thrown) return <Failure error={asError(thrown)} retry={() => location.reload()} />;
  const [, name = "", id = ""] = path.split("/");
  return <>{VIEWS.get(name)?.(id) ?? <NotFound detail={`There is no page at ${path}.`} />}</>;
}

function App() {
  const { pathname } = useAddress();
  const targets = useLoaded(`targets at ${pathname}`, (signal) =>
    loadAll<TargetList>("/targets?limit=1000", "targets", signal),
  );
  return (
    <CallerContext.Provider value={useApi<Caller>("/whoami").data}>
      <TargetsContext.Provider value={targets}>
        <Shell>
          <View key={pathname} path={pathname} />
        </Shell>
      </TargetsContext.Provider>
    </CallerContext.Provider>
  );
}

startTheme();
startRouter();
render(<App />, document.getElementById("app") ?? document.body);
