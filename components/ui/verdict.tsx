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

export const Badge = ({ tone, children }: { tone: Headline["tone"]; children: string }): ReactNode => (
  <span className={`${styles.badge} ${toneClass(tone)}`}>{children}</span>
);

interface AnswerProps {
  /** What the page found, and then what backs it. */
  sentences: ReactNode[];
  about?: string;
}

/** Leads a page. */
export const Answer = ({ sentences: [first, ...more], about }: AnswerProps): ReactNode => (
  <section aria-label="Answer" aria-live="polite" className={styles.answer}>
    <p>
      {first} {about && <Explain name="This answer">{about}</Explain>}
    </p>
    {more.some(Boolean) && (
      <p className="muted">{more.map((sentence, place) => sentence && <span key={place}>{sentence} </span>)}</p>
    )}
  </section>
);

/** For `Answer`, from one piece of text. */
export const sentencesOf = (text: string): string[] => text.split(/(?<=[^.\s]{2}\.) (?=[A-Z\d“])/);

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
