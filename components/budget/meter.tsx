import type { ReactNode } from "react";
import styles from "./budget.module.css";

/** A bar beside a figure that says the same. */
export const Meter = ({ share, colour }: { share: number; colour: string }): ReactNode => (
  <span className={styles.meter} aria-hidden>
    {share > 0 && <i style={{ width: `${100 * Math.min(share, 1)}%`, background: colour }} />}
  </span>
);
