// Deriving a whole call again at each turn is quadratic, so a live call holds only its last few turns:
//
//   user turns   … settled | held   held   held   held
//                                   ^      ^      ^ new spans fall in this one,
//                                   |      so turns are derived again from here,
//                                   and may look back to here
//
// Spans that could change a settled turn give null, and the call is then opened again from all its spans.
import type { Settings } from "../settings";
import { isRecording } from "../sources/recording/span";
import type { Source } from "../sources/source";
import { startMs, type Span } from "../spans/span";
import { SpanTree } from "../spans/span-tree";
import {
  conversationIdIn,
  dimensionsIn,
  holdsSeveralCalls,
  isRecorded,
  learnFacts,
  sourceIn,
  type CallFacts,
} from "./call-facts";
import { findFirstChanged, findTouchedMs, selectWindow, type Head, type Layout } from "./call-window";
import { CALL_START, deriveFrom, type DerivedTurn } from "./derive";
import { hasId, NO_IDS, withIds, type IdSet } from "./id-set";
import { endsCall, groupIntoFamilies, isSpanOf } from "./span-families";
import type { Turn } from "./turn";

/** Enough for an engine's span that an SDK's five-second batch has held back. A later one has the call loaded again. */
const LATE_SPANS_MS = 8000;

type Dimensions = Readonly<Record<string, string>>;

interface HeldTurn extends Head {
  /** Those of its dimensions that every turn before it shares. */
  shared: Dimensions;
}

interface Settled {
  turns: number;
  shared: Dimensions;
  /** Their spans' ids, and those of the parents that never came. */
  ids: IdSet;
  /** The end of the call can still change one of them. */
  awaitsEnd: boolean;
}

export interface LiveCall {
  spans: readonly Span[];
  heads: readonly HeldTurn[];
  facts: CallFacts;
  /** The parent of the first turn; undefined before that. */
  callId?: string | null;
  /** The ids, joined, of the spans in families whose topmost span has come. */
  finishedIds: string;
  settled?: Settled;
}

export interface Step {
  /** How many of the held turns stay as they are. */
  unchanged: number;
  /** The turns after those, as they stand now. */
  turns: Turn[];
  /** How many of the held turns no later step will return again. */
  settled: number;
  next: LiveCall;
  /** The call has ended, which can change its settled turns. It must be opened again, though not at once. */
  isProvisional?: boolean;
}

/** A recording or a report bears on every turn of its call. */
const isReadWhole = (facts: CallFacts, source: Source): boolean =>
  holdsSeveralCalls(facts, source) || isRecorded(facts) || source.comesAfterCall === true;

/** The first step for a trace, from all its spans so far. */
export function openLiveCall(spans: readonly Span[], settings: Settings, known: CallFacts = new Map()): Step {
  const [tree, facts] = [new SpanTree(spans), learnFacts(known, spans, settings)];
  const derived = deriveFrom(CALL_START, tree, facts, settings);
  const call = { spans: tree.spans, heads: [], facts, finishedIds: "" };
  const source = sourceIn(facts);
  if (!source || isReadWhole(facts, source))
    return { unchanged: 0, turns: derived.map(({ turn }) => turn), settled: 0, next: call };
  const callId = tree.named(source.turnSpanName)[0]?.parentId;
  return finishStep({ ...call, callId }, layOut({ ...call, callId }, tree, source), 0, derived);
}

/** The next step, or null if the call must be opened again from all its spans. */
export function continueLiveCall(call: LiveCall, received: readonly Span[], settings: Settings): Step | null {
  const held = new Map(call.spans.map((span) => [span.spanId, span]));
  const isRepeat = (span: Span): boolean =>
    held.has(span.spanId) && JSON.stringify(held.get(span.spanId)) === JSON.stringify(span);
  const arrived = received.filter((span) => !isRepeat(span));
  const facts = learnFacts(call.facts, arrived, settings);
  const spans = [...call.spans, ...arrived];
  const startOver = (): Step | null => (call.settled ? null : openLiveCall(spans, settings, facts));

  const source = sourceIn(facts);
  if (!source || source !== sourceIn(call.facts) || isReadWhole(facts, source)) return startOver();
  if (call.callId === undefined || arrived.some(({ spanId }) => held.has(spanId))) return startOver();
  const isNewToAll = facts !== call.facts || arrived.some((span) => endsCall(source, span));
  if (call.settled && changesSettled(call, source, call.settled, arrived, isNewToAll ? facts : null)) return null;
  const isProvisional = call.settled?.awaitsEnd === true && spans.some((span) => endsCall(source, span));
  if (call.settled?.awaitsEnd && isNewToAll && !isProvisional) return null;

  const layout = layOut(call, new SpanTree(spans), source);
  const first = isProvisional ? 0 : findFirstChanged(layout, findTouchedMs(layout, arrived));
  if (first === null || (isNewToAll && !call.settled)) return startOver();

  const unchanged = isNewToAll ? 0 : first;
  const anchor = call.heads[unchanged];
  const position = { fromMs: anchor?.start ?? 0, turnsBefore: (call.settled?.turns ?? 0) + unchanged };
  const window = new SpanTree(selectWindow(layout, unchanged).flatMap((family) => family.spans));
  const derived = deriveFrom(position, window, facts, settings);
  // A reader that has moved even this turn looked further than the window.
  const { key, start } = derived[0]?.timeline ?? {};
  if (key !== anchor?.key || start !== anchor?.start) return startOver();
  const step = finishStep({ ...call, facts }, layout, unchanged, derived);
  step.isProvisional = isProvisional;
  return step;
}

