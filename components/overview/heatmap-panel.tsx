import type { ReactNode } from "react";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { SelectionBar } from "../shell/selection";
import { Empty, Loaded, Panel } from "../ui/panel";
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
