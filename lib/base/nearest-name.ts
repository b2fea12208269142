import { distance } from "fastest-levenshtein";

/** The one that someone most likely meant to type. Of two as near, it is the one that was begun. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  const text = typed.slice(0, 100).toLowerCase();
  const away = (name: string): number => distance(text, name) - (name.startsWith(text) ? 0.5 : 0);
  return names.toSorted((a, b) => away(a.toLowerCase()) - away(b.toLowerCase()))[0];
}
