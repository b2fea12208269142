// A call that is still going on, followed in whichever way its spans allow.
import type { Settings } from "../settings";
import type { Span } from "../span";
import { sourceIn } from "./call-facts";
import { areMidTurn, continueKitCall, NEW_KIT_CALL, type KitEnd, type KitStep } from "./kit-end";
import { continueCall, openCall, type OpenEnd, type Step } from "./open-end";

export type LiveCall = KitEnd | OpenEnd;
export type LiveStep = Omit<KitStep, "next"> & { next: LiveCall };

const asLive = ({ turns, settled, next }: Step): LiveStep => ({ unchanged: 0, turns, settled: settled.length, next });

/** The first step for a trace, from all its spans so far. */
export const openLiveCall = (spans: readonly Span[], settings: Settings): LiveStep =>
  continueKitCall(NEW_KIT_CALL, spans, settings) ?? asLive(openCall(spans, settings));

/** The next step, or null if the call must be opened again from all its spans. */
export function continueLiveCall(call: LiveCall, arrived: readonly Span[], settings: Settings): LiveStep | null {
  if ("heads" in call)
    return (
      continueKitCall(call, arrived, settings) ??
      (call.settled ? null : openLiveCall([...call.spans, ...arrived], settings))
    );
  // With no source yet there are no turns, so nothing has been let go.
  if (!sourceIn(call.carry.facts)) return openLiveCall([...call.spans, ...arrived], settings);
  const step = continueCall(call, arrived, settings);
  return step && asLive(step);
}

/** Spans that a busy builder may put off for a moment, since the turns that they belong to are not over. */
export const canWait = (call: LiveCall, spans: readonly Span[]): boolean => "heads" in call && areMidTurn(call, spans);
