import type { ReactNode } from "react";
import { slowestMeanMs, slowestSharesMs, type Breakdown, type StageRow } from "../lib/figures/breakdown";
import { headroomMs } from "../lib/figures/budget";
import type { Spread, Summary } from "../lib/figures/summary";
import { caveats, countOf, formatCount, formatMs, NOT_REPORTED } from "../lib/wording";
import { Empty, Notes, Panel, Scrolling } from "./panel";
import { StageBar, StageName } from "./stage";

const COLUMNS = ["In the slowest", "Budget", "P50", "P95", "P99", "Turns", "Own P50 / P99", "P99 if on budget", "Gain"];

export function BreakdownPanel({ summary, breakdown }: { summary: Summary; breakdown: Breakdown }): ReactNode {
  const { stages, budget, slowestTurns, worstStage } = breakdown;
  const { latencyMs } = summary;
  if (latencyMs.p99 === null) {
    return (
      <Panel title="P99 breakdown">
        <Empty>No turn here has a measured latency.</Empty>
      </Panel>
    );
  }
  const notes = [
    `A stage's time is its share of the wait; "own" is what its provider took, overlap included. Stages marked "shared" have ${formatMs(headroomMs(budget))} between them.`,
    `Only "In the slowest" adds up. "P99 if on budget" is an estimate: where stages overlap, the real gain can differ.`,
    ...caveats(summary, breakdown),
  ];
  return (
    <Panel
      title="P99 breakdown"
      hint={`What the slowest turns are made of: each stage's mean over the ${countOf(slowestTurns, "turn")} at or above the P99.`}
    >
      <StageBar sharesMs={slowestSharesMs(stages)} budgetMs={budget.totalMs} />
      <Scrolling label="Stages against their budgets">
        <table>
          <thead>
            <tr>
              <th>Stage (ms)</th>
              {COLUMNS.map((title) => (
                <th key={title} className="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {stages.map((row) => (
              <Row key={row.stage} row={row} isWorst={row.stage === worstStage} p99Ms={latencyMs.p99 ?? 0} />
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">Whole turn</th>
              <td className="number">{formatCount(slowestMeanMs(breakdown))}</td>
              <td className="number">{formatCount(budget.totalMs)}</td>
              <Percentiles spread={latencyMs} limitMs={budget.totalMs} />
              <td colSpan={3} />
            </tr>
          </tfoot>
        </table>
      </Scrolling>
      <Notes notes={notes} />
    </Panel>
  );
}

function Row({ row, isWorst, p99Ms }: { row: StageRow; isWorst: boolean; p99Ms: number }): ReactNode {
  const { shareMs, ownMs, p99IfOnBudgetMs } = row;
  const gainMs = p99Ms - (p99IfOnBudgetMs ?? p99Ms);
  return (
    <tr style={isWorst ? { fontWeight: 600 } : undefined}>
      <th scope="row">
        <StageName stage={row.stage} /> {isWorst && <small className="bad">worst</small>}
      </th>
      <td className="number">
        {row.inSlowestMs === null ? <i className="muted">{NOT_REPORTED}</i> : formatCount(row.inSlowestMs)}
      </td>
      <td className="number muted">{row.sharesHeadroom ? "shared" : formatCount(row.allowanceMs)}</td>
      {shareMs.count > 0 ? <Percentiles spread={shareMs} limitMs={row.allowanceMs} /> : <td colSpan={4} />}
      <td className="number muted">
        {ownMs && ownMs.p50 !== null && ownMs.p99 !== null && `${formatCount(ownMs.p50)} / ${formatCount(ownMs.p99)}`}
      </td>
      <td className="number">{p99IfOnBudgetMs !== null && formatCount(p99IfOnBudgetMs)}</td>
      <td className="number good">{gainMs > 0 && formatCount(gainMs)}</td>
    </tr>
  );
}

const Percentiles = ({ spread, limitMs }: { spread: Spread; limitMs: number }): ReactNode => (
  <>
    {(["p50", "p95", "p99"] as const).map((name) => {
      const ms = spread[name] ?? 0;
      return (
        <td
          key={name}
          className={ms > limitMs ? "number bad" : "number"}
          title={ms > limitMs ? "Over budget" : undefined}
        >
          {formatCount(ms)}
        </td>
      );
    })}
    <td className="number muted">{formatCount(spread.count)}</td>
  </>
);
