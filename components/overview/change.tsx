import type { ReactNode } from "react";
import { NOT_REPORTED } from "../../lib/wording";

/** A smaller change than this, as a share of the earlier figure, gets no arrow. */
const LEAST_CHANGE = 0.05;

interface ChangeProps {
  value: number | null;
  before: number | null;
  format: (value: number) => string;
  /** Which way is bad, if either is. */
  worse?: "up" | "down";
}

/** The earlier figure, and which way it has moved since. */
export function Change({ value, before, format, worse }: ChangeProps): ReactNode {
  if (before === null) return `${NOT_REPORTED} before`;
  // A share for which more is better is judged by what it lacks: from 99% to 96% is a large change.
  const base = worse === "down" ? 1 - before : before;
  const hasMoved = value !== null && Math.abs(value - before) > LEAST_CHANGE * base && format(value) !== format(before);
  if (!hasMoved) return `${format(before)} before`;
  const way = value > before ? "up" : "down";
  return (
    <span className={worse && (way === worse ? "bad" : "good")}>
      <span role="img" aria-label={`${way} from`}>
        {way === "up" ? "▲" : "▼"}
      </span>{" "}
      {format(before)} before
    </span>
  );
}
