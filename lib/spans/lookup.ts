// A lookup key, such as a phone number, is never stored. Keyed hashes of its spellings are, and a search looks for those.
import type { Attributes, Span } from "./span";

/** Holds a stored span's hashes. */
export const LOOKUP_ATTRIBUTE = "turnscope.lookup";

export type LookupHash = (spelling: string) => string;

/** `"Ada" <sip:+44…@host;user=phone>` and `tel:+44…` alike. */
const ADDRESS = /^(?:[^<]*<)?(?:tel|sips?|whatsapp):([^;>?]*)/;
/** 011 dials out of North America, and 0011 out of Australia. With fewer digits after it, 011 is an area's code. */
const PHONE_NUMBER = /^(\+|0?011(?=\d{10})|00)?(\d{7,15})$/;
const PHONE_KEY = /phone|caller|callee|mobile|msisdn|(^|[._-])(tel|ani|dnis|from|to|sip)($|[._-])/i;
const ID_KEY = /account|order|member|policy|ticket|invoice|booking|card|(?<!caller[._-]?)(^id|[._-]id|Id|ID)$/;
/** As in 020 7946 0958 and (415) 555-0132. */
const GROUPED = /^\(?\d+(?:[\s().\p{Pd}]+\d+){2,}$/u;
/** No country code is the start of another, so the first digits tell its length. */
const COUNTRY_CODE = /^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})/;

/** A number this long may start with a country code that has lost its "+", as one sent as an integer has. */
const PERHAPS_WITH_COUNTRY = /^[1-9]\d{10}/;

interface Reading {
  text: string;
  whole: string;
  /** It is written as only a phone number is. */
  isDialled?: boolean;
  /** The national part of a phone number, if it was written without a country code. */
  local?: string;
  /** The national part, if it was written with one. */
  abroad?: string;
}

function read(value: string): Reading {
  // A number that is copied from a contact card comes with invisible direction marks.
  const text = value
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim()
    .toLowerCase();
  const address = ADDRESS.exec(text)?.[1];
  const number = (address?.split("@")[0] ?? text).replace(/^%2b/, "+").replace(/(?<=\d\s?)\(0\)|[\s()./\p{Pd}]/gu, "");
  const [, prefix, digits] = PHONE_NUMBER.exec(number) ?? [];
  if (!digits) return { text, whole: address ?? text };
  const national = (part: string): string => part.replace(/^0+/, "");
  return {
    text,
    whole: digits,
    isDialled: address !== undefined || prefix === "+",
    local: prefix ? undefined : national(digits),
    abroad: prefix || PERHAPS_WITH_COUNTRY.test(digits) ? national(digits.replace(COUNTRY_CODE, "")) : undefined,
  };
}

const spelled = (kind: string, ...texts: (string | undefined)[]): string[] =>
  texts.flatMap((text) => (text ? `${kind}:${text}` : []));

/** Only a phone number matches loosely. Its own form tells it from an account's number, or else its key's name does. */
export function storedSpellings(value: string, key: string): string[] {
  const { text, whole, local, abroad, isDialled } = read(value);
  const isPhone = isDialled || (!ID_KEY.test(key) && (PHONE_KEY.test(key) || GROUPED.test(text)));
  if ((local ?? abroad) !== undefined && !isPhone) return spelled("exact", text);
  return [...spelled("whole", whole), ...spelled("local", local), ...spelled("abroad", abroad)];
}

/** National parts are compared only if one side has no country, so that two countries' numbers stay apart. */
export function searchedSpellings(value: string): string[] {
  const { text, whole, local, abroad } = read(value);
  return [
    ...spelled("exact", text),
    ...spelled("whole", whole),
    ...spelled("local", local, abroad),
    ...spelled("abroad", local),
  ];
}

/** Takes the lookup keys out of a span, its events and its resource, and gives the spellings of their values. */
export function lookupRemover(keys: readonly string[]): (span: Span) => { span: Span; spellings: string[] } {
  const without = (attributes: Attributes): Attributes =>
    Object.fromEntries(Object.entries(attributes).filter(([key]) => !keys.includes(key)));
  // Spans of one request share their resource, and keep sharing it.
  const resources = new WeakMap<Attributes, Attributes>();

  return (span) => {
    const holders = [span.attributes, span.resource, ...span.events.map((event) => event.attributes)];
    const found = keys.flatMap((key) =>
      holders
        .flatMap((held) => (Object.hasOwn(held, key) ? (held[key] ?? []) : []))
        .map((value) => storedSpellings(String(value), key)),
    );
    if (found.length === 0) return { span, spellings: [] };
    const resource = resources.get(span.resource) ?? without(span.resource);
    resources.set(span.resource, resource);
    const events = span.events.map((event) => ({ ...event, attributes: without(event.attributes) }));
    return { span: { ...span, attributes: without(span.attributes), events, resource }, spellings: found.flat() };
  };
}

export const hasLookupHash = (span: Span, hashes: readonly string[]): boolean =>
  [span.attributes[LOOKUP_ATTRIBUTE]].flat().some((hash) => typeof hash === "string" && hashes.includes(hash));
