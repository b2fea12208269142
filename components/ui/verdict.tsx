import type { ReactNode } from "react";
import { Explain } from "./panel";
import styles from "./verdict.module.css";

export interface Headline {
  tone: "bad" | "caution" | "good" | "unknown";
  label: string;
  sentence: string;
}

/** The class that sets `--tone`. */
export const toneClass = (tone: Headline["tone"]): string => styles[tone] ?? "";

interface VerdictProps {
  name: string;
  headline: Headline;
  /** How it is judged. */
  about?: string;
  aside?: ReactNode;
  children?: ReactNode;
}

/** A banner that says how things stand, in a word and a sentence. */
export const Verdict = ({ name, headline, about, aside, children }: VerdictProps): ReactNode => (
  <section aria-label={name} className={`${styles.verdict} ${toneClass(headline.tone)}`}>
    <div className={styles.line}>
      <strong role="status" className={styles.state}>
        {headline.label}
      </strong>
      <p className={styles.sentence}>
        {headline.sentence} {about && <Explain name={name}>{about}</Explain>}
      </p>
      {aside}
    </div>
    {children}
  </section>
);
