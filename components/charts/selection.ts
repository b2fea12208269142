// A part of a chart that was brushed: a stretch of time, a band of latency, or both.
import { formatMs } from "../../lib/base/wording";
import type { Change, View } from "../hooks/use-view";
import { formatMoment, formatStretch, timeOf } from "../ui/time";

/** Null is no bound. */
export interface Selection {
  fromMs: number | null;
  toMs: number | null;
  minLatencyMs: number | null;
  maxLatencyMs: number | null;
}

const known = (value: number): number | null => (Number.isFinite(value) ? value : null);

export function selectionIn(view: View): Selection | null {
  const selection = {
    fromMs: known(Date.parse(view.get("_from") ?? "")),
    toMs: known(Date.parse(view.get("_to") ?? "")),
    minLatencyMs: known(Number(view.get("_minMs") ?? NaN)),
    maxLatencyMs: known(Number(view.get("_maxMs") ?? NaN)),
  };
  return Object.values(selection).some((bound) => bound !== null) ? selection : null;
}

/** For `view.choose` and `view.link`. */
export const selecting = ({ fromMs, toMs, minLatencyMs = null, maxLatencyMs = null }: Partial<Selection>): Change => ({
  _from: timeOf(fromMs) ?? null,
  _to: timeOf(toMs) ?? null,
  _minMs: minLatencyMs,
  _maxMs: maxLatencyMs,
});

export const NO_SELECTION: Change = { ...selecting({}), _paused: null };

/** It also lets a range move again that the selection had stopped. */
export const clearing = (view: View): Change => ({
  ...NO_SELECTION,
  ...(view.get("_paused") && { from: null, to: null }),
});

/** Takes the selection along to another page. */
export const keeping = (view: View): Change => ({
  ...selecting(selectionIn(view) ?? {}),
  _paused: view.get("_paused"),
});

/** The selected time, as far as it lies in the range. */
export function timesIn(view: View, selection: Selection | null): { from: string | undefined; to: string | undefined } {
  const [fromMs, toMs] = ["from", "to"].map((name) => known(Date.parse(view.get(name) ?? "")));
  const { fromMs: startMs = null, toMs: endMs = null } = selection ?? {};
  return {
    from: timeOf(startMs && Math.max(startMs, fromMs ?? startMs)),
    to: timeOf(endMs && Math.min(endMs, toMs ?? endMs)),
  };
}

export function describeSelection({ fromMs, toMs, minLatencyMs, maxLatencyMs }: Selection, zone?: string): string {
  const parts = [
    fromMs !== null && toMs !== null && `from ${formatStretch(fromMs, toMs, zone)}`,
    fromMs !== null && toMs === null && `since ${formatMoment(fromMs, zone)}`,
    fromMs === null && toMs !== null && `until ${formatMoment(toMs, zone)}`,
    minLatencyMs !== null && `taking ${formatMs(minLatencyMs)} or more`,
    maxLatencyMs !== null && `${minLatencyMs === null ? "taking" : "and"} under ${formatMs(maxLatencyMs)}`,
  ];
  return `Turns ${parts.filter(Boolean).join(" ")}`;
}
