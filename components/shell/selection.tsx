// A part of a chart that was brushed: a stretch of time, a band of latency, or both.
import Link from "next/link";
import type { ReactNode } from "react";
import { formatMs } from "../../lib/base/wording";
import styles from "../charts/chart.module.css";
import { useView, type Change, type View } from "../hooks/use-view";
import { formatMoment } from "../ui/time";

/** Null is no bound. */
export interface Selection {
  fromMs: number | null;
  toMs: number | null;
  minLatencyMs: number | null;
  maxLatencyMs: number | null;
}

const known = (value: number): number | null => (Number.isFinite(value) ? value : null);
export const timeOf = (ms: number | null | undefined): string | undefined =>
  typeof ms === "number" ? new Date(ms).toISOString() : undefined;

export function selectionIn(view: View): Selection | null {
  const selection = {
    fromMs: known(Date.parse(view.get("_from") ?? "")),
    toMs: known(Date.parse(view.get("_to") ?? "")),
    minLatencyMs: known(Number(view.get("_minMs") ?? NaN)),
    maxLatencyMs: known(Number(view.get("_maxMs") ?? NaN)),
  };
  return Object.values(selection).some((bound) => bound !== null) ? selection : null;
}

/** For `view.choose` and `view.link`. With no bounds, it clears the selection. */
export const selecting = ({ fromMs, toMs, minLatencyMs = null, maxLatencyMs = null }: Partial<Selection>): Change => ({
  _from: timeOf(fromMs) ?? null,
  _to: timeOf(toMs) ?? null,
  _minMs: minLatencyMs,
  _maxMs: maxLatencyMs,
});

export function describeSelection({ fromMs, toMs, minLatencyMs, maxLatencyMs }: Selection, zone?: string): string {
  const parts = [
    fromMs !== null && `from ${formatMoment(fromMs, zone)}`,
    toMs !== null && `to ${formatMoment(toMs, zone)}`,
    minLatencyMs !== null && `taking ${formatMs(minLatencyMs)} or more`,
    maxLatencyMs !== null && `${minLatencyMs === null ? "taking" : "and"} under ${formatMs(maxLatencyMs)}`,
  ];
  return `Turns ${parts.filter(Boolean).join(" ")}`;
}

/** Says what is selected, and clears it. Its children are what else can be done with it. */
export function SelectionActions({ selection, children }: { selection: Selection; children: ReactNode }): ReactNode {
  const view = useView();
  return (
    <div role="group" aria-label="Selection" className={`row ${styles.selection}`}>
      <span style={{ marginRight: "auto" }}>{describeSelection(selection, view.timeZone)}</span>
      {children}
      <button type="button" onClick={() => view.choose(selecting({}))}>
        Clear
      </button>
    </div>
  );
}

/** What can be done with the selection, if there is one. */
export function SelectionBar({ asksWhy = true }: { asksWhy?: boolean }): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  if (!selection) return null;
  const [from, to] = [timeOf(selection.fromMs), timeOf(selection.toMs)];
  const band = { minLatencyMs: selection.minLatencyMs ?? undefined, maxLatencyMs: selection.maxLatencyMs ?? undefined };
  return (
    <SelectionActions selection={selection}>
      {asksWhy && <Link href={view.link("/why/", selecting(selection))}>Why slow?</Link>}
      <Link href={view.turnsLink({ from, to, ...band })}>See the turns</Link>
      {(from ?? to) && <button onClick={() => view.choose({ from, to, ...selecting({}) })}>Zoom in</button>}
    </SelectionActions>
  );
}
