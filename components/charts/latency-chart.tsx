import type { ReactNode } from "react";
import type { SeriesPoint } from "../../lib/api/routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatMs } from "../../lib/base/wording";
import type { Change } from "../../lib/changes/change";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded } from "../ui/panel";
import { percentileEntry, PERCENTILES } from "./chart";
import { TimeChart, type Series } from "./time-chart";

export const ABOUT_LATENCY = `From the end of the user's speech to the agent's first audio. Drag across a spike, or click a marked change, to see its cause. A hollow P99 point rests on fewer than ${TURNS_FOR_P99} turns, so it is the slowest of them. A faint line crosses times with no turns.`;

const SERIES = PERCENTILES.map((name): Series<SeriesPoint> => ({
  ...percentileEntry(name),
  value: ({ latencyMs }) => latencyMs[name],
  thin: name === "p99" ? { under: TURNS_FOR_P99, cases: ({ latencyMs }) => latencyMs.count } : undefined,
}));

export const budgetTarget = (
  ms: number | null | undefined,
  service?: string,
): { value: number; label: string } | null =>
  ms ? { value: ms, label: `Budget ${formatMs(ms)}${service ? ` (${service})` : ""}` } : null;

interface LatencyChartProps {
  /** Without one, no line is drawn. */
  budgetMs: number | null;
  /** Whose budget it is, where services' budgets differ. */
  budgetOf?: string;
  /** The range's, if the page has them already. */
  changes?: Change[];
  isKeyed?: boolean;
  height?: number;
}

export function LatencyChart({ budgetMs, budgetOf, changes, ...look }: LatencyChartProps): ReactNode {
  const { filter } = useView();
  const found = useApi("changes", filter, { refresh: "calm", enabled: !changes });
  return (
    <Loaded query={useApi("series", filter)}>
      {(data) =>
        data.points.some(({ latencyMs }) => latencyMs.count > 0) ? (
          <TimeChart
            title="P50, P95 and P99 of latency over time"
            {...data}
            {...look}
            series={SERIES}
            format={formatMs}
            changes={changes ?? (found.isPlaceholderData ? undefined : found.data?.changes)}
            target={budgetTarget(budgetMs, budgetOf)}
            note={({ latencyMs }) => countOf(latencyMs.count, "turn")}
          />
        ) : (
          <Empty>No turn here has a measured latency.</Empty>
        )
      }
    </Loaded>
  );
}
