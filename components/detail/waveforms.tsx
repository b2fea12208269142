import { memo, type ReactNode } from "react";
import type { Waveforms } from "../../lib/detail/recording";
import { callTimeOf, fileTimeOf, LEVEL_STEP_MS } from "../../lib/sources/recording/heard-call";
import styles from "./lanes.module.css";

const LOUDEST = 15;

interface Props {
  waveforms: Waveforms;
  /** Since the epoch. */
  fromMs: number;
  lengthMs: number;
}

/** Both sides of one row of the lanes. Where silence was cut from the file, there is nothing. */
export const RowWaveforms = memo(function RowWaveforms({ waveforms, fromMs, lengthMs }: Props): ReactNode {
  const { anchors, caller, agent } = waveforms;
  const stepAt = (ms: number): number => Math.max(Math.floor(fileTimeOf(anchors, ms) / LEVEL_STEP_MS), 0);
  const [first, last] = [stepAt(fromMs), stepAt(fromMs + lengthMs)];
  const pathOf = (levels: string, middle: number): string =>
    Array.from(levels.slice(first, last + 1), (digit, place) => {
      const [level, x] = [
        parseInt(digit, 16) ** 2 / LOUDEST,
        callTimeOf(anchors, (first + place) * LEVEL_STEP_MS) - fromMs,
      ];
      return level > 0
        ? `M${x} ${(middle - level).toFixed(1)}h${LEVEL_STEP_MS}V${(middle + level).toFixed(1)}H${x}z`
        : "";
    }).join("");
  return (
    <>
      <span className={styles.stripName}>Heard</span>
      <svg
        role="img"
        aria-label="The recording's loudness: the user above, the agent below"
        className={styles.waveforms}
        viewBox={`0 0 ${lengthMs} ${4 * LOUDEST}`}
        preserveAspectRatio="none"
      >
        <path fill="var(--user)" d={pathOf(caller, LOUDEST)} />
        <path fill="var(--agent)" d={pathOf(agent, 3 * LOUDEST)} />
      </svg>
    </>
  );
});
