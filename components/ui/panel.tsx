import type { UseQueryResult } from "@tanstack/react-query";
import { useId, type ReactNode } from "react";
import { NOT_REPORTED } from "../../lib/base/wording";
import styles from "./panel.module.css";

interface PanelProps {
  title: string;
  /** What the figures mean and how they are worked out. It goes behind a "?". */
  about?: string;
  aside?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, about, aside, children }: PanelProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className={styles.panel}>
      <div className="row spread">
        <div className={styles.title}>
          <h2 id={id}>{title}</h2> {about && <Explain name={title}>{about}</Explain>}
        </div>
        {aside}
      </div>
      {children}
    </section>
  );
}

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, "data" | "error"> & { isPlaceholderData?: boolean };
  children: (data: Data) => ReactNode;
}

/** Loading and failure never look like "no data". What is left from another filter, or from before a failure, is marked. */
export function Loaded<Data>({ query: { data, error, isPlaceholderData }, children }: LoadedProps<Data>): ReactNode {
  return (
    <>
      {error && (
        <p role="alert" className="bad">
          {error.message} {data !== undefined && "What is shown may be out of date."}
        </p>
      )}
      {data !== undefined ? (
        <div aria-busy={isPlaceholderData} className={styles.loaded}>
          {children(data)}
        </div>
      ) : (
        !error && <div role="status" aria-label="Loading" className={styles.loading} />
      )}
    </>
  );
}

export const Failure = ({ what, error }: { what: string; error: Error | null }): ReactNode =>
  error && (
    <p role="alert" className={`bad ${styles.text}`}>
      {what}: {error.message}
    </p>
  );

export const Empty = ({ children }: { children: ReactNode }): ReactNode => (
  <div className={`stack ${styles.empty}`}>{children}</div>
);

/** What a reader must know about these very figures. It leaves out the notes that are false. */
export function Notes({ notes }: { notes: (string | false)[] }): ReactNode {
  const shown = notes.filter((note) => note !== false);
  return shown.length > 0 && <p className={`small ${styles.text}`}>{shown.join(" ")}</p>;
}

/** Lets something wide scroll on a phone, by keyboard too. */
export const Scrolling = ({ label, children }: { label: string; children: ReactNode }): ReactNode => (
  <div role="group" aria-label={label} tabIndex={0} className={styles.scrolling}>
    {children}
  </div>
);

export const Code = ({ label, children }: { label: string; children: ReactNode }): ReactNode => (
  <Scrolling label={label}>
    <pre className={styles.code}>{children}</pre>
  </Scrolling>
);

export const NotReported = (): ReactNode => <span className="muted">{NOT_REPORTED}</span>;

interface PopoverProps {
  name: string;
  /** What its button shows. */
  label: ReactNode;
  className?: string;
  onOpen?: () => void;
  children: ReactNode;
}

export function Popover({ name, label, className, onOpen, children }: PopoverProps): ReactNode {
  const id = useId();
  return (
    <>
      <button type="button" className={className} aria-label={name} popoverTarget={id} onClick={onOpen}>
        {label}
      </button>
      <span id={id} popover="auto" className={styles.popover}>
        {children}
      </span>
    </>
  );
}

/** A small button that says what a figure means. */
export const Explain = ({ name, children }: { name: string; children: ReactNode }): ReactNode => (
  <Popover name={`About ${name}`} label="?" className={styles.explain}>
    <strong>{name}</strong> {children}
  </Popover>
);
