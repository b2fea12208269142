import { between, groupBy } from "../../collections";
import type { Settings } from "../../settings";
import { endMs, startMs, type Span } from "../../span";
import type { SpanTree } from "../../span-tree";
import type { Overlap, TimelineTurn } from "../../timeline";
import { chargeTo } from "../usage";
import { readBareTurn } from "./bare-turn";
import { BOUNDARY_SLACK_MS, PipecatCall } from "./call";
import { readExchange } from "./exchange-turn";
import { groupExchanges, type Exchange } from "./exchanges";
import { pipecatCharges } from "./usage";
import { WARNING } from "./warnings";

/** Pipecat cannot show a sound that the agent talked through, nor tell every false alarm from a barge-in. */
const OBSERVES = ["barge_in"] as const;

export function readPipecat(tree: SpanTree, settings: Settings): TimelineTurn[] {
  const call = new PipecatCall(tree);
  const exchanges = groupExchanges(call);
  const readings = exchanges.map((exchange, position) => ({
    span: call.turnOf(exchange.anchor),
    requests: [...exchange.stts, ...exchange.llms, ...exchange.ttses],
    ...readExchange(exchange, exchanges[position - 1], exchanges[position + 1], call, settings),
  }));

  const mixedIds = new Set([
    ...call.mixedTurnIds,
    ...readings.filter(({ fits }) => !fits).map(({ span }) => span?.spanId ?? ""),
  ]);
  const sound = readings.filter(({ span }) => !span || !mixedIds.has(span.spanId));
  const placed = sound.map(({ span, turn }) => ({ span, turn }));
  const payers = new Map(sound.flatMap(({ requests, turn }) => requests.map(({ spanId }) => [spanId, turn] as const)));
  // A restarted answer runs on into the next turn span, though nobody spoke again.
  const restarted = exchanges.filter((exchange) => exchange.wasRestarted);
  const runInto = restarted
    .flatMap(({ llms }) => llms.map((llm) => call.turnOf(llm)))
    .filter((span) => span && !mixedIds.has(span.spanId));
  const cutByTranscript = new Set(restarted.map((exchange) => turnCutByTranscript(exchange, call)));
  const filled = new Set([...placed.map(({ span }) => span), ...runInto]);
  for (const span of call.turns) {
    const turn = filled.has(span) ? null : readBareTurn(span, call, mixedIds.has(span.spanId));
    if (!turn) continue;
    placed.push({ span, turn });
    payers.set(span.spanId, turn);
  }
  const turns = placed.map(({ turn }) => turn);
  chargeTo(turns, pipecatCharges(call, payers));

  const bySpan = groupBy(placed, ({ span }) => span);
  const utterances = turns.filter((turn) => turn.initiator === "user").sort((a, b) => a.start - b.start);
  for (const span of call.turns.filter(
    (candidate) => call.wasBargedInto(candidate) && !cutByTranscript.has(candidate),
  )) {
    const answer = bySpan.get(span)?.at(-1)?.turn;
    const nextSpan = call.turnAfter(span);
    const [spokenOver] = between(
      utterances,
      (turn) => turn.start,
      (answer?.start ?? startMs(span)) + 1,
      endMs(span) + 1,
    );
    const utterance =
      spokenOver ?? (nextSpan && bySpan.get(nextSpan)?.find(({ turn }) => turn.initiator === "user")?.turn);
    if (utterance || !nextSpan) answer?.overlaps.push(bargeIn(span, utterance));
    else answer?.warnings.push(WARNING.wordlessStop);
  }
  return turns.map((turn) => ({ ...turn, observes: OBSERVES }));
}

function turnCutByTranscript({ stts }: Exchange, call: PipecatCall): Span | undefined {
  const late = stts.at(-1);
  const span = late && call.turnOf(late);
  return span && Math.abs(endMs(span) - endMs(late)) <= BOUNDARY_SLACK_MS ? span : undefined;
}

function bargeIn(turnSpan: Span, utterance: TimelineTurn | undefined): Overlap {
  const stopped = endMs(turnSpan);
  const [start, end] = [utterance?.speechStart ?? null, utterance?.speechEnd ?? null];
  return { start, end, words: null, detected: stopped, stoppedAgent: true, stopped, resumed: null, audioEnd: stopped };
}
