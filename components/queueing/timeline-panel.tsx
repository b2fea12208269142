import type { ReactNode } from "react";
import type { QueuePoint } from "../../lib/api/queueing-routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatMs } from "../../lib/base/wording";
import { formatDepth } from "../../lib/queueing/verdict-wording";
import { TimeChart, type Series } from "../charts/time-chart";
import { SelectionBar } from "../shell/selection";
import { NotReported, Panel } from "../ui/panel";
import type { Queueing } from "./queue-tiles";
import styles from "./queueing.module.css";

interface Strip {
  title: string;
  hint: string;
  series: Series<QueuePoint>[];
  format: (value: number) => string;
  isShare?: boolean;
  note?: (point: QueuePoint) => string;
}

const [STRONG, MIDDLE, FAINT, QUEUE] = ["var(--p99)", "var(--p95)", "var(--p50)", "var(--accent)"];
const percent = (share: number): string => `${Math.round(100 * share)}%`;

const STRIPS: Strip[] = [
  {
    title: "Wait and queue time",
    hint: "What the turns report. One with no audio counts by its wait.",
    format: formatMs,
    note: ({ waitMs }) => countOf(waitMs.count, "turn"),
    series: [
      {
        label: "P99 wait",
        colour: STRONG,
        value: (at) => at.waitMs.p99,
        isThin: (at) => at.waitMs.count < TURNS_FOR_P99,
      },
      {
        label: "P99 queue time",
        colour: QUEUE,
        value: (at) => at.queueMs.p99,
        isThin: (at) => at.queueMs.count < TURNS_FOR_P99,
      },
    ],
  },
  {
    title: "Load",
    hint: "The most calls and the fewest ready replicas at any moment.",
    format: formatDepth,
    series: [
      { label: "Calls at once", colour: STRONG, value: (at) => at.calls },
      { label: "Ready replicas", colour: "var(--good)", value: (at) => at.readyReplicas },
      { label: "Down", colour: "var(--bad)", value: (at) => at.downReplicas || null },
    ],
  },
  {
    title: "Queue depth",
    hint: "Requests, over all ready replicas.",
    format: formatDepth,
    series: [
      { label: "Most waiting", colour: QUEUE, value: (at) => at.mostWaiting },
      { label: "Mean waiting", colour: MIDDLE, value: (at) => at.waiting },
      { label: "Mean running", colour: FAINT, value: (at) => at.running },
    ],
  },
  {
    title: "In the engine",
    hint: "Means over all its requests, as it reports them.",
    format: formatMs,
    series: [
      { label: "To the first token", colour: STRONG, value: (at) => at.firstTokenMs },
      { label: "Queue time", colour: QUEUE, value: (at) => at.engineQueueMs },
    ],
  },
  {
    title: "Caches",
    hint: "KV cache use is the fullest replica's.",
    format: percent,
    isShare: true,
    note: ({ preemptions }) => (preemptions === null ? "preemptions not reported" : countOf(preemptions, "preemption")),
    series: [
      { label: "KV cache use", colour: STRONG, value: (at) => at.kvCacheUsage },
      { label: "Prefix cache hit rate", colour: FAINT, value: (at) => at.prefixCacheHitRate },
    ],
  },
  {
    title: "GPU",
    hint: "Utilisation is time with any work, so it says little about room.",
    format: percent,
    isShare: true,
    series: [
      { label: "Utilisation", colour: STRONG, value: (at) => at.gpuUtilization },
      { label: "Memory", colour: FAINT, value: (at) => at.gpuMemoryUsage },
    ],
  },
];

export function TimelinePanel({ points, bucketMs, capacity: { budgetMs } }: Queueing): ReactNode {
  const target = budgetMs === null ? undefined : { value: budgetMs, label: `Budget ${formatMs(budgetMs)}` };
  return (
    <Panel title="Over time" hint="One time axis for all. Drag across a chart to zoom in, or to ask why.">
      <SelectionBar />
      <div className={styles.charts}>
        {STRIPS.map(({ title, hint, series, format, isShare, note }, index) => {
          const reported = series.filter(({ value }) => points.some((point) => value(point) !== null));
          return (
            <div key={title} role="group" aria-label={title} className={styles.strip}>
              <div>
                <h3>{title}</h3>
                {reported.length > 0 && <p className={styles.small}>{hint}</p>}
              </div>
              {reported.length === 0 ? (
                <p>
                  <NotReported />
                </p>
              ) : (
                <TimeChart
                  {...{ title, points, bucketMs, format, note }}
                  series={reported}
                  domain={isShare ? [0, 1] : undefined}
                  target={index === 0 ? target : undefined}
                  height={index === 0 ? 190 : 132}
                />
              )}
            </div>
          );
        })}
      </div>
    </Panel>
  );
}
