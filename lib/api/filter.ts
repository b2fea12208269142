import { z } from "zod";
import { TIERS } from "../turn-taking/tiers";
import { OUTCOMES, OVERLAP_KINDS, STAGES, type Outcome, type OverlapKind } from "../turns/turn";

export interface TurnFilter {
  fromMs?: number;
  toMs?: number;
  conversationId?: string;
  outcomes?: Outcome[];
  overlaps?: OverlapKind[];
  initiator?: "user" | "agent";
  /** Inclusive. */
  minLatencyMs?: number;
  /** Exclusive. */
  maxLatencyMs?: number;
  minWaitMs?: number;
  maxWaitMs?: number;
  noAudio?: boolean;
  unmeasured?: boolean;
  minQueueMs?: number;
  failed?: boolean;
  committedEarly?: boolean;
  minGapMs?: number;
  maxGapMs?: number;
  minCommitMs?: number;
  maxCommitMs?: number;
  maxNextSpeechMs?: number;
  minPauseMs?: number;
  bargeInStrategy?: string;
  /** A turn must have one of the values of each dimension. */
  dimensions?: [name: string, values: string[]][];
  /** Test calls match too, though the filter does not ask for them. */
  withTestCalls?: boolean;
  /** Only those in the stored sample. */
  isSampled?: true;
}

export const oneOrMore = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item));

// An unescaped "+" in a query string arrives as a space.
export const timeParameter = z.preprocess(
  (value) =>
    typeof value === "string"
      ? value.replace(/ (?=\d\d:\d\d$)(?<=T.*)/, "+").replace(/(?<=T\d\d:\d\d)(?=[Z+-])/, ":00")
      : value,
  z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: "use an ISO 8601 time with a zone, such as 2026-12-01T09:00:00Z",
  }),
);

/** Intl also takes Java's short names, in which BST is Bangladesh. These are the only three-letter ones of IANA's. */
const SHORT_ZONE = /^(UTC|UCT|GMT|CET|EET|MET|WET|EST|MST|HST|PRC|ROC|ROK)$/i;

