import { z } from "zod";
import { OUTCOMES, parseTurnId, type Outcome } from "../turn";

export interface TurnFilter {
  fromMs?: number;
  toMs?: number;
  conversationId?: string;
  outcomes?: Outcome[];
  /** A turn must have one of the values of each dimension. */
  dimensions?: [name: string, values: string[]][];
}

const oneOrMore = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item));

// An unescaped "+" in a query string arrives as a space.
const time = z.preprocess(
  (value) =>
    typeof value === "string"
      ? value.replace(/ (?=\d\d:\d\d$)(?<=T.*)/, "+").replace(/(?<=T\d\d:\d\d)(?=[Z+-])/, ":00")
      : value,
  z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: "use an ISO 8601 time with a zone, such as 2026-12-01T09:00:00Z",
  }),
);

/** Parameters of the API itself, which a dimension could not be filtered by. */
export const RESERVED_PARAMETERS = ["from", "to", "limit", "cursor", "sort", "conversationId", "outcome", "budget"];

/** Any parameter that a route does not name is a dimension. */
export const filterQuery = z
  .object({
    from: time.optional().describe("ISO 8601, inclusive."),
    to: time.optional().describe("ISO 8601, exclusive."),
    conversationId: z.string().optional(),
    outcome: oneOrMore(z.enum(OUTCOMES)).optional(),
  })
  .catchall(z.unknown())
  .refine(({ from, to }) => from === undefined || to === undefined || !(Date.parse(from) > Date.parse(to)), {
    path: ["from"],
    error: "must not be after to",
  });

export function filterFrom({
  from,
  to,
  conversationId,
  outcome,
  ...dimensions
}: z.infer<typeof filterQuery>): TurnFilter {
  return {
    fromMs: from === undefined ? undefined : Date.parse(from),
    toMs: to === undefined ? undefined : Date.parse(to),
    conversationId,
    outcomes: outcome,
    dimensions: Object.entries(dimensions)
      .filter(([name]) => !RESERVED_PARAMETERS.includes(name))
      .map(([name, values]) => [name, [values].flat().map(String)]),
  };
}

export const TURN_ORDERS = ["oldest", "newest", "slowest"] as const;
export type TurnOrder = (typeof TURN_ORDERS)[number];

/** The last turn of a page: the value that it is sorted by, and its id to break ties. */
export interface Cursor {
  order: string;
  value: number;
  id: string;
}

export const formatCursor = ({ order, value, id }: Cursor): string => `${order}_${value}_${id}`;

export const cursorParameter = z.string().transform((text, context): Cursor => {
  const [, order = "", value, id = ""] = /^([a-z]+)_(-?\d{1,15})_(.*)$/.exec(text) ?? [];
  if (!parseTurnId(id)) context.addIssue("pass the nextCursor of the page before");
  return { order, value: Number(value), id };
});
