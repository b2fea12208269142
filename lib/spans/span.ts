export type Scalar = string | number | boolean;
export type AttributeValue = Scalar | Scalar[];
export type Attributes = Record<string, AttributeValue>;

export interface SpanEvent {
  name: string;
  timeUs: number;
  attributes: Attributes;
}

/** Times are microseconds since the epoch, which a number holds exactly; nanoseconds would overflow it. */
export interface Span {
  traceId: string;
  spanId: string;
  parentId: string | null;
  name: string;
  scope: string;
  kind: number;
  startUs: number;
  endUs: number;
  failed: boolean;
  attributes: Attributes;
  /** The length of each value that content removal took out. */
  removed: Record<string, number>;
  /** How many attributes and events the sender's SDK dropped at its own limits. */
  droppedBySender: number;
  events: SpanEvent[];
  resource: Attributes;
}

/** Every moment is rounded before any arithmetic, so that stages add up exactly. */
export const toMs = (us: number): number => Math.round(us / 1000);
export const startMs = (span: Span): number => toMs(span.startUs);
export const endMs = (span: Span): number => toMs(span.endUs);
export const lengthMs = (span: Span): number => (span.endUs - span.startUs) / 1000;

export const endsBeforeItStarts = (span: Span): boolean => span.endUs < span.startUs;
/** For figures: a backwards span's end is not known. */
export const knownEndMs = (span: Span): number | null => (endsBeforeItStarts(span) ? null : endMs(span));
/** For ordering and bounds: a backwards span ends where it starts. */
export const clampedEndMs = (span: Span): number => Math.max(startMs(span), endMs(span));

export function numberAt(attributes: Attributes, key: string): number | null {
  const value = attributes[key];
  return typeof value === "number" ? value : null;
}

/** A single value as a label; an empty one counts as missing. */
export function labelAt(attributes: Attributes, key: string): string | null {
  const value = attributes[key];
  const isScalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
  return isScalar && value !== "" ? String(value) : null;
}

export const serviceOf = (span: Span): string | null => labelAt(span.resource, "service.name");

/** Whether the span had this attribute, even if content removal has since taken its value. */
export const hadAttribute = (span: Span, key: string): boolean =>
  Object.hasOwn(span.attributes, key) || Object.hasOwn(span.removed, key);

/** Orders by code unit, the same on every machine, unlike localeCompare. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