export function knowsZone(timeZone: string): boolean {
  if (timeZone.length === 3 && !SHORT_ZONE.test(timeZone)) return false;
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const msFrom = (leastMs: number): z.ZodType<number> =>
  z.preprocess(
    (value) => (typeof value === "string" && value.trim() !== "" ? Number(value) : value),
    z.number("use a number of milliseconds").min(leastMs).max(1e12),
  );
export const msParameter = msFrom(0);

export const timeZoneParameter = z.string().refine(knowsZone, "use a zone such as Europe/London").default("UTC");

export const TIME_RANGE = {
  from: timeParameter.optional().describe("ISO 8601, inclusive."),
  to: timeParameter.optional().describe("ISO 8601, exclusive."),
};

/** What picks turns out, other than by time and dimension. */
const TURN_CONDITIONS = {
  conversationId: z.string().optional(),
  outcome: oneOrMore(z.enum(OUTCOMES)).optional(),
  overlap: oneOrMore(z.enum(OVERLAP_KINDS)).optional().describe("The turn's answer had an overlap of this kind."),
  initiator: z.enum(["user", "agent"]).optional(),
  minLatencyMs: msParameter.optional().describe("Inclusive."),
  maxLatencyMs: msParameter.optional().describe("Exclusive."),
  minWaitMs: msParameter.optional().describe("As minLatencyMs, but a turn with no audio counts by its wait."),
  maxWaitMs: msParameter.optional().describe("Exclusive."),
  noAudio: z.stringbool().optional().describe("The user needed an answer, and got no audio."),
  unmeasured: z.stringbool().optional().describe("It has neither a latency nor a known lack of audio."),
  minQueueMs: msParameter.optional().describe("Inclusive."),
  failed: z.stringbool().optional(),
  committedEarly: z.stringbool().optional(),
  minGapMs: msFrom(-1e12).optional().describe("Inclusive. A gap is negative if the agent spoke first."),
  maxGapMs: msFrom(-1e12).optional().describe("Exclusive."),
  minCommitMs: msParameter.optional().describe("From the end of speech to the end-of-turn decision. Inclusive."),
  maxCommitMs: msParameter.optional().describe("Exclusive."),
  maxNextSpeechMs: msParameter.optional().describe("The user went on sooner than this."),
  minPauseMs: msParameter
    .optional()
    .describe("Of turns that report pauses: the user paused this long within the utterance, or was cut off anyway."),
  bargeInStrategy: z.string().optional().describe("Empty for a barge-in whose source names none."),
};

export const LONGEST_SEARCH = 300;

/** These look beyond the turn, at settings or at its call, so only the lists take them. */
export const LIST_CONDITIONS = {
  search: z
    .string()
    .trim()
    .max(LONGEST_SEARCH)
    .optional()
    .describe("All or part of a call's, trace's or turn's id, or of a tag or own dimension; or a whole lookup key."),
  overBudget: z
    .enum(["latency", "wait"])
    .optional()
    .describe("That time is over the budget of the turn's service. `wait` includes turns that failed with no audio."),
  badForSlo: z.string().optional().describe("An SLO's name: the turns that it counts as bad."),
  callHasBadOutcome: z.stringbool().optional().describe("Some turn of the call has an outcome other than clean."),
  medianTier: z.enum(TIERS).optional().describe("The call's latency tier, by its median turn."),
  slowestTier: z.enum(TIERS).optional().describe("The same, by its slowest turn."),
};
export const LIST_CONDITION_NAMES = Object.keys(LIST_CONDITIONS);
export const TURN_CONDITION_NAMES = [...Object.keys(TURN_CONDITIONS), ...LIST_CONDITION_NAMES];

/** Parameters of the API and the dashboard themselves, which a dimension could not be filtered by. */
export const RESERVED_PARAMETERS = [
  ...["from", "to", "limit", "cursor", "sort", "budget", "range", "timeZone", "id"],
  ...TURN_CONDITION_NAMES,
];

/** Any parameter that a route does not name must be a dimension. */
export const filterQuery = z
  .object({
    ...TIME_RANGE,
    ...TURN_CONDITIONS,
  })
  .catchall(z.unknown())
  .refine(({ from, to }) => from === undefined || to === undefined || !(Date.parse(from) > Date.parse(to)), {
    path: ["from"],
    error: "must not be after to",
  });

export function filterFrom(query: z.infer<typeof filterQuery>): TurnFilter {
  const { from, to, conversationId, initiator, minLatencyMs, maxLatencyMs, minQueueMs, failed, committedEarly } = query;
  return {
    fromMs: from === undefined ? undefined : Date.parse(from),
    toMs: to === undefined ? undefined : Date.parse(to),
    outcomes: query.outcome,
    overlaps: query.overlap,
    unmeasured: query.unmeasured,
    minPauseMs: query.minPauseMs,
    ...{ minWaitMs: query.minWaitMs, maxWaitMs: query.maxWaitMs, noAudio: query.noAudio },
    ...{ minGapMs: query.minGapMs, maxGapMs: query.maxGapMs, bargeInStrategy: query.bargeInStrategy },
    ...{ minCommitMs: query.minCommitMs, maxCommitMs: query.maxCommitMs, maxNextSpeechMs: query.maxNextSpeechMs },
    ...{ conversationId, initiator, minLatencyMs, maxLatencyMs, minQueueMs, failed, committedEarly },
    dimensions: Object.entries(query)
      .filter(([name]) => !RESERVED_PARAMETERS.includes(name))
      .map(([name, values]) => [name, [values].flat().map(String)]),
  };
}

export const TURN_ORDERS = ["oldest", "newest", "slowest", "wait", "answer", "silence", "queue", ...STAGES] as const;
export type TurnOrder = (typeof TURN_ORDERS)[number];

/** The last row of a page: the value that it is sorted by, and its id to break ties. */
export interface Cursor {
  order: string;
  value: number;
  id: string;
}

export const formatCursor = ({ order, value, id }: Cursor): string => `${order}_${value}_${id}`;

export const cursorParameter = (isId: (id: string) => boolean): z.ZodType<Cursor, string> =>
  z.string().transform((text, context): Cursor => {
    const [, order = "", value, id = ""] = /^([a-z]+)_(-?\d{1,15})_(.*)$/.exec(text) ?? [];
    if (!isId(id)) context.addIssue("pass the nextCursor of the page before");
    return { order, value: Number(value), id };
  });
