// Single OTLP fields in every spelling that senders use, from protobuf and JSON alike.
import { InputError } from "../base/errors";
import { LIMITS } from "../limits";
import type { Attributes, AttributeValue, Scalar } from "../spans/span";

export type Message = Record<string, unknown>;

export const isMessage = (value: unknown): value is Message =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A repeated field. Anything but a list of objects means that this is not OTLP. */
export function messagesIn(value: unknown, place: string): Message[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.every(isMessage)) return value;
  throw new InputError(`${place} must be a list of objects`);
}

export const textIn = (value: unknown): string => (typeof value === "string" ? value.toWellFormed() : "");

/** A hex id, or null if it is missing, all zeros or the wrong length. */
export function idIn(value: unknown, bytes: 8 | 16): string | null {
  const hex = hexIn(value, bytes)?.toLowerCase();
  return hex?.length === bytes * 2 && /^[0-9a-f]+$/.test(hex) && /[^0]/.test(hex) ? hex : null;
}

function hexIn(value: unknown, bytes: number): string | undefined {
  if (typeof value === "string") {
    return value.length === bytes * 2 ? value : hexOfBase64(value, bytes);
  }
  if (!(value instanceof Uint8Array)) return undefined;
  // An id half as long again is hex that a stock protobuf JSON parser took for base64; encoding undoes that.
  return Buffer.from(value.buffer, value.byteOffset, value.length).toString(
    value.length === bytes * 1.5 ? "base64" : "hex",
  );
}

function hexOfBase64(text: string, bytes: number): string | undefined {
  const digits = Math.ceil((bytes * 4) / 3);
  const body = text.replace(/==?$/, "");
  // Without its padding, base64 made only of hex digits is far more likely a hex id that was cut short.
  if (body.length !== digits || /[^\w+/-]/.test(body) || /^[0-9a-f]+$/i.test(text)) return undefined;
  return Buffer.from(body, "base64").toString("hex");
}

function integerIn(value: unknown, signed: boolean): bigint | null {
  if (typeof value === "string") return /^-?\d{1,20}$/.test(value) ? BigInt(value) : null;
  if (!isMessage(value) || typeof value.low !== "number" || typeof value.high !== "number") return null;
  return (BigInt(signed ? value.high | 0 : value.high >>> 0) << 32n) + BigInt(value.low >>> 0);
}

/** Microseconds, or null if the value is not a time. */
export function timeUsIn(value: unknown): number | null {
  // JSON.parse moves a numeric time by up to 128 ns, which must not tip it into the microsecond before.
  const ns =
    typeof value === "number" && Number.isFinite(value) ? BigInt(Math.round(value)) + 128n : integerIn(value, false);
  const us = ns === null ? NaN : Number(ns / 1000n);
  return Number.isSafeInteger(us) && us >= 0 ? us : null;
}

/** An enum given by number or by name, where `names` lists the values in order. */
export function enumIn(value: unknown, names: readonly string[]): number {
  const named = typeof value === "string" ? names.findIndex((name) => value.toUpperCase().endsWith(name)) : -1;
  const number = named >= 0 ? named : Number(typeof value === "object" ? NaN : value);
  return names[number] === undefined ? 0 : number;
}

const TOO_DEEP = `an attribute's maps are nested over ${LIMITS.nesting} deep, and the deeper ones were left out`;
const LONG_NAME = `an attribute with a name of over ${LIMITS.attributeNameLength} characters was left out`;

/** Nested maps are flattened to dotted keys, so that content removal judges each value by itself. */
export const attributesIn = (value: unknown, onTrimmed?: (reason: string) => void): Attributes =>
  flatten(value, {}, "", 0, onTrimmed);

function flatten(
  value: unknown,
  into: Attributes,
  prefix: string,
  depth: number,
  onTrimmed?: (reason: string) => void,
): Attributes {
  for (const pair of messagesIn(value, "attributes")) {
    const key = prefix + textIn(pair.key);
    if (key === "" || key === "__proto__" || !isMessage(pair.value)) continue;
    const map = pair.value.kvlistValue ?? pair.value.kvlist_value;
    if (key.length > LIMITS.attributeNameLength) onTrimmed?.(LONG_NAME);
    else if (!isMessage(map)) {
      const attribute = valueIn(pair.value);
      if (attribute !== null) into[key] = attribute;
    } else if (depth < LIMITS.nesting) flatten(map.values, into, `${key}.`, depth + 1, onTrimmed);
    else onTrimmed?.(TOO_DEEP);
  }
  return into;
}

function valueIn(value: Message): AttributeValue | null {
  const list = value.arrayValue ?? value.array_value;
  if (!isMessage(list)) return scalarIn(value);
  return messagesIn(list.values, "arrayValue.values").map((item) => scalarIn(item) ?? "");
}

function scalarIn(value: Message): Scalar | null {
  // Own keys only: a decoded protobuf message inherits a default for every field that was not sent.
  for (const field of Object.keys(value)) {
    const content = value[field];
    if (content === null) continue;
    switch (field) {
      case "stringValue":
      case "string_value":
        return textIn(content);
      case "boolValue":
      case "bool_value":
        return content === true || content === "true";
      case "intValue":
      case "int_value":
      case "doubleValue":
      case "double_value":
        return numberIn(content);
      case "bytesValue":
      case "bytes_value":
        return content instanceof Uint8Array ? Buffer.from(content).toString("base64") : textIn(content);
    }
  }
  return null;
}

/** A finite number, or null: NaN and the infinities measure nothing. */
export function numberIn(value: unknown): number | null {
  const isNumeric = typeof value === "number" || (typeof value === "string" && value.trim() !== "");
  const number = Number(isNumeric ? value : (integerIn(value, true) ?? NaN));
  // Adding 0 turns -0 into 0.
  return Number.isFinite(number) ? number + 0 : null;
}
