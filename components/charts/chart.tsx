// What every chart shares.
import type { ReactNode } from "react";
import type { DotItemDotProps } from "recharts";
import styles from "./chart.module.css";

export const AXIS = { tick: { fill: "var(--muted)", fontSize: 12 }, axisLine: false, tickLine: false };
export const GRID = { vertical: false, stroke: "var(--line)" };
export const TARGET_LINE = { ifOverflow: "extendDomain", stroke: "var(--bad)", strokeDasharray: "5 4" } as const;

/** Keeps a tick's unit on the line of its number. */
export const unbroken = (text: string): string => text.replace(" ", "\u00a0");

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
  isDashed?: boolean;
}

export const PERCENTILES = ["p50", "p95", "p99"] as const;

export const percentileEntry = (name: (typeof PERCENTILES)[number]): LegendEntry => ({
  label: name.toUpperCase(),
  colour: `var(--${name})`,
});

export const targetEntry = (label: string): LegendEntry => ({ label, colour: TARGET_LINE.stroke, isDashed: true });

const Key = ({ colour, isDashed }: LegendEntry): ReactNode => (
  <span
    className={isDashed ? `${styles.key} ${styles.dashed}` : styles.key}
    style={isDashed ? { color: colour } : { background: colour }}
  />
);

export const Legend = ({ entries }: { entries: LegendEntry[] }): ReactNode => (
  <div className={`row ${styles.legend}`}>
    {entries.map((entry) => (
      <span key={entry.label}>
        <Key {...entry} />
        {entry.label}
      </span>
    ))}
  </div>
);

export const ChartTooltip = ({
  title,
  rows,
}: {
  title: string;
  rows: { label: string; value: string; colour?: string }[];
}): ReactNode => (
  <div className={styles.tooltip}>
    <p className="muted">{title}</p>
    {rows.map(({ label, value, colour }) => (
      <p key={label} className="row spread">
        <span>
          {colour && <Key label={label} colour={colour} />}
          {label}
        </span>
        <strong>{value}</strong>
      </p>
    ))}
  </div>
);
