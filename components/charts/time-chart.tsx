import { useState, type ReactNode } from "react";
import {
  Bar,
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
  type MouseHandlerDataParam,
} from "recharts";
import { groupBy } from "../../lib/base/collections";
import { NOT_REPORTED } from "../../lib/base/wording";
import type { Change } from "../../lib/changes/change";
import { ChangeStrip } from "../changes/change-strip";
import type { Parameters } from "../hooks/use-api";
import { useReleases } from "../hooks/use-releases";
import { useView } from "../hooks/use-view";
import { selecting, selectionIn } from "../shell/selection";
import { formatMoment, tickFormatter } from "../ui/time";
import { AXIS, ChartTooltip, dotAt, GRID, Legend, TARGET_LINE, targetEntry, unbroken } from "./chart";
import styles from "./chart.module.css";

export interface Series<Point> {
  label: string;
  colour: string;
  /** Null breaks the line. */
  value: (point: Point) => number | null;
  /** Draws the point hollow, since it rests on few turns. */
  isThin?: (point: Point) => boolean;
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
  target?: { value: number; label: string };
  domain?: [number | "auto", number | "auto"];
  /** Follows the time in the tooltip, as "120 turns" does. */
  note?: (point: Point) => string;
  height?: number;
  /** Whose releases are marked, where the points are not of the view's own filter and range. */
  releasesOf?: Parameters;
  /** Marked below the time axis. */
  changes?: Change[];
}

const Y_AXIS_WIDTH = 68;
const LABEL_WIDTH_PER_CHARACTER = 7;

/** Where labels would run into each other, the later release keeps its own. The tooltip names them all. */
function releaseMarks(
  byBucket: Map<number, { version: string }[]>,
  bucketWidth: number,
): { bucket: number; label: string }[] {
  let labelledBucket = Infinity;
  return [...byBucket]
    .filter(([bucket]) => bucket >= 0)
    .sort(([a], [b]) => b - a)
    .map(([bucket, releases]) => {
      const label = releases.at(-1)?.version.slice(0, 12) ?? "";
      if ((labelledBucket - bucket) * bucketWidth < label.length * LABEL_WIDTH_PER_CHARACTER)
        return { bucket, label: "" };
      labelledBucket = bucket;
      return { bucket, label };
    });
}

