import type { ReactNode } from "react";
import { greatest, sum } from "../../lib/base/collections";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import type { Heatmap } from "../../lib/overview/heatmap";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Empty, Loaded } from "../ui/panel";
import { ChartTooltip, Legend, targetEntry } from "./chart";
import chartStyles from "./chart.module.css";
import { gridOf } from "./heatmap-grid";
import styles from "./heatmap.module.css";
import { describeSelection, selectionIn } from "./selection";
import { TimePlot } from "./time-plot";

export const ABOUT_HEATMAP =
  "Every measured turn, by when it happened and how long the caller waited. Drag a rectangle to select its turns.";

const SHADES = [0, 1, 2, 3, 4, 5];
const isRound = (ms: number): boolean => /^[125]0+$/.test(String(ms));

/** On a log scale, or the few slow turns would vanish beside the many usual ones. */
const shadeOf = (turns: number, most: number): string =>
  `var(--heat-${most > 1 ? Math.round(((SHADES.length - 1) * Math.log(turns)) / Math.log(most)) : SHADES.length / 2})`;

/** With no `budgetMs`, as for services whose budgets differ, no line is drawn. */
export const LatencyHeatmap = ({ budgetMs }: { budgetMs: number | null }): ReactNode => (
  <Loaded query={useApi("heatmap", useView().filter, { refresh: "calm" })}>
    {(data) =>
      data.points.some(({ turns, unanswered }) => unanswered > 0 || turns.some(Boolean)) ? (
        <Chart heatmap={data} budgetMs={budgetMs} />
      ) : (
        <Empty>No turn here has a measured latency.</Empty>
      )
    }
  </Loaded>
);

function Chart({ heatmap, budgetMs }: { heatmap: Heatmap; budgetMs: number | null }): ReactNode {
  const view = useView();
  const grid = gridOf(heatmap, budgetMs);
  const { columns, rows, counts } = grid;
  const selection = selectionIn(view);
  const most = greatest(counts.flat()) ?? 0;
  return (
    <div className={`${chartStyles.chart} ${styles.heatmap}`}>
      <div className="row small">
        <span className={styles.scale}>
          {most > 1 && "1"}
          <span>
            {(most > 1 ? SHADES : [SHADES.length / 2]).map((shade) => (
              <i key={shade} style={{ background: `var(--heat-${shade})` }} />
            ))}
          </span>
          {countOf(Math.max(most, 1), "turn")}
        </span>
        {budgetMs !== null && <Legend entries={[targetEntry(`Budget ${formatMs(budgetMs)}`)]} />}
      </div>
      <Unanswered points={heatmap.points} />
      <TimePlot
        title="Turns by time and latency"
        {...heatmap}
        rows={rows}
        height={15}
        levels={grid.rowStartsMs.filter(isRound).map((ms) => ({ height: grid.heightOf(ms), label: formatMs(ms) }))}
        targetHeight={budgetMs === null ? undefined : grid.heightOf(budgetMs)}
        selected={selection && grid.boxOf(selection)}
        selectionOf={(box) => grid.selectionOf(box)}
        describe={(box) => (
          <ChartTooltip
            title={describeSelection(grid.selectionOf(box), view.timeZone)}
            rows={[{ label: "Turns", value: formatCount(grid.turnsIn(box)) }]}
          />
        )}
      >
        <svg viewBox={`0 0 ${columns} ${rows}`} preserveAspectRatio="none" className={styles.cells}>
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
                    fill={shadeOf(turns, most)}
                  />
                ),
            ),
          )}
        </svg>
      </TimePlot>
    </div>
  );
}

/** These have no latency. Without a row of their own, an outage would look like a lull. */
function Unanswered({ points }: Pick<Heatmap, "points">): ReactNode {
  const view = useView();
  const counts = points.map(({ unanswered }) => unanswered);
  const most = greatest(counts);
  if (!most) return null;
  return (
    <div className={styles.unanswered}>
      <Figure to={view.turns({ outcome: "unanswered" }, sum(counts))}>No answer</Figure>
      <span>
        {counts.map((count, column) => (
          <i key={column} title={countOf(count, "turn")} style={{ opacity: count && 0.3 + (0.7 * count) / most }} />
        ))}
      </span>
    </div>
  );
}
