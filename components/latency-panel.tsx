import type { ReactNode } from "react";
import {
  CartesianGrid,
  Line,
  LineChart,
  ReferenceLine,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
  type DotItemDotProps,
} from "recharts";
import type { ReplyOf, SeriesPoint } from "../lib/api/routes";
import { TURNS_FOR_P99 } from "../lib/figures/percentile";
import { countOf, formatMs } from "../lib/wording";
import { Empty, Loaded, Panel } from "./panel";
import { formatMoment, tickFormatter } from "./time";
import { useApi } from "./use-api";
import { useView } from "./use-view";

const PERCENTILES = ["p99", "p95", "p50"] as const;
const TICK = { fill: "var(--muted)", fontSize: 12 };

export function LatencyPanel({ budgetMs }: { budgetMs: number }): ReactNode {
  const series = useApi("series", useView().filter);
  const legend = (
    <div className="row muted">
      {PERCENTILES.map((name) => (
        <LegendEntry key={name} line={`solid var(--${name})`} label={name.toUpperCase()} />
      ))}
      <LegendEntry line="dashed var(--bad)" label={`Budget ${formatMs(budgetMs)}`} />
    </div>
  );
  return (
    <Panel
      title="Latency over time"
      hint={`From the end of speech to the first audio. A hollow P99 point rests on fewer than ${TURNS_FOR_P99} turns.`}
      aside={legend}
    >
      <Loaded query={series}>
        {(data) =>
          data.points.some(({ latencyMs }) => latencyMs.count > 0) ? (
            <Chart {...data} budgetMs={budgetMs} />
          ) : (
            <Empty>No turn here has a measured latency.</Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

const LegendEntry = ({ line, label }: { line: string; label: string }): ReactNode => (
  <span>
    <span style={{ display: "inline-block", width: 16, margin: "0 6px 4px 0", borderTop: `2px ${line}` }} />
    {label}
  </span>
);

function Chart({ points, bucketMs, budgetMs }: ReplyOf<"series"> & { budgetMs: number }): ReactNode {
  // A point with no neighbour draws no line, so it needs a dot to be seen at all.
  const isAlone = (position: number): boolean =>
    !points[position - 1]?.latencyMs.count && !points[position + 1]?.latencyMs.count;
  const dotOf = (name: (typeof PERCENTILES)[number]) =>
    function Dot({ cx, cy, index }: DotItemDotProps): ReactNode {
      const count = points[index]?.latencyMs.count ?? 0;
      const isThin = name === "p99" && count < TURNS_FOR_P99;
      if (count === 0 || !(isThin || isAlone(index))) return null;
      return (
        <circle
          key={index}
          cx={cx}
          cy={cy}
          r={2.5}
          stroke={`var(--${name})`}
          strokeWidth={1.5}
          fill={isThin ? "var(--surface)" : `var(--${name})`}
        />
      );
    };
  return (
    <ResponsiveContainer height={240}>
      <LineChart
        data={points}
        margin={{ top: 8, right: 8, bottom: 0, left: 0 }}
        title="P50, P95 and P99 of latency over time"
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="at"
          tickFormatter={tickFormatter(bucketMs)}
          tick={TICK}
          minTickGap={48}
          axisLine={false}
          tickLine={false}
        />
        <YAxis
          tickFormatter={(ms: number) => formatMs(ms).replace(" ", "\u00a0")}
          tick={TICK}
          width={72}
          niceTicks="snap125"
          axisLine={false}
          tickLine={false}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--line)" }}
          content={({ label }) => <PointSummary point={points.find(({ at }) => at === label)} />}
        />
        <ReferenceLine y={budgetMs} ifOverflow="extendDomain" stroke="var(--bad)" strokeDasharray="5 4" />
        {PERCENTILES.toReversed().map((name) => (
          <Line
            key={name}
            dataKey={`latencyMs.${name}`}
            stroke={`var(--${name})`}
            strokeWidth={1.75}
            dot={dotOf(name)}
            isAnimationActive={false}
          />
        ))}
      </LineChart>
    </ResponsiveContainer>
  );
}

function PointSummary({ point }: { point: SeriesPoint | undefined }): ReactNode {
  if (!point) return null;
  return (
    <div
      style={{ padding: "8px 12px", border: "1px solid var(--line)", borderRadius: 8, background: "var(--surface)" }}
    >
      <p className="muted">
        {formatMoment(point.at)} · {countOf(point.latencyMs.count, "turn")}
      </p>
      {PERCENTILES.map((name) => (
        <p key={name} className="row spread">
          {name.toUpperCase()} <strong>{formatMs(point.latencyMs[name])}</strong>
        </p>
      ))}
    </div>
  );
}
