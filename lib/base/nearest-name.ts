import { distance } from "fastest-levenshtein";

/** The one that someone most likely meant to type. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  const away = (name: string): number => distance(typed.slice(0, 100).toLowerCase(), name.toLowerCase());
  return names.toSorted((a, b) => away(a) - away(b))[0];
}
