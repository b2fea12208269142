import { z } from "zod";
import { greatest } from "../base/collections";
import type { Thresholds } from "../settings";
import { decidingWaits, gapSegments } from "./attribution";
import type { DerivedTurn } from "./derive";
import { overlapKind } from "./overlaps";
import { requestSplitSchema, splitRequest } from "./request-split";
import type { Interval, Wait } from "./timeline";
import { OVERLAP_KINDS, STAGES } from "./turn";

const moment = z.number().nullable();
const interval = z.object({ from: z.number(), to: z.number() });

export const waterfallSchema = z
  .object({
    isApproximate: z
      .boolean()
      .describe("Its lengths are as reported, but their order and its place in the call are a guess."),
    start: z.number(),
    end: z.number(),
    speechStart: moment,
    speechEnd: moment,
    committed: moment,
    firstAudio: moment,
    lastAudio: moment,
    gap: z
      .array(interval.extend({ stage: z.enum(STAGES) }))
      .describe("The stage that each instant of the gap was given to."),
    requests: z.array(
      z.object({
        stage: z.enum(STAGES),
        label: z.string().nullable(),
        provider: z.string().nullable(),
        from: z.number(),
        until: moment.describe("Its first output, or when it was abandoned."),
        end: z.number(),
        abandoned: z.boolean(),
        failed: z.boolean(),
        queueMs: moment,
        split: requestSplitSchema.nullable(),
        heldUpAudio: z.boolean(),
        decided: z.array(interval).describe("The deciding path: the parts of the gap that were given to this request."),
      }),
    ),
    pauses: z.array(interval).describe("Where the answer was not playing, whoever caused it."),
    stalls: z.array(interval).describe("The pauses that the user did not cause."),
    overlaps: z.array(z.object({ kind: z.enum(OVERLAP_KINDS), from: moment, to: moment, stopped: moment })),
  })
  .describe("Moments are milliseconds after the turn's `at`, on the agent's clock.");
export type Waterfall = z.infer<typeof waterfallSchema>;

export function waterfallOf({ turn, timeline }: DerivedTurn, thresholds: Thresholds): Waterfall {
  const origin = Date.parse(turn.at);
  const since = (ms: number | null): number | null => (ms === null ? null : ms - origin);
  const shift = ({ from, to }: Interval): Interval => ({ from: from - origin, to: to - origin });
  const deciding = decidingWaits(timeline);
  const gap = gapSegments(timeline);
  const decidedBy = (wait: Wait): Interval[] =>
    gap
      .filter(({ stage }) => stage === wait.stage && deciding.includes(wait))
      .map(({ from, to }) => ({ from: Math.max(from, wait.from), to: Math.min(to, wait.until ?? wait.from) }))
      .filter(({ from, to }) => from < to);
  const requests = timeline.waits.map((wait) => ({
    stage: wait.stage,
    label: wait.label,
    provider: wait.provider,
    from: wait.from - origin,
    until: since(wait.until),
    end: Math.max(wait.end, wait.until ?? wait.end) - origin,
    abandoned: wait.abandoned,
    failed: wait.failed,
    queueMs: wait.queueMs,
    split: splitRequest(wait, origin),
    heldUpAudio: deciding.includes(wait),
    decided: decidedBy(wait).map(shift),
  }));
  const moments = {
    speechStart: since(timeline.speechStart),
    speechEnd: since(timeline.speechEnd),
    committed: since(timeline.committed),
    firstAudio: since(timeline.firstAudio),
    lastAudio: since(timeline.lastAudio),
  };
  const overlaps = timeline.overlaps.flatMap((overlap) => {
    const kind = overlapKind(overlap, thresholds);
    return kind ? [{ kind, from: since(overlap.start), to: since(overlap.end), stopped: since(overlap.stopped) }] : [];
  });
  const heldForUser = timeline.overlaps.flatMap(({ stopped, resumed }) =>
    stopped === null || resumed === null ? [] : [{ from: stopped, to: resumed }],
  );
  const ends = [
    ...Object.values(moments),
    ...requests.map(({ end }) => end),
    ...overlaps.flatMap(({ to, stopped }) => [to, stopped]),
    turn.waitedMs,
  ];
  return {
    isApproximate: timeline.reported?.isApproximate ?? false,
    start: requests.reduce((start, { from }) => Math.min(start, from), Math.min(timeline.start - origin, 0)),
    end: Math.max(greatest(ends) ?? 0, 0),
    ...moments,
    gap: gap.map((segment) => ({ stage: segment.stage, ...shift(segment) })),
    requests,
    pauses: [...(timeline.silences ?? []), ...heldForUser].sort((a, b) => a.from - b.from).map(shift),
    // As in `longestSilenceMs`, a silence lasts only until the user breaks it.
    stalls: (timeline.silences ?? [])
      .map(shift)
      .map(({ from, to }) => ({ from, to: Math.min(to, turn.nextSpeechMs ?? to) }))
      .filter(({ from, to }) => to > from),
    overlaps,
  };
}
