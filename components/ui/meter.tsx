import type { ReactNode } from "react";
import styles from "./stage.module.css";

interface MeterProps {
  /** Each is drawn over the one before. */
  bars: [value: number | null, colour: string][];
  /** What the whole width stands for. */
  full?: number;
  /** A budget or a target. */
  mark?: number | null;
}

/** A bar beside a figure that says the same. */
export function Meter({ bars, full = 1, mark = null }: MeterProps): ReactNode {
  const along = (value: number): string => `${100 * Math.min(value / full, 1)}%`;
  return (
    <span className={styles.meter} aria-hidden>
      {bars.map(
        ([value, colour]) =>
          value !== null && value > 0 && <i key={colour} style={{ width: along(value), background: colour }} />,
      )}
      {mark !== null && <b style={{ left: along(mark) }} />}
    </span>
  );
}
