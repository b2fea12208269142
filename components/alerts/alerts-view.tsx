"use client";
import type { ReactNode } from "react";
import type { Alert, AlertKind } from "../../lib/alerts/incident";
import { useIsAdmin } from "../access/session";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Loaded, Panel } from "../ui/panel";
import { Detail, Table } from "../ui/table";
import { Verdict } from "../ui/verdict";
import { Channels } from "./channels";
import { Firing, Silence } from "./firing";
import { headlineOf, isBlind, UNREACHABLE } from "./headline";
import { AlertHistory } from "./history";
import { AlertBadge, AlertName } from "./parts";

const KIND_LABELS: Record<AlertKind, string> = {
  slo: "SLO",
  threshold: "Threshold",
  engine_queue: "Engine queue",
  engine_down: "Engine down",
  release: "Worse release",
  provider: "Provider",
  quiet: "Quiet service",
};

const urgencyOf = (alert: Alert): number =>
  [alert.severity === "page", alert.state === "firing", alert.state === "pending", isBlind(alert), true].indexOf(true);

function Standings({ alerts }: { alerts: Alert[] }): ReactNode {
  const sorted = alerts.toSorted((one, other) => urgencyOf(one) - urgencyOf(other));
  const others = sorted.filter(({ state }) => state !== "firing");
  return (
    <>
      {sorted
        .filter(({ state }) => state === "firing")
        .map((alert) => (
          <Firing key={alert.incident?.id} alert={alert} />
        ))}
      {others.length > 0 && (
        <Panel
          title="Rules and SLOs"
          about="Pending is a breach that is too brief, or on too few turns, to fire. No data does not mean healthy: nothing is known."
        >
          <Table
            label="Alerts that are not firing"
            rows={others}
            keyOf={({ kind, slo }) => `${kind} ${slo}`}
            folds
            columns={[
              {
                title: "Alert",
                kind: "prose",
                cell: ({ slo, kind }) => (
                  <>
                    <AlertName slo={slo} kind={kind} />
                    <Detail>{KIND_LABELS[kind]}</Detail>
                  </>
                ),
              },
              { title: "State", cell: (alert) => <AlertBadge alert={alert} /> },
              {
                title: "Now",
                kind: "prose",
                cell: (alert) => (
                  <>
                    <p>{alert.summary}</p>
                    {alert.problem && alert.problem !== alert.summary && <p className="bad">{alert.problem}</p>}
                    <Silence {...alert} />
                  </>
                ),
              },
            ]}
          />
        </Panel>
      )}
    </>
  );
}

export function AlertsView(): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const query = useApi("alerts");
  const headline = query.error ? UNREACHABLE : query.data && headlineOf(query.data.alerts);
  const setOne = isAdmin && <Link href={view.link("/slos/", { _new: 1 })}>Set an SLO</Link>;
  return (
    <>
      <h1>Alerts</h1>
      {headline && <Verdict name="Summary" headline={headline} aside={query.data?.alerts.length === 0 && setOne} />}
      <Loaded query={query}>{({ alerts }) => <Standings alerts={alerts} />}</Loaded>
      <AlertHistory />
      <Channels />
    </>
  );
}
