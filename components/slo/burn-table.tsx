import type { ReactNode } from "react";
import { burnRateOf } from "../../lib/alerts/burn-windows";
import type { SloReport } from "../../lib/api/slo-routes";
import { formatCount } from "../../lib/base/wording";
import { formatBurnRate, formatLength } from "../../lib/slo/wording";
import { SeverityBadge } from "../alerts/parts";
import { Panel } from "../ui/panel";
import { Table, type Column } from "../ui/table";

type Burn = SloReport["burns"][number];

export function BurnTable({ burns, objective }: { burns: Burn[]; objective: number }): ReactNode {
  const windowOf = (title: string, name: "long" | "short"): Column<Burn>[] => [
    { title, cell: (burn) => formatLength(burn[`${name}Ms`]) },
    {
      title: "Its burn rate",
      cell(burn) {
        const [{ bad, total }, rate] = [burn[name], burnRateOf(burn[name], objective)];
        if (rate === null) return <span className="muted">no turns</span>;
        return (
          <>
            <span className={rate > burn.burnRate ? "bad" : undefined}>{formatBurnRate(rate)}</span>{" "}
            <span className="small">
              {formatCount(bad)} of {formatCount(total)} bad
            </span>
          </>
        );
      },
    },
  ];
  return (
    <Panel
      title="When it alerts"
      about="When both windows of a row burn faster than its limit, with enough turns to tell. A page replaces the tickets."
    >
      <Table
        label="Burn rates"
        rows={burns}
        columns={[
          { title: "Severity", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
          { title: "Limit", cell: ({ burnRate }) => formatBurnRate(burnRate) },
          ...windowOf("Long window", "long"),
          ...windowOf("Short window", "short"),
        ]}
      />
    </Panel>
  );
}
