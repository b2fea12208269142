import Link from "next/link";
import { useId, useMemo, type CSSProperties, type ReactNode } from "react";
import { greatest, groupBy, sum } from "../../lib/base/collections";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import type { Heatmap } from "../../lib/overview/heatmap";
import { Legend, targetEntry } from "../charts/chart";
import { useReleases } from "../hooks/use-releases";
import { useView } from "../hooks/use-view";
import { describeSelection, selecting, selectionIn } from "../shell/selection";
import { tickFormatter } from "../ui/time";
import { gridOf, type Grid } from "./heatmap-grid";
import styles from "./heatmap.module.css";
import { useBrush, type Box } from "./use-brush";

const SHADES = [0, 1, 2, 3, 4, 5];
const TIME_TICKS = 6;
const percent = (share: number): string => `${100 * share}%`;
const isRound = (ms: number): boolean => /^[125]0+$/.test(String(ms));

/** On a log scale, or the few slow turns would vanish beside the many usual ones. */
const shadeOf = (turns: number, most: number): number =>
  most > 1 ? Math.round(((SHADES.length - 1) * Math.log(turns)) / Math.log(most)) : SHADES.length / 2;

export function HeatmapChart({ heatmap, budgetMs }: { heatmap: Heatmap; budgetMs: number | null }): ReactNode {
  const view = useView();
  const keysId = useId();
  const { points, bucketMs } = heatmap;
  const grid = useMemo(() => gridOf(heatmap, budgetMs), [heatmap, budgetMs]);
  const { columns, rows } = grid;
  const { box, handlers } = useBrush(columns, rows, (chosen) =>
    view.choose(selecting(chosen ? grid.selectionOf(chosen) : {})),
  );
  const selection = selectionIn(view);
  const selected = selection && grid.boxOf(selection);
  const most = greatest(grid.counts.flat()) ?? 0;
  const cells = useMemo(() => <Cells grid={grid} most={most} />, [grid, most]);
  const placed = ({ left, right, bottom, top }: Box): CSSProperties => ({
    left: percent(left / columns),
    width: percent((right - left + 1) / columns),
    bottom: percent(bottom / rows),
    height: percent((top - bottom + 1) / rows),
  });
  const tickEvery = Math.ceil(columns / TIME_TICKS);
  const ticks = points.flatMap(({ at }, column) =>
    column % tickEvery === Math.floor(tickEvery / 2) ? [{ at, column }] : [],
  );

  return (
    <div className={styles.heatmap}>
      <div className={`row ${styles.legend}`}>
        <span className={styles.scale}>
          {most > 1 && "1"}
          <span>
            {(most > 1 ? SHADES : [shadeOf(1, 1)]).map((shade) => (
              <i key={shade} style={{ background: `var(--heat-${shade})` }} />
            ))}
          </span>
          {countOf(Math.max(most, 1), "turn")}
        </span>
        {budgetMs !== null && <Legend entries={[targetEntry(`Budget ${formatMs(budgetMs)}`)]} />}
      </div>
      <Unanswered points={points} />
      <div className={styles.latencies} aria-hidden>
        {grid.rowStartsMs.filter(isRound).map((ms) => (
          <span key={ms} style={{ bottom: percent(grid.heightOf(ms)) }}>
            {formatMs(ms)}
          </span>
        ))}
      </div>
      <div
        role="application"
        aria-label="Turns by time and latency"
        aria-describedby={keysId}
        tabIndex={0}
        className={styles.plot}
        {...handlers}
      >
        {cells}
        <Releases heatmap={heatmap} />
        {budgetMs !== null && <i className={styles.budget} style={{ bottom: percent(grid.heightOf(budgetMs)) }} />}
        {selected && <i className={styles.selected} style={placed(selected)} />}
        {box && <i className={styles.cursor} style={placed(box)} />}
      </div>
      <div className={styles.times} aria-hidden>
        {ticks.map(({ at, column }) => (
          <span key={at} style={{ left: percent(column / columns) }}>
            {tickFormatter(bucketMs, view.timeZone)(at)}
          </span>
        ))}
      </div>
      <p className={styles.readout} aria-live="polite">
        {box && (
          <>
            {describeSelection(grid.selectionOf(box), view.timeZone)}: <strong>{formatCount(grid.turnsIn(box))}</strong>
          </>
        )}
      </p>
      <p id={keysId} className={styles.keys}>
        Arrow keys move, Shift and an arrow extend, Enter selects, Escape clears.
      </p>
    </div>
  );
}

const Cells = ({ grid: { columns, rows, counts }, most }: { grid: Grid; most: number }): ReactNode => (
  <svg viewBox={`0 0 ${columns} ${rows}`} preserveAspectRatio="none" aria-hidden>
    {counts.flatMap((turnsByRow, column) =>
      turnsByRow.map(
        (turns, row) =>
          turns > 0 && (
            <rect
              key={`${column} ${row}`}
              x={column}
              y={rows - row - 1}
              width={1}
              height={1}
              fill={`var(--heat-${shadeOf(turns, most)})`}
            />
          ),
      ),
    )}
  </svg>
);

/** These have no latency. Without a row of their own, an outage would look like a lull. */
function Unanswered({ points }: Pick<Heatmap, "points">): ReactNode {
  const view = useView();
  const counts = points.map(({ unanswered }) => unanswered);
  const most = greatest(counts);
  if (!most) return null;
  const label = `${countOf(sum(counts), "turn")} with no answer`;
  return (
    <Link
      href={view.turnsLink({ outcome: "unanswered" })}
      prefetch={false}
      aria-label={label}
      className={styles.unanswered}
    >
      <span>No answer</span>
      <span>
        {counts.map((count, column) => (
          <i
            key={column}
            title={count > 0 ? countOf(count, "turn") : undefined}
            style={{ opacity: count && 0.3 + (0.7 * count) / most }}
          />
        ))}
      </span>
    </Link>
  );
}

function Releases({ heatmap: { points, bucketMs } }: { heatmap: Heatmap }): ReactNode {
  const releases = useReleases(useView().filter);
  const firstMs = Date.parse(points[0]?.at ?? "");
  return [...groupBy(releases, ({ at }) => Math.floor((Date.parse(at) - firstMs) / bucketMs))].map(
    ([column, [release]]) =>
      points[column] && (
        <span key={column} className={styles.release} style={{ left: percent((column + 0.5) / points.length) }}>
          {release?.version.slice(0, 12)}
        </span>
      ),
  );
}
