import type { ReactNode } from "react";
import {
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceArea,
  ReferenceLine,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
  type DotItemDotProps,
} from "recharts";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatMs } from "../../lib/base/wording";
import type { Capacity } from "../../lib/queueing/capacity";
import { formatLoad, loadLabel } from "../../lib/queueing/capacity-wording";
import { AXIS, ChartTooltip, dotAt, GRID, Legend, TARGET_LINE, targetEntry, TOOLTIP } from "../charts/chart";

type Level = Capacity["levels"][number];

const LINES = [
  { label: "P99 wait", colour: "var(--p99)", of: "waitMs", rank: "p99" },
  { label: "P50 wait", colour: "var(--p50)", of: "waitMs", rank: "p50" },
  { label: "P99 queue time", colour: "var(--p95)", of: "queueMs", rank: "p99" },
] as const;

export function LoadChart({ levels, budgetMs, breakingPoint, low, high, isPerReplica }: Capacity): ReactNode {
  const lines = LINES.filter(({ of }) => levels.some((level) => level[of].count > 0));
  const dotOf = ({ colour, of, rank }: (typeof LINES)[number]) =>
    function Dot(dot: DotItemDotProps): ReactNode {
      const count = levels[dot.index]?.[of].count ?? 0;
      return count > 0 && dotAt(dot, colour, rank === "p99" && count < TURNS_FOR_P99);
    };
  const tooltipAt = (load: unknown): ReactNode => {
    const level = levels.find((one) => one.load === load);
    return (
      level && (
        <ChartTooltip
          title={`${loadLabel(level.load, isPerReplica)} · ${countOf(level.waitMs.count, "turn")}`}
          rows={lines.map(({ label, colour, of, rank }) => ({ label, colour, value: formatMs(level[of][rank]) }))}
        />
      )
    );
  };
  const unit = isPerReplica ? "Concurrent calls per ready replica" : "Concurrent calls";
  const budget = budgetMs === null ? [] : [targetEntry(`Budget ${formatMs(budgetMs)}`)];
  return (
    <div className="stack tight">
      <Legend entries={[...lines, ...budget]} />
      <ResponsiveContainer height={270}>
        <ComposedChart
          data={levels}
          title={`Wait and queue time against ${unit.toLowerCase()}`}
          margin={{ top: 18, right: 12, bottom: 0, left: 0 }}
        >
          <CartesianGrid {...GRID} />
          <XAxis
            dataKey="load"
            type="number"
            domain={[0, "auto"]}
            niceTicks="snap125"
            tickFormatter={formatLoad}
            height={44}
            label={{ value: unit, position: "insideBottom", ...AXIS.tick }}
            {...AXIS}
          />
          <YAxis
            tickFormatter={(ms: number) => formatMs(ms).replace(" ", "\u00a0")}
            width={68}
            niceTicks="snap125"
            {...AXIS}
          />
          <Tooltip {...TOOLTIP} content={({ label }) => tooltipAt(label)} />
          {high !== null && <ReferenceArea x1={low ?? 0} x2={high} fill="var(--bad)" fillOpacity={0.08} />}
          {budgetMs !== null && <ReferenceLine y={budgetMs} {...TARGET_LINE} />}
          {breakingPoint !== null && (
            <ReferenceLine
              x={breakingPoint}
              stroke="var(--bad)"
              label={{
                value: `Breaks at ${formatLoad(breakingPoint)}`,
                position: "top",
                fill: "var(--bad)",
                fontSize: 12,
              }}
            />
          )}
          {lines.map((line) => (
            <Line
              key={line.label}
              name={line.label}
              dataKey={(level: Level) => level[line.of][line.rank]}
              stroke={line.colour}
              strokeWidth={2}
              dot={dotOf(line)}
              isAnimationActive={false}
            />
          ))}
        </ComposedChart>
      </ResponsiveContainer>
    </div>
  );
}
