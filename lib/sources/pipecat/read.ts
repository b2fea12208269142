import type { Settings } from "../../settings";
import type { SpanTree } from "../../spans/span-tree";
import type { TimelineTurn } from "../../turns/timeline";
import { chargeTo } from "../usage";
import { readBareTurn } from "./bare-turn";
import { addBargeIns } from "./barge-ins";
import { PipecatCall } from "./call";
import { readExchange, type Reading } from "./exchange-turn";
import { groupExchanges, type Exchange } from "./exchanges";
import { readRealtime } from "./realtime";
import { hasOldAttributeNames } from "./stage-spans";
import { findUntranscribed } from "./untranscribed";
import { pipecatCharges } from "./usage";

/** Pipecat cannot show a sound that the agent talked through, nor tell every false alarm from a barge-in. */
const OBSERVES = ["barge_in"] as const;

export function readPipecat(tree: SpanTree, settings: Settings): TimelineTurn[] {
  const call = new PipecatCall(tree);
  const exchanges = groupExchanges(call);
  const mixedIds = new Set([...call.mixedTurnIds, ...findTurnsWithTwoAnswers(exchanges)]);
  const isSound = ({ span }: Reading): boolean => !span || !mixedIds.has(span.spanId);
  const readings = exchanges
    .map((exchange, at) =>
      readExchange(exchange, { previous: exchanges[at - 1], next: exchanges[at + 1] }, call, settings),
    )
    .concat(readRealtime(call))
    .filter(isSound);
  readings.push(...findUntranscribed(readings, call).filter(isSound));

  // A restarted answer runs on into the next turn span, though nobody spoke again.
  const restarted = exchanges.filter((exchange) => exchange.wasRestarted);
  const runInto = restarted.flatMap(({ llms }) => llms.map((llm) => call.turnOf(llm)));
  const filled = new Set([
    ...readings.map(({ span }) => span),
    ...runInto.filter((span) => !mixedIds.has(span?.spanId ?? "")),
  ]);
  for (const span of call.turns) {
    const turn = filled.has(span) ? null : readBareTurn(span, call, mixedIds.has(span.spanId));
    if (turn) readings.push({ span, turn, requests: [span] });
  }

  const turns = readings.map(({ turn }) => turn);
  const payers = new Map(
    readings.flatMap(({ requests, turn }) => requests.map(({ spanId }) => [spanId, turn] as const)),
  );
  chargeTo(turns, pipecatCharges(call, payers));
  addBargeIns(readings, restarted, call);
  return turns.map((turn) => ({ ...turn, observes: OBSERVES }));
}

/** Versions that mix concurrent calls can put a second spoken answer in a turn span, which otherwise holds one. */
function findTurnsWithTwoAnswers(exchanges: readonly Exchange[]): string[] {
  const answers = exchanges.filter(({ stts, ttses }) => stts.length > 0 && ttses.some(hasOldAttributeNames));
  return answers.flatMap(({ anchor: { parentId } }, position) =>
    parentId !== null && parentId === answers[position + 1]?.anchor.parentId ? [parentId] : [],
  );
}
