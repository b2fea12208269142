import type { ReactNode } from "react";
import type { SeriesPoint } from "../../lib/api/routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatMs } from "../../lib/base/wording";
import type { Change } from "../../lib/changes/change";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { SelectionBar } from "../shell/selection";
import { Empty, Loaded, Panel } from "../ui/panel";
import { percentileEntry, PERCENTILES } from "./chart";
import { TimeChart, type Series } from "./time-chart";

const SERIES = PERCENTILES.map((name): Series<SeriesPoint> => ({
  ...percentileEntry(name),
  value: ({ latencyMs }) => latencyMs[name],
  isThin: ({ latencyMs }) => name === "p99" && latencyMs.count < TURNS_FOR_P99,
}));

interface LatencyPanelProps {
  /** Without one, no line is drawn. */
  budgetMs?: number | null;
  /** Whose budget it is, where services' budgets differ. */
  budgetOf?: string;
  asksWhy?: boolean;
  /** The range's, if the page has them already. */
  changes?: Change[];
}

export function LatencyPanel({ budgetMs, budgetOf, asksWhy, changes }: LatencyPanelProps): ReactNode {
  const { filter } = useView();
  const series = useApi("series", filter);
  const found = useApi("changes", filter, { refresh: "calm", enabled: !changes });
  return (
    <Panel
      title="Latency over time"
      hint={`From the end of speech to the first audio. Drag across a spike to ask why. A hollow P99 point rests on fewer than ${TURNS_FOR_P99} turns.`}
    >
      <Loaded query={series}>
        {(data) =>
          data.points.some(({ latencyMs }) => latencyMs.count > 0) ? (
            <TimeChart
              title="P50, P95 and P99 of latency over time"
              {...data}
              series={SERIES}
              format={formatMs}
              changes={changes ?? (found.isPlaceholderData ? undefined : found.data?.changes)}
              target={
                budgetMs
                  ? { value: budgetMs, label: `Budget ${formatMs(budgetMs)}${budgetOf ? ` (${budgetOf})` : ""}` }
                  : undefined
              }
              note={({ latencyMs }) => countOf(latencyMs.count, "turn")}
            />
          ) : (
            <Empty>No turn here has a measured latency.</Empty>
          )
        }
      </Loaded>
      <SelectionBar asksWhy={asksWhy} />
    </Panel>
  );
}
