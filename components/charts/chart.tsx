// What every chart shares.
import type { ReactNode } from "react";
import type { DotItemDotProps } from "recharts";
import { isPresent } from "../../lib/base/collections";
import styles from "./chart.module.css";

export const AXIS = { tick: { fill: "var(--muted)", fontSize: 11.5 }, axisLine: false, tickLine: false };
export const GRID = { vertical: false, stroke: "var(--line)" };
export const TOOLTIP = { isAnimationActive: false, cursor: { stroke: "var(--line-strong)", fill: "var(--sunken)" } };
export const TARGET_LINE = { ifOverflow: "extendDomain", stroke: "var(--bad)", strokeDasharray: "5 4" } as const;

/** A share of fewer cases than this is marked as resting on little. */
export const FEW = 20;

/** An axis needs no decimal that is always 0. */
export const formatPercent = (share: number): string => `${Number((share * 100).toPrecision(3))}%`;

/** A hollow one rests on few turns. */
export const dotAt = ({ cx, cy, index }: DotItemDotProps, colour: string, isHollow = false): ReactNode => (
  <circle
    key={index}
    cx={cx}
    cy={cy}
    r={2.5}
    stroke={colour}
    strokeWidth={1.5}
    fill={isHollow ? "var(--surface)" : colour}
  />
);

export interface LegendEntry {
  label: string;
  colour: string;
  look?: "dashed" | "hollow" | "mark";
}

export const PERCENTILES = ["p50", "p95", "p99"] as const;

export const percentileEntry = (name: (typeof PERCENTILES)[number]): LegendEntry => ({
  label: name.toUpperCase(),
  colour: `var(--${name})`,
});

export const targetEntry = (label: string): LegendEntry => ({ label, colour: TARGET_LINE.stroke, look: "dashed" });
export const markEntry = (label: string): LegendEntry => ({ label, colour: "var(--text)", look: "mark" });

const Key = ({ colour, look }: Omit<LegendEntry, "label">): ReactNode => (
  <span className={`${styles.key} ${styles[look ?? ""] ?? ""}`} style={{ color: colour }} />
);

export const Legend = ({ entries }: { entries: LegendEntry[] }): ReactNode =>
  entries.length > 0 && (
    <div className={`row small ${styles.legend}`}>
      {entries.map((entry) => (
        <span key={entry.label}>
          <Key {...entry} />
          {entry.label}
        </span>
      ))}
    </div>
  );

interface TooltipProps {
  title: string;
  rows: { label: string; value: string; colour?: string }[];
}

export const ChartTooltip = ({ title, rows }: TooltipProps): ReactNode => (
  <div className={styles.tooltip}>
    <p className="muted">{title}</p>
    {rows.map(({ label, value, colour }) => (
      <p key={label} className="row spread">
        <span>
          {colour && <Key colour={colour} />}
          {label}
        </span>
        <strong>{value}</strong>
      </p>
    ))}
  </div>
);

/** A figure's trend, with no axes. Times that have no figure, such as closed hours, take no room. */
export function Sparkline({ values, colour }: { values: (number | null)[]; colour: string }): ReactNode {
  const known = values.filter(isPresent);
  const top = Math.max(...known) || 1;
  const line = known.map((value, place) => `${place},${1 - value / top}`).join(" ");
  return (
    <svg
      viewBox={`0 0 ${Math.max(known.length - 1, 1)} 1`}
      preserveAspectRatio="none"
      aria-hidden
      className={styles.sparkline}
      style={{ color: colour }}
    >
      {known.length > 1 && <polygon points={`0,1 ${line} ${known.length - 1},1`} />}
      <polyline points={line} />
    </svg>
  );
}
