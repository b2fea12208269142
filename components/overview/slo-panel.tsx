import type { ReactNode } from "react";
import { countOf } from "../../lib/base/wording";
import { formatBudgetLeft } from "../../lib/slo/wording";
import { useIsAdmin } from "../access/session";
import { headlineOf, UNREACHABLE } from "../alerts/headline";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { SloStatus, useSloRows, type SloRow } from "../slo/slo-rows";
import { Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { Empty, Loaded, Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { Badge } from "../ui/verdict";

const MOST_SHOWN = 4;

/** What is firing comes first, then what has the least error budget, and goals last. */
const urgencyOf = ({ slo, alert, report }: SloRow): number =>
  (alert?.state === "firing" ? -10 : slo.goal ? 10 : 0) + Math.max(report.data?.standing.budgetLeft ?? 2, -5);

export function SloPanel(): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const [query, alerts] = [useApi("slos", {}, { refresh: "calm" }), useApi("alerts")];
  const channels = useApi("channels", {}, { refresh: "calm" }).data?.channels ?? [];
  const failing = channels.filter(({ health }) => health === "failing").length;
  const rows = useSloRows(query.data?.slos ?? []).toSorted((a, b) => urgencyOf(a) - urgencyOf(b));
  const headline = alerts.error ? UNREACHABLE : alerts.data && headlineOf(alerts.data.alerts);
  const aside = headline && (
    <Link href={view.link("/alerts/")} title={headline.sentence} className="row tight">
      {failing > 0 && <Badge tone="bad">{`${countOf(failing, "channel")} failing`}</Badge>}
      <Badge tone={headline.tone}>{`Alerts: ${headline.label.replace("No alerts", "none set").toLowerCase()}`}</Badge>
    </Link>
  );
  return (
    <Panel title="SLOs" about="Each over its own window, whatever the range and filters." aside={aside}>
      <Loaded query={query}>
        {() =>
          rows.length === 0 ? (
            <Empty>
              <p>No SLO is set. With one, Turnscope pages you when latency is at risk, and says why.</p>
              {isAdmin && (
                <Link className="button" href={view.link("/slos/", { _new: 1 })}>
                  Set an SLO
                </Link>
              )}
            </Empty>
          ) : (
            <>
              <Table
                label="SLOs at a glance"
                rows={rows.slice(0, MOST_SHOWN)}
                columns={[
                  {
                    title: "SLO",
                    kind: "name",
                    cell: ({ slo }) => <Link href={view.link("/slo/", { id: slo.name })}>{slo.name}</Link>,
                  },
                  { title: "Status", cell: (row) => <SloStatus {...row} /> },
                  {
                    title: "Error budget",
                    kind: "number",
                    cell({ report }) {
                      const left = report.error ? null : (report.data?.standing.budgetLeft ?? null);
                      return (
                        left !== null && (
                          <>
                            {formatBudgetLeft(left)}
                            <Meter bars={[[left, "var(--good)"]]} />
                          </>
                        )
                      );
                    },
                  },
                ]}
              />
              {rows.length > MOST_SHOWN && (
                <Link href={view.link("/slos/")} className="small">
                  And {rows.length - MOST_SHOWN} more
                </Link>
              )}
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
