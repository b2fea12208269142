// Which turn each span of a call belongs to. Only the kit puts all of a turn under one span of its own.
import { SPAN } from "../../kit/convention";
import { groupBy } from "../collections";
import { clampedEndMs, startMs, type Span } from "../span";
import type { SpanTree } from "../span-tree";
import type { Wait } from "../timeline";
import type { DerivedTurn } from "../turns/derive";
import type { TracedCall } from "./calls";

export interface OwnedSpan {
  span: Span;
  /** For a request: its place among the timeline's waits. */
  request: number | null;
  /** Nothing but its time ties it to the turn. */
  isNearby: boolean;
}

/** The names of each stage's request in the kit, Pipecat and LiveKit, the likeliest first. */
const REQUEST_NAMES: Record<Wait["stage"], string[]> = {
  asr: [SPAN.asr, "stt"],
  llm: [SPAN.llm, "llm", "llm_node", "realtime_inference", "realtime_assistant_turn", "agent_turn", "assistant_turn"],
  tool: [SPAN.tool, "function_tool"],
  tts: [SPAN.tts, "tts", "tts_node", "tts_request"],
};

/** The ids above a span, nearest first. The last may be of a span that has not arrived. */
function idsAbove(span: Span, tree: SpanTree): string[] {
  const ids = new Set<string>();
  for (let id = span.parentId; id !== null && !ids.has(id); id = tree.get(id)?.parentId ?? null) ids.add(id);
  return [...ids];
}

/** A wait keeps the end of the span that it was read from, though a reader may correct its start. */
function requestSpans({ timeline }: DerivedTurn, tree: SpanTree, byEnd: Map<number, Span[]>): (Span | undefined)[] {
  const taken = new Set<Span>();
  const holder = tree.get(timeline.key);
  return timeline.waits.map((wait) => {
    if (wait.stage === "asr" && holder?.name === "user_turn") return holder;
    const candidates = REQUEST_NAMES[wait.stage].flatMap((name) =>
      (byEnd.get(wait.end) ?? []).filter(
        (span) =>
          span.name === name &&
          !taken.has(span) &&
          (holder?.name !== SPAN.turn || idsAbove(span, tree).includes(holder.spanId)),
      ),
    );
    const found =
      candidates.find((span) => startMs(span) === wait.from && span.failed === wait.failed) ?? candidates[0];
    if (found) taken.add(found);
    return found;
  });
}

/** Each turn's spans in start order, by its id. The call's own span, and those above it, belong to no turn. */
export function spansByTurn({ tree, turns, callSpan, endMs }: TracedCall): Map<string, OwnedSpan[]> {
  const byEnd = groupBy(tree.spans, clampedEndMs);
  const requests = new Map(turns.map((turn) => [turn, requestSpans(turn, tree, byEnd)]));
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
    if (wholeCall.has(span.spanId)) continue;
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
