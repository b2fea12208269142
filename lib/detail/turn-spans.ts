import { z } from "zod";
import { groupBy } from "../base/collections";
import { isEngineSpan } from "../sources/engine-spans";
import { clampedEndMs, endMs, serviceOf, startMs, toMs, type Span } from "../spans/span";
import { TOLERANCE_MS } from "../turns/timeline";
import type { OwnedSpan } from "./span-owners";

const scalar = z.union([z.string(), z.number(), z.boolean()]);
const attributes = z.record(z.string(), z.union([scalar, z.array(scalar)]));

export const turnSpanSchema = z.object({
  spanId: z.string(),
  name: z.string(),
  depth: z.number().describe("How many of the listed spans lie above it."),
  from: z.number().describe("Milliseconds after the turn's `at`, with clockShiftMs added."),
  to: z.number(),
  request: z.number().nullable().describe("Its place in the waterfall's requests, if it is one."),
  otherService: z.string().nullable().describe("Its service, if that is not the agent's. Its clock may differ."),
  clockShiftMs: z.number().describe("How far it was moved to begin within its parent."),
  isNearby: z.boolean().describe("Only its time ties it to this turn."),
  failed: z.boolean(),
  attributes,
  removed: z.array(z.string()).describe("The attributes whose values were not stored."),
  events: z.array(z.object({ name: z.string(), at: z.number(), attributes })),
  resource: attributes,
});
export type TurnSpan = z.infer<typeof turnSpanSchema>;

/** Another service's work cannot begin outside the request for it, so its clock is off. It is then centred there. */
function clockShift(span: Span, parent: Span, parentShiftMs: number): number {
  if (serviceOf(span) === serviceOf(parent) && isEngineSpan(span) === isEngineSpan(parent)) return parentShiftMs;
  const [from, to] = [startMs(parent) + parentShiftMs, clampedEndMs(parent) + parentShiftMs];
  if (startMs(span) >= from - TOLERANCE_MS && startMs(span) <= to + TOLERANCE_MS) return 0;
  const spareMs = Math.max(to - from - (clampedEndMs(span) - startMs(span)), 0);
  return Math.round(from + spareMs / 2) - startMs(span);
}

/** A turn's spans as a tree, each parent before its children. */
export function describeSpans(owned: readonly OwnedSpan[], originMs: number, service: string | undefined): TurnSpan[] {
  const ids = new Set(owned.map(({ span }) => span.spanId));
  const children = groupBy(owned, ({ span }) => span.parentId);
  const roots = owned.filter(({ span }) => !ids.has(span.parentId ?? ""));
  const described = new Map<string, TurnSpan>();
  // Spans that are each other's parents have no root, so every span gets a turn after the roots.
  const pending = [...roots, ...owned].map((entry) => ({ ...entry, depth: 0, shiftMs: 0 })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { span, request, isNearby, depth, shiftMs } = next;
    if (described.has(span.spanId)) continue;
    const since = (ms: number): number => ms + shiftMs - originMs;
    described.set(span.spanId, {
      spanId: span.spanId,
      name: span.name,
      depth,
      from: since(startMs(span)),
      to: since(endMs(span)),
      request,
      otherService: serviceOf(span) === service ? null : serviceOf(span),
      clockShiftMs: shiftMs,
      isNearby,
      failed: span.failed,
      attributes: span.attributes,
      removed: Object.keys(span.removed).sort(),
      events: span.events
        .map(({ name, timeUs, attributes }) => ({ name, at: since(toMs(timeUs)), attributes }))
        .sort((a, b) => a.at - b.at),
      resource: span.resource,
    });
    for (const child of (children.get(span.spanId) ?? []).toReversed())
      pending.push({ ...child, depth: depth + 1, shiftMs: clockShift(child.span, span, shiftMs) });
  }
  return [...described.values()];
}
