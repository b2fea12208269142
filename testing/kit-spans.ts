// Hand-made spans in the kit's convention. Times are milliseconds after ORIGIN_MS.
import type { Attributes, Span } from "../lib/spans/span";

export const ORIGIN_MS = Date.parse("2026-12-01T09:00:00Z");
export const TRACE_ID = "0af7651916cd43dd8448eb211c80319c";

let spansMade = 0;

export function span(
  name: string,
  from: number,
  to: number,
  more: Partial<Span> & { at?: Record<string, number | number[]> } = {},
): Span {
  const { at = {}, ...rest } = more;
  const us = (ms: number) => Math.round((ORIGIN_MS + ms) * 1000);
  return {
    traceId: TRACE_ID,
    spanId: (++spansMade).toString(16).padStart(16, "0"),
    parentId: null,
    name,
    scope: "voice",
    kind: 1,
    startUs: us(from),
    endUs: us(to),
    failed: false,
    attributes: {},
    removed: {},
    droppedBySender: 0,
    events: Object.entries(at).flatMap(([event, times]) =>
      [times].flat().map((ms) => ({ name: event, timeUs: us(ms), attributes: {} })),
    ),
    resource: { "service.name": "support" },
    ...rest,
  };
}

/** A request that runs on for a while after its first output. */
export const request = (stage: string, from: number, ready: number, attributes: Attributes = {}) =>
  stage === "tool"
    ? span("voice.tool", from, ready, { attributes })
    : span(`voice.${stage}`, from, ready + 100, { at: { output_ready: ready }, attributes });

interface Shape {
  speech?: [number, number];
  commit?: number;
  audio?: [number, number];
  end?: number;
  at?: Record<string, number | number[]>;
  attributes?: Attributes;
}

export function turn(
  { speech = [-1000, 0], commit = speech[1], audio, end = audio?.[1] ?? commit, at, attributes = {} }: Shape,
  ...children: Span[]
) {
  const events = { "user.speech_start": speech[0], "user.speech_end": speech[1], "turn.committed": commit };
  const parent = span("voice.turn", speech[0], end, {
    at: { ...events, ...(audio && { "agent.first_audio": audio[0], "agent.last_audio": audio[1] }), ...at },
    attributes,
  });
  return [parent, ...children.map((child) => ({ ...child, parentId: child.parentId ?? parent.spanId }))];
}
