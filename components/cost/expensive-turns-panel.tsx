import type { ReactNode } from "react";
import { formatCount } from "../../lib/base/wording";
import { atLeast, formatMoney } from "../../lib/cost/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { turnTimeColumn } from "../lists/columns";
import { Empty, Loaded, Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { SplitBar } from "./money";

export function ExpensiveTurnsPanel(): ReactNode {
  const view = useView();
  return (
    <Panel title="Most expensive turns">
      <Loaded query={useApi("costTurns", view.filter, { refresh: "calm" })}>
        {({ turns, currency }) =>
          turns.length === 0 ? (
            <Empty>No turn here has a known cost above 0.</Empty>
          ) : (
            <Table<(typeof turns)[number]>
              label="The turns that cost the most"
              rows={turns}
              columns={[
                turnTimeColumn(view),
                {
                  title: "Cost",
                  kind: "number",
                  cell: ({ cost, isLowerBound }) => atLeast(formatMoney(cost, currency), isLowerBound),
                },
                { title: "Requests", kind: "number", cell: ({ requests }) => formatCount(requests) },
                {
                  title: "By stage",
                  kind: "picture",
                  cell: ({ stages }) => <SplitBar amounts={stages} scale={turns[0]?.cost ?? 0} currency={currency} />,
                },
              ]}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
