"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Alert, AlertKind } from "../../lib/alerts/incident";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Loaded, Panel } from "../ui/panel";
import { Verdict } from "../ui/verdict";
import styles from "./alerts.module.css";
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
          title="Being watched"
          hint="Pending is a breach that is too brief, or on too few turns, to fire. No data is not health: nothing is known."
        >
          <ul className={styles.rows}>
            {others.map((alert) => (
              <li key={`${alert.kind} ${alert.slo}`}>
                <AlertBadge alert={alert} />
                <div>
                  <strong>
                    <AlertName slo={alert.slo} kind={alert.kind} />
                  </strong>
                  <p className="muted">{KIND_LABELS[alert.kind]}</p>
                </div>
                <div>
                  <p>{alert.summary}</p>
                  {alert.problem && alert.problem !== alert.summary && <p className="bad">{alert.problem}</p>}
                  <Silence {...alert} />
                </div>
              </li>
            ))}
          </ul>
        </Panel>
      )}
    </>
  );
}

export function AlertsView(): ReactNode {
  const view = useView();
  const query = useApi("alerts");
  const headline = query.error ? UNREACHABLE : query.data && headlineOf(query.data.alerts);
  const setOne = <Link href={view.link("/slos/", { _new: 1 })}>Set an SLO</Link>;
  return (
    <>
      <h1>Alerts</h1>
      {headline && <Verdict name="Summary" headline={headline} aside={query.data?.alerts.length === 0 && setOne} />}
      <Loaded query={query}>{({ alerts }) => <Standings alerts={alerts} />}</Loaded>
      <Channels />
      <AlertHistory />
    </>
  );
}
