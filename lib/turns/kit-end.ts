// The open end of a call in the kit's convention. There a turn is its own subtree, and looks only at the start of the
// user's next one, so a new span costs two turns where `open-end.ts` derives up to eight:
//
//   turns   … settled | held   held   held   held
//                                     ^      ^ a span arrives in this one,
//                                     so turns are derived again from here
//
// Whatever does not fit that shape gives null, and the call is then opened again.
import { SPAN } from "../../kit/convention";
import { greatest } from "../collections";
import type { Settings } from "../settings";
import { kit } from "../sources/kit";
import type { Span } from "../span";
import { SpanTree } from "../span-tree";
import type { Turn } from "../turn";
import { conversationIdIn, dimensionsIn, holdsSeveralCalls, learnFacts, sourceIn, type CallFacts } from "./call-facts";
import { CALL_START, deriveFrom, type DerivedTurn } from "./derive";
import { hasId, NO_IDS, withIds, type IdSet } from "./id-set";
import { familiesOf, rootOf, type Family } from "./span-families";

/** Enough for an engine's span that an SDK's five-second batch has held back. A later one has the call loaded again. */
const LATE_SPANS_MS = 8000;

interface Head {
  key: string;
  start: number;
  isUsers: boolean;
  /** Those of its dimensions that every turn before it shares. */
  shared: Readonly<Record<string, string>>;
}

interface Settled {
  turns: number;
  shared: Head["shared"];
  /** Their spans' ids and missing parents. */
  ids: IdSet;
  /** Some span lay straight under the call, where only the call's own span makes it count. */
  hasStrays: boolean;
}

export interface KitEnd {
  spans: readonly Span[];
  heads: readonly Head[];
  facts: CallFacts;
  /** The parent of the turns; undefined before the first. */
  callId: string | null | undefined;
  /** The ids, joined, of the spans in families whose topmost span has come. */
  finishedIds: string;
  settled: Settled | null;
}

export interface KitStep {
  /** How many of the turns that were open stay as they are. */
  unchanged: number;
  /** The open turns after those, as they stand now. */
  turns: Turn[];
  /** How many of the open turns no later step will return again. */
  settled: number;
  next: KitEnd;
}

export const NEW_KIT_CALL: KitEnd = {
  spans: [],
  heads: [],
  facts: new Map(),
  callId: undefined,
  finishedIds: "",
  settled: null,
};

export function continueKitCall(end: KitEnd, received: readonly Span[], settings: Settings): KitStep | null {
  const byId = new Map(end.spans.map((span) => [span.spanId, span]));
  const arrived: Span[] = [];
  let { callId } = end;
  for (const span of received) {
    const twin = byId.get(span.spanId);
    if (twin && JSON.stringify(twin) !== JSON.stringify(span)) return null;
    if (twin) continue;
    if (span.name === SPAN.turn && callId !== undefined && span.parentId !== callId) return null;
    if (span.name === SPAN.turn) callId = span.parentId;
    byId.set(span.spanId, span);
    arrived.push(span);
  }
  const facts = learnFacts(end.facts, arrived, settings);
  if (sourceIn(facts) !== kit || holdsSeveralCalls(facts, kit)) return null;
  if (end.settled && changesSettled(end, end.settled, arrived, facts)) return null;
  const families = familiesOf(byId, callId ?? null);
  if (!families || byId.get(callId ?? "")?.name === SPAN.turn) return null;

  const call = { heads: end.heads, families, byId };
  const isNewToAll = facts !== end.facts || callId !== end.callId || arrived.some(({ spanId }) => spanId === callId);
  const before = cutBefore(call, touchedMs(call, arrived, callId ?? null));
  if (before === null && end.settled) return null;
  const unchanged = isNewToAll ? 0 : (before ?? 0);
  const turnsBefore = (end.settled?.turns ?? 0) + unchanged;
  const window = new SpanTree(familiesFrom(call, unchanged).flatMap((family) => family.spans));
  const derived = deriveFrom({ ...CALL_START, turnsBefore }, window, facts, settings);

  const heads = end.heads.slice(0, unchanged);
  for (const one of derived) heads.push(headOf(one, heads.at(-1)?.shared ?? end.settled?.shared));
  const finishedIds = [...families.values()]
    .filter(({ root }) => byId.has(root))
    .map(({ spans }) => spans.map(({ spanId }) => spanId).join())
    .join();
  const next = { spans: [...byId.values()], heads, facts, callId, finishedIds, settled: end.settled };
  return { unchanged, turns: derived.map(({ turn }) => turn), ...settle(next, { ...call, heads }) };
}

