import { Fragment, useEffect, useRef, useSyncExternalStore, type CSSProperties, type ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import { clockTime } from "../../lib/base/clock-time";
import { greatest } from "../../lib/base/collections";
import type { Waveforms } from "../../lib/detail/recording";
import { useView, type View } from "../hooks/use-view";
import { gapLabel, rowsOf, type Row } from "./call-rows";
import styles from "./lanes.module.css";
import { Cursor } from "./playback";
import type { Player } from "./player";
import { budgetIn } from "./use-detail";
import { RowWaveforms } from "./waveforms";

interface LanesProps {
  entries: TurnInCall[];
  startMs: number;
  rowMs: number;
  selectedId: string | undefined;
  player: Player;
  waveforms: Waveforms | null;
  onChoose: (entry: TurnInCall) => void;
}

/** With more rows than this the lanes scroll, under a strip of the whole call. */
const ROWS_IN_SIGHT = 6;
const LEGEND = { user: "User", agent: "Agent", gap: "Gap", overlap: "Overlap", stall: "Stall" };

const isTroubled = (view: View, entry: TurnInCall): boolean =>
  (entry.turn.latencyMs ?? 0) > (budgetIn(view, entry)?.totalMs ?? Infinity) || entry.turn.outcome === "unanswered";

export const LanesLegend = ({ hasUnsure }: { hasUnsure: boolean }): ReactNode => (
  <div className={`row ${styles.legend}`}>
    {Object.entries(LEGEND).map(([kind, label]) => (
      <span key={kind}>
        <i className={styles[kind]} /> {label}
      </span>
    ))}
    {hasUnsure && (
      <span>
        <i className={`${styles.agent} ${styles.unsure}`} /> An end is not known
      </span>
    )}
  </div>
);

/** Scrolls the lanes alone: the page stays where its reader put it. */
function reveal(box: HTMLElement | null, selector: string): void {
  const row = box?.querySelector(selector)?.closest<HTMLElement>("[data-row]");
  if (!box || !row) return;
  const isInSight =
    row.offsetTop >= box.scrollTop && row.offsetTop + row.offsetHeight <= box.scrollTop + box.clientHeight;
  if (!isInSight) box.scrollTop = row.offsetTop - row.offsetHeight;
}

export function CallLanes(props: LanesProps): ReactNode {
  const { entries, startMs, rowMs, selectedId, player } = props;
  const rows = rowsOf(entries, startMs, rowMs);
  const box = useRef<HTMLDivElement>(null);
  const playingRow = useSyncExternalStore(player.subscribe, () =>
    player.momentMs === null ? null : Math.floor((player.momentMs - startMs) / rowMs),
  );
  useEffect(() => reveal(box.current, "[aria-pressed=true]"), [selectedId, rowMs]);
  useEffect(() => reveal(box.current, "[data-cursor]"), [playingRow]);
  return (
    <>
      {rows.length > ROWS_IN_SIGHT && <Strip {...props} />}
      <div ref={box} className={styles.rows}>
        {rows.map((row, place) => {
          const skippedMs = row.from - (rows[place - 1]?.from ?? -rowMs) - rowMs;
          return (
            <Fragment key={row.from}>
              {skippedMs > 0 && <p className={styles.skipped}>{clockTime(skippedMs)} without a turn</p>}
              <LaneRow {...props} row={row} />
            </Fragment>
          );
        })}
      </div>
    </>
  );
}

function LaneRow({
  row,
  rowMs,
  startMs,
  selectedId,
  player,
  waveforms,
  onChoose,
}: LanesProps & { row: Row }): ReactNode {
  const view = useView();
  const percent = (ms: number): number => (100 * Math.min(Math.max(ms - row.from, 0), rowMs)) / rowMs;
  const placed = (from: number, to: number): CSSProperties => ({
    left: `${percent(from)}%`,
    width: `${percent(to) - percent(from)}%`,
  });
  return (
    <div data-row className={styles.row}>
      <div className={styles.names} aria-hidden>
        <span>User</span>
        <strong>{clockTime(row.from)}</strong>
        <span>Agent</span>
      </div>
      <div className={styles.track}>
        {row.marks.map(({ entry, kind, from, to, isUnsure, title }, place) => (
          <span
            key={place}
            title={title}
            className={`${styles.mark} ${styles[kind]} ${isUnsure ? styles.unsure : ""}`}
            data-selected={entry.turn.id === selectedId || undefined}
            data-troubled={isTroubled(view, entry) || undefined}
            style={placed(from, to)}
            onClick={() => onChoose(entry)}
          />
        ))}
        {row.labels.map(({ entry, at }) => (
          <button
            key={entry.turn.id}
            aria-label={`Turn ${entry.turn.index}: ${gapLabel(entry)}`}
            aria-pressed={entry.turn.id === selectedId}
            className={styles.label}
            data-troubled={isTroubled(view, entry) || undefined}
            data-silent={entry.turn.answered === false || undefined}
            data-untimed={entry.turn.latencyMs === null || undefined}
            style={{ left: `clamp(32px, ${percent(at)}%, 100% - 32px)` }}
            onClick={() => onChoose(entry)}
          >
            {gapLabel(entry)}
          </button>
        ))}
        <Cursor player={player} fromMs={startMs + row.from} toMs={startMs + row.from + rowMs} />
      </div>
      {waveforms && <RowWaveforms waveforms={waveforms} fromMs={startMs + row.from} lengthMs={rowMs} />}
    </div>
  );
}

/** Every turn's wait at a glance. It is a shortcut for a pointer: the lanes and the table hold the same. */
function Strip({ entries, selectedId, onChoose }: LanesProps): ReactNode {
  const view = useView();
  const waitOf = ({ turn }: TurnInCall): number => turn.waitMs ?? 0;
  // One hung turn must not flatten all the others.
  const longestMs = greatest(entries.map((entry) => Math.min(waitOf(entry), 4 * entry.budget.totalMs))) || 1;
  return (
    <div className={styles.row}>
      <span className={styles.stripName}>Waits</span>
      <div role="img" aria-label="The wait of each turn, in order" className={styles.strip}>
        {entries.map((entry) => (
          <span
            key={entry.turn.id}
            title={`Turn ${entry.turn.index}: ${gapLabel(entry)}`}
            data-selected={entry.turn.id === selectedId || undefined}
            data-troubled={isTroubled(view, entry) || undefined}
            onClick={() => onChoose(entry)}
          >
            <i style={{ height: `${100 * Math.min(waitOf(entry) / longestMs, 1)}%` }} />
          </span>
        ))}
      </div>
    </div>
  );
}
