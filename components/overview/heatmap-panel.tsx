import type { ReactNode } from "react";
import { Empty, Loaded, Panel } from "../panel";
import { SelectionBar } from "../selection";
import { useApi } from "../use-api";
import { useView } from "../use-view";
import { HeatmapChart } from "./heatmap-chart";

/** With no `budgetMs`, as for services whose budgets differ, no line is drawn. */
export function HeatmapPanel({ budgetMs, asksWhy }: { budgetMs?: number | null; asksWhy?: boolean }): ReactNode {
  const heatmap = useApi("heatmap", useView().filter, { refresh: "calm" });
  return (
    <Panel
      title="Latency heatmap"
      hint="Every measured turn, by when it happened and how long the caller waited. Drag a rectangle to select its turns."
    >
      <Loaded query={heatmap}>
        {(data) =>
          data.points.some(({ turns, unanswered }) => unanswered > 0 || turns.some(Boolean)) ? (
            <HeatmapChart heatmap={data} budgetMs={budgetMs ?? null} />
          ) : (
            <Empty>No turn here has a measured latency.</Empty>
          )
        }
      </Loaded>
      <SelectionBar asksWhy={asksWhy} />
    </Panel>
  );
}
