// A recording is stored as one span. It holds sounds, and not turns, so that thresholds and a corrected reader apply to it.
import { ATTRIBUTE } from "../../../kit/convention";
import type { Interval } from "../../base/intervals";
import { endMs, labelAt, numberAt, startMs, type Attributes, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { callTimeOf, type Anchor, type HeardCall, type Side } from "./heard-call";

export const RECORDING_SPAN = "turnscope.recording";
const [LENGTH, MADE_AT, ANCHORS] = ["recording.length_ms", "recording.made_at_ms", "recording.anchors"];

const SPEAKERS = ["caller", "agent"] as const;
const PARTS = ["speech_ms", "noise_ms", "cut_off_ms", "dropout_ms", "click_ms", "levels"] as const;
const keyOf = (speaker: string, part: (typeof PARTS)[number]): string => `recording.${speaker}.${part}`;

export const RECORDING_KEYS = [
  LENGTH,
  MADE_AT,
  ANCHORS,
  ...SPEAKERS.flatMap((speaker) => PARTS.map((part) => keyOf(speaker, part))),
];

export const isRecording = ({ name }: Span): boolean => name === RECORDING_SPAN;

export interface Placement {
  traceId: string;
  /** For a call that was traced, one of its spans. */
  parentId?: string;
  conversationId: string;
  resource: Attributes;
  /** At least one, in order. */
  anchors: Anchor[];
  /** Where a call has several traces, the part of it that is this one's. */
  window?: Interval;
  /** Of several recordings of a call, the one that was measured last counts. */
  madeAtMs: number;
  /** The call could not be made. A word such as ECONNREFUSED. */
  errorType?: string;
}

const flattened = (intervals: Interval[]): number[] => intervals.flatMap(({ from, to }) => [from, to]);

function attributesOf(speaker: string, { speech, noises, cutOffs, dropouts, clicks, levels }: Side): Attributes {
  const values = [flattened(speech), flattened(noises), cutOffs, dropouts, clicks, levels];
  return Object.fromEntries(PARTS.map((part, place) => [keyOf(speaker, part), values[place] ?? []]));
}

export function recordingSpan(heard: HeardCall, placement: Placement): Span {
  const {
    traceId,
    parentId = null,
    conversationId,
    resource,
    anchors,
    window,
    madeAtMs,

    errorType,
  } = placement;
  const from = Math.max(callTimeOf(anchors, 0), window?.from ?? -Infinity);
  const to = Math.min(callTimeOf(anchors, heard.lengthMs), window?.to ?? Infinity);
  return {
    ...{ traceId, parentId, resource, name: RECORDING_SPAN, scope: "turnscope", kind: 1 },
    spanId: `ec${madeAtMs.toString(16).padStart(14, "0")}`,
    startUs: 1000 * from,
    endUs: 1000 * Math.max(to, from),
    failed: errorType !== undefined,
    attributes: {
      [ATTRIBUTE.conversationId]: conversationId,
      [LENGTH]: heard.lengthMs,
      [MADE_AT]: madeAtMs,
      [ANCHORS]: anchors.flatMap(({ fileMs, callMs, rate }) => [fileMs, callMs - from, Math.round(rate * 1e6)]),
      ...attributesOf("caller", heard.caller),
      ...attributesOf("agent", heard.agent),
      ...(errorType !== undefined && { [ATTRIBUTE.errorType]: errorType }),
    },
    ...{ removed: {}, droppedBySender: 0, events: [] },
  };
}

export interface StoredRecording {
  span: Span;
  heard: HeardCall;
  anchors: Anchor[];
  /** The turns that start in it are this trace's. */
  window: Interval;
}

/** Far beyond any call, and within what a date holds. */
const MOST_MS = 1e10;

function numbersAt({ attributes }: Span, key: string): number[] {
  const values = attributes[key];
  const isUsable =
    Array.isArray(values) && values.every((value) => Number.isInteger(value) && Math.abs(Number(value)) < MOST_MS);
  return isUsable ? (values as number[]) : [];
}

const inGroupsOf = (size: number, values: number[]): number[][] =>
  Array.from({ length: Math.floor(values.length / size) }, (_, group) =>
    values.slice(group * size, (group + 1) * size),
  );

function sideIn(span: Span, speaker: string): Side {
  const intervals = (part: "speech_ms" | "noise_ms"): Interval[] =>
    inGroupsOf(
      2,
      numbersAt(span, keyOf(speaker, part)).toSorted((a, b) => a - b),
    ).map(([from = 0, to = 0]) => ({ from, to }));
  return {
    speech: intervals("speech_ms"),
    noises: intervals("noise_ms"),
    cutOffs: numbersAt(span, keyOf(speaker, "cut_off_ms")),
    dropouts: numbersAt(span, keyOf(speaker, "dropout_ms")),
    clicks: numbersAt(span, keyOf(speaker, "click_ms")),
    levels: labelAt(span.attributes, keyOf(speaker, "levels")) ?? "",
    noiseDb: 0,
  };
}

/** A call's recording, if it has one. */
export function recordingIn(tree: SpanTree): StoredRecording | null {
  const madeAt = (span: Span): number => numberAt(span.attributes, MADE_AT) ?? 0;
  const span = tree
    .named(RECORDING_SPAN)
    .toSorted((a, b) => madeAt(a) - madeAt(b))
    .at(-1);
  if (!span) return null;
  const window = { from: startMs(span), to: endMs(span) };
  const anchors = inGroupsOf(3, numbersAt(span, ANCHORS)).map(([fileMs = 0, afterMs = 0, millionths = 0]) => ({
    fileMs,
    callMs: window.from + afterMs,
    rate: Math.min(Math.max(millionths / 1e6, 0.5), 2),
  }));
  const lengthMs = Math.min(Math.max(numberAt(span.attributes, LENGTH) ?? 0, 0), MOST_MS);
  return {
    span,
    window,
    anchors: anchors.length > 0 ? anchors : [{ fileMs: 0, callMs: window.from, rate: 1 }],
    heard: { lengthMs, caller: sideIn(span, "caller"), agent: sideIn(span, "agent") },
  };
}
