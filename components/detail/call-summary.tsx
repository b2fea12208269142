import type { ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { clockTime } from "../../lib/base/clock-time";
import { greatest } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, formatShare, stageLabel } from "../../lib/base/wording";
import { worstStageOf } from "../../lib/budget/breakdown";
import { summarise } from "../../lib/overview/summary";
import { useView } from "../hooks/use-view";
import { Tile, Tiles } from "../ui/panel";
import styles from "./detail.module.css";
import { linkInCall } from "./playback";

function verdictOn(measured: TurnInCall[], slowest: TurnInCall | undefined, unanswered: number): string {
  const behindFiller = measured.filter(
    ({ turn: { latencyMs, answerMs }, budget }) => (answerMs ?? 0) > Math.max(latencyMs ?? 0, budget.totalMs),
  );
  const fillerMs = formatMs(greatest(behindFiller.map(({ turn }) => turn.answerMs)));
  const silence =
    (behindFiller.length > 0 ? ` Behind a filler, the real answer took up to ${fillerMs}.` : "") +
    (unanswered > 0 ? ` ${countOf(unanswered, "turn")} got no answer.` : "");
  if (!slowest) return `No turn of this call has a measured latency.${silence}`;
  const over = measured.filter(({ turn, budget }) => (turn.latencyMs ?? 0) > budget.totalMs).length;
  const limits = new Set(measured.map(({ budget }) => budget.totalMs));
  const limit = limits.size === 1 ? `the ${formatMs(slowest.budget.totalMs)} budget` : "budget";
  if (over === 0) return `Every measured answer came within ${limit}.${silence}`;
  const { turn, budget } = slowest;
  const stage = worstStageOf(turn.latencyMs, turn.stagesMs, budget);
  const blame =
    stage && stage !== "other" ? `, where ${stageLabel(stage, turn)} took ${formatMs(turn.stagesMs[stage])}` : "";
  return `${formatCount(over)} of ${countOf(measured.length, "measured answer")} went over ${limit}. The slowest was turn ${turn.index}${blame}.${silence}`;
}

export function CallSummary({ conversationId, startedAt, endedAt, turns }: ReplyOf<"conversation">): ReactNode {
  const view = useView();
  const { latencyMs, turnTaking } = summarise(turns.map(({ turn }) => turn));
  const { outcomes } = turnTaking;
  const judged = turns.filter(({ turn }) => turn.outcome !== null).length;
  const measured = turns.filter(({ turn }) => turn.latencyMs !== null);
  const slowest = measured.find(({ turn }) => turn.latencyMs === latencyMs.max);
  const lastMs = endedAt
    ? Date.parse(endedAt)
    : (greatest(turns.map(({ turn, waterfall }) => Date.parse(turn.at) + waterfall.end)) ?? 0);
  const endReason = turns.findLast(({ turn }) => turn.endReason !== null)?.turn.endReason;
  // The view's range and dimensions could leave out some of this call.
  const turnsLink = (more: Record<string, string> = {}): string =>
    `/turns/?${new URLSearchParams({ conversationId, range: "all", ...more, ...(view.timeZone && { timeZone: view.timeZone }) }).toString()}`;
  const ms = (value: number | null): string | null => (value === null ? null : formatMs(value));
  return (
    <>
      <p className={`lead ${styles.story}`}>{verdictOn(measured, slowest, outcomes.unanswered)}</p>
      <Tiles>
        <Tile
          label="Length"
          value={clockTime(lastMs - Date.parse(startedAt))}
          about="From the call's start to its end. Until the span of the whole call arrives, to its latest turn."
          href={turnsLink()}
        >
          {countOf(turns.length, "turn")} · {endedAt ? (endReason?.replaceAll("_", " ") ?? "ended") : "no end seen yet"}
        </Tile>
        <Tile
          label="Median wait"
          value={ms(latencyMs.p50)}
          about="The P50 of this call's latencies: from the end of the user's speech to the agent's first audio."
          href={turnsLink({ minLatencyMs: "0" })}
        >
          of {countOf(latencyMs.count, "measured turn")}
        </Tile>
        <Tile
          label="Slowest answer"
          value={ms(latencyMs.max)}
          tone={slowest && (latencyMs.max ?? 0) > slowest.budget.totalMs ? "bad" : undefined}
          about="The highest latency in this call. A turn that got no answer has none."
          href={slowest && linkInCall(view, "/turn/", slowest.turn.id)}
        >
          {slowest && `turn ${slowest.turn.index}`}
        </Tile>
        <Tile
          label="Turn-taking accuracy"
          value={judged > 0 ? formatShare(outcomes.clean / judged) : null}
          about="Clean turns among those that could be judged. It is inferred from timing."
          href={turnsLink({ outcome: "clean" })}
        >
          {judged > 0 && `${formatCount(outcomes.clean)} of ${countOf(judged, "judged turn")} clean`}
        </Tile>
      </Tiles>
    </>
  );
}
