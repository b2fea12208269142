import type { ReactNode } from "react";
import { countOf, formatMs, formatShare } from "../../lib/base/wording";
import { formatRate, type TrafficPoint } from "../../lib/overview/periods";
import { ratio } from "../../lib/overview/summary";
import { percentileEntry } from "../charts/chart";
import { TimeChart, type Series } from "../charts/time-chart";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, NotReported, Panel } from "../ui/panel";
import styles from "./overview.module.css";

interface Chart {
  title: string;
  hint: string;
  series: Series<TrafficPoint>[];
  format: (value: number) => string;
  /** How many turns a point rests on. */
  basis: (point: TrafficPoint) => number;
  /** The axis's top when every point is 0. */
  leastTop: number;
}

const CHARTS: Chart[] = [
  {
    title: "Traffic",
    hint: "Scaled up where a service is sampled.",
    series: [{ label: "Turns per second", colour: "var(--accent)", value: (point) => point.turnsPerSecond }],
    format: formatRate,
    basis: (point) => point.turns,
    leastTop: 1,
  },
  {
    title: "Errors over time",
    hint: "As a share of turns. A turn can be both.",
    series: [
      { label: "Failed request", colour: "var(--muted)", value: ({ failed, turns }) => ratio(failed, turns) },
      { label: "Unanswered", colour: "var(--bad)", value: ({ unanswered, userTurns }) => ratio(unanswered, userTurns) },
    ],
    format: formatShare,
    basis: (point) => point.turns,
    leastTop: 0.1,
  },
  {
    title: "Queueing",
    hint: "A turn's wait in engines' queues.",
    series: (["p50", "p95"] as const).map((name) => ({
      ...percentileEntry(name),
      value: ({ queueMs }) => queueMs[name],
    })),
    format: formatMs,
    basis: (point) => point.queueMs.count,
    leastTop: 100,
  },
];

export function TrafficPanels(): ReactNode {
  const traffic = useApi("traffic", useView().filter);
  return (
    <div className={styles.charts}>
      {CHARTS.map(({ title, hint, series, format, basis, leastTop }) => (
        <Panel key={title} title={title} hint={hint}>
          <Loaded query={traffic}>
            {(data) =>
              data.points.some((point) => basis(point) > 0) ? (
                <TimeChart
                  {...{ title, series, format, ...data }}
                  domain={[
                    0,
                    data.points.some((point) => series.some(({ value }) => value(point))) ? "auto" : leastTop,
                  ]}
                  note={(point) => countOf(basis(point), "turn")}
                  height={150}
                />
              ) : (
                <Empty>
                  <NotReported />
                </Empty>
              )
            }
          </Loaded>
        </Panel>
      ))}
    </div>
  );
}
