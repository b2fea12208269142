import type { ReactNode } from "react";
import { formatShare, NOT_REPORTED } from "../../lib/wording";

/** A smaller change gets no arrow: a twentieth of the earlier figure, or for a share, half a point. */
const LEAST_CHANGE = { relative: 0.05, ofShare: 0.005 };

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
  const least = format === formatShare ? LEAST_CHANGE.ofShare : LEAST_CHANGE.relative * before;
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
