import { useState, type ReactNode } from "react";
import type { Incident } from "../../lib/alerts/incident";
import { formatSpan } from "../../lib/overview/now";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, Panel } from "../ui/panel";
import { Detail, Table } from "../ui/table";
import { formatMoment } from "../ui/time";
import { AlertName, IncidentLinks, SeverityBadge } from "./parts";

const [FIRST_SHOWN, MOST_SHOWN] = [10, 1000];

const ENDINGS = {
  recovered: "Recovered",
  edited: "Closed by an edit",
  removed: "Closed by its removal",
  closed: "Closed for lack of data",
  simulated: "Closed when real calls came",
};

function IncidentTable({ incidents, isNamed }: { incidents: Incident[]; isNamed: boolean }): ReactNode {
  const { timeZone } = useView();
  return (
    <Table
      label="Incidents"
      rows={incidents}
      keyOf={({ id }) => id}
      folds
      columns={[
        {
          title: "Opened",
          cell: ({ openedAt, escalatedAt, resolvedAt, resolution }) => (
            <>
              {formatMoment(openedAt, timeZone)}
              <Detail>
                {resolvedAt ? (
                  `${ENDINGS[resolution ?? "recovered"]} after ${formatSpan(Date.parse(resolvedAt) - Date.parse(openedAt))}`
                ) : (
                  <span className="bad">Still open</span>
                )}
              </Detail>
              {escalatedAt && <Detail>Paged {formatMoment(escalatedAt, timeZone)}</Detail>}
            </>
          ),
        },
        { title: "Severity", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
        isNamed && { title: "Alert", kind: "name", cell: (incident) => <AlertName {...incident} /> },
        {
          title: "What happened",
          kind: "prose",
          cell: (incident) => (
            <>
              <p>{incident.cause?.text ?? incident.summary}</p>
              {incident.cause && incident.cause.text !== incident.summary && <Detail>{incident.summary}</Detail>}
              <IncidentLinks incident={incident} />
            </>
          ),
        },
      ]}
    />
  );
}

/** Of one SLO, or of everything. */
export function AlertHistory({ slo }: { slo?: string }): ReactNode {
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const query = useApi("incidents", { slo, limit }, { refresh: limit > FIRST_SHOWN ? "calm" : "live" });
  return (
    <Panel title="Alert history" about="Each incident as it was when it opened or escalated, newest first.">
      <Loaded query={query}>
        {({ incidents }) =>
          incidents.length === 0 ? (
            <Empty>No incident has been recorded.</Empty>
          ) : (
            <>
              <IncidentTable incidents={incidents} isNamed={slo === undefined} />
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
