import type { Settings } from "../lib/settings";
import { SOURCES } from "../lib/sources";
import type { Span } from "../lib/spans/span";
import { continueLiveCall, openLiveCall, type LiveCall } from "../lib/turns/live-call";
import { endsCall } from "../lib/turns/span-families";
import type { Turn } from "../lib/turns/turn";

/** Stands for a restart of the builder, which forgets what it held. */
export const RESTART: Span[] = [];

/** Feeds batches as the builder does, and calls `check` with the turns so far after each. */
export function follow(batches: Span[][], settings: Settings, check?: (turns: Turn[], received: Span[]) => void) {
  const received: Span[] = [];
  const cost = { loads: 0, derived: 0, mostHeld: 0, mostSettled: 0 };
  let [turns, settled] = [[] as Turn[], 0];
  const provisional: Turn[][] = [];
  let call: LiveCall | undefined;
  for (const batch of batches) {
    received.push(...batch);
    let step = batch === RESTART ? null : call && continueLiveCall(call, batch, settings);
    if (step?.isProvisional) provisional.push(step.turns);
    if (!step || step.isProvisional)
      [step, settled, cost.loads] = [openLiveCall(received, settings), 0, cost.loads + 1];
    turns = [...turns.slice(0, settled + step.unchanged), ...step.turns];
    [settled, call] = [settled + step.settled, step.next];
    cost.derived += step.turns.length;
    // A call that has ended is let go within seconds.
    if (!call.spans.some((span) => SOURCES.some((source) => endsCall(source, span))))
      cost.mostHeld = Math.max(cost.mostHeld, call.spans.length);
    cost.mostSettled = Math.max(cost.mostSettled, settled);
    check?.(turns, received);
  }
  return { ...cost, turns, provisional };
}
