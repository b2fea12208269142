import Link from "next/link";
import type { ReactNode } from "react";
import type { Comparison, Interval, Row } from "../../lib/analysis/comparison";
import {
  formatBound,
  formatChange,
  formatFigure,
  MEASURE_WORDING,
  metricLabel,
  SECTIONS,
  VERDICT_LABELS,
} from "../../lib/analysis/comparison-wording";
import { metricOf, type Measure } from "../../lib/analysis/metrics";
import { countOf } from "../../lib/base/wording";
import { OUTCOMES } from "../../lib/turns/turn";
import { useView, type Change } from "../hooks/use-view";
import { Explain, NotReported } from "../ui/panel";
import styles from "./analysis.module.css";

export const SIDES = ["baseline", "candidate"] as const;
export type SideName = (typeof SIDES)[number];

export interface Side {
  label: string;
  detail?: string;
  /** For `view.turnsLink`. */
  turns: Change;
}

interface TableProps {
  comparison: Comparison;
  sides: Record<SideName, Side>;
}

/** Narrows a group's turns to those behind a figure, where the list can. */
const BEHIND: Partial<Record<Measure, (value: number) => Change>> = {
  latency: (minLatencyMs) => ({ minLatencyMs }),
  clean: () => ({ outcome: OUTCOMES.filter((outcome) => outcome !== "clean") }),
  unanswered: () => ({ outcome: "unanswered" }),
  noAudio: () => ({ noAudio: true }),
  failed: () => ({ failed: true }),
};

export function ComparisonTable({ comparison, sides }: TableProps): ReactNode {
  return (
    <table className={`${styles.folding} ${styles.differences}`}>
      <thead>
        <tr>
          <th>Figure</th>
          {SIDES.map((name) => (
            <th key={name} className="number">
              {sides[name].label}
            </th>
          ))}
          <th className="number">Difference</th>
          <th>
            Interval{" "}
            <Explain name="Interval">
              Where the true difference lies. All of the table&apos;s intervals hold together 19 times in 20. One that
              fades out has too few calls to bound it on that side. Rows of a section share a scale.
            </Explain>
          </th>
          <th>Verdict</th>
        </tr>
      </thead>
      {SECTIONS.map((section) => {
        const rows = comparison.rows.filter(({ metric }) => MEASURE_WORDING[metricOf(metric).measure][0] === section);
        const reachOf = ({ metric }: Row): number =>
          Math.max(
            ...rows
              .filter((row) => metricOf(row.metric).unit === metricOf(metric).unit)
              .flatMap(({ difference: { value, low, high } }) => [value, low, high].map((end) => Math.abs(end ?? 0))),
          );
        return (
          <tbody key={section}>
            <tr className={styles.section}>
              <th colSpan={6} scope="rowgroup">
                {section}
              </th>
            </tr>
            {rows.map((row) => (
              <MetricRow key={row.metric} row={row} reach={reachOf(row)} comparison={comparison} sides={sides} />
            ))}
          </tbody>
        );
      })}
    </table>
  );
}

function MetricRow({ row, reach, sides, comparison }: TableProps & { row: Row; reach: number }): ReactNode {
  const { currency } = comparison;
  const view = useView();
  const { metric, difference, verdict } = row;
  const { measure, unit } = metricOf(metric);
  const label = metricLabel(metric, comparison);
  const tone = verdict === "better" ? styles.better : verdict === "worse" ? styles.worse : "";
  const [low, high] = [difference.low, difference.high].map((end) =>
    end === null ? null : formatBound(end, unit, currency),
  );
  const bounds = low && high ? `${low} to ${high}` : low ? `${low} or more` : high ? `${high} or less` : "";
  return (
    <tr>
      <th scope="row">
        {label} <Explain name={label}>{MEASURE_WORDING[measure][2]}</Explain>
      </th>
      {SIDES.map((name) => {
        const { value, turns, calls, isAtLeast } = row[name];
        return (
          <td key={name} className="number" data-label={sides[name].label}>
            {value === null ? (
              measure === "cost" ? (
                <i className="muted">unpriced</i>
              ) : (
                <NotReported />
              )
            ) : (
              <>
                <Link href={view.turnsLink({ ...sides[name].turns, ...BEHIND[measure]?.(value) })} prefetch={false}>
                  {isAtLeast && "≥ "}
                  {formatFigure(value, unit, currency)}
                </Link>
                <small title={`In ${countOf(calls, "call")}`}>{countOf(turns, "turn")}</small>
              </>
            )}
          </td>
        );
      })}
      <td className="number" data-label={difference.value === null ? undefined : "Difference"}>
        {difference.value !== null && <span className={tone}>{formatChange(difference.value, unit, currency)}</span>}
        <small>{bounds}</small>
      </td>
      <td className={`${styles.plot} ${tone}`}>
        <IntervalMark interval={difference} reach={reach} label={bounds || "Unbounded"} />
      </td>
      <td>
        <span className={tone ? `${styles.badge} ${tone}` : "muted"}>{VERDICT_LABELS[verdict]}</span>
      </td>
    </tr>
  );
}

function IntervalMark({ interval, reach, label }: { interval: Interval; reach: number; label: string }): ReactNode {
  const { value, low, high } = interval;
  if (value === null) return null;
  const percentAt = (at: number): number => 50 + (reach > 0 ? (46 * at) / reach : 0);
  const [left, right] = [low === null ? 0 : percentAt(low), high === null ? 100 : percentAt(high)];
  const ink = (end: number | null): string => (end === null ? "transparent" : "currentColor");
  const middle = (100 * (percentAt(value) - left)) / (right - left || 1);
  return (
    <div role="img" aria-label={label} className={styles.interval}>
      <i
        style={{
          left: `${left}%`,
          width: `${right - left}%`,
          background: `linear-gradient(to right, ${ink(low)}, currentColor ${middle}%, ${ink(high)})`,
        }}
      />
      <b style={{ left: `${percentAt(value)}%` }} />
    </div>
  );
}