/** Whether these spans only add to turns that are not over. It is asked often, so it reads no held span. */
export function canWait({ facts, callId, finishedIds, settled }: LiveCall, spans: readonly Span[]): boolean {
  const source = sourceIn(facts);
  if (!source || callId === undefined) return false;
  return spans.every(
    (span) =>
      span.parentId !== null &&
      span.parentId !== callId &&
      span.name !== source.turnSpanName &&
      span.name !== source.progressSpanName &&
      !endsCall(source, span) &&
      !isRecording(span) &&
      !finishedIds.includes(span.parentId) &&
      !(settled && hasId(settled.ids, span.parentId)),
  );
}

const layOut = ({ callId = null, heads }: LiveCall, tree: SpanTree, source: Source): Layout => ({
  source,
  tree,
  callId,
  heads,
  families: groupIntoFamilies(tree, source, callId),
});

/** `facts` are given when the spans tell something of the whole call. */
function changesSettled(
  call: LiveCall,
  source: Source,
  settled: Settled,
  arrived: readonly Span[],
  facts: CallFacts | null,
): boolean {
  const reachesBack = (span: Span): boolean =>
    hasId(settled.ids, span.spanId) ||
    hasId(settled.ids, span.parentId) ||
    (span.spanId === call.callId && settled.awaitsEnd && !endsCall(source, span));
  if (arrived.some(reachesBack)) return true;
  if (!facts) return false;
  const known = dimensionsIn(call.facts);
  return (
    conversationIdIn(facts) !== conversationIdIn(call.facts) ||
    Object.entries(dimensionsIn(facts)).some(([name, value]) => value !== known[name] && value !== settled.shared[name])
  );
}

function finishStep(call: LiveCall, layout: Layout, unchanged: number, derived: readonly DerivedTurn[]): Step {
  const { tree, families } = layout;
  const heads = call.heads.slice(0, unchanged);
  for (const one of derived) heads.push(toHeldTurn(one, heads.at(-1)?.shared ?? call.settled?.shared));
  const finishedIds = families
    .filter(({ root }) => tree.get(root))
    .map(({ spans }) => spans.map(({ spanId }) => spanId).join())
    .join();
  const next = settle({ ...call, spans: tree.spans, heads, finishedIds }, { ...layout, heads });
  return { unchanged, turns: derived.map(({ turn }) => turn), settled: heads.length - next.heads.length, next };
}

function toHeldTurn({ timeline, turn: { dimensions } }: DerivedTurn, before: Dimensions = dimensions): HeldTurn {
  let shared = before;
  for (const name in before) {
    if (before[name] === dimensions[name]) continue;
    shared = Object.fromEntries(Object.entries(shared).filter(([other]) => other !== name));
  }
  return { key: timeline.key, start: timeline.start, isUsers: timeline.initiator === "user", shared };
}

/** Lets go of the turns that no span can change unless it is very late. */
function settle(call: LiveCall, layout: Layout): LiveCall {
  const { source, tree, families } = layout;
  const latest = tree.spans.findLast((span) => isSpanOf(source, span));
  const firstLive = latest && call.heads.findLast(({ start }) => start <= startMs(latest) - LATE_SPANS_MS);
  const count = (firstLive && findFirstChanged(layout, firstLive.start)) ?? 0;
  const [last, first] = [call.heads[count - 1], call.heads[count]];
  if (!last || !first || call.callId === undefined) return call;

  const kept = selectWindow(layout, count);
  const dropped = families.filter((family) => !kept.includes(family));
  const ids = dropped.flatMap(({ root, spans }) => [
    ...spans.map(({ spanId }) => spanId),
    ...(tree.get(root) ? [] : [root]),
  ]);
  const isOpenToEnd = families.some(
    ({ root, firstMs }) => firstMs < first.start && tree.get(root)?.name !== source.turnSpanName,
  );
  return {
    ...call,
    spans: kept.flatMap(({ spans }) => spans),
    heads: call.heads.slice(count),
    settled: {
      turns: (call.settled?.turns ?? 0) + count,
      shared: last.shared,
      ids: withIds(call.settled?.ids ?? NO_IDS, ids),
      awaitsEnd: !source.turnsStandAlone || call.settled?.awaitsEnd === true || isOpenToEnd,
    },
  };
}
