import type { ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import { isPresent, sum } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, SILENCE_CAVEAT, stageLabel } from "../../lib/base/wording";
import { allowanceMs } from "../../lib/budget/budget";
import { TURNS_FOR_USUAL } from "../../lib/detail/story";
import { PROVIDER_STAGES, STAGES, type Stage } from "../../lib/turns/turn";
import { counted, useView, without } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Notes } from "../ui/panel";
import { StageBar, StageName } from "../ui/stage";
import { Table, type Column } from "../ui/table";
import styles from "./detail.module.css";
import { budgetIn, usualFilter, useUsual } from "./use-detail";

/** Null is the whole latency. */
type Row = Stage | null;

export function TurnStages(entry: TurnInCall): ReactNode {
  const view = useView();
  const [{ turn, waterfall }, budget] = [entry, budgetIn(view, entry)];
  const { data: usual, error } = useUsual(turn);
  const reported = STAGES.filter((stage) => turn.stagesMs[stage] !== null);
  const absent = STAGES.filter((stage) => !reported.includes(stage)).map((stage) => stageLabel(stage, turn));
  const rows = [...reported, null];
  const limitMs = (stage: Row): number => (budget ? (stage ? allowanceMs(budget, stage) : budget.totalMs) : Infinity);
  const usualOf = (stage: Row): NonNullable<typeof usual>["latencyMs"] | undefined =>
    stage ? usual?.stagesMs[stage] : usual?.latencyMs;
  const queuedIn = (stage: Stage): number | null => {
    const deciding = waterfall.requests.filter((request) => request.stage === stage && request.heldUpAudio);
    const queues = deciding.map(({ queueMs }) => queueMs).filter(isPresent);
    return queues.length > 0 ? sum(queues) : null;
  };
  /** It is left out if it would be empty. */
  const column = (title: string, about: string, msOf: (stage: Row) => number | null | undefined): Column<Row> | false =>
    rows.some((stage) => isPresent(msOf(stage))) && {
      ...{ title, about, kind: "number" },
      cell: (stage) => isPresent(msOf(stage)) && <span className="muted">{formatCount(msOf(stage) ?? 0)}</span>,
    };
  const share = (stage: Row): ReactNode => {
    const [ms, spread] = [(stage ? turn.stagesMs[stage] : turn.latencyMs) ?? 0, usualOf(stage)];
    return (
      <span className={ms > limitMs(stage) ? "bad" : undefined}>
        {spread && spread.count >= TURNS_FOR_USUAL && ms > (spread.p95 ?? Infinity) && (
          <span role="img" aria-label="above the usual P95" title="Above the usual P95" className={styles.unusual}>
            ▲
          </span>
        )}
        {formatCount(ms)}
      </span>
    );
  };
  const unseenMs =
    (turn.latencyMs ?? 0) - (turn.gapMs ?? 0) - (turn.stagesMs.transport ?? 0) - (turn.stagesMs.playout ?? 0);
  const earlier = usual?.latencyMs.count;
  // The view's own dimensions played no part in the figure.
  const usualTurns = view.link("/turns/", { ...without(view.conditions), ...usualFilter(turn), minLatencyMs: 0 });
  return (
    <>
      <StageBar
        sharesMs={turn.stagesMs}
        asrIncludesSilence={turn.asrIncludesSilence}
        budgetMs={budget?.totalMs ?? null}
      />
      <Table<Row>
        label="Stages"
        rows={rows}
        lookOf={(stage) => !stage && "strong"}
        columns={[
          {
            title: "Stage (ms)",
            cell: (stage) =>
              stage ? <StageName stage={stage} asrIncludesSilence={turn.asrIncludesSilence} /> : "Latency",
          },
          {
            title: "Share",
            kind: "number",
            about:
              "The part of this turn's latency that went to the stage. Red is over its budget, and ▲ is over its usual P95.",
            cell: share,
          },
          budget && {
            title: "Budget",
            kind: "number",
            about:
              "The most that the stage may take. Those in brackets have no budget of their own, and share what is left.",
            cell: (stage) => (
              <span className="muted">
                {stage && budget.stagesMs[stage] === undefined
                  ? `(${formatCount(limitMs(stage))})`
                  : formatCount(limitMs(stage))}
              </span>
            ),
          },
          column(
            "Usual P50",
            "Among this service's turns in the 24 hours before. Percentiles do not add up.",
            (stage) => usualOf(stage)?.p50,
          ),
          column("Usual P95", "", (stage) => usualOf(stage)?.p95),
          column(
            "Provider",
            "Provider latency: what the stage's first answered request took to its first output, whether or not the caller waited for all of it.",
            (stage) => PROVIDER_STAGES.flatMap((one) => (one === stage ? [turn.ownMs[one]] : []))[0],
          ),
          column(
            "Queued",
            "What the stage's deciding requests spent in an engine's queue. It is part of their time.",
            (stage) => (stage ? queuedIn(stage) : turn.queueMs),
          ),
        ]}
      />
      <p className="small">
        {absent.length > 0 && `Not reported: ${absent.join(", ")}. `}
        {error ? (
          <span className="bad">What is usual could not be loaded. {error.message}</span>
        ) : earlier === 0 ? (
          "This service has no measured turn in the 24 hours before, so nothing is usual yet."
        ) : (
          earlier !== undefined && (
            <>
              Usual is from <Figure to={counted(usualTurns, earlier)}>{countOf(earlier, "measured turn")}</Figure> in
              the 24 hours before.
            </>
          )
        )}
      </p>
      <Notes
        notes={[
          turn.asrIncludesSilence && SILENCE_CAVEAT,
          turn.latencyBasis === "recording" &&
            unseenMs > 0 &&
            `The spans show ${formatMs(turn.gapMs)}. The ${formatMs(unseenMs)} that only the recording heard is part of Other.`,
          turn.latencyBasis === "client" &&
            `The agent itself saw ${formatMs(turn.gapMs)}. Transport and playout come from the client's report.`,
        ]}
      />
    </>
  );
}
