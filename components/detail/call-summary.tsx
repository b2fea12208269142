import type { ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { clockTime } from "../../lib/base/clock-time";
import { greatest } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, formatShare, stageLabel } from "../../lib/base/wording";
import { largestStageOf, worstStageOf } from "../../lib/budget/breakdown";
import { formatMoney } from "../../lib/cost/wording";
import { summarise } from "../../lib/overview/summary";
import { useView } from "../hooks/use-view";
import { turnsOfCall } from "../lists/conversation-table";
import { Figure } from "../ui/link";
import { Tile, Tiles } from "../ui/tile";
import { Answer, sentencesOf } from "../ui/verdict";
import { linkInCall } from "./playback";

function verdictOn(
  measured: TurnInCall[],
  slowest: TurnInCall | undefined,
  unanswered: number,
  hasBudget: boolean,
): string {
  const behindFiller = measured.filter(
    ({ turn: { latencyMs, answerMs }, budget }) => (answerMs ?? 0) > Math.max(latencyMs ?? 0, budget.totalMs),
  );
  const fillerMs = formatMs(greatest(behindFiller.map(({ turn }) => turn.answerMs)));
  const silence =
    (behindFiller.length > 0 ? ` Behind a filler, the real answer took up to ${fillerMs}.` : "") +
    (unanswered > 0 ? ` ${countOf(unanswered, "turn")} got no answer.` : "");
  if (!slowest) return `No turn of this call has a measured latency.${silence}`;
  const { turn, budget } = slowest;
  const stage = hasBudget ? worstStageOf(turn.latencyMs, turn.stagesMs, budget) : largestStageOf(turn.stagesMs);
  const blame =
    stage && stage !== "other" ? `, where ${stageLabel(stage, turn)} took ${formatMs(turn.stagesMs[stage])}` : "";
  if (!hasBudget) return `The slowest answer was turn ${turn.index} at ${formatMs(turn.latencyMs)}${blame}.${silence}`;
  const over = measured.filter((one) => (one.turn.latencyMs ?? 0) > one.budget.totalMs).length;
  const limits = new Set(measured.map((one) => one.budget.totalMs));
  const limit = limits.size === 1 ? `the ${formatMs(budget.totalMs)} budget` : "budget";
  if (over === 0) return `Every measured answer came within ${limit}.${silence}`;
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
  const billedUsd = turns.at(-1)?.turn.billedUsd ?? null;
  const hasBudget = turns.every(({ turn }) => view.hasBudget(turn.dimensions.service));
  const ms = (value: number | null): string | null => (value === null ? null : formatMs(value));
  return (
    <>
      <Answer sentences={sentencesOf(verdictOn(measured, slowest, outcomes.unanswered, hasBudget))} />
      <Tiles>
        <Tile
          label="Length"
          value={clockTime(lastMs - Date.parse(startedAt))}
          about="From the call's start to its end. Until the span of the whole call arrives, to its latest turn."
        >
          <Figure to={turnsOfCall(view, conversationId, turns.length)}>{countOf(turns.length, "turn")}</Figure> ·{" "}
          {endedAt ? (endReason?.replaceAll("_", " ") ?? "ended") : "no end seen yet"}
          {billedUsd !== null && ` · ${formatMoney(billedUsd, "USD")}`}
        </Tile>
        <Tile
          label="Median wait"
          value={ms(latencyMs.p50)}
          about="The P50 of this call's latencies: from the end of the user's speech to the agent's first audio."
        >
          of{" "}
          <Figure to={turnsOfCall(view, conversationId, latencyMs.count, { minLatencyMs: 0 })}>
            {countOf(latencyMs.count, "measured turn")}
          </Figure>
        </Tile>
        <Tile
          label="Slowest answer"
          value={ms(latencyMs.max)}
          isBad={hasBudget && slowest && (latencyMs.max ?? 0) > slowest.budget.totalMs}
          about="The highest latency in this call. A turn that got no answer has none."
          to={slowest && { href: linkInCall(view, "/turn/", slowest.turn.id), title: "Open this turn" }}
        >
          {slowest && `turn ${slowest.turn.index}`}
        </Tile>
        <Tile
          label="Turn-taking accuracy"
          value={judged > 0 ? formatShare(outcomes.clean / judged) : null}
          about="Clean turns among those with a known outcome. It is inferred from timing."
          to={turnsOfCall(view, conversationId, outcomes.clean, { outcome: "clean" })}
        >
          {judged > 0 && `${formatCount(outcomes.clean)} of ${countOf(judged, "turn")} clean`}
        </Tile>
      </Tiles>
    </>
  );
}
