// Which of a live call's turns new spans can change, and which spans those turns are derived from.
import { least } from "../base/collections";
import type { Source } from "../sources/source";
import type { Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import { endsCall, type Family } from "./span-families";

/** What is remembered of a turn that has been derived. */
export interface Head {
  key: string;
  start: number;
  isUsers: boolean;
}

export interface Layout {
  source: Source;
  tree: SpanTree;
  callId: string | null;
  families: readonly Family[];
  heads: readonly Head[];
}

/** The earliest start that new spans can give a turn, or take from one. */
export function findTouchedMs({ families, heads }: Layout, arrived: readonly Span[]): number {
  const ids = new Set(arrived.map(({ spanId }) => spanId));
  const touched = families.filter(({ spans }) => spans.some(({ spanId }) => ids.has(spanId)));
  for (const { root } of touched) ids.add(root);
  const starts = heads.filter(({ key }) => ids.has(key)).map(({ start }) => start);
  return least([...touched.map(({ firstMs }) => firstMs), ...starts]) ?? Infinity;
}

/** Where the families that last until this moment begin. */
const findReachMs = (families: readonly Family[], ms: number): number =>
  least(families.filter(({ lastMs }) => lastMs >= ms).map(({ firstMs }) => firstMs)) ?? Infinity;

/** The position of the first turn that something at this moment can change; null if it may lie before them all. */
export function findFirstChanged({ source, tree, families, heads }: Layout, ms: number): number | null {
  const before = (untilMs: number): number[] =>
    heads.flatMap(({ start, isUsers }, at) => (isUsers && start < untilMs && heads[at - 1]?.start !== start ? at : []));
  // Every turn looks at the next.
  if (source.turnsStandAlone) return before(ms).at(-1) ?? null;
  // A framework's reader works out from the whole call how it ended.
  if (tree.spans.some((span) => endsCall(source, span))) return null;
  // Where turns are found by time, a span can also redraw the one that it falls in, and any family that reaches into that.
  const [previous = -1, own = -1] = before(ms).slice(-2);
  const reachMs = findReachMs(families, heads[own]?.start ?? -Infinity);
  const first = own < 0 ? -1 : Math.min(previous, before(reachMs + 1).at(-1) ?? -1);
  return first < 0 ? null : first;
}

/** The families that the turns from this position on are derived from. */
export function selectWindow({ source, tree, callId, families, heads }: Layout, position: number): readonly Family[] {
  const fromMs = heads[position]?.start;
  if (position === 0 || fromMs === undefined) return families;
  // Until the call's own span comes, only a turn's shows that its parent is no turn. So the window holds the last.
  const lastTurn = tree.children(callId ?? "").findLast(({ name }) => name === source.turnSpanName);
  const lastTurnMs = families.find(({ root }) => root === lastTurn?.spanId)?.firstMs ?? Infinity;
  const reachMs = Math.min(findReachMs(families, fromMs), lastTurnMs, fromMs);
  const before = heads.findLast(({ start, isUsers }) => isUsers && start < fromMs && start <= reachMs);
  // A request in no turn is charged to the turn then under way, so even a kit turn may need the one before.
  const sinceMs = source.turnsStandAlone && reachMs === fromMs ? fromMs : (before?.start ?? -Infinity);
  return families.filter(({ lastMs }) => lastMs >= sinceMs);
}
