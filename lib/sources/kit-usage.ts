import { ATTRIBUTE, SPAN } from "../../kit/convention";
import { greatest, isPresent, recordOf, sum } from "../base/collections";
import { MEASURES, type Amounts, type Output } from "../cost/usage";
import { numberAt, startMs, type Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import type { RequestUsage, TimelineTurn } from "../turns/timeline";
import { PROVIDER_STAGES, type ProviderStage } from "../turns/turn";
import { countAt, queueMsOf } from "./requests";
import { audioMsAt, runningMsOf, tokensOf, usageOf, wholeMs, type Charge } from "./usage";

const amountsOf = (span: Span, queueMs: number | null): Amounts =>
  Object.assign(tokensOf(span), {
    characters: countAt(span, ATTRIBUTE.characters),
    audioMs: audioMsAt(span, ATTRIBUTE.audioSeconds),
    runningMs: runningMsOf(span, queueMs),
  });

/** With what it went on to use after a cancel. Providers state running totals, while time and audio come in pieces. */
function requestUsage(stage: ProviderStage, request: Span, tree: SpanTree): RequestUsage {
  const runOns = tree.children(request.spanId).filter((child) => child.name === SPAN.runOn);
  const own = amountsOf(request, queueMsOf(request, tree));
  if (runOns.length === 0) return usageOf(stage, [request], own);
  const parts = [own, ...runOns.map((span) => amountsOf(span, null))];
  const amounts = recordOf(MEASURES, (name) => {
    const known = parts.map((part) => part[name]).filter(isPresent);
    return known.length > 0 && (name === "audioMs" || name === "runningMs") ? sum(known) : greatest(known);
  });
  return usageOf(stage, [request], amounts);
}

/** Every request of the call, the discarded ones too. */
export function kitCharges(tree: SpanTree, turns: readonly TimelineTurn[]): Charge[] {
  const byKey = new Map<string | null, TimelineTurn>(turns.map((turn) => [turn.key, turn]));
  return PROVIDER_STAGES.flatMap((stage) =>
    tree.named(SPAN[stage]).flatMap((request) => {
      const holder = tree.closest(request, (span) => span.name === SPAN.turn || byKey.has(span.parentId));
      const turn = holder && byKey.get(holder.name === SPAN.turn ? holder.spanId : holder.parentId);
      const usage = requestUsage(stage, request, tree);
      // An adapter opens a request on trial at each pause, and most are never made.
      const isMade = turn !== undefined || MEASURES.some((name) => name !== "runningMs" && usage[name]);
      // Until its turn has arrived, a request must not pass for a stray one of the turn before.
      const isPlaced = holder !== undefined || tree.get(request.parentId) !== undefined;
      return isMade && isPlaced ? { usage, at: startMs(request), turn } : [];
    }),
  );
}

export function readOutput(turn: Span): Output {
  const ms = (key: string): number | null => wholeMs(numberAt(turn.attributes, key));
  return {
    generatedMs: ms(ATTRIBUTE.generatedMs),
    heardMs: ms(ATTRIBUTE.heardMs),
    unheardMs: ms(ATTRIBUTE.unheardMs),
    unheardCharacters: countAt(turn, ATTRIBUTE.unheardCharacters),
    unheardTokens: countAt(turn, ATTRIBUTE.unheardTokens),
  };
}
