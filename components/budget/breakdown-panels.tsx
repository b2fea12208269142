// The three questions about a P99. Each has a panel, because figures from one must not be added to another's.
import type { ReactNode } from "react";
import { greatest } from "../../lib/base/collections";
import type { Spread } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { slowestMeanMs, slowestSharesMs, type Breakdown, type StageRow } from "../../lib/budget/breakdown";
import { headroomMs } from "../../lib/budget/budget";
import { ratio } from "../../lib/overview/summary";
import { Legend, percentileEntry, PERCENTILES, targetEntry } from "../charts/chart";
import { Empty, Explain, NotReported, NumberHeadings, Panel, Scrolling } from "../ui/panel";
import { StageBar, stageColour, StageName } from "../ui/stage";
import styles from "./budget.module.css";
import { FigureLink } from "./figure-link";
import { Meter } from "./meter";

interface Props {
  service: string;
  latencyMs: Spread;
  breakdown: Breakdown;
}

export const BreakdownPanels = (props: Props): ReactNode =>
  props.latencyMs.p99 !== null && (
    <>
      <StagesPanel {...props} />
      <div className="columns">
        <SlowestPanel {...props} />
        <GainsPanel {...props} />
      </div>
    </>
  );

function StagesPanel({ service, latencyMs, breakdown: { stages, budget, asrIncludesSilence } }: Props): ReactNode {
  const scaleMs = greatest(stages.flatMap(({ shareMs, allowanceMs }) => [shareMs.p99, allowanceMs, 1])) ?? 1;
  const legend = [...PERCENTILES.map(percentileEntry), targetEntry("Budget")];
  return (
    <Panel
      title="How does each stage stand against its budget?"
      hint={`Each stage's share of the wait, over all turns. Percentiles do not add up. The "shared" stages have ${formatMs(headroomMs(budget))} between them.`}
      aside={<Legend entries={legend} />}
    >
      <Scrolling label="Stages against their budgets">
        <table className={styles.table}>
          <thead>
            <tr>
              <th>Stage (ms)</th>
              <NumberHeadings titles={["Budget", "P50", "P95", "P99"]} />
              <td />
              <th className="number">Turns</th>
              <th className="number">
                Own P50 / P95 / P99{" "}
                <Explain name="Own duration">
                  What the provider took, including time in which another stage was also being waited for. A share gives
                  each instant to one stage only.
                </Explain>
              </th>
            </tr>
          </thead>
          <tbody>
            {stages.map((row) => (
              <StageLine key={row.stage} row={row} {...{ service, scaleMs, asrIncludesSilence }} />
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">Whole turn</th>
              <td className="number">{formatCount(budget.totalMs)}</td>
              {PERCENTILES.map((name) => (
                <td key={name} className={toneOf(latencyMs[name], budget.totalMs)}>
                  <FigureLink turns={{ service, minLatencyMs: latencyMs[name] }}>
                    {formatCount(latencyMs[name] ?? 0)}
                  </FigureLink>
                </td>
              ))}
              <td />
              <td className="number">
                <FigureLink turns={{ service, minLatencyMs: 0 }}>{formatCount(latencyMs.count)}</FigureLink>
              </td>
              <td />
            </tr>
          </tfoot>
        </table>
      </Scrolling>
    </Panel>
  );
}

const toneOf = (ms: number | null, limitMs: number): string => ((ms ?? 0) > limitMs ? "number bad" : "number");

interface LineProps {
  service: string;
  row: StageRow;
  scaleMs: number;
  asrIncludesSilence: boolean;
}

function StageLine({ service, row, scaleMs, asrIncludesSilence }: LineProps): ReactNode {
  const { shareMs, ownMs, allowanceMs } = row;
  const along = (ms: number | null): string => `${(100 * (ms ?? 0)) / scaleMs}%`;
  return (
    <tr>
      <th scope="row">
        <StageName stage={row.stage} asrIncludesSilence={asrIncludesSilence} />
      </th>
      <td className="number muted">{row.sharesHeadroom ? "shared" : formatCount(allowanceMs)}</td>
      {shareMs.count === 0 ? (
        <>
          <td colSpan={3} className="number">
            <NotReported />
          </td>
          <td colSpan={2} />
        </>
      ) : (
        <>
          {PERCENTILES.map((name) => (
            <td key={name} className={toneOf(shareMs[name], allowanceMs)}>
              <FigureLink turns={{ service, _sort: row.stage }}>{formatCount(shareMs[name] ?? 0)}</FigureLink>
            </td>
          ))}
          <td className={styles.ranges}>
            <span aria-hidden>
              {PERCENTILES.toReversed().map((name) => (
                <i key={name} style={{ width: along(shareMs[name]), background: `var(--${name})` }} />
              ))}
              <b style={{ left: along(allowanceMs) }} />
            </span>
          </td>
          <td className="number muted">{formatCount(shareMs.count)}</td>
        </>
      )}
      <td className="number muted">
        {ownMs && ownMs.count > 0 && PERCENTILES.map((name) => formatCount(ownMs[name] ?? 0)).join(" / ")}
      </td>
    </tr>
  );
}

function SlowestPanel({ service, latencyMs, breakdown }: Props): ReactNode {
  const { stages, budget, slowestTurns, worstStage, asrIncludesSilence } = breakdown;
  const meanMs = slowestMeanMs(breakdown);
  return (
    <Panel
      title="What are the slowest turns made of?"
      hint={`Each stage's mean over the ${countOf(slowestTurns, "turn")} at or above the P99. These add up.`}
    >
      <div className={styles.composition}>
        <StageBar
          sharesMs={slowestSharesMs(stages)}
          budgetMs={budget.totalMs}
          asrIncludesSilence={asrIncludesSilence}
        />
      </div>
      <table className={styles.table}>
        <tbody>
          {stages
            .flatMap(({ stage, inSlowestMs }) => (inSlowestMs ? [{ stage, inSlowestMs }] : []))
            .sort((a, b) => b.inSlowestMs - a.inSlowestMs)
            .map(({ stage, inSlowestMs }) => (
              <tr key={stage}>
                <th scope="row">
                  <StageName stage={stage} asrIncludesSilence={asrIncludesSilence} />{" "}
                  {stage === worstStage && <small className="bad">worst</small>}
                </th>
                <td className="number">
                  <FigureLink turns={{ service, minLatencyMs: latencyMs.p99, _sort: stage }}>
                    {formatMs(inSlowestMs)}
                  </FigureLink>
                </td>
                <td className="number muted">{formatShare(ratio(inSlowestMs, meanMs))}</td>
              </tr>
            ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">Whole turn</th>
            <td className="number">{formatMs(meanMs)}</td>
            <td className="number">
              <FigureLink turns={{ service, minLatencyMs: latencyMs.p99 }}>
                <u>{countOf(slowestTurns, "turn")}</u>
              </FigureLink>
            </td>
          </tr>
        </tfoot>
      </table>
    </Panel>
  );
}

function GainsPanel({ service, latencyMs: { p99 }, breakdown: { stages, asrIncludesSilence } }: Props): ReactNode {
  const gains = stages
    .flatMap(({ stage, p99IfOnBudgetMs: thenMs }) =>
      p99 !== null && thenMs !== null && thenMs < p99 ? [{ stage, thenMs, gainMs: p99 - thenMs }] : [],
    )
    .sort((a, b) => b.gainMs - a.gainMs);
  return (
    <Panel
      title="What would fixing a stage win?"
      hint={`The P99 of ${formatMs(p99)} again, with one stage cut to its budget in every turn. A rough guide: where stages overlap the real gain can differ, and gains do not add up.`}
    >
      {gains.length === 0 ? (
        <Empty>Cutting any one stage to its budget would leave the P99 as it is.</Empty>
      ) : (
        <table className={styles.table}>
          <thead>
            <tr>
              <th>Stage</th>
              <th colSpan={2}>Gain</th>
              <th className="number">P99 then</th>
            </tr>
          </thead>
          <tbody>
            {gains.map(({ stage, thenMs, gainMs }) => (
              <tr key={stage}>
                <th scope="row" className={styles.narrow}>
                  <StageName stage={stage} asrIncludesSilence={asrIncludesSilence} />
                </th>
                <td className={`number ${styles.narrow}`}>
                  <FigureLink turns={{ service, _sort: stage }}>{formatMs(gainMs)}</FigureLink>
                </td>
                <td className={styles.rest}>
                  <Meter share={gainMs / (gains[0]?.gainMs ?? gainMs)} colour={stageColour(stage)} />
                </td>
                <td className={`number ${styles.narrow}`}>{formatMs(thenMs)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}
