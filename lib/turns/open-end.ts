// Deriving a whole call again at each turn is quadratic, so a live call keeps only its open end:
//
//   user turns   … settled | context | open   open   open   open
//                          ^ spans are kept from here
//                                    ^ turns are derived again from here
//                                                    ^ horizon: new spans must start after this
//
// A reader looks at most one user turn back and one ahead, and a new span can move the turn that it falls in, so two
// turns lie between the horizon and anything settled. Whatever might reach further asks for the whole call again.
import type { Settings } from "../settings";
import { sourceOf } from "../sources";
import { isEngineSpan } from "../sources/engine-spans";
import { clampedEndMs, endMs, startMs, type Span } from "../span";
import { SpanTree } from "../span-tree";
import type { Turn } from "../turn";
import { holdsSeveralCalls, learnFacts, sourceIn, type CallFacts } from "./call-facts";
import { CALL_START, deriveFrom, type DerivedTurn, type Position } from "./derive";
import { hasId, NO_IDS, withIds, type IdSet } from "./id-set";

const OPEN_USER_TURNS = 4;
/** Settling costs a second derivation, so it waits until it can drop a few turns at once. */
const SETTLE_AT_USER_TURNS = 8;

interface Carry {
  position: Position;
  horizonMs: number;
  facts: CallFacts;
  settledIds: IdSet;
  parentsOfSettled: IdSet;
}

export interface OpenEnd {
  spans: readonly Span[];
  carry: Carry;
}

export interface Step {
  /** Every turn that was still open before this step, as it stands now. */
  turns: Turn[];
  /** Those of them that no later step will return again. */
  settled: Turn[];
  next: OpenEnd;
}

/** The first step for a trace, from all its spans so far. */
export function openCall(spans: readonly Span[], settings: Settings): Step {
  const facts = learnFacts(new Map(), spans, settings);
  return derive(
    new SpanTree(spans),
    { position: CALL_START, horizonMs: -Infinity, facts, settledIds: NO_IDS, parentsOfSettled: NO_IDS },
    settings,
  );
}

/** The next step, or null if the new spans could change a settled turn: then open the call again. */
export function continueCall({ spans, carry }: OpenEnd, arrived: readonly Span[], settings: Settings): Step | null {
  const facts = learnFacts(carry.facts, arrived, settings);
  const tree = new SpanTree([...spans, ...arrived]);
  if (carry.position !== CALL_START) {
    const isOld = (span?: Span): boolean =>
      span !== undefined && Math.min(startMs(span), endMs(span)) < carry.horizonMs;
    const reachesBack = (span: Span): boolean =>
      isOld(timedBy(span, tree)) ||
      span.name === sourceOf(span)?.hangUpSpanName ||
      hasId(carry.settledIds, span.spanId) ||
      hasId(carry.parentsOfSettled, span.spanId) ||
      hasId(carry.settledIds, span.parentId);
    if (facts !== carry.facts || arrived.some(reachesBack)) return null;
  }
  return derive(tree, { ...carry, facts }, settings);
}

/** An engine's clock may be minutes off, so its span goes by the agent's span above it, once that has arrived. */
const timedBy = (span: Span, tree: SpanTree): Span | undefined =>
  isEngineSpan(span) ? tree.closest(span, (above) => sourceOf(above) !== undefined) : span;

function derive(tree: SpanTree, carry: Carry, settings: Settings): Step {
  const derived = deriveFrom(carry.position, tree, carry.facts, settings);
  const turns = derived.map(({ turn }) => turn);
  const next = settle(tree, derived, carry, settings) ?? { spans: tree.spans, carry };
  return { turns, settled: turns.slice(0, next.carry.position.turnsBefore - carry.position.turnsBefore), next };
}

function settle(tree: SpanTree, derived: DerivedTurn[], carry: Carry, settings: Settings): OpenEnd | null {
  const starts = derived.filter(({ turn }) => turn.initiator === "user").map(({ timeline }) => timeline.start);
  const source = sourceIn(carry.facts);
  if (starts.length < SETTLE_AT_USER_TURNS || !source || holdsSeveralCalls(carry.facts, source)) return null;
  const [contextMs = 0, fromMs = 0, , horizonMs = 0] = starts.slice(-OPEN_USER_TURNS - 1);

  const open = derived.filter(({ timeline }) => timeline.start >= fromMs);
  const position = { fromMs, turnsBefore: carry.position.turnsBefore + derived.length - open.length };
  const isKept = (span: Span): boolean => {
    const timed = timedBy(span, tree);
    return timed === undefined || clampedEndMs(timed) >= contextMs;
  };
  const kept = tree.spans.filter(isKept);
  // Broken spans can tie an open turn to an old one. Then nothing is settled yet.
  const fromKept = deriveFrom(position, new SpanTree(kept), carry.facts, settings);
  if (JSON.stringify(fromKept) !== JSON.stringify(open)) return null;

  const dropped = tree.spans.filter((span) => !isKept(span));
  const droppedIds = new Set(dropped.map((span) => span.spanId));
  const parents = new Set(dropped.flatMap((span) => span.parentId ?? []).filter((id) => !droppedIds.has(id)));
  const settledIds = withIds(carry.settledIds, droppedIds);
  const parentsOfSettled = withIds(carry.parentsOfSettled, parents);
  return { spans: kept, carry: { position, horizonMs, facts: carry.facts, settledIds, parentsOfSettled } };
}
