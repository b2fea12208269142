import type { ReactNode } from "react";
import type { Comparison, Row } from "../../lib/analysis/comparison";
import {
  formatBound,
  formatChange,
  formatFigure,
  MEASURE_WORDING,
  metricLabel,
  SECTIONS,
  VERDICT_LABELS,
} from "../../lib/analysis/comparison-wording";
import { metricOf, type Measure, type MetricName } from "../../lib/analysis/metrics";
import { countOf } from "../../lib/base/wording";
import { useView, type Change } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Explain, Notes, NotReported } from "../ui/panel";
import { Detail, Table, type Column } from "../ui/table";
import { Badge, toneClass, type Headline } from "../ui/verdict";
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

/** The turns that a share counts. */
const COUNTED: Partial<Record<Measure, Change>> = {
  clean: { outcome: "clean" },
  unanswered: { outcome: "unanswered" },
  noAudio: { noAudio: true },
  failed: { failed: true },
};

/** The others show at first only if they differ. */
const MAIN_METRICS: MetricName[] = [
  "latencyP50",
  "latencyP95",
  "latencyP99",
  "asrP50",
  "llmP50",
  "ttsP50",
  "accuracy",
  "noAudio",
  "failed",
  "costPerTurn",
];

const sectionOf = ({ metric }: Row): string => MEASURE_WORDING[metricOf(metric).measure][0];
const toneOf = ({ verdict }: Row): Headline["tone"] =>
  verdict === "better" ? "good" : verdict === "worse" ? "bad" : "unknown";

export function ComparisonTable({ comparison, sides }: TableProps): ReactNode {
  const view = useView();
  const { currency } = comparison;
  const isReported = (row: Row): boolean => SIDES.some((name) => row[name].value !== null);
  const all = SECTIONS.flatMap((section) =>
    comparison.rows.filter((row) => isReported(row) && sectionOf(row) === section),
  );
  const main = all.filter((row) => toneOf(row) !== "unknown" || MAIN_METRICS.includes(row.metric));
  const rows = view.get("_all") || main.length === all.length ? all : main;
  const absent = comparison.rows.filter((row) => !isReported(row)).map(({ metric }) => metricLabel(metric, comparison));
  const reachOf = (row: Row): number =>
    Math.max(
      ...rows
        .filter(
          (other) => sectionOf(other) === sectionOf(row) && metricOf(other.metric).unit === metricOf(row.metric).unit,
        )
        .flatMap(({ difference: { value, low, high } }) => [value, low, high].map((end) => Math.abs(end ?? 0))),
    );
  const boundsOf = ({ metric, difference }: Row): string => {
    const [low, high] = [difference.low, difference.high].map((end) =>
      end === null ? null : formatBound(end, metricOf(metric).unit, currency),
    );
    return low && high ? `${low} to ${high}` : low ? `${low} or more` : high ? `${high} or less` : "";
  };
  const side = (name: SideName): Column<Row> => ({
    title: sides[name].label,
    kind: "number",
    cell(row) {
      const [{ value, turns, calls, isAtLeast }, { measure, unit }] = [row[name], metricOf(row.metric)];
      if (value === null) return measure === "cost" ? <span className="muted">unpriced</span> : <NotReported />;
      const to =
        measure === "latency"
          ? view.turnsFrom(value, sides[name].turns)
          : COUNTED[measure] && view.turns({ ...sides[name].turns, ...COUNTED[measure] }, Math.round(value * turns));
      return (
        <>
          <Figure to={to}>
            {isAtLeast && "≥ "}
            {formatFigure(value, unit, currency)}
          </Figure>
          <Detail title={`In ${countOf(calls, "call")}`}>{countOf(turns, "turn")}</Detail>
        </>
      );
    },
  });
  return (
    <>
      <Table
        label="Metrics of both groups"
        {...{ rows, sectionOf }}
        folds
        columns={[
          {
            title: "Metric",
            cell: ({ metric }) => (
              <>
                {metricLabel(metric, comparison)}{" "}
                <Explain name={metricLabel(metric, comparison)}>{MEASURE_WORDING[metricOf(metric).measure][2]}</Explain>
              </>
            ),
          },
          ...SIDES.map(side),
          {
            title: "Difference",
            kind: "number",
            cell: (row) =>
              row.difference.value !== null && (
                <>
                  <span className={toneOf(row) === "unknown" ? undefined : toneOf(row)}>
                    {formatChange(row.difference.value, metricOf(row.metric).unit, currency)}
                  </span>
                  <Detail>{boundsOf(row)}</Detail>
                </>
              ),
          },
          {
            title: "Confidence interval",
            kind: "picture",
            about:
              "Where the true difference lies. The table's intervals are simultaneous, at 95%. One that fades out has too few calls to bound it on that side. Rows of a section share a scale.",
            cell: (row) => <IntervalMark row={row} reach={reachOf(row)} label={boundsOf(row) || "Unbounded"} />,
          },
          {
            title: "Verdict",
            kind: "prose",
            cell: (row) =>
              toneOf(row) === "unknown" ? (
                <span className="small">{VERDICT_LABELS[row.verdict]}</span>
              ) : (
                <Badge tone={toneOf(row)}>{VERDICT_LABELS[row.verdict]}</Badge>
              ),
          },
        ]}
      />
      {main.length < all.length && (
        <div>
          <button onClick={() => view.choose({ _all: rows === all ? null : 1 })}>
            {rows === all ? "Show the main metrics" : `Show all ${all.length} metrics`}
          </button>
        </div>
      )}
      <Notes notes={[rows === all && absent.length > 0 && `Not reported by either group: ${absent.join(", ")}.`]} />
    </>
  );
}

function IntervalMark({ row, reach, label }: { row: Row; reach: number; label: string }): ReactNode {
  const { value, low, high } = row.difference;
  if (value === null) return null;
  const percentAt = (at: number): number => 50 + (reach > 0 ? (46 * at) / reach : 0);
  const [left, right] = [low === null ? 0 : percentAt(low), high === null ? 100 : percentAt(high)];
  const ink = (end: number | null): string => (end === null ? "transparent" : "currentColor");
  const middle = (100 * (percentAt(value) - left)) / (right - left || 1);
  return (
    <div role="img" aria-label={label} className={`${styles.interval} ${toneClass(toneOf(row))}`}>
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
