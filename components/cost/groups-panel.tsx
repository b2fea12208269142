import type { ReactNode } from "react";
import { greatest, recordOf } from "../../lib/base/collections";
import { dimensionLabel, formatCount, formatShare } from "../../lib/base/wording";
import { PROVIDER_STAGES } from "../../lib/turns/turn";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Figure } from "../ui/link";
import { Loaded, Notes, Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { costColumns, SplitBar } from "./money";

export function GroupsPanel(): ReactNode {
  const view = useView();
  const chosen = view.get("_by") || "service";
  const query = useApi("costGroups", { ...view.filter, groupBy: chosen }, { refresh: "calm" });
  const dimensions = useApi("dimensions", view.filter, { refresh: "calm" }).data?.dimensions ?? [];
  const names = new Set([chosen, ...dimensions.map(({ name }) => name)].sort());
  return (
    <Panel
      title="By dimension"
      about="The cost of whole turns, for each value of a dimension."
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
            <Table<(typeof groups)[number]>
              label="Cost by dimension"
              folds
              rows={groups}
              columns={[
                { title: dimensionLabel(groupBy), kind: "name", cell: ({ value }) => value || "(none)" },
                ...costColumns(currency),
                {
                  title: "Turns",
                  kind: "number",
                  cell: ({ value, turns }) => (
                    <Figure to={view.turns({ [groupBy]: value }, turns)}>{formatCount(turns)}</Figure>
                  ),
                },
                {
                  title: "Fully priced",
                  kind: "number",
                  cell: ({ turns, pricedTurns }) => formatShare(pricedTurns / turns),
                },
                {
                  title: "Per turn, by stage",
                  kind: "picture",
                  cell: ({ stages }) => (
                    <SplitBar
                      amounts={recordOf(PROVIDER_STAGES, (stage) => stages[stage]?.perTurn ?? null)}
                      scale={greatest(groups.map((group) => group.cost.perTurn)) ?? 0}
                      currency={currency}
                    />
                  ),
                },
              ]}
            />
            <Notes notes={hasMore ? [`These are the ${groups.length} values that cost the most.`] : []} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
