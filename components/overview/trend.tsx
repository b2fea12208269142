import type { ReactNode } from "react";
import { formatMs, formatShare } from "../../lib/base/wording";

/** A smaller change gets no arrow: half a point of a share, else a twentieth, and of a time at least 10 ms. */
const LEAST_CHANGE = { relative: 0.05, ofShare: 0.005, ms: 10 };

interface TrendProps {
  value: number | null;
  before: number | null;
  format: (value: number) => string;
  /** Which way is bad, if either is. */
  worse?: "up" | "down";
}

/** The figure of the period before, and which way it has moved since. */
export function Trend({ value, before, format, worse }: TrendProps): ReactNode {
  if (before === null) return null;
  const least =
    format === formatShare
      ? LEAST_CHANGE.ofShare
      : Math.max(LEAST_CHANGE.relative * before, format === formatMs ? LEAST_CHANGE.ms : 0);
  const hasMoved = value !== null && Math.abs(value - before) > least && format(value) !== format(before);
  const way = (value ?? 0) > before ? "up" : "down";
  return (
    <small title="In the period before" className={hasMoved && worse ? (way === worse ? "bad" : "good") : "muted"}>
      {hasMoved ? (
        <>
          <span role="img" aria-label={way}>
            {way === "up" ? "▲" : "▼"}
          </span>{" "}
          from
        </>
      ) : (
        "was"
      )}{" "}
      {format(before)}
    </small>
  );
}
