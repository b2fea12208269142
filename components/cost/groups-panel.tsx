import type { ReactNode } from "react";
import { greatest, recordOf } from "../../lib/base/collections";
import { dimensionLabel, formatCount, formatShare } from "../../lib/base/wording";
import { PROVIDER_STAGES } from "../../lib/turns/turn";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Loaded, Notes, NumberHeadings, Panel, Scrolling } from "../ui/panel";
import styles from "./cost.module.css";
import { COST_HEADINGS, CostCells, SplitBar, TurnsLink } from "./money";

export function GroupsPanel(): ReactNode {
  const view = useView();
  const chosen = view.get("_by") || "service";
  const query = useApi("costGroups", { ...view.filter, groupBy: chosen }, { refresh: "calm" });
  const dimensions = useApi("dimensions", view.filter, { refresh: "calm" }).data?.dimensions ?? [];
  const names = new Set([chosen, ...dimensions.map(({ name }) => name)].sort());
  return (
    <Panel
      title="Who spends it"
      hint="The cost of whole turns, for each value of a dimension."
      aside={
        <Select
          label="Group by"
          value={chosen}
          options={[...names].map((name) => [name, dimensionLabel(name)])}
          onChange={(_by) => view.choose({ _by })}
        />
      }
    >
      <Loaded query={query}>
        {({ groups, groupBy, hasMore, currency }) => (
          <>
            <Scrolling label="Cost by dimension">
              <table className={styles.figures}>
                <thead>
                  <tr>
                    <th>{dimensionLabel(groupBy)}</th>
                    <NumberHeadings titles={[...COST_HEADINGS, "Turns", "Fully priced"]} />
                    <th>A turn, by stage</th>
                  </tr>
                </thead>
                <tbody>
                  {groups.map(({ value, cost, stages, turns, pricedTurns }) => (
                    <tr key={value}>
                      <th scope="row">
                        <TurnsLink href={view.turnsLink({ [groupBy]: value })}>{value || "(none)"}</TurnsLink>
                      </th>
                      <CostCells cost={cost} currency={currency} />
                      <td className="number muted">{formatCount(turns)}</td>
                      <td className="number muted">{formatShare(pricedTurns / turns)}</td>
                      <td className={styles.barCell}>
                        <SplitBar
                          amounts={recordOf(PROVIDER_STAGES, (stage) => stages[stage]?.perTurn ?? null)}
                          scale={greatest(groups.map((group) => group.cost.perTurn)) ?? 0}
                          currency={currency}
                        />
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </Scrolling>
            <Notes notes={hasMore ? [`These are the ${groups.length} values that cost the most.`] : []} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