/** Figures over time, with the releases marked. A drag or a click selects a stretch: see `SelectionBar`. */
export function TimeChart<Point extends { at: string }>(props: TimeChartProps<Point>): ReactNode {
  const { title, points, bucketMs, series, format, isStacked, target, domain, note, height = 240 } = props;
  const view = useView();
  const [drag, setDrag] = useState<[first: number, last: number] | null>(null);
  const [width, setWidth] = useState(Infinity);
  const releases = useReleases(props.releasesOf ?? view.filter);
  const starts = points.map(({ at }) => Date.parse(at));
  const bucketOf = (ms: number): number => starts.findLastIndex((start) => start <= ms);
  const releasesIn = groupBy(releases, ({ at }) => bucketOf(Date.parse(at)));
  const marks = releaseMarks(releasesIn, (width - Y_AXIS_WIDTH) / points.length);

  const { fromMs = null, toMs = null } = selectionIn(view) ?? {};
  const shaded = drag ?? (fromMs !== null && toMs !== null ? [Math.max(bucketOf(fromMs), 0), bucketOf(toMs - 1)] : []);
  const [shadedFrom, shadedTo] = shaded.toSorted((a, b) => a - b).map((index) => points[index]?.at);
  const follow = ({ activeTooltipIndex }: MouseHandlerDataParam, isStart: boolean): void => {
    const index = Number(activeTooltipIndex ?? NaN);
    if (!Number.isNaN(index) && (isStart || drag)) setDrag([isStart ? index : (drag?.[0] ?? index), index]);
  };
  const finish = (): void => {
    const [first, last] = drag?.toSorted((a, b) => a - b).map((index) => starts[index]) ?? [];
    if (first !== undefined && last !== undefined) view.choose(selecting({ fromMs: first, toMs: last + bucketMs }));
    setDrag(null);
  };

  const dotOf = ({ colour, value, isThin }: Series<Point>) =>
    function Dot(dot: DotItemDotProps): ReactNode {
      const [before, point, after] = [-1, 0, 1].map((step) => points[dot.index + step]);
      const isKnown = (some: Point | undefined): some is Point => some !== undefined && value(some) !== null;
      // A point with no neighbour draws no line, so it needs a dot to be seen at all.
      if (!isKnown(point) || !(isThin?.(point) || (!isKnown(before) && !isKnown(after)))) return null;
      return dotAt(dot, colour, isThin?.(point));
    };
  const tooltipAt = (at: unknown): ReactNode => {
    const point = points.find((candidate) => candidate.at === at);
    if (!point) return null;
    const released = releasesIn.get(points.indexOf(point)) ?? [];
    const rows = series.map(({ label, colour, value }) => {
      const figure = value(point);
      return { label, colour, value: figure === null ? NOT_REPORTED : format(figure) };
    });
    return (
      <ChartTooltip
        title={[formatMoment(point.at, view.timeZone), ...(note ? [note(point)] : [])].join(" · ")}
        rows={[...rows, ...released.map(({ version }) => ({ label: `Release ${version}`, value: "" }))]}
      />
    );
  };

  return (
    <div className="stack" style={{ gap: 4 }}>
      <Legend entries={[...series, ...(target ? [targetEntry(target.label)] : [])]} />
      <ResponsiveContainer height={height} className={styles.chart} onResize={setWidth}>
        <ComposedChart
          data={points}
          title={title}
          syncId="time"
          syncMethod="value"
          barCategoryGap={1}
          margin={{ top: 18, right: 8, bottom: 0, left: 0 }}
          onMouseDown={(state) => follow(state, true)}
          onMouseMove={(state) => follow(state, false)}
          onMouseUp={finish}
          onMouseLeave={finish}
        >
          <CartesianGrid {...GRID} />
          <XAxis
            dataKey="at"
            scale="band"
            tickFormatter={tickFormatter(bucketMs, view.timeZone)}
            minTickGap={48}
            {...AXIS}
          />
          <YAxis
            tickFormatter={(value: number) => unbroken(format(value))}
            width={Y_AXIS_WIDTH}
            domain={domain}
            niceTicks="snap125"
            {...AXIS}
          />
          <Tooltip
            isAnimationActive={false}
            cursor={{ stroke: "var(--line)" }}
            content={({ label }) => tooltipAt(label)}
          />
          {shadedFrom && shadedTo && (
            <ReferenceArea x1={shadedFrom} x2={shadedTo} fill="var(--accent)" fillOpacity={0.14} />
          )}
          {target && <ReferenceLine y={target.value} {...TARGET_LINE} />}
          {marks.map(({ bucket, label }) => (
            <ReferenceLine
              key={bucket}
              x={points[bucket]?.at}
              stroke="var(--muted)"
              strokeDasharray="2 3"
              label={{ value: label, position: "top", fill: "var(--muted)", fontSize: 11 }}
            />
          ))}
          {series.map((one) =>
            isStacked ? (
              <Bar
                key={one.label}
                dataKey={one.value}
                name={one.label}
                stackId="all"
                fill={one.colour}
                isAnimationActive={false}
              />
            ) : (
              <Line
                key={one.label}
                dataKey={one.value}
                name={one.label}
                stroke={one.colour}
                strokeWidth={1.75}
                dot={dotOf(one)}
                isAnimationActive={false}
              />
            ),
          )}
        </ComposedChart>
      </ResponsiveContainer>
      {props.changes && (
        <ChangeStrip changes={props.changes} fromMs={starts[0] ?? 0} toMs={(starts.at(-1) ?? 0) + bucketMs} />
      )}
    </div>
  );
}
