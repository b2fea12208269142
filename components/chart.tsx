// What every chart shares.
import type { ReactNode } from "react";
import styles from "./chart.module.css";

export const AXIS = { tick: { fill: "var(--muted)", fontSize: 12 }, axisLine: false, tickLine: false };

export interface LegendEntry {
  label: string;
  colour: string;
  isDashed?: boolean;
}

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
