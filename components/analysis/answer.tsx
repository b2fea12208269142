import type { ReactNode } from "react";
import styles from "./analysis.module.css";

/** What a view found, in a sentence, and then what backs it. */
export const Answer = ({ sentences: [first, ...more] }: { sentences: string[] }): ReactNode => (
  <section aria-label="Answer" aria-live="polite" className={styles.answer}>
    <p>{first}</p>
    {more.length > 0 && <p className="muted">{more.join(" ")}</p>}
  </section>
);
