import type { TurnInCall } from "../../api/detail-routes";
import { groupBy } from "../../base/collections";
import type { Thresholds } from "../../settings";
import type { Span } from "../../spans/span";
import { parseTurnId } from "../../turns/turn";
import { align, type Mark } from "./align";
import type { HeardCall } from "./heard-call";
import { recordingSpan, type Placement } from "./span";
import { isHeardOnly } from "./turns";

export type Traced = Pick<TurnInCall, "turn" | "waterfall">;

/** A trace's part of the call begins this long before its first turn is known to. */
const LEAD_MS = 1000;

function markOf({ turn, waterfall: { speechStart, speechEnd, firstAudio } }: Traced): Mark[] {
  const atMs = Date.parse(turn.at);
  if (turn.initiator === "agent")
    return firstAudio === null ? [] : [{ isUsers: false, atMs: atMs + firstAudio, speechMs: null, gapMs: null }];
  // A pause that the agent took for a turn is none in a recording.
  if (speechEnd === null || (turn.answered === false && !turn.noAudio)) return [];
  return [{ isUsers: true, atMs, speechMs: speechStart === null ? null : speechEnd - speechStart, gapMs: turn.gapMs }];
}

export type Fit = { spans: Span[]; matched: number; startedAtMs: number } | { misfit: string };

/** The spans that join a recording to a call, one for each of its traces. `turns` are the call's, in order. */
export function fitRecording(
  heard: HeardCall,
  turns: readonly Traced[],
  thresholds: Thresholds,
  marks: Pick<Placement, "madeAtMs">,
): Fit {
  const traced = turns.filter(({ turn }) => !isHeardOnly(turn.id));
  const alignment = align(traced.flatMap(markOf), heard, thresholds);
  if ("misfit" in alignment) return alignment;
  const { anchors, matched } = alignment;
  const firsts = [...groupBy(traced, ({ turn }) => turn.traceId).values()].flatMap((ofTrace) => ofTrace.slice(0, 1));
  const edges = firsts.map(({ turn }, place) =>
    place === 0 ? -Infinity : Date.parse(turn.at) + turn.startsMs - LEAD_MS,
  );
  const spans = firsts.map(({ turn: { id, traceId, conversationId, dimensions } }, place) =>
    recordingSpan(heard, {
      ...{ ...marks, traceId, conversationId, anchors },
      parentId: parseTurnId(id)?.key,
      resource: dimensions.service === undefined ? {} : { "service.name": dimensions.service },
      window: { from: edges[place] ?? -Infinity, to: edges[place + 1] ?? Infinity },
    }),
  );
  return { spans, matched, startedAtMs: anchors[0]?.callMs ?? 0 };
}
