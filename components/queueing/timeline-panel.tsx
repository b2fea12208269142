import type { ReactNode } from "react";
import type { QueuePoint } from "../../lib/api/queueing-routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatMs } from "../../lib/base/wording";
import { formatDepth } from "../../lib/queueing/verdict-wording";
import { formatPercent } from "../charts/chart";
import { budgetTarget } from "../charts/latency-chart";
import { TimeChart, type Series } from "../charts/time-chart";
import { useView } from "../hooks/use-view";
import { Explain, Notes, Panel } from "../ui/panel";
import type { Queueing } from "./queue-tiles";

interface Strip {
  title: string;
  about: string;
  series: Series<QueuePoint>[];
  format: (value: number) => string;
  isShare?: boolean;
  note?: (point: QueuePoint) => string;
}

const [STRONG, QUEUE, FAINT] = ["var(--p99)", "var(--p95)", "var(--p50)"];

const STRIPS: Strip[] = [
  {
    title: "Wait and queue time",
    about: "What the turns report. One with no audio counts by its wait.",
    format: formatMs,
    note: ({ waitMs }) => countOf(waitMs.count, "turn"),
    series: [
      {
        label: "P99 wait",
        colour: STRONG,
        value: (at) => at.waitMs.p99,
        thin: { under: TURNS_FOR_P99, cases: (at) => at.waitMs.count },
      },
      {
        label: "P99 queue time",
        colour: QUEUE,
        value: (at) => at.queueMs.p99,
        thin: { under: TURNS_FOR_P99, cases: (at) => at.queueMs.count },
      },
    ],
  },
  {
    title: "Load",
    about: "The most calls and the fewest ready replicas at any moment.",
    format: formatDepth,
    series: [
      { label: "Concurrent calls", colour: STRONG, value: (at) => at.calls },
      { label: "Ready replicas", colour: "var(--good)", value: (at) => at.readyReplicas },
      { label: "Down", colour: "var(--bad)", value: (at) => at.downReplicas || null },
    ],
  },
  {
    title: "Queue depth",
    about: "Requests, over all ready replicas.",
    format: formatDepth,
    series: [
      { label: "Most waiting", colour: QUEUE, value: (at) => at.mostWaiting },
      { label: "Mean waiting", colour: STRONG, value: (at) => at.waiting },
      { label: "Mean running", colour: FAINT, value: (at) => at.running },
    ],
  },
  {
    title: "In the engine",
    about: "Means over all its requests, as it reports them.",
    format: formatMs,
    series: [
      { label: "To the first token", colour: STRONG, value: (at) => at.firstTokenMs },
      { label: "Queue time", colour: QUEUE, value: (at) => at.engineQueueMs },
    ],
  },
  {
    title: "Caches",
    about: "KV cache use is the fullest replica's.",
    format: formatPercent,
    isShare: true,
    note: ({ preemptions }) => (preemptions === null ? "preemptions not reported" : countOf(preemptions, "preemption")),
    series: [
      { label: "KV cache use", colour: STRONG, value: (at) => at.kvCacheUsage },
      { label: "Prefix cache hit rate", colour: FAINT, value: (at) => at.prefixCacheHitRate },
    ],
  },
  {
    title: "GPU",
    about: "Utilisation is time with any work, so it says little about room.",
    format: formatPercent,
    isShare: true,
    series: [
      { label: "Utilisation", colour: STRONG, value: (at) => at.gpuUtilization },
      { label: "Memory", colour: FAINT, value: (at) => at.gpuMemoryUsage },
    ],
  },
];

export function TimelinePanel({ points, bucketMs, services, serving, capacity: { budgetMs } }: Queueing): ReactNode {
  const view = useView();
  const target = budgetTarget(services.every((service) => view.hasBudget(service)) ? budgetMs : null);
  // No turn at all would match as every service does.
  const releasesOf = { ...view.filter, ...(services.length > 0 ? { service: services } : { maxLatencyMs: 0 }) };
  const strips = STRIPS.map((strip) => ({
    ...strip,
    series: strip.series.filter(({ value }) => points.some((point) => value(point) !== null)),
  }));
  const absent = strips.filter(({ series }) => series.length === 0).map(({ title }) => title);
  return (
    <Panel title="Over time" about="Drag across a chart to zoom in, or to ask why it was slow.">
      <div className="columns">
        {strips.map(
          ({ title, about, series, format, isShare, note }, index) =>
            series.length > 0 && (
              <div key={title} role="group" aria-label={title} className="stack tight">
                <h3>
                  {title} <Explain name={title}>{about}</Explain>
                </h3>
                <TimeChart
                  {...{ title, points, bucketMs, format, note, series, releasesOf }}
                  top={isShare ? 1 : undefined}
                  target={index === 0 ? target : undefined}
                  height={8}
                />
              </div>
            ),
        )}
      </div>
      <Notes notes={[serving !== null && absent.length > 0 && `Not reported: ${absent.join(", ")}.`]} />
    </Panel>
  );
}
