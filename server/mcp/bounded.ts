// Senders choose how long their names are and how many they send, so any reply may need cutting to fit a model's context.

const MOST_CHARACTERS = 24_000;
const MOST_FIELDS = 50;

/** Tried in order. Text is cut before lists are, so that a page of turns stays whole. */
const LIMITS = [
  { items: 50, characters: 500 },
  { items: 50, characters: 200 },
  { items: 25, characters: 100 },
  { items: 10, characters: 100 },
  { items: 3, characters: 60 },
] as const;

type Fields = Record<string, unknown>;

function cut(reply: Fields, { items, characters }: (typeof LIMITS)[number]): Fields {
  const leftOut: { from: string; count: number }[] = [];
  const cutText = (text: string): string =>
    text.length > characters ? `${text.slice(0, characters).replace(/[\ud800-\udbff]$/, "")}…[cut]` : text;
  const first = <Item>(all: Item[], most: number, path: string[]): Item[] => {
    if (all.length > most) leftOut.push({ from: path.join("."), count: all.length - most });
    return all.slice(0, most);
  };
  const cutFields = (fields: object, path: string[]): Fields =>
    Object.fromEntries(
      first(Object.entries(fields), MOST_FIELDS, path).map(([name, value]) => [
        cutText(name),
        cutValue(value, [...path, cutText(name)]),
      ]),
    );
  function cutValue(value: unknown, path: string[]): unknown {
    // Half a link would open the wrong view.
    if (value instanceof URL) return value.href;
    if (typeof value === "string") return cutText(value);
    if (Array.isArray(value)) return first(value, items, path).map((item, at) => cutValue(item, [...path, `${at}`]));
    return typeof value === "object" && value !== null ? cutFields(value, path) : value;
  }
  return { ...cutFields(reply, []), ...(leftOut.length > 0 && { leftOut }) };
}

/** Cuts long text and long lists, and says in `leftOut` how much each list lost. */
export function bounded(reply: Fields): Fields {
  let result = reply;
  for (const limits of LIMITS) {
    result = cut(reply, limits);
    if (JSON.stringify(result).length <= MOST_CHARACTERS) break;
  }
  return result;
}
