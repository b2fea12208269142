import { useState, type ReactNode } from "react";
import type { Incident } from "../../lib/alerts/incident";
import { formatSpan } from "../../lib/overview/now";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, Panel } from "../ui/panel";
import { formatMoment } from "../ui/time";
import styles from "./alerts.module.css";
import { AlertName, IncidentLinks, SeverityBadge } from "./parts";

const [FIRST_SHOWN, MOST_SHOWN] = [10, 1000];

const ENDINGS = {
  recovered: "Recovered",
  edited: "Closed by an edit",
  removed: "Closed by its removal",
  closed: "Closed for lack of data",
  simulated: "Closed when real calls came",
};

function Past({ incident, isNamed }: { incident: Incident; isNamed: boolean }): ReactNode {
  const { timeZone } = useView();
  const { severity, openedAt, escalatedAt, resolvedAt, resolution, summary, cause } = incident;
  return (
    <li>
      <SeverityBadge severity={severity} />
      <div>
        <p>{formatMoment(openedAt, timeZone)}</p>
        <p className={resolvedAt ? "muted" : "bad"}>
          {resolvedAt
            ? `${ENDINGS[resolution ?? "recovered"]} after ${formatSpan(Date.parse(resolvedAt) - Date.parse(openedAt))}`
            : "Still open"}
        </p>
        {escalatedAt && <p className="muted">Paged {formatMoment(escalatedAt, timeZone)}</p>}
      </div>
      <div>
        <p>
          {isNamed && (
            <strong>
              <AlertName {...incident} />{" "}
            </strong>
          )}
          {summary}
        </p>
        {cause && cause.text !== summary && <p className="muted">{cause.text}</p>}
        <IncidentLinks incident={incident} />
      </div>
    </li>
  );
}

/** Of one SLO, or of everything. */
export function AlertHistory({ slo }: { slo?: string }): ReactNode {
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const query = useApi("incidents", { slo, limit }, { refresh: limit > FIRST_SHOWN ? "calm" : "live" });
  return (
    <Panel title="Alert history" hint="Each incident as it was when it opened or escalated, newest first.">
      <Loaded query={query}>
        {({ incidents }) =>
          incidents.length === 0 ? (
            <Empty>No incident has been recorded.</Empty>
          ) : (
            <>
              <ul className={styles.rows}>
                {incidents.map((incident) => (
                  <Past key={incident.id} incident={incident} isNamed={slo === undefined} />
                ))}
              </ul>
              {incidents.length === limit && limit < MOST_SHOWN && (
                <div>
                  <button onClick={() => setLimit(limit * 10)}>Show older incidents</button>
                </div>
              )}
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
