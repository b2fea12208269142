// Names are not values, but programs put values into them: "lookup jane@example.com", "balance.+14155550106".

const MAY_HOLD_DATA = /[\d@]/;
/** Bounded, so that a long name without an "@" costs no more than its length. */
const ADDRESS = /[^\s@:=/]{1,64}(?:@|%40)[^\s/?&]+/g;
/** Three digits or more, also in groups, as in a date, a card number or an IP address. */
const DIGIT_RUN = /\+?\d(?:[ ()./-]{0,2}\d){2,}/g;
/** Keys are pressed one at a time, and each may get a span or an event of its own. `v1` and `s3` are words. */
const LONE_NUMBER = /(?<![a-z\d])\d+(?![a-z\d])/gi;

/** A key keeps a short number, which is its place in a list. */
export const maskKey = (key: string): string =>
  MAY_HOLD_DATA.test(key) ? key.replace(ADDRESS, "#").replace(DIGIT_RUN, "#") : key;

export const maskName = (name: string): string =>
  MAY_HOLD_DATA.test(name) ? maskKey(name).replace(LONE_NUMBER, "#") : name;
