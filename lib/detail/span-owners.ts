// Which turn each span of a call belongs to. Only the kit puts all of a turn under one span of its own.
import { isRecording } from "../sources/recording/span";
import { startMs, type Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import type { DerivedTurn } from "../turns/derive";
import type { TracedCall } from "./calls";

export interface OwnedSpan {
  span: Span;
  /** For a request: its place among the timeline's waits. */
  request: number | null;
  /** Nothing but its time ties it to the turn. */
  isNearby: boolean;
}

/** The ids above a span, nearest first. The last may be of a span that has not arrived. */
function idsAbove(span: Span, tree: SpanTree): string[] {
  const ids = new Set<string>();
  for (let id = span.parentId; id !== null && !ids.has(id); id = tree.get(id)?.parentId ?? null) ids.add(id);
  return [...ids];
}

/** Each turn's spans in start order, by its id. The call's own span, and those above it, belong to no turn. */
export function spansByTurn({ tree, turns, callSpan, endMs }: TracedCall): Map<string, OwnedSpan[]> {
  const requests = new Map(turns.map((turn) => [turn, turn.timeline.waits.map(({ spanId }) => tree.get(spanId))]));
  const wholeCall = new Set(callSpan ? [callSpan.spanId, ...idsAbove(callSpan, tree)] : []);

  // First the spans that a turn was read from, and those above them. Pipecat's turn span can hold two turns.
  const holders = new Map<string, Set<DerivedTurn>>();
  for (const [turn, spans] of requests) {
    const own = [tree.get(turn.timeline.key), ...spans].filter((span) => span !== undefined);
    for (const id of [turn.timeline.key, ...own.flatMap((span) => [span.spanId, ...idsAbove(span, tree)])]) {
      if (!wholeCall.has(id)) holders.set(id, (holders.get(id) ?? new Set()).add(turn));
    }
  }

  const owned = new Map(turns.map(({ turn }): [string, OwnedSpan[]] => [turn.id, []]));
  const give = (span: Span, turn: DerivedTurn, isNearby: boolean): void => {
    const request = requests.get(turn)?.indexOf(span) ?? -1;
    owned.get(turn.turn.id)?.push({ span, request: request < 0 ? null : request, isNearby });
  };
  for (const span of tree.spans) {
    if (wholeCall.has(span.spanId) || isRecording(span)) continue;
    const holding = holders.get(span.spanId);
    if (holding) {
      for (const turn of holding) give(span, turn, false);
      continue;
    }
    // The others go with their branch, since a span further down may be on another clock.
    const above = idsAbove(span, tree);
    const heldId = above.find((id) => holders.has(id) || wholeCall.has(id));
    const branch = above.slice(0, heldId === undefined ? undefined : above.indexOf(heldId));
    const began = startMs(branch.map((id) => tree.get(id)).findLast((parent) => parent !== undefined) ?? span);
    const held = [...(holders.get(heldId ?? "") ?? [])];
    const isNearby = held.length === 0 || (held.length > 1 && !tree.get(heldId ?? null));
    const current = (held.length > 0 ? held : turns).findLast(({ timeline }) => timeline.start <= began);
    const owner = isNearby ? (began < (endMs ?? Infinity) ? current : undefined) : (current ?? held[0]);
    if (owner) give(span, owner, isNearby);
  }
  return owned;
}
