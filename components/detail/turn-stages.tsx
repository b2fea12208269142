import Link from "next/link";
import type { ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import { isPresent, sum } from "../../lib/base/collections";
import type { Spread } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, SILENCE_CAVEAT } from "../../lib/base/wording";
import { allowanceMs, headroomMs } from "../../lib/budget/budget";
import { TURNS_FOR_USUAL } from "../../lib/detail/story";
import { PROVIDER_STAGES, STAGES, type Stage } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { Explain, Notes, NotReported, Scrolling } from "../ui/panel";
import { StageBar, StageName } from "../ui/stage";
import styles from "./detail.module.css";
import { usualFilter, useUsual } from "./use-detail";

const HEADINGS = {
  Share: "The part of this turn's latency that went to the stage. Red is over its budget.",
  Budget: "The most that the stage may take. Stages without a budget of their own share what is left.",
  P50: "The median share among this service's turns in the 24 hours before this one.",
  P95: `The share that 95% of those turns did not exceed. With ${TURNS_FOR_USUAL} or more of them, ▲ marks a stage that did.`,
  "Own time":
    "What the stage's first answered request took to its first output, whether or not the caller waited for all of it.",
  Queued:
    "What the stage's deciding requests together spent in an engine's queue. It is part of their time. A hosted API does not report it.",
};

const cell = (ms: number | null | undefined): ReactNode => (
  <td className="number muted">{isPresent(ms) && formatCount(ms)}</td>
);

const Usual = ({ spread }: { spread: Spread | undefined }): ReactNode => (
  <>
    {cell(spread?.p50)}
    {cell(spread?.p95)}
  </>
);

function Share({ ms, limitMs, usual }: { ms: number | null; limitMs: number; usual: Spread | undefined }): ReactNode {
  const isUnusual = ms !== null && usual && usual.count >= TURNS_FOR_USUAL && ms > (usual.p95 ?? Infinity);
  return (
    <td className={(ms ?? 0) > limitMs ? "number bad" : "number"}>
      {isUnusual && (
        <span role="img" aria-label="above the usual P95" title="Above the usual P95" className={styles.unusual}>
          ▲
        </span>
      )}
      {ms === null ? <NotReported /> : formatCount(ms)}
    </td>
  );
}

export function TurnStages({ turn, waterfall, budget }: TurnInCall): ReactNode {
  const view = useView();
  const { data: usual, error } = useUsual(turn);
  const own = new Map<string, number | null>(PROVIDER_STAGES.map((stage) => [stage, turn.ownMs[stage]]));
  const queuedIn = (stage: Stage): number | null => {
    const said = waterfall.requests.filter((request) => request.stage === stage && request.heldUpAudio);
    const queues = said.map(({ queueMs }) => queueMs).filter(isPresent);
    return queues.length > 0 ? sum(queues) : null;
  };
  const earlier = usual?.latencyMs.count;
  return (
    <>
      <StageBar sharesMs={turn.stagesMs} asrIncludesSilence={turn.asrIncludesSilence} budgetMs={budget.totalMs} />
      <Scrolling label="Stages">
        <table>
          <thead>
            <tr>
              <th>Stage (ms)</th>
              {Object.entries(HEADINGS).map(([name, meaning]) => (
                <th key={name} className="number">
                  {name.startsWith("P") ? `Usual ${name}` : name} <Explain name={name}>{meaning}</Explain>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {STAGES.map((stage) => (
              <tr key={stage}>
                <th scope="row">
                  <StageName stage={stage} asrIncludesSilence={turn.asrIncludesSilence} />
                </th>
                <Share ms={turn.stagesMs[stage]} limitMs={allowanceMs(budget, stage)} usual={usual?.stagesMs[stage]} />
                {budget.stagesMs[stage] === undefined ? (
                  <td className="number muted">shared {formatCount(headroomMs(budget))}</td>
                ) : (
                  cell(budget.stagesMs[stage])
                )}
                <Usual spread={usual?.stagesMs[stage]} />
                {cell(own.get(stage))}
                {stage === "llm" && turn.stagesMs.llm !== null && queuedIn(stage) === null ? (
                  <td className="number">
                    <NotReported />
                  </td>
                ) : (
                  cell(queuedIn(stage))
                )}
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">Latency</th>
              <Share ms={turn.latencyMs} limitMs={budget.totalMs} usual={usual?.latencyMs} />
              {cell(budget.totalMs)}
              <Usual spread={usual?.latencyMs} />
              {cell(null)}
              {cell(turn.queueMs)}
            </tr>
          </tfoot>
        </table>
      </Scrolling>
      <p className={styles.note}>
        {error ? (
          <span className="bad">What is usual could not be loaded. {error.message}</span>
        ) : earlier === undefined ? (
          "Loading what is usual…"
        ) : earlier === 0 ? (
          "This service has no measured turn in the 24 hours before, so nothing is usual yet."
        ) : (
          <>
            Usual rests on{" "}
            <Link href={`/turns/?${usualQuery(usualFilter(turn), view.timeZone)}`} prefetch={false}>
              {countOf(earlier, "measured turn")}
            </Link>{" "}
            of this service in the 24 hours before. Percentiles do not add up.
          </>
        )}
      </p>
      <Notes
        notes={[
          ...(turn.asrIncludesSilence ? [SILENCE_CAVEAT] : []),
          ...(turn.latencyBasis === "client"
            ? [`The agent itself saw ${formatMs(turn.gapMs)}. Transport and playout come from the client's report.`]
            : []),
        ]}
      />
    </>
  );
}

/** The view's own dimensions are left behind, since they played no part in the figure. */
const usualQuery = (filter: Record<string, string>, timeZone: string | undefined): string =>
  new URLSearchParams({ ...filter, minLatencyMs: "0", ...(timeZone && { timeZone }) }).toString();
