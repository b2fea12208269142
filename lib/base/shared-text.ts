const MOST_SHARED = 20_000;
const LONGEST_SHARED = 64;
const texts = new Map<string, string>();

/** One copy of a short text. The builder holds the latest spans of every live call, and most of their text is the same. */
export function sharedText(text: string): string {
  const known = texts.get(text);
  if (known !== undefined || text.length > LONGEST_SHARED) return known ?? text;
  if (texts.size >= MOST_SHARED) texts.clear();
  texts.set(text, text);
  return text;
}
