// A conversation is laid out like a score: rows of equal length, so that an hour reads as well as a minute.
import type { TurnInCall } from "../../lib/api/detail-routes";
import { formatCount, formatMs, OVERLAP_LABELS } from "../../lib/base/wording";
import { audioStretches } from "./waterfall-lanes";

/** Times are milliseconds after the call's start. */
interface Mark {
  entry: TurnInCall;
  kind: "user" | "agent" | "gap" | "overlap" | "stall";
  from: number;
  to: number;
  /** One of its ends was not reported, or only roughly. */
  isUnsure?: boolean;
  title: string;
}

export interface Row {
  from: number;
  marks: Mark[];
  /** Each turn is labelled once, at its gap. */
  labels: { entry: TurnInCall; at: number }[];
}

/** A mark with a wrong timestamp must not make rows without end. */
const MOST_ROWS_PER_MARK = 20;

export function gapLabel({ turn }: TurnInCall): string {
  if (turn.latencyMs !== null) return formatMs(turn.latencyMs);
  if (turn.gapMs !== null) return `${formatCount(-turn.gapMs)} ms early`;
  if (turn.initiator === "agent") return "agent first";
  if (turn.answered === false) return turn.outcome === "unanswered" ? "no answer" : "no audio";
  return "not timed";
}

/** Times here are after the turn's `at`. */
function marksOf(entry: TurnInCall): Omit<Mark, "entry">[] {
  const { turn, waterfall } = entry;
  const { start, speechStart, speechEnd, firstAudio } = waterfall;
  const marks: Omit<Mark, "entry">[] = [];
  if (turn.initiator === "user") {
    const isUnsure = speechStart === null || speechEnd === null || waterfall.isApproximate;
    const from = speechStart ?? start;
    const title = `User speaks: ${formatMs(isUnsure ? null : speechEnd - speechStart)}`;
    marks.push({ kind: "user", from, to: speechEnd ?? from, isUnsure, title });
  }
  const waitEnd = speechEnd === null ? null : (firstAudio ?? turn.waitedMs);
  if (waitEnd !== null && waitEnd > 0)
    marks.push({ kind: "gap", from: 0, to: waitEnd, title: `The user waits: ${gapLabel(entry)}` });
  for (const { from, to, isEndKnown } of audioStretches(waterfall)) {
    const title = isEndKnown ? `Agent speaks: ${formatMs(to - from)}` : "Agent speaks; the end was not reported";
    marks.push({ kind: "agent", from, to, isUnsure: !isEndKnown || waterfall.isApproximate, title });
  }
  for (const { from, to } of waterfall.stalls)
    marks.push({ kind: "stall", from, to, title: `Stall: ${formatMs(to - from)}` });
  for (const { kind, from, to, stopped } of waterfall.overlaps) {
    const began = from ?? stopped;
    // Once the agent has fallen silent, the user's speech overlaps nothing.
    if (began !== null)
      marks.push({ kind: "overlap", from: began, to: stopped ?? to ?? began, title: OVERLAP_LABELS[kind] });
  }
  if (speechEnd !== null && firstAudio !== null && firstAudio < 0)
    marks.push({ kind: "overlap", from: firstAudio, to: 0, title: "The agent spoke before the user had finished" });
  return marks;
}

/** Only the rows in which something happens. */
export function rowsOf(entries: readonly TurnInCall[], callStartMs: number, rowMs: number): Row[] {
  const rows = new Map<number, Row>();
  const placeOf = (ms: number): number => Math.max(Math.floor(ms / rowMs), 0);
  const rowAt = (place: number): Row => {
    const row = rows.get(place) ?? { from: place * rowMs, marks: [], labels: [] };
    rows.set(place, row);
    return row;
  };
  for (const entry of entries) {
    const origin = Date.parse(entry.turn.at) - callStartMs;
    const marks = marksOf(entry).map((mark) => ({ ...mark, entry, from: origin + mark.from, to: origin + mark.to }));
    for (const mark of marks) {
      const first = placeOf(mark.from);
      const last = Math.min(placeOf(mark.to), first + MOST_ROWS_PER_MARK);
      for (let place = first; place <= last; place++) rowAt(place).marks.push(mark);
    }
    const gap = marks.find(({ kind }) => kind === "gap");
    const at = gap ? Math.min((gap.from + gap.to) / 2, gap.from + rowMs / 2) : origin;
    rowAt(placeOf(at)).labels.push({ entry, at });
  }
  return [...rows.values()].sort((a, b) => a.from - b.from);
}