/** Whether these spans only add to turns whose own spans are still to come. It is asked often, so it reads no held span. */
export function areMidTurn({ callId, finishedIds, settled }: KitEnd, spans: readonly Span[]): boolean {
  const isMidTurn = ({ name, spanId, parentId }: Span): boolean =>
    name !== SPAN.turn &&
    spanId !== callId &&
    parentId !== null &&
    parentId !== callId &&
    !finishedIds.includes(parentId) &&
    !(settled && hasId(settled.ids, parentId));
  return callId !== undefined && spans.every(isMidTurn);
}

function changesSettled(end: KitEnd, settled: Settled, arrived: readonly Span[], facts: CallFacts): boolean {
  const reaches = ({ spanId, parentId }: Span): boolean =>
    hasId(settled.ids, spanId) || hasId(settled.ids, parentId) || (spanId === end.callId && settled.hasStrays);
  if (arrived.some(reaches)) return true;
  if (facts === end.facts) return false;
  const known = dimensionsIn(end.facts);
  return (
    conversationIdIn(facts) !== conversationIdIn(end.facts) ||
    Object.entries(dimensionsIn(facts)).some(([name, value]) => value !== known[name] && value !== settled.shared[name])
  );
}

interface Call {
  heads: readonly Head[];
  families: ReadonlyMap<string, Family>;
  byId: ReadonlyMap<string, Span>;
}

/** The earliest start that the new spans can give a turn, or take from one. */
function touchedMs({ heads, families, byId }: Call, arrived: readonly Span[], callId: string | null): number {
  const starts = new Map(heads.map(({ key, start }) => [key, start]));
  let earliestMs = Infinity;
  for (const span of arrived) {
    const root = rootOf(span, byId, callId) ?? "";
    const firstMs = families.get(root)?.firstMs ?? -Infinity;
    earliestMs = Math.min(earliestMs, firstMs, starts.get(root) ?? Infinity, starts.get(span.spanId) ?? Infinity);
  }
  return earliestMs;
}

/** The last of the user's finished turns before a moment at which the call can be cut, with nothing lying across. */
function cutBefore({ heads, families, byId }: Call, ms: number): number | null {
  const keys = new Set(heads.map(({ key }) => key));
  const strays = [...families.values()].filter(({ root }) => !keys.has(root));
  const position = heads.findLastIndex(({ key, start, isUsers }, at) => {
    if (start >= ms || !isUsers || byId.get(key)?.name !== SPAN.turn || heads[at - 1]?.start === start) return false;
    return !strays.some(({ firstMs, lastMs }) => firstMs < start && lastMs >= start);
  });
  return position < 0 ? null : position;
}

/** What the turns from this one on are derived from. A request in no turn is charged to the turn then under way. */
function familiesFrom({ heads, families }: Call, position: number): Family[] {
  const fromMs = position === 0 ? -Infinity : (heads[position]?.start ?? Infinity);
  const positions = new Map(heads.map(({ key }, at) => [key, at]));
  return [...families.values()].filter(({ root, firstMs }) => {
    const own = positions.get(root) ?? -1;
    return own >= 0 ? own >= position : firstMs >= fromMs;
  });
}

function headOf({ timeline, turn: { dimensions } }: DerivedTurn, before: Head["shared"] = dimensions): Head {
  let shared = before;
  for (const name in before) {
    if (before[name] === dimensions[name]) continue;
    shared = Object.fromEntries(Object.entries(shared).filter(([other]) => other !== name));
  }
  return { key: timeline.key, start: timeline.start, isUsers: timeline.initiator === "user", shared };
}

function settle(end: KitEnd, call: Call): Pick<KitStep, "settled" | "next"> {
  const latestMs = greatest([...call.families.values()].map(({ lastMs }) => lastMs)) ?? -Infinity;
  const firstLive = end.heads.findLast(({ start }) => start <= latestMs - LATE_SPANS_MS);
  const count = (firstLive && cutBefore(call, firstLive.start)) ?? 0;
  const last = end.heads[count - 1];
  if (!last) return { settled: 0, next: end };
  const kept = new Set(familiesFrom(call, count));
  const dropped = [...call.families.values()].filter((family) => !kept.has(family));
  const droppedSpans = dropped.flatMap(({ spans }) => spans);
  const missingRoots = dropped.map(({ root }) => root).filter((root) => !call.byId.has(root));
  const settled = {
    turns: (end.settled?.turns ?? 0) + count,
    shared: last.shared,
    ids: withIds(end.settled?.ids ?? NO_IDS, [...droppedSpans.map(({ spanId }) => spanId), ...missingRoots]),
    hasStrays:
      end.settled?.hasStrays === true ||
      droppedSpans.some(({ name, parentId }) => name !== SPAN.turn && parentId === end.callId),
  };
  return {
    settled: count,
    next: { ...end, spans: [...kept].flatMap(({ spans }) => spans), heads: end.heads.slice(count), settled },
  };
}
