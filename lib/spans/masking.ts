// Names are not values, but programs put values into them: "lookup jane@example.com", "balance.+14155550106".

const MAY_HOLD_DATA = /[\p{Nd}@]/u;
/** Bounded, so that a long name without an "@" costs no more than its length. */
const ADDRESS = /[^\s@:=/]{1,64}(?:@|%40)[^\s/?&]+/g;
/** Three digits or more, in any script and also in groups, as in a date, a card number, 17MAR84 or the keys 5w6w7. */
const DIGIT_RUN = /\+?\p{Nd}(?:(?:[ ()./-]{0,2}|\p{L}{1,3})\p{Nd}){2,}/gu;
/** Longer than a status code or a year. */
const LONG_DIGIT_RUN = /\+?\p{Nd}(?:[ ()/-]{0,2}\p{Nd}){4,}/gu;
/** Keys are pressed one at a time, and each may get a span or an event of its own. `v1` and `s3` are words. */
const LONE_NUMBER = /(?<![a-z\p{Nd}])\p{Nd}+(?![a-z\p{Nd}])/giu;

/** A key keeps a short number, which is its place in a list. */
export const maskKey = (key: string): string =>
  MAY_HOLD_DATA.test(key) ? key.replace(ADDRESS, "#").replace(DIGIT_RUN, "#") : key;

export const maskName = (name: string): string =>
  MAY_HOLD_DATA.test(name) ? maskKey(name).replace(LONE_NUMBER, "#") : name;

/** For a label that is of use only as it was written, such as the error type 503 or the tag `offer2026`. */
export const maskLabel = (label: string): string =>
  MAY_HOLD_DATA.test(label) ? label.replace(ADDRESS, "#").replace(LONG_DIGIT_RUN, "#") : label;
