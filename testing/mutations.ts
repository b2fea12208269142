// Seeded damage to bytes, JSON and spans.
import fc from "fast-check";
import type { Span } from "../lib/spans/span";

export const SEED = Number(process.env.SEED ?? 1);
export const fuzzing = (runs: number) => ({ seed: SEED, numRuns: Number(process.env.RUNS ?? runs) });

const place = fc.noBias(fc.nat());
const few = <Item>(item: fc.Arbitrary<Item>, maxLength = 4) => fc.array(item, { minLength: 1, maxLength });

/** Bytes changed, put in, taken out or cut off. */
export const damagedBytes = (whole: Buffer) =>
  few(fc.tuple(place, fc.constantFrom(0, 1, 1, 1, 1, 7, Infinity), fc.uint8Array({ maxLength: 2 })), 3).map((edits) =>
    edits.reduce((bytes, [at, removed, added]) => {
      const from = at % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, from), added, bytes.subarray(from + removed)]);
    }, whole),
  );

const AWKWARD_NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 32, 2 ** 53, 2 ** 64, -1e19, 1e308, 5e-324];
const AWKWARD_TEXTS = ["", "null", "[]", "{", "__proto__", "constructor", "NaN", "\0", "9".repeat(20), '"\\ud83d"'];
const awkward = fc.constantFrom<unknown>(...AWKWARD_NUMBERS, ...AWKWARD_TEXTS, true, [], [1, "a"]);
const anyJson = fc.oneof(
  awkward,
  fc.constantFrom(null, {}, [null], [{}], { toString: 1 }, { low: 1e308, high: -0.5 }, "\ud83d"),
);

function slotsIn(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[value, key], ...slotsIn(inner)]);
}

function replaced(text: string, at: number, value: unknown) {
  const root = { value: JSON.parse(text) };
  const slots = slotsIn(root);
  const [holder, key] = slots[at % slots.length];
  holder[key] = value;
  return JSON.stringify(root.value);
}

/** Well-formed JSON with some of its values replaced. */
export const damagedJson = (text: string) =>
  few(fc.tuple(place, anyJson)).map((edits) => edits.reduce((json, [at, value]) => replaced(json, at, value), text));

const time = fc.constantFrom(1, 1e6, 1e15, 1.7e15, Number.MAX_SAFE_INTEGER);
const pick = <Item>(items: Item[], at: number) => items[at % items.length];

/** A call with some spans changed, in any way that the decoder would let through. */
export const damagedCall = (call: Span[]) =>
  few(
    fc.record({ at: place, other: place, kind: fc.noBias(fc.nat(11)), value: awkward, inner: anyJson, us: time }),
    12,
  ).map((edits) => {
    const spans = [...call];
    for (const { at, other, kind, value, inner, us } of edits) {
      const [span, twin] = [pick(spans, at), pick(spans, other)];
      const key = pick(Object.keys(span.attributes), other) ?? "key";
      const set = (to: unknown) => ({ attributes: { ...span.attributes, [key]: to } });
      const change = [
        { parentId: twin.spanId },
        { parentId: null, failed: true },
        { spanId: twin.spanId },
        { name: twin.name },
        { startUs: us },
        { endUs: us },
        { startUs: twin.startUs, endUs: twin.endUs },
        { events: span.events.map((event, position) => (position === other % 4 ? { ...event, timeUs: us } : event)) },
        { attributes: twin.attributes, events: twin.events },
        set(value),
        {
          attributes: Object.fromEntries(
            Object.entries(span.attributes).map(([name, was]) => [name, typeof was === typeof value ? value : was]),
          ),
        },
        // Frameworks put JSON in strings.
        {
          attributes: Object.fromEntries(
            Object.entries(span.attributes).map(([name, was]) => [
              name,
              isJson(was) ? replaced(was, other, inner) : was,
            ]),
          ),
        },
      ][kind];
      spans[at % spans.length] = { ...span, ...change };
    }
    return spans;
  });

function isJson(value: unknown): value is string {
  try {
    return typeof value === "string" && typeof JSON.parse(value) === "object";
  } catch {
    return false;
  }
}
