import type { ReactNode } from "react";
import { formatMs, formatShare, NOT_REPORTED } from "../../lib/base/wording";

/** A smaller change gets no arrow: half a point of a share, else a twentieth, and of a time at least 10 ms. */
const LEAST_CHANGE = { relative: 0.05, ofShare: 0.005, ms: 10 };

interface ChangeProps {
  value: number | null;
  before: number | null;
  format: (value: number) => string;
  /** Which way is bad, if either is. */
  worse?: "up" | "down";
}

/** The earlier figure, and which way it has moved since. */
export function Change({ value, before, format, worse }: ChangeProps): ReactNode {
  if (before === null) return `was ${NOT_REPORTED}`;
  const least =
    format === formatShare
      ? LEAST_CHANGE.ofShare
      : Math.max(LEAST_CHANGE.relative * before, format === formatMs ? LEAST_CHANGE.ms : 0);
  const hasMoved = value !== null && Math.abs(value - before) > least && format(value) !== format(before);
  if (!hasMoved) return `was ${format(before)}`;
  const way = value > before ? "up" : "down";
  return (
    <span className={worse && (way === worse ? "bad" : "good")}>
      <span role="img" aria-label={way}>
        {way === "up" ? "▲" : "▼"}
      </span>{" "}
      from {format(before)}
    </span>
  );
}
