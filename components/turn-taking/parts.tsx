// Small pieces that the two views share.
import type { ReactNode } from "react";
import { useView } from "../hooks/use-view";
import { Explain } from "../ui/panel";
import styles from "./quality.module.css";

/** A share of fewer cases than this is marked as resting on little. */
export const FEW = 20;

/** Axis ticks need no decimal that is always 0. */
export const formatPercent = (share: number): string => `${Number((share * 100).toPrecision(3))}%`;

export const Small = ({ children }: { children: ReactNode }): ReactNode => (
  <span className={styles.small}>{children}</span>
);

export const Heading = ({ name, children }: { name: string; children: ReactNode }): ReactNode => (
  <th scope="col" className="number">
    {name} <Explain name={name}>{children}</Explain>
  </th>
);

interface MeterProps {
  /** Each is drawn over the one before. */
  bars: [value: number | null, colour: string][];
  full: number;
  target?: number;
}

/** A table cell that pictures the figures beside it. */
export function MeterCell({ bars, full, target }: MeterProps): ReactNode {
  const position = (value: number | null): string => `${full > 0 ? (100 * (value ?? 0)) / full : 0}%`;
  return (
    <td className={styles.meterCell}>
      <span className={styles.meter}>
        {bars.map(([value, colour]) => (
          <span key={colour} style={{ width: position(value), background: colour }} />
        ))}
        {target !== undefined && <i style={{ left: position(target) }} />}
      </span>
    </td>
  );
}

/** Opens the list behind a figure, and closes it again. Which one is open lives in the URL. */
export function Opener({ list, children }: { list: string; children: ReactNode }): ReactNode {
  const view = useView();
  const isOpen = view.get("_open") === list;
  return (
    <button
      className={styles.opener}
      aria-expanded={isOpen}
      onClick={() => view.choose({ _open: isOpen ? null : list })}
    >
      {children}
    </button>
  );
}

export function OpenList({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const view = useView();
  return (
    <section aria-label={title} className={`stack ${styles.behind}`}>
      <div className="row spread">
        <h3 className={styles.subheading}>{title}</h3>
        <button onClick={() => view.choose({ _open: null })}>Close</button>
      </div>
      {children}
    </section>
  );
}
