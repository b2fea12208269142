import type { CSSProperties, ReactNode } from "react";
import { NOT_REPORTED } from "../../lib/base/wording";
import type { Target } from "../hooks/use-view";
import { Figure } from "./link";
import { Explain } from "./panel";
import styles from "./tile.module.css";

export interface TileProps {
  label: string;
  /** Null when it is not reported. */
  value: string | null;
  isBad?: boolean;
  /** What the figure means. */
  about?: string;
  to?: Target | null;
  /** Its colour in a chart. */
  colour?: string;
  /** How it has moved since the period before. */
  change?: ReactNode;
  /** A sparkline or a meter. */
  picture?: ReactNode;
  /** What the figure rests on. */
  children?: ReactNode;
}

export const Tiles = ({ isBare, children }: { isBare?: boolean; children: ReactNode }): ReactNode => (
  <div className={isBare ? styles.bare : styles.tiles}>{children}</div>
);

export const Tile = ({ label, value, isBad, about, to, colour, change, picture, children }: TileProps): ReactNode => (
  <div role="group" aria-label={label} className={styles.tile}>
    <span className="small">
      {colour && <i className={styles.key} style={{ background: colour }} />}
      {label} {about && <Explain name={label}>{about}</Explain>}
    </span>
    <span className={styles.line}>
      {value === null ? (
        <span className={styles.unreported}>{NOT_REPORTED}</span>
      ) : (
        <strong className={isBad ? "bad" : undefined} style={{ "--length": value.length } as CSSProperties}>
          <Figure to={to}>{value}</Figure>
        </strong>
      )}
      {change}
    </span>
    {children && <span className={`small ${styles.basis}`}>{children}</span>}
    {picture && <span className={styles.picture}>{picture}</span>}
  </div>
);
