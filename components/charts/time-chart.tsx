import type { ReactNode } from "react";
import { Bar, ComposedChart, Line, XAxis, YAxis, type DotItemDotProps } from "recharts";
import { isPresent, sum } from "../../lib/base/collections";
import { NOT_REPORTED } from "../../lib/base/wording";
import type { Change } from "../../lib/changes/change";
import type { Parameters } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { formatStretch } from "../ui/time";
import { ChartTooltip, dotAt, Legend, targetEntry, type LegendEntry } from "./chart";
import styles from "./chart.module.css";
import { axisFor } from "./scale";
import { selectionIn } from "./selection";
import { TimePlot } from "./time-plot";
import type { Box } from "./use-brush";

export interface Series<Point> extends LegendEntry {
  /** Null where there is no figure. */
  value: (point: Point) => number | null;
  /** Draws the point hollow if it rests on fewer cases than this. */
  thin?: { under: number; cases: (point: Point) => number };
}

interface TimeChartProps<Point> {
  /** For those who cannot see it. */
  title: string;
  /** One for each bucket, the empty ones too. */
  points: Point[];
  bucketMs: number;
  series: Series<Point>[];
  format: (value: number) => string;
  /** Bars, one on another. Only for figures that add up. */
  isStacked?: boolean;
  /** The series are named elsewhere. */
  isKeyed?: boolean;
  target?: { value: number; label: string } | null;
  /** The axis reaches this high at least. */
  top?: number;
  /** Follows the time in the tooltip, as "120 turns" does. */
  note?: (point: Point) => string;
  /** In rem. */
  height?: number;
  releasesOf?: Parameters;
  changes?: Change[];
}

const NO_MARGIN = { top: 0, right: 0, bottom: 0, left: 0 };

/** Figures over time. A drag, a tap or the keys select a stretch: see `SelectionBar`. */
export function TimeChart<Point extends { at: string }>(props: TimeChartProps<Point>): ReactNode {
  const { title, points, bucketMs, series, format, isStacked, target, note, height = 13, releasesOf, changes } = props;
  const view = useView();
  const fromMs = Date.parse(points[0]?.at ?? "");
  const valuesAt = (point: Point): number[] => series.map(({ value }) => value(point)).filter(isPresent);
  const values = points.flatMap((point) => (isStacked ? [sum(valuesAt(point))] : valuesAt(point)));
  const { low, high, ticks } = axisFor(
    [...values, target?.value ?? 0, props.top ?? 0],
    height < 8 ? 3 : 5,
    // Counts have no fractions.
    values.every(Number.isInteger) && props.top === undefined && !target ? 1 : 0,
  );
  const heightOf = (value: number): number => (value - low) / (high - low);

  const { fromMs: startMs = null, toMs: endMs = null } = selectionIn(view) ?? {};
  const left = Math.max(Math.floor(((startMs ?? -Infinity) - fromMs) / bucketMs), 0);
  const right = Math.min(Math.ceil(((endMs ?? Infinity) - fromMs) / bucketMs), points.length) - 1;
  const timesOf = (box: Box): { fromMs: number; toMs: number } => ({
    fromMs: fromMs + box.left * bucketMs,
    toMs: fromMs + (box.right + 1) * bucketMs,
  });

  const isThin = ({ value, thin }: Series<Point>, point: Point): boolean =>
    thin !== undefined && value(point) !== null && thin.cases(point) < thin.under;
  const thinnest = series.find((one) => points.some((point) => isThin(one, point)));
  const dotOf = (one: Series<Point>) =>
    function Dot(dot: DotItemDotProps): ReactNode {
      const [before, point, after] = [-1, 0, 1].map((step) => points[dot.index + step]);
      const isKnown = (some: Point | undefined): some is Point => some !== undefined && one.value(some) !== null;
      // A point with no neighbour has no line of its own.
      if (!isKnown(point) || !(isThin(one, point) || (!isKnown(before) && !isKnown(after)))) return null;
      return dotAt(dot, one.colour, isThin(one, point));
    };
  const describe = (box: Box, releases: string[]): ReactNode => {
    const [point, times] = [box.left === box.right ? points[box.left] : undefined, timesOf(box)];
    const rows = series.flatMap(({ label, colour, value }) => {
      const figure = point && valuesAt(point).length > 0 ? value(point) : undefined;
      return figure === undefined ? [] : [{ label, colour, value: figure === null ? NOT_REPORTED : format(figure) }];
    });
    return (
      <ChartTooltip
        title={[formatStretch(times.fromMs, times.toMs, view.timeZone), point && note?.(point)]
          .filter(Boolean)
          .join(" · ")}
        rows={[...rows.toReversed(), ...releases.map((version) => ({ label: `Release ${version}`, value: "" }))]}
      />
    );
  };

  return (
    <div className={styles.chart}>
      <Legend
        entries={[
          ...(props.isKeyed ? [] : series),
          ...(target ? [targetEntry(target.label)] : []),
          ...(thinnest
            ? [{ label: `Sample under ${thinnest.thin?.under}`, colour: "var(--muted)", look: "hollow" as const }]
            : []),
        ]}
      />
      <TimePlot
        {...{ title, points, bucketMs, height, releasesOf, changes, describe }}
        rows={1}
        levels={ticks.map((tick) => ({ height: heightOf(tick), label: format(tick) }))}
        targetHeight={target ? heightOf(target.value) : undefined}
        selected={(startMs ?? endMs) !== null && left <= right ? { left, right, bottom: 0, top: 0 } : null}
        selectionOf={timesOf}
      >
        <ComposedChart
          responsive
          width="100%"
          height="100%"
          data={points}
          margin={NO_MARGIN}
          barCategoryGap="6%"
          accessibilityLayer={false}
        >
          <XAxis hide dataKey="at" scale="band" />
          <YAxis hide domain={[low, high]} ticks={ticks} />
          {series.map(({ label, value, colour }) =>
            isStacked ? (
              <Bar key={label} dataKey={value} stackId="all" fill={colour} isAnimationActive={false} />
            ) : (
              // A faint line carries on through closed hours, so that the eye can follow it.
              points.some((point) => value(point) === null) && (
                <Line
                  key={label}
                  dataKey={value}
                  stroke={colour}
                  strokeOpacity={0.3}
                  connectNulls
                  dot={false}
                  isAnimationActive={false}
                />
              )
            ),
          )}
          {!isStacked &&
            series.map((one) => (
              <Line
                key={one.label}
                className={styles.line}
                dataKey={one.value}
                stroke={one.colour}
                dot={dotOf(one)}
                isAnimationActive={false}
              />
            ))}
        </ComposedChart>
      </TimePlot>
    </div>
  );
}
