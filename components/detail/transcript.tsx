import type { ReactNode } from "react";
import type { Transcript } from "../../lib/detail/transcript";
import styles from "./detail.module.css";

export const hasText = ({ user, agent }: Transcript): boolean => user !== null || agent !== null;

export const Said = ({ transcript: { user, agent } }: { transcript: Transcript }): ReactNode => (
  <dl className={styles.said}>
    {Object.entries({ User: user, Agent: agent }).map(
      ([speaker, text]) =>
        text !== null && (
          <div key={speaker}>
            <dt>{speaker}</dt>
            <dd dir="auto">{text}</dd>
          </div>
        ),
    )}
  </dl>
);
