// The frame of anything that is drawn over time: its axes, the releases, the selection and the means of selecting.
import { useEffect, useId, useState, useSyncExternalStore, type CSSProperties, type ReactNode } from "react";
import { groupBy } from "../../lib/base/collections";
import type { Change } from "../../lib/changes/change";
import { ChangeStrip } from "../changes/change-strip";
import { useApi, type Parameters } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { timeTicks, zoneLabel } from "../ui/time";
import styles from "./chart.module.css";
import { clearing, selecting, type Selection } from "./selection";
import { useBrush, type Box } from "./use-brush";

export interface TimeAxis {
  /** One for each bucket, the empty ones too. */
  points: { at: string }[];
  bucketMs: number;
}

interface TimePlotProps extends TimeAxis {
  /** For those who cannot see it. */
  title: string;
  rows: number;
  /** Heights are from 0 at the bottom to 1 at the top. */
  levels: { height: number; label: string }[];
  targetHeight?: number;
  selected: Box | null;
  selectionOf: (box: Box) => Partial<Selection>;
  /** What is pointed at. */
  describe: (box: Box, releases: string[]) => ReactNode;
  /** In rem. It grows beyond that if its panel has room. */
  height: number;
  /** Whose releases are marked, where the points are not of the view's own filter and range. */
  releasesOf?: Parameters;
  /** Marked below the time axis. */
  changes?: Change[];
  children: ReactNode;
}

/** The moment under the pointer, which every plot of the page marks. */
const pointer = { atMs: null as number | null, listeners: new Set<() => void>() };
const followPointer = (listener: () => void): (() => void) => {
  pointer.listeners.add(listener);
  return () => void pointer.listeners.delete(listener);
};

function usePointer(ownMs: number | null): number | null {
  useEffect(() => {
    const move = (atMs: number | null): void => {
      pointer.atMs = atMs;
      for (const listener of pointer.listeners) listener();
    };
    if (ownMs === null) return;
    move(ownMs);
    return () => move(null);
  }, [ownMs]);
  return useSyncExternalStore(followPointer, () => pointer.atMs);
}

/** An element's width, in rem. */
function useWidth(): [number, (element: HTMLElement | null) => void] {
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [width, setWidth] = useState(40);
  useEffect(() => {
    if (!element) return;
    const rem = (): number => parseFloat(getComputedStyle(document.documentElement).fontSize);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth / rem()));
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return [width, setElement];
}

const percent = (share: number): string => `${100 * share}%`;
const [TICK_REM, CHARACTER_REM, LONGEST_LABEL] = [5.5, 0.5, 12];

export function TimePlot(props: TimePlotProps): ReactNode {
  const { title, points, bucketMs, rows, levels, targetHeight, selected, selectionOf, describe, changes } = props;
  const [view, keysId, [width, measure]] = [useView(), useId(), useWidth()];
  const columns = points.length;
  const fromMs = Date.parse(points[0]?.at ?? "");
  const toMs = fromMs + columns * bucketMs;
  const shareAt = (ms: number): number => (ms - fromMs) / (toMs - fromMs);
  const { box, handlers } = useBrush(columns, rows, (chosen) =>
    view.choose(chosen ? selecting(selectionOf(chosen)) : clearing(view)),
  );
  const pointedMs = usePointer(box && fromMs + (box.right + 0.5) * bucketMs);
  const query = useApi("releases", props.releasesOf ?? view.filter, { refresh: "calm" });
  if (columns === 0) return null;

  // A version that several services share is marked once.
  const releases = [...groupBy(query.isPlaceholderData ? [] : (query.data?.releases ?? []), ({ version }) => version)]
    .map(([version, [first]]) => ({ version, share: shareAt(Date.parse(first?.at ?? "")) }))
    .filter(({ share }) => share >= 0 && share < 1);
  const releasesIn = ({ left, right }: Box): string[] =>
    releases
      .filter(({ share }) => share * columns >= left && share * columns < right + 1)
      .map(({ version }) => version);
  const placed = ({ left, right, bottom, top }: Box): CSSProperties => ({
    left: percent(left / columns),
    width: percent((right - left + 1) / columns),
    bottom: percent(bottom / rows),
    height: percent((top - bottom + 1) / rows),
  });

  return (
    <div className={styles.frame} style={{ "--height": `${props.height}rem` } as CSSProperties}>
      <div className={styles.levels} aria-hidden>
        {levels.map(({ height, label }) => (
          <span key={height} style={{ bottom: percent(height) }}>
            {label}
          </span>
        ))}
      </div>
      <div
        ref={measure}
        role="application"
        aria-label={title}
        aria-describedby={keysId}
        tabIndex={0}
        className={styles.plot}
        // A finger scrolls the page unless there is a height to select too.
        style={{ touchAction: rows > 1 ? "none" : "pan-y" }}
        {...handlers}
      >
        {levels.map(({ height }) => (
          <i key={height} className={styles.gridline} style={{ bottom: percent(height) }} />
        ))}
        <div className={styles.drawing} aria-hidden>
          {props.children}
        </div>
        {targetHeight !== undefined && <i className={styles.target} style={{ bottom: percent(targetHeight) }} />}
        {releases.map(({ version, share }, place) => {
          const label = version.slice(0, LONGEST_LABEL);
          // Where labels would run into each other, the later release keeps its own. The tooltip names them all.
          const hasRoom = ((releases[place + 1]?.share ?? Infinity) - share) * width > label.length * CHARACTER_REM;
          return (
            <span key={version} className={styles.release} style={{ left: percent(share) }}>
              {hasRoom && <span style={{ translate: percent(-share) }}>{label}</span>}
            </span>
          );
        })}
        {selected && <i className={styles.selected} style={placed(selected)} />}
        {box ? (
          <i className={styles.cursor} style={placed(box)} />
        ) : (
          pointedMs !== null &&
          pointedMs >= fromMs &&
          pointedMs < toMs && <i className={styles.pointer} style={{ left: percent(shareAt(pointedMs)) }} />
        )}
        <div
          aria-live="polite"
          className={styles.readout}
          style={box && box.right + 1 > columns / 2 ? { left: "0.5rem" } : { right: "0.5rem" }}
        >
          {box && describe(box, releasesIn(box))}
        </div>
      </div>
      <span className={styles.zone}>{zoneLabel(toMs, view.timeZone)}</span>
      <div className={styles.times} aria-hidden>
        {timeTicks(fromMs, toMs, Math.max(width / TICK_REM, 2), view.timeZone).map(({ atMs, label }, place) => (
          <span key={place} style={{ left: `clamp(1.2rem, ${percent(shareAt(atMs))}, 100% - 1.4rem)` }}>
            {label}
          </span>
        ))}
      </div>
      {changes && <ChangeStrip {...{ changes, fromMs, toMs, width }} />}
      <p id={keysId} className={styles.keys}>
        Arrow keys move, Shift and an arrow extend, Enter selects, Escape clears.
      </p>
    </div>
  );
}
