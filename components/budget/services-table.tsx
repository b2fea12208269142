import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import type { Standing } from "../../lib/api/overview-routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { serviceLabel } from "../../lib/overview/now";
import { PERCENTILES } from "../charts/chart";
import { useView, type Change } from "../hooks/use-view";
import { Figure, Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { NotReported } from "../ui/panel";
import { Across, Table, type Column } from "../ui/table";

const ORIGIN_LABELS = { edited: "edited", file: "from the file", default: "" };

interface Props {
  services: Standing[];
  isBrief?: boolean;
  /** What can be done with a service's budget. */
  action?: (standing: Standing) => ReactNode;
}

export function ServicesTable({ services, isBrief, action }: Props): ReactNode {
  const [view, pathname] = [useView(), usePathname()];
  const percentile = (name: (typeof PERCENTILES)[number]): Column<Standing> => ({
    title: name.toUpperCase(),
    kind: "number",
    about:
      name === "p99" && !isBrief
        ? `With fewer than ${TURNS_FOR_P99} measured turns, marked *, it is the slowest one.`
        : undefined,
    cell({ service, turns, latencyMs, heldToMs }) {
      if (turns === 0) return new Across(9, <span className="muted">No matching turns</span>);
      if (latencyMs[name] === null) return <NotReported />;
      return (
        <span className={view.hasBudget(service) && latencyMs[name] > heldToMs ? "bad" : undefined}>
          <Figure to={view.turnsFrom(latencyMs[name], { service })}>{formatMs(latencyMs[name])}</Figure>
          {name === "p99" && latencyMs.count < TURNS_FOR_P99 && <span title="The slowest of few turns">*</span>}
        </span>
      );
    },
  });
  const count = (
    title: string,
    turns: Change,
    of: (row: Standing) => number,
    isBad?: (row: Standing) => boolean,
  ): Column<Standing> => ({
    title,
    kind: "number",
    cell: (row) => (
      <span className={isBad?.(row) ? "bad" : "muted"}>
        <Figure to={view.turns({ ...turns, service: row.service }, of(row))}>{formatCount(of(row))}</Figure>
      </span>
    ),
  });
  const shareOver = ({ service, overBudget, latencyMs }: Standing): number | null =>
    view.hasBudget(service) && latencyMs.count > 0 ? overBudget / latencyMs.count : null;
  return (
    <Table
      label="Services against their budgets"
      rows={services}
      keyOf={({ service }) => service}
      folds={!isBrief}
      columns={[
        {
          title: "Service",
          kind: "name",
          cell: ({ service }) => <Link href={view.link(pathname, { service })}>{serviceLabel(service)}</Link>,
        },
        !isBrief && {
          title: "Budget",
          cell: (row) => (
            <>
              {view.hasBudget(row.service) ? formatMs(row.heldToMs) : "Not set"}{" "}
              <small className="muted">{view.budget ? "in this view" : ORIGIN_LABELS[row.origin]}</small>{" "}
              {action?.(row)}
            </>
          ),
        },
        ...(isBrief ? (["p99"] as const) : PERCENTILES).map(percentile),
        services.some((row) => shareOver(row) !== null) && {
          title: "Over budget",
          kind: "number",
          cell: (row) =>
            shareOver(row) !== null && (
              <>
                <Figure to={view.turns({ service: row.service, overBudget: "latency" }, row.overBudget)}>
                  {formatShare(shareOver(row))}
                </Figure>
                <Meter bars={[[shareOver(row), "var(--bad)"]]} />
              </>
            ),
        },
        ...(isBrief
          ? []
          : [
              count("Measured", { minLatencyMs: 0 }, (row) => row.latencyMs.count),
              count(
                "Unmeasured",
                { unmeasured: true },
                (row) => row.coverage.unmeasured,
                (row) => isIncomplete(row.coverage),
              ),
              count(
                "No audio",
                { noAudio: true },
                (row) => row.coverage.noAudio,
                (row) => row.coverage.noAudio > 0,
              ),
            ]),
      ]}
    />
  );
}
